// The format of keras_nplm/runtime/memory_file.py: the memory, then the user dictionary unless it
// is empty, as little-endian int32. Element 1 is the file's checksum, or 0 if it has none.

package kerasnplm

import java.io.File
import java.io.IOException
import java.nio.ByteBuffer
import java.nio.ByteOrder.LITTLE_ENDIAN
import java.util.zip.CRC32

private const val BUFFER_LENGTH = 32768
private const val BUFFER_VERSION = 1
private const val CHECKSUM_OFFSET = 4
private val FILE_SIZES = listOf(4L * BUFFER_LENGTH, 8L * BUFFER_LENGTH)

/** The memory file is damaged or has a newer format. It is left unchanged. */
class MemoryFileException(message: String) : IOException(message)

/** The `memory` and `user_dictionary` inputs. */
internal class UserBuffers(
    val memory: IntArray = IntArray(BUFFER_LENGTH),
    val dictionary: IntArray = IntArray(BUFFER_LENGTH),
)

/** Returns empty buffers if [file] does not exist. */
internal fun readMemoryFile(file: File): UserBuffers {
    val buffers = UserBuffers()
    if (!file.exists()) return buffers
    if (file.length() !in FILE_SIZES) {
        throw MemoryFileException("$file is not a keyboard memory: it has ${file.length()} bytes.")
    }
    val bytes = ByteBuffer.wrap(file.readBytes()).order(LITTLE_ENDIAN)
    val checksum = bytes.getInt(CHECKSUM_OFFSET)
    val elements = bytes.putInt(CHECKSUM_OFFSET, 0).asIntBuffer().get(buffers.memory)
    if (elements.hasRemaining()) elements.get(buffers.dictionary)

    // Only an empty buffer has version 0, so this also detects a zeroed header.
    val hasValidHeaders =
        listOf(buffers.memory, buffers.dictionary).all { it[0] > 0 || isEmpty(it) }
    if (!hasValidHeaders || checksum != 0 && checksum != computeChecksum(bytes)) {
        throw MemoryFileException("$file is a damaged keyboard memory. Delete it to start again.")
    }
    val version = maxOf(buffers.memory[0], buffers.dictionary[0])
    if (version > BUFFER_VERSION) {
        throw MemoryFileException("$file has the newer format $version. Upgrade this library.")
    }
    return buffers
}

/** Replaces [file] atomically. The next call overwrites a temporary file that a crash left. */
internal fun writeMemoryFile(file: File, buffers: UserBuffers) {
    val (memory, dictionary) = buffers.memory to buffers.dictionary
    val elements = if (isEmpty(dictionary)) memory else memory + dictionary
    val bytes = ByteBuffer.allocate(4 * elements.size).order(LITTLE_ENDIAN)
    bytes.asIntBuffer().put(elements)
    bytes.putInt(CHECKSUM_OFFSET, 0).putInt(CHECKSUM_OFFSET, computeChecksum(bytes))
    val temporaryFile = File("$file.new")
    temporaryFile.outputStream().use {
        it.write(bytes.array())
        it.fd.sync()
    }
    if (!temporaryFile.renameTo(file)) throw IOException("Could not replace $file.")
}

private fun isEmpty(buffer: IntArray): Boolean = buffer.all { it == 0 }

private fun computeChecksum(bytes: ByteBuffer): Int =
    (CRC32().apply { update(bytes.array()) }.value / 2).toInt() // 31 bits, to fit an int32.
