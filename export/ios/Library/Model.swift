import Foundation
import TensorFlowLite
import zlib

/// A model or a memory file that cannot be used. The file is left unchanged.
struct SuggesterError: Error, CustomStringConvertible {
  let description: String
}

/// A file from `nplm export`, loaded in LiteRT. It is not thread-safe.
final class Model {
  private static let formatVersion: Int32 = 1
  /// A file with a checksum has its root table after a block of this size.
  private static let checksumBlockSize = 64

  private let interpreter: Interpreter
  private var runners: [String: SignatureRunner] = [:]

  /// Throws if `file` is missing or damaged, or has a newer format.
  init(file: URL) throws {
    try Model.verifyChecksum(of: file)
    var options = Interpreter.Options()
    options.threadCount = 1
    options.isXNNPackEnabled = true
    interpreter = try Interpreter(modelPath: file.path, options: options)
    let version: [Int32] = try invoke("info", ["ignored": Data(count: 4)]).readOutput("version")
    if version[0] > Model.formatVersion {
      throw SuggesterError(
        description: "\(file.path) has the newer format \(version[0]). Upgrade this library.")
    }
  }

  func hasSignature(_ signature: String) -> Bool { interpreter.signatureKeys.contains(signature) }

  func getTextLength() throws -> Int {
    try getRunner("suggest").input(named: "text").shape.dimensions[0]
  }

  /// Returns the runner that holds the outputs until the next call.
  func invoke(_ signature: String, _ inputs: [String: Data]) throws -> SignatureRunner {
    let runner = try getRunner(signature)
    try runner.invoke(with: inputs)
    return runner
  }

  private func getRunner(_ signature: String) throws -> SignatureRunner {
    let runner = try runners[signature] ?? interpreter.signatureRunner(with: signature)
    runners[signature] = runner
    return runner
  }

  /// A damaged file can crash LiteRT. A file without a checksum, from release 0.3.0, passes.
  private static func verifyChecksum(of file: URL) throws {
    let bytes = try Data(contentsOf: file, options: .mappedIfSafe)
    guard bytes.count >= checksumBlockSize, bytes[4..<8] == Data("TFL3".utf8) else {
      throw SuggesterError(
        description: "\(file.path) is damaged or is not a .tflite file. Copy it again.")
    }
    let header: [UInt32] = bytes.prefix(16).decodeArray()
    if bytes[8..<12] != Data("NPLM".utf8), 1..<checksumBlockSize ~= Int(header[0]) { return }
    if computeChecksum(bytes[..<12], bytes[16...]) != header[3] {
      throw SuggesterError(
        description: "\(file.path) is damaged: its checksum does not match. Copy it again.")
    }
  }
}

/// Returns the CRC-32 of the concatenation of `parts`.
func computeChecksum(_ parts: Data...) -> UInt32 {
  var checksum: uLong = 0
  for part in parts where !part.isEmpty {
    checksum = part.withUnsafeBytes {
      crc32(checksum, $0.bindMemory(to: Bytef.self).baseAddress, uInt($0.count))
    }
  }
  return UInt32(checksum)
}

extension SignatureRunner {
  func readOutput<Element: Numeric>(_ name: String) throws -> [Element] {
    try output(named: name).data.decodeArray()
  }
}

// Tensors and stored files are little-endian, as every iOS device is.
extension Data {
  init<Element: Numeric>(elements: [Element]) {
    self = elements.withUnsafeBytes { Data($0) }
  }

  func decodeArray<Element: Numeric>() -> [Element] {
    var elements = [Element](repeating: 0, count: count / MemoryLayout<Element>.stride)
    elements.withUnsafeMutableBytes { _ = copyBytes(to: $0) }
    return elements
  }
}
