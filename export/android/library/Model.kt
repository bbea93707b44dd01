package kerasnplm

import android.content.res.AssetManager
import com.google.ai.edge.litert.CompiledModel
import com.google.ai.edge.litert.Environment
import com.google.ai.edge.litert.LiteRtException
import com.google.ai.edge.litert.TensorBuffer
import java.io.File
import java.io.IOException
import java.nio.ByteBuffer
import java.nio.ByteOrder.LITTLE_ENDIAN
import java.util.zip.CRC32

private const val FORMAT_VERSION = 1
// A file with a checksum has its root table after a block of this size.
private const val CHECKSUM_BLOCK_SIZE = 64

/**
 * A file from `nplm export`, loaded in LiteRT. It is not thread-safe.
 *
 * It uses `CompiledModel` and creates each tensor's buffer once, because `runSignature` of
 * `Interpreter` and `InterpreterApi` leaks native handles in every subgraph but the first.
 */
class Model private constructor(private val compiledModel: CompiledModel) : AutoCloseable {
    // By signature and tensor name.
    private val inputBuffers = HashMap<Pair<String, String>, TensorBuffer>()
    private val outputBuffers = HashMap<Pair<String, String>, TensorBuffer>()

    /** Returns the length of the `text` input of [signature], or null if the file lacks it. */
    internal fun getTextLength(signature: String): Int? =
        try {
            getInputBuffer(signature, "text").readInt().size
        } catch (_: LiteRtException) {
            null
        }

    /**
     * Runs [signature] on [inputs], each an `IntArray` or a `FloatArray`. LiteRT requires that
     * [outputNames] lists every output. The next call overwrites the returned buffers.
     */
    internal fun invoke(
        signature: String,
        inputs: Map<String, Any>,
        outputNames: List<String>,
    ): Map<String, TensorBuffer> {
        val filledInputs = inputs.mapValues { (name, array) ->
            getInputBuffer(signature, name).apply {
                if (array is FloatArray) writeFloat(array) else writeInt(array as IntArray)
            }
        }
        val outputs = outputNames.associateWith { name ->
            outputBuffers.getOrPut(signature to name) {
                compiledModel.createOutputBuffer(name, signature)
            }
        }
        compiledModel.run(filledInputs, outputs, signature)
        return outputs
    }

    override fun close() {
        (inputBuffers.values + outputBuffers.values).forEach { it.close() }
        compiledModel.close()
    }

    private fun getInputBuffer(signature: String, name: String): TensorBuffer =
        inputBuffers.getOrPut(signature to name) {
            compiledModel.createInputBuffer(name, signature)
        }

    companion object {
        /**
         * Loads the asset [name]. [environment] selects the runtime of Google Play services.
         *
         * @throws IOException if the file is missing or damaged, or has a newer format.
         */
        fun loadAsset(assets: AssetManager, name: String, environment: Environment? = null): Model {
            verifyChecksum(assets.open(name).use { it.readBytes() }, name)
            val options = CompiledModel.Options.CPU
            return verifyVersion(CompiledModel.create(assets, name, options, environment), name)
        }

        /** Loads [file], as [loadAsset] loads an asset. */
        fun loadFile(file: File, environment: Environment? = null): Model {
            verifyChecksum(file.readBytes(), file.path)
            val options = CompiledModel.Options.CPU
            return verifyVersion(CompiledModel.create(file.path, options, environment), file.path)
        }

        private fun verifyVersion(compiledModel: CompiledModel, name: String): Model {
            val model = Model(compiledModel)
            try {
                val inputs = mapOf("ignored" to IntArray(1))
                val outputs = model.invoke("info", inputs, listOf("version", "language"))
                val version = outputs.getValue("version").readInt()[0]
                if (version <= FORMAT_VERSION) return model
                throw IOException("$name has the newer format $version. Upgrade this library.")
            } catch (error: Exception) {
                model.close()
                throw error
            }
        }
    }
}

/** A damaged file can crash LiteRT. A file without a checksum, from release 0.3.0, passes. */
private fun verifyChecksum(bytes: ByteArray, name: String) {
    if (bytes.size < CHECKSUM_BLOCK_SIZE || bytes.decodeToString(4, 8) != "TFL3") {
        throw IOException("$name is damaged or is not a .tflite file. Copy it again.")
    }
    val header = ByteBuffer.wrap(bytes).order(LITTLE_ENDIAN)
    val rootOffset = header.getInt(0)
    if (bytes.decodeToString(8, 12) != "NPLM" && rootOffset in 1..<CHECKSUM_BLOCK_SIZE) return
    val checksum = CRC32()
    checksum.update(bytes, 0, 12)
    checksum.update(bytes, 16, bytes.size - 16)
    if (checksum.value.toInt() != header.getInt(12)) {
        throw IOException("$name is damaged: its checksum does not match. Copy it again.")
    }
}
