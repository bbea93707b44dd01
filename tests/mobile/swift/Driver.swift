// Runs the library and the keyboard on the commands that driver.py documents.

import TensorFlowLite
import UIKit

/// A text field. `kind` selects its traits, and the behaviors in which iOS apps differ.
final class TestProxy: UITextDocumentProxy {
  var kind = "text"
  var (before, selection, after) = ("", "", "")

  var isSecureTextEntry: Bool? { kind == "password" }
  var textContentType: UITextContentType?? {
    ["password_content": .password, "one_time_code": .oneTimeCode][kind] as UITextContentType?
  }
  var keyboardType: UIKeyboardType? {
    ["email": .emailAddress, "url": .URL, "number": .numberPad][kind] ?? .default
  }
  var autocorrectionType: UITextAutocorrectionType? { kind == "no_suggestions" ? .no : nil }
  var autocapitalizationType: UITextAutocapitalizationType? {
    kind == "sentences" ? .sentences : UITextAutocapitalizationType.none
  }

  var documentContextBeforeInput: String? {
    if kind == "no_context" || before.isEmpty { return nil }
    return kind == "paragraph" && before.last != "\n"
      ? before.components(separatedBy: "\n").last : before
  }
  var documentContextAfterInput: String? { after.isEmpty ? nil : after }
  var selectedText: String? { selection.isEmpty ? nil : selection }

  func insertText(_ text: String) {
    selection = ""
    before = kind == "message" && text == "\n" ? "" : before + text
  }

  func deleteBackward() {
    if !selection.isEmpty {
      selection = ""
    } else if kind == "scalar_deletion" {
      before = String(codePoints: before.unicodeScalars.dropLast())
    } else {
      before = String(before.dropLast())
    }
  }

  func adjustTextPosition(byCharacterOffset offset: Int) {
    before += String(decoding: after.utf16.prefix(offset), as: UTF16.self)
    after = String(decoding: after.utf16.dropFirst(offset), as: UTF16.self)
  }
}

final class TestController: KeyboardViewController {
  var (directory, testLanguage) = (URL(fileURLWithPath: "/"), "en")
  var onError: (Error) -> Void = { _ in }

  override var language: String { testLanguage }
  override var modelFile: URL {
    directory.appendingPathComponent(super.modelFile.lastPathComponent)
  }
  override var memoryFile: URL {
    directory.appendingPathComponent(super.memoryFile.lastPathComponent)
  }
  override func reportError(_ error: Error) { onError(error) }
}

@main @MainActor
final class Driver {
  private let field = TestProxy()
  private var models: [String: Model] = [:]
  private var (results, errors) = ([String](), [String]())
  private var pause: DispatchSemaphore?
  private var controller: TestController?
  private var background: BackgroundSuggester?
  private var suggester: Suggester!
  private var editor: Editor!

  static func main() async {
    DispatchQueue.main.setSpecific(key: Statistics.mainQueueKey, value: true)
    let driver = Driver()
    while let line = readLine() {
      let fields = line.components(separatedBy: "\t").map { $0.removingPercentEncoding! }
      var response: [Any]
      do {
        response = try ["ok"] + driver.runCommand(fields[0], Array(fields.dropFirst()))
      } catch {
        response = ["error", error]
      }
      for _ in 0..<2 {  // A delivered result can start an update.
        driver.awaitQueue()
        await withCheckedContinuation { next in DispatchQueue.main.async { next.resume() } }
      }
      let encodedFields = response.map { value in
        "\(value)".utf8.map { String(format: "%%%02x", $0) }.joined()
      }
      FileHandle.standardOutput.write(Data((encodedFields.joined(separator: "\t") + "\n").utf8))
    }
  }

