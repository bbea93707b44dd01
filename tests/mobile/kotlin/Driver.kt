// Runs the library and the keyboard on the commands that driver.py documents.

import android.content.res.AssetManager
import android.os.Looper
import android.view.MotionEvent
import android.view.View
import android.view.inputmethod.EditorInfo
import android.view.inputmethod.InputConnection
import android.widget.Button
import android.widget.Toast
import com.google.ai.edge.litert.Statistics
import java.io.File
import java.net.URLDecoder
import java.net.URLEncoder
import java.util.concurrent.ExecutorService
import java.util.concurrent.Semaphore
import kerasnplm.*
import kerasnplm.keyboard.KeyboardService

// The `inputType` and `imeOptions` that apps pass, as literals from Android's reference.
private val FIELDS = mapOf(
    "text" to EditorInfo(0x1, 0),
    "sentences" to EditorInfo(0x4001, 0),
    "message" to EditorInfo(0x1, 0x4),
    "incognito" to EditorInfo(0x1, 0x1000000),
    "password" to EditorInfo(0x81, 0),
    "password_content" to EditorInfo(0xe1, 0),
    "one_time_code" to EditorInfo(0x91, 0),
    "email" to EditorInfo(0x21, 0),
    "url" to EditorInfo(0x11, 0),
    "number" to EditorInfo(0x2, 0),
    "no_suggestions" to EditorInfo(0x80001, 0),
    "no_context" to EditorInfo(0, 0),
)

private class TestService(directory: File, override val language: String) : KeyboardService() {
    init {
        assets = AssetManager(directory)
        noBackupFilesDir = directory
    }

    fun getBackgroundSuggester() = suggester
}

private class Driver {
    private val models = HashMap<String, Model>()
    private val results = ArrayList<String>()
    private val errors = Toast.shownTexts
    private var pause: Semaphore? = null
    private var service: TestService? = null
    private lateinit var view: View
    private var background: BackgroundSuggester? = null
    private lateinit var suggester: Suggester
    private lateinit var editor: Editor
    private lateinit var field: InputConnection

    fun runCommand(name: String, arguments: List<String>): List<Any> {
        val text = arguments.firstOrNull().orEmpty()
        when (name) {
            "open" -> openLibrary(text, arguments[1], arguments[2].toLong())
            "set_keys" -> suggester.keyCenters = arguments.chunked(3)
                .associate { (key, x, y) -> key.codePointAt(0) to Point(x.toFloat(), y.toFloat()) }
            "suggest" -> {
                val coordinates = arguments.drop(1).map(String::toFloat)
                val points = coordinates.chunked(2) { (x, y) -> Point(x, y) }
                return suggester.suggest(text, points).flatMap(::encodeRow)
            }
            "complete_phrase" -> return suggester.completePhrase(text)?.let(::encodeRow).orEmpty()
            "learn" -> suggester.learnLastWord(text)
            "forget" -> suggester.forgetWord(text)
            "add_words" -> return suggester.addWords(arguments).map { it.ordinal }
            "clear_memory" -> suggester.clearMemory()

            "focus" -> focusField(FIELDS.getValue(text), arguments[1], arguments[2], arguments[3])
            "type" -> for (codePoint in text.codePoints().toArray()) {
                editor.typeCharacter(codePoint)
                editor.handleDocumentChange()
                editor.requestSuggestions { results.add(it.rows.firstOrNull()?.context.orEmpty()) }
                awaitWorker()
            }
            "backspace" -> repeat(text.toInt()) { editor.pressBackspace() }
            "accept" -> editor.requestSuggestions { (rows) ->
                editor.acceptSuggestion(rows.first { it.word == text })
            }
            "accept_row" -> editor.acceptSuggestion(
                Suggestion(field.before, text, arguments[1].toInt(), arguments[2].toInt(), 0f, 1f)
            )
            "finish_message" -> editor.finishMessage()
            "reset" -> editor.reset()
            "set_text" -> {
                field.before = text
                field.selection = arguments[1]
                field.after = arguments[2]
            }
            "get_text" -> return listOf(field.before, field.selection, field.after)
            "get_results" -> return results.toList().also { results.clear() }
            "get_errors" -> return errors.toList().also { errors.clear() }
            "get_statistics" ->
                return with(Statistics) { listOf(runCount, mainThreadRunCount, bufferCount) }
            "pause" -> pause = Semaphore(0).also { gate -> background?.update { gate.acquire() } }
            "resume" -> resumeWorker()

            "start_keyboard" -> startKeyboard(File(text), arguments[1])
            "stop" -> stop()
            "notify" -> service?.onUpdateSelection(0, 0, 0, 0, -1, -1)
            "touch_key" -> touchKey(text, arguments[1].toFloat(), arguments[2].toFloat())
            "get_bar" -> return listButtons(view, isKey = false).map { it.text }
            "tap_suggestion" -> findButton(text, isKey = false).let { it.clickListener(it) }
            "forget_suggestion" -> findButton(text, isKey = false).let { it.longClickListener(it) }
            else -> error("Unknown command $name.")
        }
        repeat(2) { // A delivered result can start an update.
            awaitWorker()
            Looper.runMessages()
        }
        return emptyList()
    }

