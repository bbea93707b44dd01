import UIKit

/// `incognito` disables learning. `password` also disables suggestions and corrections.
enum FieldType {
  case text, incognito, password

  /// Treats addresses, numbers and fields that ask for no corrections as passwords. iOS has no
  /// trait for `incognito`.
  @MainActor
  init(traits: UITextInputTraits) {
    let literalContentTypes: [UITextContentType?] = [
      .password, .newPassword, .oneTimeCode, .username, .creditCardNumber, .telephoneNumber,
      .emailAddress, .URL,
    ]
    let literalKeyboardTypes: [UIKeyboardType?] = [
      .URL, .emailAddress, .numberPad, .phonePad, .decimalPad, .asciiCapableNumberPad,
    ]
    let contentType: UITextContentType? = traits.textContentType ?? nil
    let isLiteral =
      traits.isSecureTextEntry == true || traits.autocorrectionType == .no
      || literalContentTypes.contains(contentType)
      || literalKeyboardTypes.contains(traits.keyboardType)
    self = isLiteral ? .password : .text
  }
}

/// Converts the editor's operations on code points to those of a `UITextDocumentProxy`.
@MainActor
struct Document {
  /// Enough code points to recognize a position, and few enough for any truncated context.
  private static let anchorLength = 8

  let proxy: UITextDocumentProxy

  var textBeforeCursor: CodePoints { proxy.documentContextBeforeInput?.codePoints ?? [] }
  var textAfterCursor: CodePoints { proxy.documentContextAfterInput?.codePoints ?? [] }
  var hasSelection: Bool { proxy.selectedText?.isEmpty == false }

  /// Inserts a final line end separately, because a text field recognizes Return only then.
  func insertText(_ text: CodePoints) {
    let lineEndIndex = text.count - (text.last == "\n" ? 1 : 0)
    for part in [text[..<lineEndIndex], text[lineEndIndex...]] where !part.isEmpty {
      proxy.insertText(String(codePoints: part))
    }
  }

  /// Deletes the last `length` code points of `text`, the text before the cursor.
  ///
  /// The proxy cannot split a grapheme cluster, so the start of a partly deleted one is inserted
  /// again.
  func deleteBackward(_ length: Int, endOf text: CodePoints) {
    var remainingLength = length
    for cluster in String(codePoints: text).reversed() {
      if remainingLength <= 0 { break }
      let codePoints = Array(cluster.unicodeScalars)
      deleteCluster(codePoints)
      insertText(codePoints.dropLast(remainingLength))
      remainingLength -= codePoints.count
    }
  }

  /// Moves the cursor past `text`. Despite its name, the proxy's offset counts UTF-16 units.
  func moveCursorForward(_ text: CodePoints) {
    proxy.adjustTextPosition(byCharacterOffset: String(codePoints: text).utf16.count)
  }

  /// One `deleteBackward` removes a grapheme cluster or only its end, depending on the script and
  /// the app, so the result is read back.
  private func deleteCluster(_ cluster: CodePoints) {
    let anchor = Array(textBeforeCursor.dropLast(cluster.count).suffix(Document.anchorLength))
    proxy.deleteBackward()
    for length in (1..<cluster.count).reversed()
    where textBeforeCursor.hasSuffix(anchor + cluster[..<length]) {
      proxy.deleteBackward()
    }
  }
}
