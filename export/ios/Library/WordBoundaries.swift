// A port of keras_nplm/runtime/word_boundaries.py.

import Foundation

/// `String` counts grapheme clusters and equates composed with decomposed text. The model does not.
typealias CodePoints = [Unicode.Scalar]

private let widePunctuation = "。．！？｡，、､；：（）「」『』《》〈〉【】".codePoints
private let unspacedPattern = try! NSRegularExpression(
  pattern: #"[[\p{Han}\p{Hiragana}\p{Katakana}ーｰ\p{lb=SA}]&&[\p{L}\p{Nl}]]"#)

extension String {
  init(codePoints: some Sequence<Unicode.Scalar>) {
    self.init(String.UnicodeScalarView(codePoints))
  }

  var codePoints: CodePoints { Array(unicodeScalars) }
}

extension Array where Element == Unicode.Scalar {
  func hasSuffix(_ other: CodePoints) -> Bool { suffix(other.count).elementsEqual(other) }
}

extension Unicode.Scalar {
  var isWhitespace: Bool { properties.isWhitespace }

  var isAlphanumeric: Bool {
    isLetter || [.decimalNumber, .letterNumber, .otherNumber].contains(properties.generalCategory)
  }

  var isWordCharacter: Bool {
    (isAlphanumeric || isMark || 0x200c...0x200d ~= value) && !isUnspaced
  }

  fileprivate var isLetter: Bool {
    [.uppercaseLetter, .lowercaseLetter, .titlecaseLetter, .modifierLetter, .otherLetter]
      .contains(properties.generalCategory)
  }

  fileprivate var isMark: Bool {
    [.nonspacingMark, .spacingMark, .enclosingMark].contains(properties.generalCategory)
  }

  fileprivate var isUnspaced: Bool {
    let range = NSRange(location: 0, length: utf16.count)
    return !isASCII && unspacedPattern.firstMatch(in: String(self), range: range) != nil
  }

  fileprivate var isSpanTerminator: Bool {
    isWhitespace || value == 0x200b || widePunctuation.contains(self)
  }
}

/// In a script without spaces, each letter with its marks is a word.
func endsWithUnspacedWord(_ text: ArraySlice<Unicode.Scalar>) -> Bool {
  text.last { !$0.isMark }?.isUnspaced ?? false
}

/// Returns the index after each word of the spans that are terminated at `start` or later. A span
/// with an address is skipped.
func findWordEnds(in text: CodePoints, from start: Int) -> [Int] {
  var wordEnds: [Int] = []
  for index in start..<text.count where text[index].isSpanTerminator {
    let spanStart = (text[..<index].lastIndex(where: \.isSpanTerminator) ?? -1) + 1
    let span = text[spanStart..<index]
    if hasAddress(span) { continue }
    wordEnds += span.indices.map { $0 + 1 }.filter {
      !text[$0].isMark && endsWithUnspacedWord(span[..<$0])
    }
    let followsChunk = index > 0 && !text[index - 1].isWhitespace
    if followsChunk && !widePunctuation.contains(text[index]) { wordEnds.append(index + 1) }
  }
  return wordEnds
}

/// Returns the index of the last run of `text` without white space, or 0 if there is none.
func findLastChunkStart(in text: CodePoints) -> Int {
  guard let lastIndex = text.lastIndex(where: { !$0.isWhitespace }) else { return 0 }
  let trimmedText = text[...lastIndex]
  guard let boundary = trimmedText.lastIndex(where: { $0.isWhitespace || $0.isUnspaced }) else {
    return 0
  }
  return endsWithUnspacedWord(trimmedText) ? boundary : boundary + 1
}

private func hasAddress(_ span: ArraySlice<Unicode.Scalar>) -> Bool {
  span.indices.contains { index in
    switch span[index] {
    case "@", "＠": true
    case ":": span[index...].starts(with: "://".unicodeScalars)
    case ".": span[(index + 1)...].first?.isLetter == true && endsWithUnspacedWord(span[..<index])
    default: false
    }
  }
}
