package android.view

import android.content.Context

object Gravity {
    const val CENTER_HORIZONTAL = 1
}

class KeyEvent(val action: Int, val keyCode: Int) {
    companion object {
        const val ACTION_DOWN = 0
        const val ACTION_UP = 1
        const val KEYCODE_DEL = 67
    }
}

class MotionEvent(val actionMasked: Int, val x: Float, val y: Float) {
    companion object {
        const val ACTION_DOWN = 0
        const val ACTION_UP = 1
        const val ACTION_CANCEL = 3
    }
}

/** It stores its listeners and children, and does no layout or drawing. */
open class View(val context: Context) {
    val resources get() = context.resources
    val width = 70
    val height = 96
    var visibility = VISIBLE
    var isPressed = false
    var fitsSystemWindows = false
    val children = ArrayList<View>()
    val delayedActions = ArrayList<Runnable>()
    var clickListener: (View) -> Unit = {}
    var longClickListener: (View) -> Boolean = { false }
    var touchListener: ((View, MotionEvent) -> Boolean)? = null

    fun setOnClickListener(listener: (View) -> Unit) { clickListener = listener }
    fun setOnLongClickListener(listener: (View) -> Boolean) { longClickListener = listener }
    fun setOnTouchListener(listener: (View, MotionEvent) -> Boolean) { touchListener = listener }
    fun postDelayed(action: Runnable, delayMillis: Long) = delayedActions.add(action)
    fun removeCallbacks(action: Runnable) = delayedActions.remove(action)
    fun setBackgroundColor(color: Int) {}
    fun setPadding(left: Int, top: Int, right: Int, bottom: Int) {}

    companion object {
        const val VISIBLE = 0
        const val INVISIBLE = 4
        const val GONE = 8
    }
}
