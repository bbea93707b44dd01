import UIKit

private let attachedPunctuation = ".,;:!?…)]}”،؛؟।॥".codePoints
private let separators = attachedPunctuation + "\"“«»。，、！？；：）」』".codePoints
private let frenchSpacedPunctuation = "?!:;".codePoints
private let wordConnectors = "-'’/\u{a0}\u{202f}".codePoints

/// Applies key presses and accepted suggestions to a text field, and learns from them, by the rules
/// of export/editing.md.
@MainActor
final class Editor {
  /// An autocorrection that Backspace can still undo.
  private struct Correction {
    let typedWord: CodePoints
    let touchPoints: [Point?]
    let insertion: CodePoints  // The corrected word and its separator.
  }

  let fieldType: FieldType
  private let suggester: BackgroundSuggester
  private let document: Document
  private let isFrench: Bool

  // The state that the last action left.
  private var correction: Correction?
  private var restoredWord: CodePoints?
  private var hasAutomaticSpace = false
  private var text: CodePoints = []  // Before the cursor.
  /// One entry for each final code point of `text` that was entered since the last `reset`.
  private var touchPoints: [Point?] = []

  /// `language` is the model's language tag, which selects the spacing of punctuation.
  init(
    suggester: BackgroundSuggester, language: String, fieldType: FieldType,
    proxy: UITextDocumentProxy
  ) {
    self.suggester = suggester
    self.fieldType = fieldType
    document = Document(proxy: proxy)
    isFrench = language.prefix(while: \.isLetter).lowercased() == "fr"
  }

  /// Calls `onResult` with the suggestions for the current text, unless a later request or edit
  /// outdates them. A row has the flag `autocorrect` only if a separator would commit it.
  func requestSuggestions(onResult: @escaping @MainActor @Sendable (Suggestions) -> Void) {
    synchronize()
    if fieldType == .password || document.hasSelection {
      suggester.cancelRequest()
      return onResult(Suggestions())
    }
    let removedFlags: Suggestion.Flags = canCorrect ? [] : .autocorrect
    let isAtLineEnd = [nil, "\r", "\n"].contains(nextCharacter)
    suggester.requestSuggestions(for: query, includePhrase: isAtLineEnd) { result in
      var suggestions = result
      for index in suggestions.rows.indices { suggestions.rows[index].flags.subtract(removedFlags) }
      onResult(suggestions)
    }
  }

  /// Handles the key of `character`, which was touched at `touchPoint` if that is known.
  func typeCharacter(_ character: Unicode.Scalar, touchPoint: Point? = nil) {
    synchronize()
    _ = deleteSelection()
    if let correction, let separator = correction.insertion.last,
      separator == "." || separator == ":", character.isAlphanumeric || character == "/"
    {
      undoCorrection(correction)  // The corrected word began an address.
      insertText([separator])
    }
    let isSeparator = character.isWhitespace || separators.contains(character)
    let autocorrection = isSeparator ? findAutocorrection() : nil
    let followsAutomaticSpace = hasAutomaticSpace
    confirmLastAction(protectRestoredWord: isSeparator)

    if let autocorrection {
      applyCorrection(autocorrection, separator: character)
    } else if followsAutomaticSpace && attachedPunctuation.contains(character) {
      attachPunctuation(character)
    } else if !(followsAutomaticSpace && character == " ") {
      insertText([character], touchPoints: [touchPoint])
      learnFinishedWords(in: text, insertedLength: 1)
    }
  }

  /// Deletes the selection, undoes the last correction, or deletes a grapheme cluster.
  func pressBackspace() {
    synchronize()
    if deleteSelection() { return }
    if let correction {
      undoCorrection(correction)
      restoredWord = correction.typedWord
      return
    }
    confirmLastAction()
    if let grapheme = String(codePoints: text).last {
      deleteBackward(grapheme.unicodeScalars.count)
    } else {
      document.proxy.deleteBackward()  // The context may be empty at the start of any paragraph.
    }
  }

  /// Enters a word, a phrase or an emoji. It is ignored if it was suggested for another text.
  func acceptSuggestion(_ suggestion: Suggestion) {
    synchronize()
    guard suggestion.context.codePoints == text, !document.hasSelection else { return }
    confirmLastAction()
    var word = suggestion.word.codePoints
    let spaceFollows = suggestion.flags.contains(.spaceFollows)
    if suggestion.flags.contains(.emoji) && endsInChunk { word.insert(" ", at: 0) }
    if suggestion.replace > 0 && spaceFollows {
      deleteWordRemainder(includeHyphens: word.contains("-"))
    }
    if text.suffix(suggestion.replace).elementsEqual(word) {
      word = []  // A pasted word is not entered again, so it still counts as pasted.
    } else {
      deleteBackward(suggestion.replace)
      insertText(word)
    }
    hasAutomaticSpace = spaceFollows && addSpace()
    learnFinishedWords(in: text, insertedLength: word.count + (hasAutomaticSpace ? 1 : 0))
  }

  /// Learns the last word of a message that is sent, even if the field is already cleared.
  func finishMessage() {
    let isTypo = findAutocorrection() != nil
    confirmLastAction(protectRestoredWord: true)
    if !isTypo && nextCharacter?.isWhitespace != false {
      learnFinishedWords(in: text + ["\n"], insertedLength: 1)
    }
    reset()
  }

