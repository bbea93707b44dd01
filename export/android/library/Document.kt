package kerasnplm

import android.text.InputType
import android.view.KeyEvent
import android.view.inputmethod.EditorInfo
import android.view.inputmethod.InputConnection

// In UTF-16 units: the model reads 128 code points, and each takes at most two.
private const val CONTEXT_LENGTH = 256

private val LITERAL_TEXT_VARIATIONS = setOf(
    InputType.TYPE_TEXT_VARIATION_PASSWORD,
    InputType.TYPE_TEXT_VARIATION_VISIBLE_PASSWORD,
    InputType.TYPE_TEXT_VARIATION_WEB_PASSWORD,
    InputType.TYPE_TEXT_VARIATION_EMAIL_ADDRESS,
    InputType.TYPE_TEXT_VARIATION_WEB_EMAIL_ADDRESS,
    InputType.TYPE_TEXT_VARIATION_URI,
)

/** [INCOGNITO] disables learning. [PASSWORD] also disables suggestions and corrections. */
enum class FieldType { TEXT, INCOGNITO, PASSWORD }

/** Treats addresses, numbers and fields that ask for no suggestions as passwords. */
fun getFieldType(field: EditorInfo): FieldType {
    val isProse = field.inputType and InputType.TYPE_MASK_CLASS == InputType.TYPE_CLASS_TEXT &&
        field.inputType and InputType.TYPE_MASK_VARIATION !in LITERAL_TEXT_VARIATIONS &&
        field.inputType and InputType.TYPE_TEXT_FLAG_NO_SUGGESTIONS == 0
    val isIncognito = field.imeOptions and EditorInfo.IME_FLAG_NO_PERSONALIZED_LEARNING != 0
    return when {
        !isProse -> FieldType.PASSWORD
        isIncognito -> FieldType.INCOGNITO
        else -> FieldType.TEXT
    }
}

/** Converts the editor's operations on code points to those of an [InputConnection]. */
internal class Document(private val getConnection: () -> InputConnection?) {
    val textBeforeCursor: CodePoints
        get() = getConnection()?.getTextBeforeCursor(CONTEXT_LENGTH, 0)?.toString().orEmpty()
            .trimStart { it.isLowSurrogate() } // The limit can split a surrogate pair.
            .toCodePoints()

    val textAfterCursor: CodePoints
        get() = getConnection()?.getTextAfterCursor(CONTEXT_LENGTH, 0)?.toString().orEmpty()
            .toCodePoints()

    val hasSelection: Boolean
        get() = !getConnection()?.getSelectedText(0).isNullOrEmpty()

    /** Replaces the selection, if there is one. */
    fun insertText(text: CodePoints) {
        getConnection()?.commitText(text.toText(), 1)
    }

    fun deleteBackward(text: CodePoints) {
        getConnection()?.deleteSurroundingText(text.toText().length, 0)
    }

    fun deleteForward(text: CodePoints) {
        getConnection()?.deleteSurroundingText(0, text.toText().length)
    }

    /** Lets the app handle Backspace, for a field that does not report its text. */
    fun sendBackspaceKey() {
        for (action in listOf(KeyEvent.ACTION_DOWN, KeyEvent.ACTION_UP)) {
            getConnection()?.sendKeyEvent(KeyEvent(action, KeyEvent.KEYCODE_DEL))
        }
    }

    /** Reports the changes that [edit] makes to the app as one. */
    fun batchEdits(edit: () -> Unit) {
        val connection = getConnection()
        connection?.beginBatchEdit()
        try {
            edit()
        } finally {
            connection?.endBatchEdit()
        }
    }
}
