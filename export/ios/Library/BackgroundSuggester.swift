import Foundation

/// The arguments of `Suggester.suggest`.
struct Query: Equatable {
  let text: CodePoints
  let touchPoints: [Point?]
}

/// Runs a `Suggester` on a serial queue, in the order of the calls.
@MainActor
final class BackgroundSuggester {
  private let queue = DispatchQueue(label: "keras_nplm.suggester", qos: .userInitiated)
  private let suggester = Locked<Suggester?>(nil)  // Only `queue` accesses it.
  private let latestRequestId = Locked(0)
  private let timeout: TimeInterval
  private let onError: @MainActor @Sendable (Error) -> Void
  private var deliveredRows: (query: Query, rows: [Suggestion])?

  /// - Parameters:
  ///   - timeout: The longest that `awaitRows` blocks. The default is that of AOSP's keyboard.
  ///   - onError: Receives each error.
  ///   - createSuggester: Runs on the queue. If it throws, there are no suggestions.
  init(
    timeout: TimeInterval = 0.2,
    onError: @escaping @MainActor @Sendable (Error) -> Void,
    createSuggester: @escaping @Sendable () throws -> Suggester
  ) {
    self.timeout = timeout
    self.onError = onError
    enqueue { [suggester] in suggester.value = try createSuggester() }
  }

  /// Calls `onResult` with the suggestions for `query`, unless a later request outdates it.
  func requestSuggestions(
    for query: Query, includePhrase: Bool,
    onResult: @escaping @MainActor @Sendable (Suggestions) -> Void
  ) {
    cancelRequest()
    let requestId = latestRequestId.value
    enqueue { [self] in
      guard requestId == latestRequestId.value, let suggester = suggester.value else { return }
      let text = String(codePoints: query.text)
      let rows = try suggester.suggest(before: text, touchPoints: query.touchPoints)
      let phrase = try includePhrase ? suggester.completePhrase(before: text) : nil
      DispatchQueue.main.async {
        guard requestId == self.latestRequestId.value else { return }
        self.deliveredRows = (query, rows)
        onResult(Suggestions(rows: rows, phrase: phrase))
      }
    }
  }

  /// Drops the result of the last request, if it has not been delivered.
  func cancelRequest() {
    latestRequestId.value += 1
    deliveredRows = nil
  }

  /// Returns the rows for `query`, or nil after an error or the timeout. It blocks only if they
  /// have not been delivered, as when a space follows a letter within a few milliseconds.
  func awaitRows(for query: Query) -> [Suggestion]? {
    if let deliveredRows, deliveredRows.query == query { return deliveredRows.rows }
    let rows = Locked<[Suggestion]?>(nil)
    let task = enqueue { [suggester] in
      let text = String(codePoints: query.text)
      rows.value = try suggester.value?.suggest(before: text, touchPoints: query.touchPoints)
    }
    if task.wait(timeout: .now() + timeout) == .timedOut { task.cancel() }
    return rows.value
  }

  /// Runs `action` on the queue, such as `update { try $0.forgetWord("Zuriel") }`.
  func update(_ action: @escaping @Sendable (Suggester) throws -> Void) {
    deliveredRows = nil
    enqueue { [suggester] in try suggester.value.map(action) }
  }

  @discardableResult
  private func enqueue(_ operation: @escaping @Sendable () throws -> Void) -> DispatchWorkItem {
    let task = DispatchWorkItem { @Sendable [onError] in
      do {
        try operation()
      } catch {
        DispatchQueue.main.async { onError(error) }
      }
    }
    queue.async(execute: task)
    return task
  }
}

/// A value that the main thread and the queue both read or write.
final class Locked<Value>: @unchecked Sendable {
  private let lock = NSLock()
  private var storedValue: Value

  init(_ value: Value) { storedValue = value }

  var value: Value {
    get { lock.withLock { storedValue } }
    set { lock.withLock { storedValue = newValue } }
  }
}