    private fun openLibrary(modelPath: String, memoryPath: String, timeoutMillis: Long) {
        stop()
        val model = models.getOrPut(modelPath) { Model.loadFile(File(modelPath)) }
        val newSuggester = Suggester(model, memoryPath.ifEmpty { null }?.let(::File))
        suggester = newSuggester
        background = BackgroundSuggester({ errors.add("$it") }, timeoutMillis) { newSuggester }
    }

    private fun startKeyboard(directory: File, language: String) {
        stop()
        service = TestService(directory, language).apply {
            onCreate()
            view = onCreateInputView()
            background = getBackgroundSuggester()
        }
    }

    private fun stop() {
        resumeWorker()
        service?.onDestroy()
        awaitWorker()
        service = null
        background = null
        results.clear()
    }

    private fun focusField(info: EditorInfo, before: String, after: String, language: String) {
        field = InputConnection(before, after, hidesText = info.inputType == 0)
        editor = Editor(checkNotNull(background), language, getFieldType(info)) { field }
        service?.apply {
            onFinishInput()
            currentInputConnection = this@Driver.field
            currentInputEditorInfo = info
            onStartInput(info, false)
            onStartInputView(info, false)
        }
    }

    private fun touchKey(label: String, x: Float, y: Float) {
        val button = findButton(label, isKey = true)
        for (action in listOf(MotionEvent.ACTION_DOWN, MotionEvent.ACTION_UP)) {
            val event = MotionEvent(action, x * button.width, y * button.height)
            button.touchListener?.invoke(button, event)
        }
        check(button.delayedActions.isEmpty()) { "The key still repeats after its release." }
        service?.onUpdateSelection(0, 0, 0, 0, -1, -1)
    }

    private fun listButtons(root: View, isKey: Boolean): List<Button> = when {
        root.visibility != View.VISIBLE -> emptyList()
        root is Button -> listOf(root).filter { isKey == (it.touchListener != null) }
        else -> root.children.flatMap { listButtons(it, isKey) }
    }

    private fun findButton(label: String, isKey: Boolean) =
        listButtons(view, isKey).first { label.equals("${it.text}", ignoreCase = isKey) }

    private fun resumeWorker() {
        pause?.release()
        pause = null
    }

    /** Reads the private executor, because `update` does nothing after a model failed to load. */
    private fun awaitWorker() {
        if (pause != null) return
        val workerField = BackgroundSuggester::class.java.getDeclaredField("worker")
        workerField.isAccessible = true
        val worker = workerField.get(background ?: return) as ExecutorService
        if (worker.isShutdown) worker.close() else worker.submit {}.get()
    }

    private fun encodeRow(row: Suggestion): List<Any> =
        with(row) { listOf(word, score, replace, flags, confidence) }
}

fun main() {
    Looper.thread = Thread.currentThread()
    val driver = Driver()
    for (line in generateSequence(::readlnOrNull)) {
        val fields = line.split('\t').map { URLDecoder.decode(it, "UTF-8") }
        val response = try {
            listOf("ok") + driver.runCommand(fields[0], fields.drop(1))
        } catch (error: Exception) {
            listOf("error", error.stackTraceToString())
        }
        println(response.joinToString("\t") { URLEncoder.encode("$it", "UTF-8") })
    }
    System.exit(0)
}
