package android.view.inputmethod

import android.text.InputType
import android.view.KeyEvent

class EditorInfo(val inputType: Int, val imeOptions: Int) {
    companion object {
        const val IME_FLAG_NO_PERSONALIZED_LEARNING = 0x1000000
    }
}

/** A text field that counts UTF-16 units. If [hidesText], it reports none, as a terminal does. */
class InputConnection(var before: String, var after: String, private val hidesText: Boolean) {
    var selection = ""

    fun getTextBeforeCursor(n: Int, flags: Int): CharSequence? =
        if (hidesText) null else before.takeLast(n)

    fun getTextAfterCursor(n: Int, flags: Int): CharSequence? =
        if (hidesText) null else after.take(n)

    fun getSelectedText(flags: Int): CharSequence? = selection.ifEmpty { null }
    fun beginBatchEdit() = true
    fun endBatchEdit() = true

    fun getCursorCapsMode(reqModes: Int): Int {
        val startsSentence = listOf("\n", ". ", "! ", "? ").any("\n$before"::endsWith)
        return if (startsSentence) reqModes and InputType.TYPE_TEXT_FLAG_CAP_SENTENCES else 0
    }

    fun commitText(text: CharSequence, newCursorPosition: Int) {
        check(newCursorPosition == 1)
        before += text
        selection = ""
    }

    fun deleteSurroundingText(beforeLength: Int, afterLength: Int) {
        before = before.dropLast(beforeLength)
        after = after.drop(afterLength)
    }

    fun sendKeyEvent(event: KeyEvent) {
        check(event.keyCode == KeyEvent.KEYCODE_DEL)
        if (event.action == KeyEvent.ACTION_DOWN) before = before.dropLast(1)
    }
}
