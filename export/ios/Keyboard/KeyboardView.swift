import UIKit

@MainActor
protocol KeyboardViewDelegate: AnyObject {
  /// `touchPoint` is nil for a key that is not on the page of letters.
  func typeCharacter(_ character: Unicode.Scalar, touchPoint: Point?)
  func pressBackspace()
  func acceptSuggestion(_ suggestion: Suggestion)
  func forgetSuggestion(_ suggestion: Suggestion)
  func advanceToNextInputMode()
}

/// A line for a phrase and an emoji, a line of three words, and two pages of keys.
final class KeyboardView: UIView {
  static let rowCount = 6
  private static let barRowCount = 2
  private static let labels = [Key.symbolsPage: "123", Key.lettersPage: "ABC"]

  weak var delegate: KeyboardViewDelegate?
  var isShifted = false { didSet { updateKeys() } }

  private var showsSymbols = false { didSet { updateKeys() } }
  /// The frame of each button, in letter keys and rows.
  private var cells: [(button: UIButton, left: Float, width: Float, row: Int)] = []
  private var keyButtons: [(button: UIButton, key: Key, isSymbol: Bool)] = []
  /// The phrase, the emoji and three words.
  private var barButtons: [UIButton] = []
  private var barSuggestions: [Suggestion?] = []

  init(language: String) {
    super.init(frame: .zero)
    addBarButton(left: 0, width: Key.columnCount - 2, row: 0)
    addBarButton(left: Key.columnCount - 2, width: 2, row: 0)
    let wordWidth = Key.columnCount / 3
    for index in 0..<3 { addBarButton(left: Float(index) * wordWidth, width: wordWidth, row: 1) }
    for key in createLetterKeys(language: language) { addKeyButton(key, isSymbol: false) }
    for key in createSymbolKeys(language: language) { addKeyButton(key, isSymbol: true) }
    updateKeys()
    showSuggestions(Suggestions())
  }

  required init?(coder: NSCoder) { nil }

  override func layoutSubviews() {
    super.layoutSubviews()
    let keyWidth = bounds.width / CGFloat(Key.columnCount)
    let rowHeight = bounds.height / CGFloat(KeyboardView.rowCount)
    for cell in cells {
      cell.button.frame = CGRect(
        x: CGFloat(cell.left) * keyWidth, y: CGFloat(cell.row) * rowHeight,
        width: CGFloat(cell.width) * keyWidth, height: rowHeight)
    }
  }

  func showSuggestions(_ suggestions: Suggestions) {
    let words = suggestions.rows.filter { !$0.flags.contains(.emoji) }
    let phrase = suggestions.phrase?.word.contains(" ") == true ? suggestions.phrase : nil
    let emoji = suggestions.rows.first { $0.flags.contains(.emoji) }
    barSuggestions = [phrase, emoji] + (0..<3).map { words.dropFirst($0).first }
    for (button, suggestion) in zip(barButtons, barSuggestions) {
      button.isHidden = suggestion == nil
      button.setTitle(suggestion?.word, for: .normal)
      guard let suggestion else { continue }
      let color: UIColor = button === barButtons[0] ? .secondaryLabel : .label
      let isCorrection = suggestion.flags.contains(.autocorrect)
      button.setTitleColor(isCorrection ? .systemBlue : color, for: .normal)
      let forgetAction = UIAction(title: "Forget") { [weak self] _ in
        self?.delegate?.forgetSuggestion(suggestion)
      }
      button.menu = suggestion.flags.contains(.fromMemory) ? UIMenu(children: [forgetAction]) : nil
    }
  }

  private func pressKey(_ key: Key, touchPoint: Point?) {
    switch key.name {
    case Key.shift: isShifted.toggle()
    case Key.symbolsPage, Key.lettersPage: showsSymbols.toggle()
    case Key.nextKeyboard: delegate?.advanceToNextInputMode()
    case Key.backspace: delegate?.pressBackspace()
    case Key.enter: delegate?.typeCharacter("\n", touchPoint: nil)
    case Key.space: delegate?.typeCharacter(" ", touchPoint: nil)
    default: delegate?.typeCharacter(getCharacter(key), touchPoint: touchPoint)
    }
  }

  /// A letter whose capital has several code points, such as ß, is not shifted.
  private func getCharacter(_ key: Key) -> Unicode.Scalar {
    let capital = key.name.properties.uppercaseMapping.codePoints
    return isShifted && capital.count == 1 ? capital[0] : key.name
  }

  private func updateKeys() {
    for (button, key, isSymbol) in keyButtons {
      button.isHidden = isSymbol != showsSymbols
      button.setTitle(KeyboardView.labels[key.name] ?? String(getCharacter(key)), for: .normal)
    }
  }

  private func addBarButton(left: Float, width: Float, row: Int) {
    let (button, index) = (UIButton(frame: .zero), barButtons.count)
    let acceptAction = UIAction { [weak self] _ in
      if let suggestion = self?.barSuggestions[index] {
        self?.delegate?.acceptSuggestion(suggestion)
      }
    }
    button.addAction(acceptAction, for: .touchUpInside)
    barButtons.append(button)
    addButton(button, left: left, width: width, row: row)
  }

  private func addKeyButton(_ key: Key, isSymbol: Bool) {
    let button = KeyButton(frame: .zero)
    button.accessibilityTraits = .keyboardKey
    button.backgroundColor = .tertiarySystemBackground
    button.setTitleColor(.label, for: .normal)
    button.onTouch = { [weak self] fraction in
      let point = Point(x: key.left + key.width * fraction.x, y: Float(key.row) + fraction.y)
      self?.pressKey(key, touchPoint: isSymbol ? nil : point)
    }
    keyButtons.append((button, key, isSymbol))
    addButton(button, left: key.left, width: key.width, row: KeyboardView.barRowCount + key.row)
  }

  private func addButton(_ button: UIButton, left: Float, width: Float, row: Int) {
    cells.append((button, left, width, row))
    addSubview(button)
  }
}

/// Acts when it is touched, so overlapping touches keep their order.
private final class KeyButton: UIButton {
  /// Receives the touch as fractions of the button's width and height.
  var onTouch: (Point) -> Void = { _ in }

  override func beginTracking(_ touch: UITouch, with event: UIEvent?) -> Bool {
    let location = touch.location(in: self)
    onTouch(Point(x: Float(location.x / bounds.width), y: Float(location.y / bounds.height)))
    return super.beginTracking(touch, with: event)
  }
}
