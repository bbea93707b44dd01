import Foundation

/// The `status` output of `update_dictionary`.
enum DictionaryStatus: Int32 {
  case done, full, notAWord, unknownVersion
}

/// Suggests words, and stores what it learns. Every call blocks and none is thread-safe, so a
/// keyboard uses `BackgroundSuggester`.
///
/// A file from release 0.3.0 has no touches, phrases or dictionary, and one from 0.1.0 no memory.
final class Suggester {
  static let touchPointCount = 24
  private static let maxKeyCount = 64
  private static let fileLock = NSLock()

  /// The `action` input of `update_dictionary`.
  private enum Action: Int32 {
    case add = 1
    case remove, protect
  }

  /// The center of each of up to 64 letter keys. If empty, the file's own layout is used.
  var keyCenters: [Unicode.Scalar: Point] = [:]

  private let model: Model
  private let memoryFile: URL?
  private let textLength: Int
  private var buffers: UserBuffers

  /// Stores what it learns in `memoryFile`, or in RAM if that is nil. Throws if the file is damaged
  /// or has a newer format.
  init(model: Model, memoryFile: URL?) throws {
    self.model = model
    self.memoryFile = memoryFile
    textLength = try model.getTextLength()
    buffers = try memoryFile.map(UserBuffers.init(contentsOf:)) ?? UserBuffers()
  }

  /// Returns the rows for `text`, the text before the cursor, best first. `touchPoints` has an
  /// entry for each of its last code points, which is nil if that touch is unknown.
  func suggest(before text: String, touchPoints: [Point?] = []) throws -> [Suggestion] {
    var (signature, inputs) = ("suggest", ["text": encodeText(text)])
    if model.hasSignature("suggest_personal") {
      signature = "suggest_personal"
      inputs["memory"] = buffers.memory
    }
    let hasTouches = model.hasSignature("suggest_with_touches")
    if hasTouches {
      signature = "suggest_with_touches"
      inputs["user_dictionary"] = buffers.dictionary
      try inputs.merge(encodeTouches(touchPoints)) { $1 }
    }
    let runner = try model.invoke(signature, inputs)
    let words: [Int32] = try runner.readOutput("words")
    let scores: [Float] = try runner.readOutput("scores")
    let replace: [Int32] = try runner.readOutput("replace")
    let flags: [Int32] = try runner.readOutput("flags")
    let confidences: [Float] =
      try hasTouches ? runner.readOutput("confidences") : scores.map { exp($0) }
    let wordLength = words.count / scores.count
    return scores.indices.map { row in
      Suggestion(
        context: text, word: decodeWord(words[(row * wordLength)...].prefix(wordLength)),
        replace: Int(replace[row]), flags: Suggestion.Flags(rawValue: flags[row]),
        score: scores[row], confidence: confidences[row])
    }.filter { !$0.word.isEmpty }
  }

  /// Returns the longest continuation of `text` that reaches `minConfidence`, from 0 to 1, or nil.
  func completePhrase(before text: String, minConfidence: Float = 0.5) throws -> Suggestion? {
    guard 0...1 ~= minConfidence else {
      throw SuggesterError(description: "minConfidence must be from 0 to 1: \(minConfidence).")
    }
    guard model.hasSignature("complete_phrase") else { return nil }
    let inputs = [
      "text": encodeText(text), "memory": buffers.memory, "user_dictionary": buffers.dictionary,
      "min_confidence": Data(elements: [minConfidence]),
    ]
    let runner = try model.invoke("complete_phrase", inputs)
    let codePoints: [Int32] = try runner.readOutput("text")
    let replace: [Int32] = try runner.readOutput("replace")
    let confidence: [Float] = try runner.readOutput("confidence")
    let phrase = decodeWord(codePoints[...])
    if phrase.isEmpty { return nil }
    return Suggestion(
      context: text, word: phrase, replace: Int(replace[0]),
      flags: endsWithUnspacedWord(phrase.codePoints[...]) ? [] : .spaceFollows,
      score: log(confidence[0]), confidence: confidence[0])
  }