  /// Handles `textDidChange`. An app's send button is invisible to a keyboard, so a field that the
  /// app has emptied counts as a sent message.
  func handleDocumentChange() {
    let isCleared =
      !text.isEmpty && document.textBeforeCursor.isEmpty && nextCharacter == nil
      && !document.hasSelection
    if isCleared { finishMessage() } else { synchronize() }
  }

  /// Handles a change that this editor did not make, such as a paste or the loss of focus.
  func reset() {
    suggester.cancelRequest()
    confirmLastAction()
    text = document.textBeforeCursor
    touchPoints = []
  }

  private var query: Query {
    Query(text: text, touchPoints: touchPoints.suffix(Suggester.touchPointCount))
  }
  private var nextCharacter: Unicode.Scalar? { document.textAfterCursor.first }
  private var endsInChunk: Bool { text.last?.isWhitespace == false }
  private var canCorrect: Bool {
    fieldType != .password && restoredWord == nil && endsInChunk && isTyped(text)
  }

  /// Reads the text before the cursor, and resets if it changed. The host may truncate it.
  private func synchronize() {
    let currentText = document.textBeforeCursor
    if currentText.isEmpty || !(currentText.hasSuffix(text) || text.hasSuffix(currentText)) {
      reset()
    } else if currentText.count > text.count {
      text = currentText
    }
  }

  /// Stores what was deferred while the last action could be undone, and clears its state.
  private func confirmLastAction(protectRestoredWord: Bool = false) {
    if let correction { learnFinishedWords(in: text, insertedLength: correction.insertion.count) }
    if let restoredWord, protectRestoredWord, fieldType == .text {
      suggester.update { try $0.protectWord(String(codePoints: restoredWord)) }
    }
    (correction, restoredWord, hasAutomaticSpace) = (nil, nil, false)
  }

  private func findAutocorrection() -> Suggestion? {
    guard canCorrect else { return nil }
    let rows = suggester.awaitRows(for: query)
    // The word may be a typo, so it is treated as pasted, which prevents learning it.
    if rows == nil { touchPoints = [] }
    return rows?.first { $0.flags.contains(.autocorrect) }
  }

  private func applyCorrection(_ suggestion: Suggestion, separator: Unicode.Scalar) {
    let insertion = suggestion.word.codePoints + [separator]
    correction = Correction(
      typedWord: text.suffix(suggestion.replace),
      touchPoints: touchPoints.suffix(suggestion.replace), insertion: insertion)
    deleteBackward(suggestion.replace)
    insertText(insertion)
  }

  private func undoCorrection(_ undoneCorrection: Correction) {
    correction = nil
    deleteBackward(undoneCorrection.insertion.count)
    insertText(undoneCorrection.typedWord, touchPoints: undoneCorrection.touchPoints)
  }

  /// Inserts `character` before the automatic space, or in French between two spaces.
  private func attachPunctuation(_ character: Unicode.Scalar) {
    let keepsSpace =
      isFrench && frenchSpacedPunctuation.contains(character)
      && text.dropLast().last.map(frenchSpacedPunctuation.contains) != true
    if !keepsSpace { deleteBackward(1) }
    insertText([character])
    hasAutomaticSpace = addSpace()
  }

  /// Inserts or skips a space unless punctuation follows. Returns whether the cursor moved.
  private func addSpace() -> Bool {
    if let nextCharacter, (separators + wordConnectors).contains(nextCharacter) { return false }
    if nextCharacter == " " {
      document.moveCursorForward([" "])
      text.append(" ")
      touchPoints.append(nil)
    } else {
      insertText([" "])
    }
    return true
  }

  private func deleteWordRemainder(includeHyphens: Bool) {
    let connectors = (includeHyphens ? "'’-" : "'’").codePoints
    let after = document.textAfterCursor
    let length = after.indices.prefix { index in
      let letterIndex = connectors.contains(after[index]) ? index + 1 : index
      return after[letterIndex...].first?.isWordCharacter == true
    }.count
    if length == 0 { return }
    document.moveCursorForward(Array(after[..<length]))
    document.deleteBackward(length, endOf: text + after[..<length])
  }

  private func deleteSelection() -> Bool {
    guard document.hasSelection else { return false }
    document.proxy.deleteBackward()
    reset()
    return true
  }

  /// Learns each typed word that the last `insertedLength` code points of `fullText` finish.
  private func learnFinishedWords(in fullText: CodePoints, insertedLength: Int) {
    guard fieldType == .text else { return }
    for end in findWordEnds(in: fullText, from: fullText.count - insertedLength) {
      let prefix = Array(fullText[..<end])
      if isTyped(prefix) {
        suggester.update { try $0.learnLastWord(of: String(codePoints: prefix)) }
      }
    }
  }

  /// Returns whether the last chunk of `prefix` was entered since the last `reset`.
  private func isTyped(_ prefix: CodePoints) -> Bool {
    findLastChunkStart(in: prefix) >= text.count - touchPoints.count
  }

  private func insertText(_ insertion: CodePoints, touchPoints points: [Point?]? = nil) {
    suggester.cancelRequest()
    document.insertText(insertion)
    text += insertion
    touchPoints += points ?? insertion.map { _ in nil }
  }

  private func deleteBackward(_ length: Int) {
    suggester.cancelRequest()
    document.deleteBackward(length, endOf: text)
    text = text.dropLast(length)
    touchPoints = touchPoints.dropLast(length)
  }
}