  private func runCommand(_ name: String, _ arguments: [String]) throws -> [Any] {
    let text = arguments.first ?? ""
    func getPoint(at index: Int) -> Point {
      Point(x: Float(arguments[index])!, y: Float(arguments[index + 1])!)
    }
    switch name {
    case "open": try openLibrary(text, arguments[1], timeout: Double(arguments[2])! / 1000)
    case "set_keys":
      for index in stride(from: 0, to: arguments.count, by: 3) {
        suggester.keyCenters[arguments[index].codePoints[0]] = getPoint(at: index + 1)
      }
    case "suggest":
      let points: [Point?] = stride(from: 1, to: arguments.count, by: 2).map(getPoint)
      return try suggester.suggest(before: text, touchPoints: points).flatMap(encodeRow)
    case "complete_phrase": return try suggester.completePhrase(before: text).map(encodeRow) ?? []
    case "learn": try suggester.learnLastWord(of: text)
    case "forget": try suggester.forgetWord(text)
    case "add_words": return try suggester.addWords(arguments).map(\.rawValue)
    case "clear_memory": try suggester.clearMemory()

    case "focus": focusField(text, arguments[1], arguments[2], language: arguments[3])
    case "type":
      for character in text.unicodeScalars {
        editor.typeCharacter(character)
        editor.requestSuggestions { self.results.append($0.rows.first?.context ?? "") }
        awaitQueue()
      }
    case "backspace": for _ in 0..<Int(text)! { editor.pressBackspace() }
    case "accept":
      editor.requestSuggestions { result in
        result.rows.first { $0.word == text }.map(self.editor.acceptSuggestion)
      }
    case "accept_row":
      editor.acceptSuggestion(
        Suggestion(
          context: field.before, word: text, replace: Int(arguments[1])!,
          flags: Suggestion.Flags(rawValue: Int32(arguments[2])!), score: 0, confidence: 1))
    case "finish_message": editor.finishMessage()
    case "reset": editor.reset()
    case "set_text":
      (field.before, field.selection, field.after) = (text, arguments[1], arguments[2])
    case "get_text": return [field.before, field.selection, field.after]
    case "get_results":
      defer { results = [] }
      return results
    case "get_errors":
      defer { errors = [] }
      return errors
    case "get_statistics":
      return [Statistics.runCount, Statistics.mainThreadRunCount, Statistics.bufferCount]
    case "pause":
      let gate = DispatchSemaphore(value: 0)
      background?.update { _ in gate.wait() }
      pause = gate
    case "resume": resumeQueue()

    case "start_keyboard": startKeyboard(URL(fileURLWithPath: text), language: arguments[1])
    case "stop": stop()
    case "notify": controller?.textDidChange(nil)
    case "touch_key":
      let (button, fraction) = (try findButton(text, isKey: true), getPoint(at: 1))
      let size = button.bounds.size
      let point = CGPoint(x: CGFloat(fraction.x) * size.width, y: CGFloat(fraction.y) * size.height)
      _ = button.beginTracking(UITouch(point: point), with: nil)
      controller?.textDidChange(nil)
    case "get_bar": return listButtons(isKey: false).compactMap(\.currentTitle)
    case "tap_suggestion": try findButton(text, isKey: false).actions.forEach { $0.handler($0) }
    case "forget_suggestion":
      try findButton(text, isKey: false).menu?.children.forEach { $0.handler($0) }
    default: throw SuggesterError(description: "Unknown command \(name).")
    }
    return []
  }

  private func openLibrary(_ modelPath: String, _ memoryPath: String, timeout: Double) throws {
    stop()
    let model = try models[modelPath] ?? Model(file: URL(fileURLWithPath: modelPath))
    models[modelPath] = model
    let memoryFile = memoryPath.isEmpty ? nil : URL(fileURLWithPath: memoryPath)
    suggester = try Suggester(model: model, memoryFile: memoryFile)
    let sharedSuggester = Locked<Suggester>(suggester)
    background = BackgroundSuggester(
      timeout: timeout, onError: { self.errors.append("\($0)") },
      createSuggester: { sharedSuggester.value })
  }

  private func startKeyboard(_ directory: URL, language: String) {
    stop()
    let controller = TestController(proxy: field)
    (controller.directory, controller.testLanguage) = (directory, language)
    controller.onError = { self.errors.append("\($0)") }
    controller.viewDidLoad()
    controller.viewDidLayoutSubviews()
    controller.viewWillAppear(false)
    (self.controller, background) = (controller, controller.suggester)
  }

  private func stop() {
    resumeQueue()
    controller?.viewDidDisappear(false)
    awaitQueue()
    (controller, background, results) = (nil, nil, [])
  }

  private func focusField(_ kind: String, _ before: String, _ after: String, language: String) {
    (field.kind, field.before, field.selection, field.after) = (kind, before, "", after)
    if let controller { return controller.textDidChange(nil) }
    let fieldType = kind == "incognito" ? .incognito : FieldType(traits: field)
    editor = Editor(suggester: background!, language: language, fieldType: fieldType, proxy: field)
  }

  private func listButtons(isKey: Bool) -> [UIButton] {
    controller!.view.subviews[0].subviews.compactMap { $0 as? UIButton }
      .filter { !$0.isHidden && isKey == ($0.accessibilityTraits == .keyboardKey) }
  }

  private func findButton(_ label: String, isKey: Bool) throws -> UIButton {
    let button = listButtons(isKey: isKey).first {
      $0.currentTitle == label || isKey && $0.currentTitle == label.uppercased()
    }
    guard let button else { throw SuggesterError(description: "No button \(label).") }
    return button
  }

  private func resumeQueue() {
    pause?.signal()
    pause = nil
  }

  /// Reads the private queue, because `update` does nothing after a model failed to load.
  private func awaitQueue() {
    guard pause == nil, let background else { return }
    (Mirror(reflecting: background).descendant("queue") as! DispatchQueue).sync {}
  }

  private func encodeRow(_ row: Suggestion) -> [Any] {
    [row.word, row.score, row.replace, row.flags.rawValue, row.confidence]
  }
}
