package android.os

import java.util.concurrent.ConcurrentLinkedQueue

/** Messages wait until the driver calls [runMessages]. */
object Looper {
    lateinit var thread: Thread
    val messages = ConcurrentLinkedQueue<Runnable>()

    fun getMainLooper() = this
    fun runMessages() = generateSequence { messages.poll() }.forEach { it.run() }
}

class Handler(private val looper: Looper) {
    fun post(runnable: Runnable) = looper.messages.add(runnable)
}
