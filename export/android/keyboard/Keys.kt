package kerasnplm.keyboard

import kerasnplm.Point

/** The width of the keyboard, in letter keys. */
const val COLUMN_COUNT = 10f

const val SHIFT = "⇧"
const val BACKSPACE = "⌫"
const val ENTER = "⏎"
const val SPACE = "␣"
const val SYMBOLS_PAGE = "#"
const val LETTERS_PAGE = "A"

private val WIDTHS = mapOf(
    SHIFT to 1.5f, BACKSPACE to 1.5f, ENTER to 1.5f, SPACE to 5f,
    SYMBOLS_PAGE to 1.5f, LETTERS_PAGE to 1.5f,
)

/** A key, with its left edge and its width in letter keys. */
class Key(val name: String, val row: Int, val left: Float, val width: Float)

/** Returns the usual letter keys of [language]. */
fun createLetterKeys(language: String): List<Key> {
    val rows = when (language) {
        "de" -> listOf("qwertzuiop", "asdfghjkl", "⇧yxcvbnm⌫")
        "fr" -> listOf("azertyuiop", "qsdfghjklm", "⇧wxcvbn'⌫")
        else -> listOf("qwertyuiop", "asdfghjkl", "⇧zxcvbnm⌫")
    }
    return arrangeKeys(rows + "#,␣.⏎")
}

/** Returns the digits, the punctuation and the accented letters of [language]. */
fun createSymbolKeys(language: String): List<Key> {
    val extraKeys = when (language) {
        "de" -> "äöüß€+="
        "fr" -> "éèêàùçô"
        else -> "$%&*_+="
    }
    return arrangeKeys(listOf("1234567890", "-/:;()@'?!", "⇧$extraKeys⌫", "A,␣.⏎"))
}

/** Returns the argument of `Suggester.keyCenters`. */
fun getKeyCenters(keys: List<Key>): Map<Int, Point> =
    keys.filter { it.name[0].isLowerCase() }
        .associate { it.name.codePointAt(0) to Point(it.left + it.width / 2, it.row + 0.5f) }

/** Centers each row. A row has one character for each key. */
private fun arrangeKeys(rows: List<String>): List<Key> = rows.flatMapIndexed { row, characters ->
    val names = characters.chunked(1)
    val widths = names.map { WIDTHS[it] ?: 1f }
    val leftEdges = widths.runningFold((COLUMN_COUNT - widths.sum()) / 2, Float::plus)
    names.mapIndexed { index, name -> Key(name, row, leftEdges[index], widths[index]) }
}
