/// A position in key widths and row heights, from the top left corner of the letter keys.
struct Point: Equatable {
  let x: Float
  let y: Float
}

/// A word, a phrase or an emoji that replaces the last `replace` code points of `context`.
struct Suggestion {
  /// The bits that export/README.md defines.
  struct Flags: OptionSet {
    let rawValue: Int32

    static let spaceFollows = Flags(rawValue: 1)
    static let corrects = Flags(rawValue: 2)
    static let fromMemory = Flags(rawValue: 4)
    static let equalsTyped = Flags(rawValue: 8)
    static let autocorrect = Flags(rawValue: 16)
    static let emoji = Flags(rawValue: 32)
  }

  let context: String
  let word: String
  let replace: Int
  var flags: Flags
  let score: Float
  let confidence: Float
}

/// The rows for one text, best first, and the phrase completion if there is one.
struct Suggestions {
  var rows: [Suggestion] = []
  var phrase: Suggestion?
}