  /// Learns the last word of `text`, the text before the cursor after typing white space.
  func learnLastWord(of text: String) throws {
    try updateBuffers { try updateMemory("learn", text) }
  }

  /// Adds `words` to the user dictionary, and returns the status of each.
  @discardableResult
  func addWords(_ words: [String]) throws -> [DictionaryStatus] {
    guard hasDictionary else {
      throw SuggesterError(description: "The model lacks update_dictionary. Export it again.")
    }
    return try updateBuffers { try words.map { try updateDictionary($0, .add) } }
  }

  /// Prevents the autocorrection of `word`.
  func protectWord(_ word: String) throws {
    if hasDictionary { _ = try updateBuffers { try updateDictionary(word, .protect) } }
  }

  /// Erases the single `word` from both buffers, and hides it if it is one of the model's.
  func forgetWord(_ word: String) throws {
    try updateBuffers {
      try updateMemory("forget", word)
      if hasDictionary { _ = try updateDictionary(word, .remove) }
    }
  }

  /// Erases the memory and the user dictionary.
  func clearMemory() throws {
    try updateBuffers { buffers = UserBuffers() }
  }

  private var hasDictionary: Bool { model.hasSignature("update_dictionary") }

  /// Rereads the file first, so that another suggester's changes are not overwritten.
  private func updateBuffers<Value>(_ update: () throws -> Value) throws -> Value {
    guard let memoryFile else { return try update() }
    return try Suggester.fileLock.withLock {
      buffers = try UserBuffers(contentsOf: memoryFile)
      let value = try update()
      try buffers.write(to: memoryFile)
      return value
    }
  }

  private func updateMemory(_ signature: String, _ text: String) throws {
    guard model.hasSignature(signature) else { return }
    let runner = try model.invoke(signature, ["text": encodeText(text), "memory": buffers.memory])
    buffers.memory = try runner.output(named: "memory").data
  }

  private func updateDictionary(_ word: String, _ action: Action) throws -> DictionaryStatus {
    let inputs = [
      "text": encodeText(word), "user_dictionary": buffers.dictionary,
      "action": Data(elements: [action.rawValue]),
    ]
    let runner = try model.invoke("update_dictionary", inputs)
    buffers.dictionary = try runner.output(named: "user_dictionary").data
    let status: [Int32] = try runner.readOutput("status")
    return DictionaryStatus(rawValue: status[0]) ?? .unknownVersion
  }

  private func encodeText(_ text: String) -> Data {
    let codePoints = Data(elements: text.unicodeScalars.suffix(textLength).map(\.value))
    return Data(count: 4 * textLength - codePoints.count) + codePoints
  }

  private func encodeTouches(_ touchPoints: [Point?]) throws -> [String: Data] {
    let unusedKeyCount = Suggester.maxKeyCount - keyCenters.count
    guard unusedKeyCount >= 0 else {
      throw SuggesterError(
        description: "keyCenters has \(keyCenters.count) keys, above 64. Pass only letter keys.")
    }
    let keys = keyCenters.sorted { $0.key < $1.key }
    let padding = [Point?](repeating: nil, count: Suggester.touchPointCount)
    return [
      "touch_points": encodePoints((padding + touchPoints).suffix(padding.count)),
      "key_code_points": Data(elements: keys.map(\.key.value)) + Data(count: 4 * unusedKeyCount),
      "key_centers": encodePoints(keys.map { $0.value }) + Data(count: 8 * unusedKeyCount),
    ]
  }

  private func encodePoints(_ points: [Point?]) -> Data {
    Data(elements: points.flatMap { point -> [Float] in [point?.x ?? -1, point?.y ?? -1] })
  }

  private func decodeWord(_ codePoints: ArraySlice<Int32>) -> String {
    String(codePoints: codePoints.prefix { $0 > 0 }.compactMap { Unicode.Scalar(UInt32($0)) })
  }
}
