// A port of keras_nplm/runtime/word_boundaries.py. It uses no regular expressions, because their
// character classes differ between Android and the JVM that runs the tests.

package kerasnplm

internal typealias CodePoints = List<Int>

private const val ZERO_WIDTH_SPACE = 0x200b
private val WIDE_PUNCTUATION = "。．！？｡，、､；：（）「」『』《》〈〉【】".toCodePoints()
private val UNSPACED_SCRIPTS = setOf(
    "HAN", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR",
    "TAI_LE", "NEW_TAI_LUE", "TAI_THAM", "TAI_VIET", "AHOM",
)
private val MARK_CATEGORIES = listOf(
    Character.NON_SPACING_MARK, Character.COMBINING_SPACING_MARK, Character.ENCLOSING_MARK
)
private val NUMBER_CATEGORIES = listOf(
    Character.DECIMAL_DIGIT_NUMBER, Character.LETTER_NUMBER, Character.OTHER_NUMBER
)

internal fun String.toCodePoints(): CodePoints = codePoints().toArray().asList()

internal fun CodePoints.toText(): String = String(toIntArray(), 0, size)

internal fun CodePoints.endsWith(suffix: CodePoints): Boolean = takeLast(suffix.size) == suffix

internal fun isWhitespace(codePoint: Int): Boolean =
    Character.isWhitespace(codePoint) || Character.isSpaceChar(codePoint) || codePoint == 0x85

internal fun isAlphanumeric(codePoint: Int): Boolean =
    Character.isLetter(codePoint) || getCategory(codePoint) in NUMBER_CATEGORIES

internal fun isWordCharacter(codePoint: Int): Boolean =
    (isAlphanumeric(codePoint) || isMark(codePoint) || codePoint in 0x200c..0x200d) &&
        !isUnspaced(codePoint)

/** In a script without spaces, each letter with its marks is a word. */
internal fun endsWithUnspacedWord(text: CodePoints): Boolean =
    text.lastOrNull { !isMark(it) }?.let(::isUnspaced) == true

/**
 * Returns the index after each word of the spans that are terminated at [start] or later. A span
 * with an address is skipped.
 */
internal fun findWordEnds(text: CodePoints, start: Int): List<Int> = buildList {
    for (index in (start..<text.size).filter { isSpanTerminator(text[it]) }) {
        val spanStart = text.subList(0, index).indexOfLast(::isSpanTerminator) + 1
        val span = text.subList(spanStart, index)
        if (hasAddress(span)) continue
        for (end in 1..span.size) {
            val isClusterEnd = end == span.size || !isMark(span[end])
            if (isClusterEnd && endsWithUnspacedWord(span.subList(0, end))) add(spanStart + end)
        }
        val followsChunk = index > 0 && !isWhitespace(text[index - 1])
        if (followsChunk && text[index] !in WIDE_PUNCTUATION) add(index + 1)
    }
}

/** Returns the index of the last run of [text] without white space, or 0 if there is none. */
internal fun findLastChunkStart(text: CodePoints): Int {
    val trimmedText = text.dropLastWhile(::isWhitespace)
    if (endsWithUnspacedWord(trimmedText)) return trimmedText.indexOfLast(::isUnspaced)
    return trimmedText.indexOfLast { isWhitespace(it) || isUnspaced(it) } + 1
}

private fun hasAddress(span: CodePoints): Boolean =
    listOf("@", "＠", "://").any { it in span.toText() } ||
        (1..<span.lastIndex).any {
            span[it] == '.'.code && Character.isLetter(span[it + 1]) &&
                endsWithUnspacedWord(span.subList(0, it))
        }

private fun isSpanTerminator(codePoint: Int): Boolean =
    isWhitespace(codePoint) || codePoint == ZERO_WIDTH_SPACE || codePoint in WIDE_PUNCTUATION

private fun isUnspaced(codePoint: Int): Boolean =
    codePoint == 'ー'.code || codePoint == 'ｰ'.code ||
        (Character.isLetter(codePoint) || getCategory(codePoint) == Character.LETTER_NUMBER) &&
        Character.UnicodeScript.of(codePoint).name in UNSPACED_SCRIPTS

private fun isMark(codePoint: Int): Boolean = getCategory(codePoint) in MARK_CATEGORIES

private fun getCategory(codePoint: Int): Byte = Character.getType(codePoint).toByte()
