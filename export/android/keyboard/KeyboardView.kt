package kerasnplm.keyboard

import android.content.Context
import android.graphics.Color
import android.view.Gravity
import android.view.MotionEvent
import android.view.View
import android.widget.Button
import android.widget.LinearLayout
import kerasnplm.Flag
import kerasnplm.Point
import kerasnplm.Suggestion
import kerasnplm.Suggestions

// The defaults of a hardware key in ViewConfiguration.
private const val REPEAT_DELAY_MILLIS = 400L
private const val REPEAT_INTERVAL_MILLIS = 50L
private const val ROW_HEIGHT_DP = 48 // Android's minimum size of a touch target.
private val LABELS = mapOf(SYMBOLS_PAGE to "123", LETTERS_PAGE to "ABC")

/** A line for a phrase and an emoji, a line of three words, and two pages of keys. */
class KeyboardView(context: Context, language: String, private val listener: Listener) :
    LinearLayout(context) {

    interface Listener {
        /** [touchPoint] is null for a key that is not on the page of letters, or not touched. */
        fun onCharacter(codePoint: Int, touchPoint: Point?)
        fun onBackspace()
        fun onEnter()
        fun onAccept(suggestion: Suggestion)
        fun onForget(suggestion: Suggestion)
    }

    private val keyButtons = HashMap<Button, Key>()
    private val phraseLine = addRow(this)
    private val phraseButton = addButton(phraseLine, COLUMN_COUNT - 2)
    private val emojiButton = addButton(phraseLine, 2f)
    private val wordLine = addRow(this)
    private val wordButtons = List(3) { addButton(wordLine, COLUMN_COUNT / 3) }
    private val letterPage = addPage(createLetterKeys(language), reportTouches = true)
    private val symbolPage = addPage(createSymbolKeys(language), reportTouches = false)

    var isShifted = false
        set(value) {
            field = value
            for ((button, key) in keyButtons) button.text = LABELS[key.name] ?: getCharacter(key)
        }

    init {
        orientation = VERTICAL
        fitsSystemWindows = true // From Android 15, the navigation bar overlaps the window.
        setBackgroundColor(Color.LTGRAY)
        isShifted = false
        showPage(letterPage)
    }

    fun showSuggestions(suggestions: Suggestions) {
        val (emoji, words) = suggestions.rows.partition { it.hasFlag(Flag.EMOJI) }
        wordButtons.forEachIndexed { index, button -> bindButton(button, words.getOrNull(index)) }
        bindButton(emojiButton, emoji.firstOrNull())
        bindButton(phraseButton, suggestions.phrase?.takeIf { ' ' in it.word }, Color.GRAY)
    }

    private fun bindButton(button: Button, suggestion: Suggestion?, color: Int = Color.BLACK) {
        button.visibility = if (suggestion == null) INVISIBLE else VISIBLE
        button.text = suggestion?.word.orEmpty()
        if (suggestion == null) return
        button.setTextColor(if (suggestion.hasFlag(Flag.AUTOCORRECT)) Color.BLUE else color)
        button.setOnClickListener { listener.onAccept(suggestion) }
        button.setOnLongClickListener {
            suggestion.hasFlag(Flag.FROM_MEMORY).also { if (it) listener.onForget(suggestion) }
        }
    }

    private fun pressKey(key: Key, touchPoint: Point?) {
        when (key.name) {
            SHIFT -> isShifted = !isShifted
            SYMBOLS_PAGE -> showPage(symbolPage)
            LETTERS_PAGE -> showPage(letterPage)
            BACKSPACE -> listener.onBackspace()
            ENTER -> listener.onEnter()
            SPACE -> listener.onCharacter(' '.code, null)
            else -> listener.onCharacter(getCharacter(key).codePointAt(0), touchPoint)
        }
    }

    private fun getCharacter(key: Key): String =
        if (isShifted) key.name[0].uppercaseChar().toString() else key.name

    private fun showPage(page: View) {
        for (view in listOf(letterPage, symbolPage)) {
            view.visibility = if (view === page) VISIBLE else GONE
        }
    }

    private fun addPage(keys: List<Key>, reportTouches: Boolean): View {
        val page = LinearLayout(context).apply { orientation = VERTICAL }
        for (rowKeys in keys.groupBy { it.row }.values) {
            val row = addRow(page)
            for (key in rowKeys) addKeyButton(row, key, reportTouches)
        }
        addView(page, LayoutParams(LayoutParams.MATCH_PARENT, LayoutParams.WRAP_CONTENT))
        return page
    }

    /** A key acts when it is touched, so overlapping touches keep their order. */
    private fun addKeyButton(row: LinearLayout, key: Key, reportTouches: Boolean) {
        val button = addButton(row, key.width)
        keyButtons[button] = key
        val repeatKey = object : Runnable {
            override fun run() {
                pressKey(key, null)
                button.postDelayed(this, REPEAT_INTERVAL_MILLIS)
            }
        }
        button.setOnClickListener { pressKey(key, null) } // Only accessibility services click.
        button.setOnTouchListener { _, event ->
            when (event.actionMasked) {
                MotionEvent.ACTION_DOWN -> {
                    button.isPressed = true
                    val x = key.left + key.width * event.x / button.width
                    val y = key.row + event.y / button.height
                    pressKey(key, if (reportTouches) Point(x, y) else null)
                    if (key.name == BACKSPACE) button.postDelayed(repeatKey, REPEAT_DELAY_MILLIS)
                }
                MotionEvent.ACTION_UP, MotionEvent.ACTION_CANCEL -> {
                    button.isPressed = false
                    button.removeCallbacks(repeatKey)
                }
            }
            true
        }
    }

    private fun addRow(parent: LinearLayout): LinearLayout = LinearLayout(context).also { row ->
        row.weightSum = COLUMN_COUNT
        row.setGravity(Gravity.CENTER_HORIZONTAL)
        val height = (ROW_HEIGHT_DP * resources.displayMetrics.density).toInt()
        parent.addView(row, LayoutParams(LayoutParams.MATCH_PARENT, height))
    }

    private fun addButton(row: LinearLayout, columnCount: Float): Button = Button(context).also {
        it.setAllCaps(false)
        it.setPadding(0, 0, 0, 0)
        row.addView(it, LayoutParams(0, LayoutParams.MATCH_PARENT, columnCount))
    }
}
