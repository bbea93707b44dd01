/// A key, with its left edge and its width in letter keys.
struct Key {
  /// The width of the keyboard, in letter keys.
  static let columnCount: Float = 10

  static let shift: Unicode.Scalar = "⇧"
  static let backspace: Unicode.Scalar = "⌫"
  static let enter: Unicode.Scalar = "⏎"
  static let space: Unicode.Scalar = "␣"
  static let nextKeyboard: Unicode.Scalar = "🌐"
  static let symbolsPage: Unicode.Scalar = "#"
  static let lettersPage: Unicode.Scalar = "A"

  fileprivate static let widths: [Unicode.Scalar: Float] = [
    shift: 1.5, backspace: 1.5, enter: 1.5, space: 4, symbolsPage: 1.5, lettersPage: 1.5,
  ]

  let name: Unicode.Scalar
  let row: Int
  let left: Float
  let width: Float
}

/// Returns the usual letter keys of `language`.
func createLetterKeys(language: String) -> [Key] {
  let rows =
    switch language {
    case "de": ["qwertzuiop", "asdfghjkl", "⇧yxcvbnm⌫"]
    case "fr": ["azertyuiop", "qsdfghjklm", "⇧wxcvbn'⌫"]
    default: ["qwertyuiop", "asdfghjkl", "⇧zxcvbnm⌫"]
    }
  return arrangeKeys(rows + ["#🌐,␣.⏎"])
}

/// Returns the digits, the punctuation and the accented letters of `language`.
func createSymbolKeys(language: String) -> [Key] {
  let extraKeys = ["de": "äöüß€+=", "fr": "éèêàùçô"][language] ?? "$%&*_+="
  return arrangeKeys(["1234567890", "-/:;()@'?!", "⇧\(extraKeys)⌫", "A🌐,␣.⏎"])
}

/// Returns the value of `Suggester.keyCenters`.
func getKeyCenters(_ keys: [Key]) -> [Unicode.Scalar: Point] {
  var centers: [Unicode.Scalar: Point] = [:]
  for key in keys where key.name.properties.isLowercase {
    centers[key.name] = Point(x: key.left + key.width / 2, y: Float(key.row) + 0.5)
  }
  return centers
}

/// Centers each row. A row has one code point for each key.
private func arrangeKeys(_ rows: [String]) -> [Key] {
  rows.enumerated().flatMap { row, names -> [Key] in
    let widths = names.unicodeScalars.map { Key.widths[$0] ?? 1 }
    var left = (Key.columnCount - widths.reduce(0, +)) / 2
    return zip(names.unicodeScalars, widths).map { name, width in
      defer { left += width }
      return Key(name: name, row: row, left: left, width: width)
    }
  }
}
