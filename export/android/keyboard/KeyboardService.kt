package kerasnplm.keyboard

import android.inputmethodservice.InputMethodService
import android.os.Handler
import android.os.Looper
import android.view.View
import android.view.inputmethod.EditorInfo
import android.widget.Toast
import java.io.File
import kerasnplm.BackgroundSuggester
import kerasnplm.Editor
import kerasnplm.FieldType
import kerasnplm.MemoryFileException
import kerasnplm.Model
import kerasnplm.Point
import kerasnplm.Suggester
import kerasnplm.Suggestion
import kerasnplm.getFieldType

/** A minimal keyboard for the asset `<language>.tflite`. */
open class KeyboardService : InputMethodService(), KeyboardView.Listener {
    protected open val language = "en"
    protected lateinit var suggester: BackgroundSuggester
    private lateinit var editor: Editor
    private var keyboardView: KeyboardView? = null
    private var neededCapital = false
    private var hasReportedError = false

    override fun onCreate() {
        super.onCreate()
        suggester = BackgroundSuggester(::reportError, createSuggester = ::createSuggester)
        editor = createEditor(FieldType.PASSWORD)
    }

    override fun onDestroy() {
        super.onDestroy() // It calls onFinishInput, which may learn a word.
        suggester.close()
    }

    override fun onCreateInputView(): View =
        KeyboardView(this, language, this).also { keyboardView = it }

    override fun onEvaluateFullscreenMode() = false

    override fun onStartInput(attribute: EditorInfo, restarting: Boolean) {
        super.onStartInput(attribute, restarting)
        // An app that clears its field with setText restarts the input.
        if (restarting) editor.handleDocumentChange()
        val fieldType = getFieldType(attribute)
        if (!restarting || fieldType != editor.fieldType) editor = createEditor(fieldType)
    }

    override fun onStartInputView(editorInfo: EditorInfo, restarting: Boolean) {
        super.onStartInputView(editorInfo, restarting)
        refreshView()
    }

    override fun onFinishInput() {
        editor.reset()
        super.onFinishInput()
    }

    override fun onUpdateSelection(
        oldSelStart: Int,
        oldSelEnd: Int,
        newSelStart: Int,
        newSelEnd: Int,
        candidatesStart: Int,
        candidatesEnd: Int,
    ) {
        editor.handleDocumentChange()
        if (isInputViewShown) refreshView(resetShift = false)
    }

    override fun onCharacter(codePoint: Int, touchPoint: Point?) {
        editor.typeCharacter(codePoint, touchPoint)
        refreshView()
    }

    override fun onBackspace() {
        editor.pressBackspace()
        refreshView()
    }

    override fun onEnter() {
        val hasAction = sendDefaultEditorAction(true)
        if (hasAction) editor.finishMessage() else editor.typeCharacter('\n'.code)
        refreshView()
    }

    override fun onAccept(suggestion: Suggestion) {
        editor.acceptSuggestion(suggestion)
        refreshView()
    }

    override fun onForget(suggestion: Suggestion) {
        suggester.update { it.forgetWord(suggestion.word) }
        refreshView()
    }

    private fun createEditor(fieldType: FieldType) =
        Editor(suggester, language, fieldType) { currentInputConnection }

    /** Runs on the worker thread. An unreadable memory file is kept, and RAM is used instead. */
    private fun createSuggester(): Suggester {
        val model = Model.loadAsset(assets, "$language.tflite")
        val result = try {
            Suggester(model, File(noBackupFilesDir, "keras_nplm.memory"))
        } catch (error: MemoryFileException) {
            Handler(Looper.getMainLooper()).post { reportError(error) }
            Suggester(model, null)
        }
        return result.apply { keyCenters = getKeyCenters(createLetterKeys(language)) }
    }

    /** `onUpdateSelection` can arrive after the next key, so it must not undo a press of Shift. */
    private fun refreshView(resetShift: Boolean = true) {
        val inputType = currentInputEditorInfo?.inputType ?: 0
        val needsCapital = (currentInputConnection?.getCursorCapsMode(inputType) ?: 0) != 0
        if (resetShift || needsCapital != neededCapital) keyboardView?.isShifted = needsCapital
        neededCapital = needsCapital
        editor.requestSuggestions { keyboardView?.showSuggestions(it) }
    }

    /** Reports only the first error, because a full disk causes one for each word. */
    private fun reportError(error: Exception) {
        if (!hasReportedError) Toast.makeText(this, "$error", Toast.LENGTH_LONG).show()
        hasReportedError = true
    }
}
