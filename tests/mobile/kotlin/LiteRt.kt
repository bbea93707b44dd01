// A stand-in for LiteRT's Kotlin classes, which runs the real runtime through bridge.h.

package com.google.ai.edge.litert

import android.content.res.AssetManager
import android.os.Looper
import java.io.File
import java.lang.foreign.Arena
import java.lang.foreign.FunctionDescriptor
import java.lang.foreign.Linker
import java.lang.foreign.MemorySegment
import java.lang.foreign.SymbolLookup
import java.lang.foreign.ValueLayout.JAVA_FLOAT
import java.lang.foreign.ValueLayout.JAVA_INT
import java.lang.foreign.ValueLayout.JAVA_LONG
import java.lang.invoke.MethodHandle
import java.util.concurrent.ConcurrentHashMap

object Statistics {
    @Volatile var runCount = 0
    @Volatile var mainThreadRunCount = 0
    @Volatile var bufferCount = 0
}

private val bridge = SymbolLookup.libraryLookup(System.getProperty("bridge"), Arena.global())
private val functions = ConcurrentHashMap<String, MethodHandle>()

private fun callBridge(name: String, vararg arguments: Long): Long = functions.getOrPut(name) {
    val descriptor = FunctionDescriptor.of(JAVA_LONG, *Array(arguments.size) { JAVA_LONG })
    Linker.nativeLinker().downcallHandle(bridge.find("bridge_$name").get(), descriptor)
}.invokeWithArguments(arguments.asList()) as Long

private fun listNames(function: String, vararg arguments: Long): List<String> =
    generateSequence(0L) { it + 1 }.map { callBridge(function, *arguments, it) }
        .takeWhile { it != 0L }
        .map { MemorySegment.ofAddress(it).reinterpret(Long.MAX_VALUE).getString(0) }.toList()

class LiteRtException(message: String) : Exception(message)

class Environment

class TensorBuffer(val handle: Long) : AutoCloseable {
    private val arena = Arena.ofShared()
    private val bytes = arena.allocate(callBridge("get_byte_count", handle), 4)
    private val holdsFloats = callBridge("is_float", handle) == 1L

    fun writeInt(data: IntArray) = write(MemorySegment.ofArray(data), isFloat = false)
    fun writeFloat(data: FloatArray) = write(MemorySegment.ofArray(data), isFloat = true)
    fun readInt(): IntArray = read(isFloat = false).toArray(JAVA_INT)
    fun readFloat(): FloatArray = read(isFloat = true).toArray(JAVA_FLOAT)

    override fun close() {
        callBridge("destroy_buffer", handle)
        arena.close()
        Statistics.bufferCount--
    }

    private fun write(data: MemorySegment, isFloat: Boolean) {
        check(data.byteSize() == bytes.byteSize() && isFloat == holdsFloats)
        callBridge("write_buffer", handle, bytes.copyFrom(data).address())
    }

    private fun read(isFloat: Boolean): MemorySegment {
        check(isFloat == holdsFloats)
        callBridge("read_buffer", handle, bytes.address())
        return bytes
    }
}

class CompiledModel private constructor(private val handle: Long) : AutoCloseable {
    class Options {
        companion object {
            val CPU = Options()
        }
    }

    private val signatures = listNames("get_signature_key", handle)

    fun createInputBuffer(inputName: String, signature: String) =
        createBuffer(signature, 0, inputName)

    fun createOutputBuffer(outputName: String, signature: String) =
        createBuffer(signature, 1, outputName)

    /** As in LiteRT, every output needs a buffer. */
    fun run(
        inputs: Map<String, TensorBuffer>,
        outputs: Map<String, TensorBuffer>,
        signature: String,
    ) {
        Statistics.runCount++
        if (Thread.currentThread() === Looper.thread) Statistics.mainThreadRunCount++
        val index = findIndex(signatures, signature)
        val buffers = listNames("get_tensor_name", handle, index, 0).map(inputs::getValue) +
            listNames("get_tensor_name", handle, index, 1).map(outputs::getValue)
        check(buffers.size == inputs.size + outputs.size)
        Arena.ofConfined().use { arena ->
            val handles = arena.allocateFrom(JAVA_LONG, *buffers.map { it.handle }.toLongArray())
            val (inputCount, outputCount) = inputs.size.toLong() to outputs.size.toLong()
            callBridge("run", handle, index, inputCount, outputCount, handles.address())
        }
    }

    override fun close() {
        callBridge("close_model", handle)
    }

    private fun createBuffer(signature: String, isOutput: Long, name: String): TensorBuffer {
        val index = findIndex(signatures, signature)
        val tensor = findIndex(listNames("get_tensor_name", handle, index, isOutput), name)
        Statistics.bufferCount++
        return TensorBuffer(callBridge("create_buffer", handle, index, isOutput, tensor))
    }

    private fun findIndex(names: List<String>, name: String): Long =
        if (name in names) names.indexOf(name).toLong() else throw LiteRtException("No $name.")

    companion object {
        fun create(assets: AssetManager, name: String, options: Options, env: Environment?) =
            create(File(assets.directory, name).path, options, env)

        fun create(filePath: String, options: Options, env: Environment?): CompiledModel {
            val handle = Arena.ofConfined().use {
                callBridge("open_model", it.allocateFrom(filePath).address())
            }
            return if (handle != 0L) CompiledModel(handle) else throw LiteRtException("Invalid.")
        }
    }
}
