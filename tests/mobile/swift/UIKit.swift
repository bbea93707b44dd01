// Stand-ins for the parts of UIKit that the keyboard uses. Views do no drawing.

@_exported import Foundation

public enum UITextContentType {
  case password, newPassword, oneTimeCode, username, creditCardNumber, telephoneNumber
  case emailAddress, URL
}

public enum UIKeyboardType {
  case `default`, URL, emailAddress, numberPad, phonePad, decimalPad, asciiCapableNumberPad
}

public enum UITextAutocorrectionType { case `default`, no, yes }
public enum UITextAutocapitalizationType { case none, words, sentences, allCharacters }

/// Objective-C's optional requirements are optional values in Swift.
@MainActor public protocol UITextInputTraits: AnyObject {
  var isSecureTextEntry: Bool? { get }
  var textContentType: UITextContentType?? { get }
  var keyboardType: UIKeyboardType? { get }
  var autocorrectionType: UITextAutocorrectionType? { get }
  var autocapitalizationType: UITextAutocapitalizationType? { get }
}

@MainActor public protocol UITextDocumentProxy: UITextInputTraits {
  var documentContextBeforeInput: String? { get }
  var documentContextAfterInput: String? { get }
  var selectedText: String? { get }
  func insertText(_ text: String)
  func deleteBackward()
  func adjustTextPosition(byCharacterOffset offset: Int)
}

public protocol UITextInput {}
public enum UIColor { case label, secondaryLabel, systemBlue, tertiarySystemBackground }
public enum UIAccessibilityTraits { case none, keyboardKey }
public enum UILayoutPriority { case required, defaultHigh }
public struct UIEvent {}

@MainActor public struct UITouch {
  let point: CGPoint
  public init(point: CGPoint) { self.point = point }
  public func location(in view: UIView?) -> CGPoint { point }
}

@MainActor public final class UIAction {
  public let handler: @MainActor (UIAction) -> Void
  public init(title: String = "", handler: @escaping @MainActor (UIAction) -> Void) {
    self.handler = handler
  }
}

@MainActor public struct UIMenu {
  public let children: [UIAction]
  public init(children: [UIAction]) { self.children = children }
}

@MainActor public final class NSLayoutConstraint {
  public var priority = UILayoutPriority.required
  public var isActive = false
}

@MainActor public struct NSLayoutDimension {
  public func constraint(equalToConstant: CGFloat) -> NSLayoutConstraint { NSLayoutConstraint() }
}

@MainActor open class UIView {
  public var frame: CGRect { didSet { layoutSubviews() } }
  public var bounds: CGRect { CGRect(origin: .zero, size: frame.size) }
  public var isHidden = false
  public var backgroundColor: UIColor?
  public var accessibilityTraits = UIAccessibilityTraits.none
  public var heightAnchor: NSLayoutDimension { NSLayoutDimension() }
  public private(set) var subviews: [UIView] = []

  public init(frame: CGRect) { self.frame = frame }
  public required init?(coder: NSCoder) { nil }
  public func addSubview(_ view: UIView) { subviews.append(view) }
  open func layoutSubviews() {}
}

open class UIButton: UIView {
  public enum State { case normal }
  public enum Event { case touchUpInside }

  public var menu: UIMenu?
  public private(set) var currentTitle: String?
  public private(set) var actions: [UIAction] = []

  public func setTitle(_ title: String?, for state: State) { currentTitle = title }
  public func setTitleColor(_ color: UIColor?, for state: State) {}
  public func addAction(_ action: UIAction, for event: Event) { actions.append(action) }
  open func beginTracking(_ touch: UITouch, with event: UIEvent?) -> Bool { true }
}

@MainActor open class UIInputViewController {
  public let view: UIView! = UIView(frame: CGRect(x: 0, y: 0, width: 390, height: 264))
  public let textDocumentProxy: UITextDocumentProxy

  public init(proxy: UITextDocumentProxy) { textDocumentProxy = proxy }
  open func viewDidLoad() {}
  open func viewDidLayoutSubviews() {}
  open func viewWillAppear(_ animated: Bool) {}
  open func viewDidDisappear(_ animated: Bool) {}
  open func textDidChange(_ textInput: UITextInput?) {}
  public func advanceToNextInputMode() {}
}

// Foundation for Linux has no backups.
extension URLResourceValues {
  public var isExcludedFromBackup: Bool? {
    get { nil }
    set {}
  }
}
