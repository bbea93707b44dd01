import UIKit

/// A minimal keyboard for the resource `<language>.tflite`.
class KeyboardViewController: UIInputViewController, KeyboardViewDelegate {
  private static let rowHeight = 44  // In points: Apple's minimum size of a touch target.

  var language: String { "en" }
  var modelFile: URL { Bundle.main.bundleURL.appendingPathComponent("\(language).tflite") }
  /// In the extension's own container, which needs no full access.
  var memoryFile: URL {
    FileManager.default.urls(for: .applicationSupportDirectory, in: .userDomainMask)[0]
      .appendingPathComponent("keras_nplm.memory")
  }

  private(set) var suggester: BackgroundSuggester?
  private var editor: Editor?
  private var neededCapital = false
  private lazy var keyboardView = KeyboardView(language: language)

  override func viewDidLoad() {
    super.viewDidLoad()
    keyboardView.delegate = self
    view.addSubview(keyboardView)
    let height = CGFloat(KeyboardView.rowCount * KeyboardViewController.rowHeight)
    let heightConstraint = view.heightAnchor.constraint(equalToConstant: height)
    heightConstraint.priority = .defaultHigh  // The system adds a required one while it resizes.
    heightConstraint.isActive = true
  }

  override func viewDidLayoutSubviews() {
    super.viewDidLayoutSubviews()
    keyboardView.frame = view.bounds
  }

  override func viewWillAppear(_ animated: Bool) {
    super.viewWillAppear(animated)
    suggester = createSuggester()
    editor = nil
    refreshView()
  }

  /// Releases the model, because iOS terminates an extension that uses much memory.
  override func viewDidDisappear(_ animated: Bool) {
    super.viewDidDisappear(animated)
    editor?.reset()
    (editor, suggester) = (nil, nil)
  }

  override func textDidChange(_ textInput: UITextInput?) {
    getEditor()?.handleDocumentChange()
    refreshView(resetShift: false)
  }

  func typeCharacter(_ character: Unicode.Scalar, touchPoint: Point?) {
    getEditor()?.typeCharacter(character, touchPoint: touchPoint)
    refreshView()
  }

  func pressBackspace() {
    getEditor()?.pressBackspace()
    refreshView()
  }

  func acceptSuggestion(_ suggestion: Suggestion) {
    getEditor()?.acceptSuggestion(suggestion)
    refreshView()
  }

  func forgetSuggestion(_ suggestion: Suggestion) {
    suggester?.update { try $0.forgetWord(suggestion.word) }
    refreshView()
  }

  func reportError(_ error: Error) { NSLog("keras_nplm: %@", "\(error)") }

  /// One proxy serves every field, so its traits are read before each action.
  private func getEditor() -> Editor? {
    let fieldType = FieldType(traits: textDocumentProxy)
    if let suggester, editor?.fieldType != fieldType {
      editor?.reset()
      editor = Editor(
        suggester: suggester, language: language, fieldType: fieldType, proxy: textDocumentProxy)
    }
    return editor
  }

  /// An unreadable memory file is kept, and RAM is used instead.
  private func createSuggester() -> BackgroundSuggester {
    let keyCenters = getKeyCenters(createLetterKeys(language: language))
    let onError: @MainActor @Sendable (Error) -> Void = { [weak self] in self?.reportError($0) }
    return BackgroundSuggester(onError: onError) { [modelFile, memoryFile] in
      let model = try Model(file: modelFile)
      let suggester: Suggester
      do {
        suggester = try Suggester(model: model, memoryFile: memoryFile)
      } catch {
        DispatchQueue.main.async { onError(error) }
        suggester = try Suggester(model: model, memoryFile: nil)
      }
      suggester.keyCenters = keyCenters
      return suggester
    }
  }

  /// `textDidChange` can arrive after the next key, so it must not undo a press of Shift.
  private func refreshView(resetShift: Bool = true) {
    if resetShift || needsCapital != neededCapital { keyboardView.isShifted = needsCapital }
    neededCapital = needsCapital
    getEditor()?.requestSuggestions { [weak self] in self?.keyboardView.showSuggestions($0) }
  }

  private var needsCapital: Bool {
    let text = textDocumentProxy.documentContextBeforeInput ?? ""
    switch textDocumentProxy.autocapitalizationType ?? .sentences {
    case .allCharacters: return true
    case .words: return text.last?.isWhitespace != false
    case .sentences:
      return text.isEmpty || ["\n", ". ", "! ", "? "].contains(where: text.hasSuffix)
    default: return false
    }
  }
}
