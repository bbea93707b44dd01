package kerasnplm

import android.os.Handler
import android.os.Looper
import java.util.concurrent.Callable
import java.util.concurrent.Executors
import java.util.concurrent.Future
import java.util.concurrent.TimeUnit
import java.util.concurrent.TimeoutException
import java.util.concurrent.atomic.AtomicLong

/** The arguments of [Suggester.suggest]. */
data class Query(val text: String, val touchPoints: List<Point?>)

/**
 * Runs a [Suggester] on a worker thread, in the order of the calls. Call it on the main thread,
 * where it also calls every callback but [createSuggester] and those of [update].
 *
 * @param onError Receives each exception. If [createSuggester] throws, there are no suggestions.
 * @param timeoutMillis The longest that [awaitRows] blocks. The default is that of AOSP's keyboard.
 */
class BackgroundSuggester(
    private val onError: (Exception) -> Unit,
    private val timeoutMillis: Long = 200,
    createSuggester: () -> Suggester,
) : AutoCloseable {
    private val worker = Executors.newSingleThreadExecutor()
    private val mainHandler = Handler(Looper.getMainLooper())
    private val latestRequestId = AtomicLong()
    private var suggester: Suggester? = null // Only the worker thread accesses it.
    private var deliveredRows: Pair<Query, List<Suggestion>>? = null

    init {
        worker.execute { suggester = reportErrors(createSuggester) }
    }

    /** Calls [onResult] with the suggestions for [query], unless a later request outdates it. */
    fun requestSuggestions(query: Query, includePhrase: Boolean, onResult: (Suggestions) -> Unit) {
        cancelRequest()
        val requestId = latestRequestId.get()
        fun isLatest() = requestId == latestRequestId.get()
        submit { suggester ->
            if (!isLatest()) return@submit
            val rows = suggester.suggest(query.text, query.touchPoints)
            val phrase = if (includePhrase) suggester.completePhrase(query.text) else null
            mainHandler.post {
                if (isLatest()) {
                    deliveredRows = query to rows
                    onResult(Suggestions(rows, phrase))
                }
            }
        }
    }

    /** Drops the result of the last request, if it has not been delivered. */
    fun cancelRequest() {
        latestRequestId.incrementAndGet()
        deliveredRows = null
    }

    /**
     * Returns the rows for [query], or null after an error or the timeout. It blocks only if they
     * have not been delivered, as when a space follows a letter within a few milliseconds.
     */
    fun awaitRows(query: Query): List<Suggestion>? {
        deliveredRows?.let { (deliveredQuery, rows) -> if (deliveredQuery == query) return rows }
        val future = submit { it.suggest(query.text, query.touchPoints) }
        return try {
            future?.get(timeoutMillis, TimeUnit.MILLISECONDS)
        } catch (_: TimeoutException) {
            future?.cancel(false)
            null
        }
    }

    /** Runs [action] on the worker thread, such as `update { it.forgetWord("Zuriel") }`. */
    fun update(action: (Suggester) -> Unit) {
        deliveredRows = null
        submit(action)
    }

    /** Finishes the pending updates in the background, and then closes the suggester. */
    override fun close() {
        cancelRequest()
        submit { it.close() }
        worker.shutdown()
    }

    private fun <T> submit(task: (Suggester) -> T): Future<T?>? {
        if (worker.isShutdown) return null
        return worker.submit(Callable { reportErrors { suggester?.let(task) } })
    }

    private fun <T> reportErrors(task: () -> T): T? =
        try {
            task()
        } catch (error: Exception) {
            mainHandler.post { onError(error) }
            null
        }
}
