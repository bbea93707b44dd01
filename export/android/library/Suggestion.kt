package kerasnplm

/** A position in key widths and row heights, from the top left corner of the letter keys. */
data class Point(val x: Float, val y: Float)

/** The bits of [Suggestion.flags], as export/README.md defines them. */
object Flag {
    const val SPACE_FOLLOWS = 1
    const val CORRECTS = 2
    const val FROM_MEMORY = 4
    const val EQUALS_TYPED = 8
    const val AUTOCORRECT = 16
    const val EMOJI = 32
}

/** A word, a phrase or an emoji that replaces the last [replace] code points of [context]. */
data class Suggestion(
    val context: String,
    val word: String,
    val replace: Int,
    val flags: Int,
    val score: Float,
    val confidence: Float,
) {
    fun hasFlag(flag: Int): Boolean = flags and flag != 0
}

/** The rows for one text, best first, and the phrase completion if there is one. */
data class Suggestions(val rows: List<Suggestion> = emptyList(), val phrase: Suggestion? = null)
