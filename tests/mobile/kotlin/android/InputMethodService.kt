package android.inputmethodservice

import android.content.Context
import android.view.View
import android.view.inputmethod.EditorInfo
import android.view.inputmethod.InputConnection

private const val IME_ACTION_SEND = 4

abstract class InputMethodService : Context() {
    var currentInputConnection: InputConnection? = null
    var currentInputEditorInfo: EditorInfo? = null
    val isInputViewShown = true

    open fun onCreate() {}
    open fun onDestroy() = onFinishInput()
    abstract fun onCreateInputView(): View
    open fun onEvaluateFullscreenMode() = true
    open fun onStartInput(attribute: EditorInfo, restarting: Boolean) {}
    open fun onStartInputView(editorInfo: EditorInfo, restarting: Boolean) {}
    open fun onFinishInput() {}

    open fun onUpdateSelection(
        oldSelStart: Int, oldSelEnd: Int, newSelStart: Int, newSelEnd: Int,
        candidatesStart: Int, candidatesEnd: Int,
    ) {}

    /** The app sends the message, and clears its field. */
    fun sendDefaultEditorAction(fromEnterKey: Boolean): Boolean {
        if (currentInputEditorInfo?.imeOptions != IME_ACTION_SEND) return false
        currentInputConnection?.before = ""
        return true
    }
}
