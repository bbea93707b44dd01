package kerasnplm

import java.io.File
import kotlin.math.exp
import kotlin.math.ln

internal const val TOUCH_POINT_COUNT = 24
private const val MAX_KEY_COUNT = 64
private val UNKNOWN_POINT = Point(-1f, -1f)
private val ROW_OUTPUTS = listOf("words", "scores", "replace", "flags")

// The `action` input of `update_dictionary`.
private const val ADD = 1
private const val REMOVE = 2
private const val PROTECT = 3

/** The `status` output of `update_dictionary`, in the order of its values. */
enum class DictionaryStatus { DONE, FULL, NOT_A_WORD, UNKNOWN_VERSION }

/**
 * Suggests words with [model], and stores what it learns in [memoryFile], or in RAM if that is
 * null. Every call blocks and none is thread-safe, so a keyboard uses [BackgroundSuggester].
 *
 * @throws MemoryFileException if [memoryFile] is damaged or has a newer format.
 */
class Suggester(private val model: Model, private val memoryFile: File?) : AutoCloseable {
    private var buffers = memoryFile?.let(::readMemoryFile) ?: UserBuffers()
    private val textLength = checkNotNull(model.getTextLength("suggest"))

    // Files from release 0.3.0 lack the last three, and those from 0.1.0 lack all.
    private val hasMemory = model.getTextLength("learn") != null
    private val hasTouches = model.getTextLength("suggest_with_touches") != null
    private val hasPhrases = model.getTextLength("complete_phrase") != null
    private val hasDictionary = model.getTextLength("update_dictionary") != null

    /** The center of each letter key, by code point. If empty, the file's own layout is used. */
    var keyCenters: Map<Int, Point> = emptyMap()
        set(value) {
            require(value.size <= MAX_KEY_COUNT) {
                "keyCenters has ${value.size} keys, above $MAX_KEY_COUNT. Pass only letter keys."
            }
            field = value
        }

    /**
     * Returns the rows for [text], the text before the cursor, best first. [touchPoints] has an
     * entry for each of its last code points, which is null if that touch is unknown.
     */
    fun suggest(text: String, touchPoints: List<Point?> = emptyList()): List<Suggestion> {
        val textInput = mapOf("text" to encodeText(text))
        val outputs = when {
            hasTouches -> model.invoke(
                "suggest_with_touches",
                textInput + buffers.toInputs() + encodeTouches(touchPoints),
                ROW_OUTPUTS + listOf("confidences", "log_likelihoods"),
            )
            hasMemory -> model.invoke(
                "suggest_personal", textInput + ("memory" to buffers.memory), ROW_OUTPUTS
            )
            else -> model.invoke("suggest", textInput, ROW_OUTPUTS)
        }
        val scores = outputs.getValue("scores").readFloat()
        val replace = outputs.getValue("replace").readInt()
        val flags = outputs.getValue("flags").readInt()
        val confidences = outputs["confidences"]?.readFloat()
        val words = outputs.getValue("words").readInt().asList()
        return words.chunked(words.size / scores.size, ::decodeWord).mapIndexed { row, word ->
            val confidence = confidences?.get(row) ?: exp(scores[row])
            Suggestion(text, word, replace[row], flags[row], scores[row], confidence)
        }.filter { it.word.isNotEmpty() }
    }

    /** Returns the longest continuation of [text] that reaches [minConfidence], or null. */
    fun completePhrase(text: String, minConfidence: Float = 0.5f): Suggestion? {
        require(minConfidence in 0f..1f) { "minConfidence must be from 0 to 1: $minConfidence." }
        if (!hasPhrases) return null
        val inputs = buffers.toInputs() +
            mapOf("text" to encodeText(text), "min_confidence" to floatArrayOf(minConfidence))
        val outputNames = listOf("text", "replace", "confidence")
        val outputs = model.invoke("complete_phrase", inputs, outputNames)
        val phrase = decodeWord(outputs.getValue("text").readInt().asList())
        if (phrase.isEmpty()) return null
        val replace = outputs.getValue("replace").readInt()[0]
        val confidence = outputs.getValue("confidence").readFloat()[0]
        val flags = if (endsWithUnspacedWord(phrase.toCodePoints())) 0 else Flag.SPACE_FOLLOWS
        return Suggestion(text, phrase, replace, flags, ln(confidence), confidence)
    }

    /** Learns the last word of [text], the text before the cursor after typing white space. */
    fun learnLastWord(text: String) = updateBuffers { updateMemory("learn", text) }

    /** Adds [words] to the user dictionary, and returns the status of each. */
    fun addWords(words: List<String>): List<DictionaryStatus> {
        check(hasDictionary) { "The model lacks update_dictionary. Export it again." }
        return updateBuffers { words.map { updateDictionary(it, ADD) } }
    }

    /** Prevents the autocorrection of [word]. */
    fun protectWord(word: String) {
        if (hasDictionary) updateBuffers { updateDictionary(word, PROTECT) }
    }

    /** Erases the single [word] from both buffers, and hides it if it is one of the model's. */
    fun forgetWord(word: String) = updateBuffers {
        updateMemory("forget", word)
        if (hasDictionary) updateDictionary(word, REMOVE)
    }

    /** Erases the memory and the user dictionary. */
    fun clearMemory() = updateBuffers { buffers = UserBuffers() }

    /** Closes the model. */
    override fun close() = model.close()

    /** Rereads the file first, so that another suggester's changes are not overwritten. */
    private fun <T> updateBuffers(update: () -> T): T = synchronized(Suggester::class.java) {
        memoryFile?.let { buffers = readMemoryFile(it) }
        update().also { memoryFile?.let { writeMemoryFile(it, buffers) } }
    }

    private fun updateMemory(signature: String, text: String) {
        if (!hasMemory) return
        val inputs = mapOf("text" to encodeText(text), "memory" to buffers.memory)
        val outputs = model.invoke(signature, inputs, listOf("memory"))
        buffers = UserBuffers(outputs.getValue("memory").readInt(), buffers.dictionary)
    }

    private fun updateDictionary(word: String, action: Int): DictionaryStatus {
        val inputs = mapOf(
            "text" to encodeText(word),
            "user_dictionary" to buffers.dictionary,
            "action" to intArrayOf(action),
        )
        val outputs = model.invoke("update_dictionary", inputs, listOf("user_dictionary", "status"))
        buffers = UserBuffers(buffers.memory, outputs.getValue("user_dictionary").readInt())
        return DictionaryStatus.entries[outputs.getValue("status").readInt()[0]]
    }

    private fun encodeText(text: String): IntArray =
        text.takeLast(2 * textLength).toCodePoints().alignRight(textLength, 0).toIntArray()

    private fun encodeTouches(touchPoints: List<Point?>): Map<String, Any> = mapOf(
        "touch_points" to encodePoints(touchPoints.alignRight(TOUCH_POINT_COUNT, null)),
        "key_code_points" to keyCenters.keys.toIntArray().copyOf(MAX_KEY_COUNT),
        "key_centers" to encodePoints(keyCenters.values).copyOf(2 * MAX_KEY_COUNT),
    )
}

private fun UserBuffers.toInputs() = mapOf("memory" to memory, "user_dictionary" to dictionary)

private fun <T> List<T>.alignRight(length: Int, padding: T): List<T> =
    (List(length) { padding } + this).takeLast(length)

private fun encodePoints(points: Collection<Point?>): FloatArray =
    points.map { it ?: UNKNOWN_POINT }.flatMap { listOf(it.x, it.y) }.toFloatArray()

private fun decodeWord(codePoints: CodePoints): String = codePoints.takeWhile { it != 0 }.toText()
