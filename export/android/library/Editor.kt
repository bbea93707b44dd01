package kerasnplm

import android.view.inputmethod.InputConnection
import java.text.BreakIterator

private const val SPACE = ' '.code
private val ATTACHED_PUNCTUATION = ".,;:!?…)]}”،؛؟।॥".toCodePoints()
private val SEPARATORS = ATTACHED_PUNCTUATION + "\"“«»。，、！？；：）」』".toCodePoints()
private val FRENCH_SPACED_PUNCTUATION = "?!:;".toCodePoints()
private val WORD_CONNECTORS = "-'’/\u00a0\u202f".toCodePoints()
private val LINE_ENDS = "\r\n".toCodePoints()

/** An autocorrection that Backspace can still undo. */
private class Correction(
    val typedWord: CodePoints,
    val touchPoints: List<Point?>,
    val insertion: CodePoints, // The corrected word and its separator.
)

/**
 * Applies key presses and accepted suggestions to a text field, and learns from them, by the rules
 * of export/editing.md. Use it on the main thread.
 *
 * @param language The model's language tag, which selects the spacing of punctuation.
 * @param getConnection Returns `currentInputConnection`, which an app can replace at any time.
 */
class Editor(
    private val suggester: BackgroundSuggester,
    language: String,
    val fieldType: FieldType,
    getConnection: () -> InputConnection?,
) {
    private val document = Document(getConnection)
    private val isFrench = language.takeWhile { it.isLetter() }.equals("fr", ignoreCase = true)
    private val canSuggest = fieldType != FieldType.PASSWORD
    private val canLearn = fieldType == FieldType.TEXT

    // The state that the last action left.
    private var correction: Correction? = null
    private var restoredWord: CodePoints? = null
    private var hasAutomaticSpace = false
    private var text: CodePoints = emptyList() // Before the cursor.
    // One entry for each final code point of `text` that was entered since the last `reset`.
    private var touchPoints: List<Point?> = emptyList()

    private val query get() = Query(text.toText(), touchPoints.takeLast(TOUCH_POINT_COUNT))
    private val nextCharacter get() = document.textAfterCursor.firstOrNull()
    private val endsInChunk get() = text.isNotEmpty() && !isWhitespace(text.last())
    private val canCorrect
        get() = canSuggest && restoredWord == null && endsInChunk && isTyped(text)

    /**
     * Calls [onResult] with the suggestions for the current text, unless a later request or edit
     * outdates them. A row has [Flag.AUTOCORRECT] only if a separator would commit it.
     */
    fun requestSuggestions(onResult: (Suggestions) -> Unit) {
        synchronize()
        if (!canSuggest || document.hasSelection) {
            suggester.cancelRequest()
            return onResult(Suggestions())
        }
        val flagMask = if (canCorrect) -1 else Flag.AUTOCORRECT.inv()
        val isAtLineEnd = nextCharacter.let { it == null || it in LINE_ENDS }
        suggester.requestSuggestions(query, includePhrase = isAtLineEnd) { (rows, phrase) ->
            onResult(Suggestions(rows.map { it.copy(flags = it.flags and flagMask) }, phrase))
        }
    }

    /** Handles the key of [codePoint], which was touched at [touchPoint] if that is known. */
    fun typeCharacter(codePoint: Int, touchPoint: Point? = null) = runEdit {
        deleteSelection()
        correction?.let {
            val separator = it.insertion.last()
            val continuesAddress = isAlphanumeric(codePoint) || codePoint == '/'.code
            if (continuesAddress && separator in ".:".toCodePoints()) {
                undoCorrection(it)
                insertText(listOf(separator))
            }
        }
        val isSeparator = isWhitespace(codePoint) || codePoint in SEPARATORS
        val autocorrection = if (isSeparator) findAutocorrection() else null
        val followsAutomaticSpace = hasAutomaticSpace
        confirmLastAction(protectRestoredWord = isSeparator)

        if (autocorrection != null) {
            applyCorrection(autocorrection, codePoint)
        } else if (followsAutomaticSpace && codePoint in ATTACHED_PUNCTUATION) {
            attachPunctuation(codePoint)
        } else if (!(followsAutomaticSpace && codePoint == SPACE)) {
            insertText(listOf(codePoint), listOf(touchPoint))
            learnFinishedWords(text, 1)
        }
    }

    /** Deletes the selection, undoes the last correction, or deletes a grapheme cluster. */
    fun pressBackspace() = runEdit {
        if (deleteSelection()) return@runEdit
        correction?.let {
            undoCorrection(it)
            restoredWord = it.typedWord
            return@runEdit
        }
        confirmLastAction()
        if (text.isEmpty()) return@runEdit document.sendBackspaceKey()
        val string = text.toText()
        val graphemes = BreakIterator.getCharacterInstance().apply { setText(string) }
        deleteBackward(string.codePointCount(graphemes.preceding(string.length), string.length))
    }

    /** Enters a word, a phrase or an emoji. It is ignored if it was suggested for another text. */
    fun acceptSuggestion(suggestion: Suggestion) = runEdit {
        if (suggestion.context != text.toText() || document.hasSelection) return@runEdit
        confirmLastAction()
        var word = suggestion.word.toCodePoints()
        val spaceFollows = suggestion.hasFlag(Flag.SPACE_FOLLOWS)
        if (suggestion.hasFlag(Flag.EMOJI) && endsInChunk) word = listOf(SPACE) + word
        if (suggestion.replace > 0 && spaceFollows) deleteWordRemainder('-'.code in word)
        if (text.takeLast(suggestion.replace) == word) {
            word = emptyList() // A pasted word is not entered again, so it still counts as pasted.
        } else {
            deleteBackward(suggestion.replace)
            insertText(word)
        }
        hasAutomaticSpace = spaceFollows && addSpace()
        learnFinishedWords(text, word.size + if (hasAutomaticSpace) 1 else 0)
    }

    /** Learns the last word of a message that is sent, even if the field is already cleared. */
    fun finishMessage() {
        val isTypo = findAutocorrection() != null
        confirmLastAction(protectRestoredWord = true)
        if (!isTypo && nextCharacter?.let(::isWhitespace) != false) {
            learnFinishedWords(text + '\n'.code, 1)
        }
        reset()
    }

    /**
     * Handles `onUpdateSelection`, which also reports this editor's own edits. An app's send button
     * is invisible to a keyboard, so a field that the app has emptied counts as a sent message.
     */
    fun handleDocumentChange() {
        val isCleared = text.isNotEmpty() && document.textBeforeCursor.isEmpty() &&
            nextCharacter == null && !document.hasSelection
        if (isCleared) finishMessage() else synchronize()
    }

    /** Handles a change that this editor did not make, such as a paste or the loss of focus. */
    fun reset() {
        suggester.cancelRequest()
        confirmLastAction()
        text = document.textBeforeCursor
        touchPoints = emptyList()
    }

    private fun runEdit(edit: () -> Unit) = document.batchEdits {
        synchronize()
        edit()
        suggester.cancelRequest()
    }

    /** Reads the text before the cursor, and resets if it changed. The host may truncate it. */
    private fun synchronize() {
        val currentText = document.textBeforeCursor
        val isUnchanged = currentText.isNotEmpty() &&
            (currentText.endsWith(text) || text.endsWith(currentText))
        if (!isUnchanged) reset() else if (currentText.size > text.size) text = currentText
    }

    /** Stores what was deferred while the last action could be undone, and clears its state. */
    private fun confirmLastAction(protectRestoredWord: Boolean = false) {
        correction?.let { learnFinishedWords(text, it.insertion.size) }
        restoredWord?.takeIf { protectRestoredWord && canLearn }?.let { word ->
            suggester.update { it.protectWord(word.toText()) }
        }
        correction = null
        restoredWord = null
        hasAutomaticSpace = false
    }

    private fun findAutocorrection(): Suggestion? {
        if (!canCorrect) return null
        val rows = suggester.awaitRows(query)
        // The word may be a typo, so it is treated as pasted, which prevents learning it.
        if (rows == null) touchPoints = emptyList()
        return rows?.find { it.hasFlag(Flag.AUTOCORRECT) }
    }

    private fun applyCorrection(suggestion: Suggestion, separator: Int) {
        val insertion = suggestion.word.toCodePoints() + separator
        val length = suggestion.replace
        correction = Correction(text.takeLast(length), touchPoints.takeLast(length), insertion)
        deleteBackward(length)
        insertText(insertion)
    }

    private fun undoCorrection(undoneCorrection: Correction) {
        correction = null
        deleteBackward(undoneCorrection.insertion.size)
        insertText(undoneCorrection.typedWord, undoneCorrection.touchPoints)
    }

    /** Inserts [codePoint] before the automatic space, or in French between two spaces. */
    private fun attachPunctuation(codePoint: Int) {
        val keepsSpace = isFrench && codePoint in FRENCH_SPACED_PUNCTUATION &&
            text.getOrNull(text.size - 2) !in FRENCH_SPACED_PUNCTUATION
        if (!keepsSpace) deleteBackward(1)
        insertText(listOf(codePoint))
        hasAutomaticSpace = addSpace()
    }

    /** Inserts or skips a space unless punctuation follows. Returns whether the cursor moved. */
    private fun addSpace(): Boolean {
        when (nextCharacter) {
            in SEPARATORS, in WORD_CONNECTORS -> return false
            // `InputConnection` cannot move the cursor by a relative offset.
            SPACE -> document.deleteForward(listOf(SPACE))
        }
        insertText(listOf(SPACE))
        return true
    }

    private fun deleteWordRemainder(includeHyphens: Boolean) {
        val connectors = (if (includeHyphens) "'’-" else "'’").toCodePoints()
        val after = document.textAfterCursor
        val length = after.indices.takeWhile { index ->
            val letterIndex = if (after[index] in connectors) index + 1 else index
            after.getOrNull(letterIndex)?.let(::isWordCharacter) == true
        }.size
        document.deleteForward(after.take(length))
    }

    private fun deleteSelection(): Boolean {
        if (!document.hasSelection) return false
        document.insertText(emptyList())
        reset()
        return true
    }

    /** Learns each typed word that the last [insertedLength] code points of [fullText] finish. */
    private fun learnFinishedWords(fullText: CodePoints, insertedLength: Int) {
        if (!canLearn) return
        for (end in findWordEnds(fullText, fullText.size - insertedLength)) {
            val prefix = fullText.take(end)
            if (isTyped(prefix)) suggester.update { it.learnLastWord(prefix.toText()) }
        }
    }

    /** Returns whether the last chunk of [prefix] was entered since the last [reset]. */
    private fun isTyped(prefix: CodePoints): Boolean =
        findLastChunkStart(prefix) >= text.size - touchPoints.size

    private fun insertText(insertion: CodePoints, points: List<Point?> = insertion.map { null }) {
        document.insertText(insertion)
        text += insertion
        touchPoints += points
    }

    private fun deleteBackward(length: Int) {
        document.deleteBackward(text.takeLast(length))
        text = text.dropLast(length)
        touchPoints = touchPoints.dropLast(length)
    }
}
