package android.widget

import android.content.Context
import android.view.View

open class LinearLayout(context: Context) : View(context) {
    class LayoutParams(width: Int, height: Int, weight: Float = 0f) {
        companion object {
            const val MATCH_PARENT = -1
            const val WRAP_CONTENT = -2
        }
    }

    var orientation = 0
    var weightSum = 0f

    fun setGravity(gravity: Int) {}
    fun addView(child: View, params: LayoutParams) { children.add(child) }

    companion object {
        const val VERTICAL = 1
    }
}

class Button(context: Context) : View(context) {
    var text: CharSequence = ""

    fun setAllCaps(allCaps: Boolean) {}
    fun setTextColor(color: Int) {}
}

class Toast(private val text: CharSequence) {
    fun show() { shownTexts.add("$text") }

    companion object {
        const val LENGTH_LONG = 1
        val shownTexts = ArrayList<String>()

        fun makeText(context: Context, text: CharSequence, duration: Int) = Toast(text)
    }
}
