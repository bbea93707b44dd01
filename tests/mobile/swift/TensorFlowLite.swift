// A stand-in for TensorFlowLiteSwift's classes, which runs the real runtime through bridge.h.

import Bridge
import Foundation

public enum Statistics {
  public nonisolated(unsafe) static var runCount = 0
  public nonisolated(unsafe) static var mainThreadRunCount = 0
  public nonisolated(unsafe) static var bufferCount = 0
  /// On Linux the main queue has no fixed thread, so the driver marks the queue with this key.
  public nonisolated(unsafe) static let mainQueueKey = DispatchSpecificKey<Bool>()
}

struct InterpreterError: Error {
  let message: String
}

private func listNames(_ getName: (Int) -> UnsafePointer<CChar>?) -> [String] {
  var names: [String] = []
  while let name = getName(names.count) { names.append(String(cString: name)) }
  return names
}

public struct Tensor {
  public struct Shape {
    /// The stand-in flattens every tensor.
    public let dimensions: [Int]
  }

  public let data: Data
  public var shape: Shape { Shape(dimensions: [data.count / 4]) }
}

public final class Interpreter {
  public struct Options {
    public var threadCount: Int?
    public var isXNNPackEnabled = false
    public init() {}
  }

  let handle: OpaquePointer
  public let signatureKeys: [String]

  public init(modelPath: String, options: Options?) throws {
    guard let handle = bridge_open_model(modelPath) else {
      throw InterpreterError(message: "Invalid model.")
    }
    self.handle = handle
    signatureKeys = listNames { bridge_get_signature_key(handle, $0) }
  }

  deinit { bridge_close_model(handle) }

  public func signatureRunner(with key: String) throws -> SignatureRunner {
    guard let index = signatureKeys.firstIndex(of: key) else {
      throw InterpreterError(message: "No signature \(key).")
    }
    return SignatureRunner(self, index)
  }
}

public final class SignatureRunner {
  private typealias Buffers = [(name: String, handle: UnsafeMutableRawPointer?)]

  private let interpreter: Interpreter
  private let index: Int
  private let inputBuffers: Buffers
  private let outputBuffers: Buffers

  init(_ interpreter: Interpreter, _ index: Int) {
    func createBuffers(isOutput: Int) -> Buffers {
      listNames { bridge_get_tensor_name(interpreter.handle, index, isOutput, $0) }.enumerated()
        .map { ($1, bridge_create_buffer(interpreter.handle, index, isOutput, $0)) }
    }
    self.interpreter = interpreter
    self.index = index
    inputBuffers = createBuffers(isOutput: 0)
    outputBuffers = createBuffers(isOutput: 1)
    Statistics.bufferCount += inputBuffers.count + outputBuffers.count
  }

  deinit {
    for buffer in inputBuffers + outputBuffers { bridge_destroy_buffer(buffer.handle) }
    Statistics.bufferCount -= inputBuffers.count + outputBuffers.count
  }

  public func invoke(with inputs: [String: Data]) throws {
    Statistics.runCount += 1
    if DispatchQueue.getSpecific(key: Statistics.mainQueueKey) != nil {
      Statistics.mainThreadRunCount += 1
    }
    let byteCounts = inputBuffers.map { ($0.name, bridge_get_byte_count($0.handle)) }
    guard inputs.mapValues(\.count) == Dictionary(uniqueKeysWithValues: byteCounts) else {
      throw InterpreterError(message: "The inputs differ from \(byteCounts).")
    }
    for (name, handle) in inputBuffers {
      inputs[name]!.withUnsafeBytes { bridge_write_buffer(handle, $0.baseAddress) }
    }
    var handles = (inputBuffers + outputBuffers).map(\.handle)
    bridge_run(interpreter.handle, index, inputBuffers.count, outputBuffers.count, &handles)
  }

  public func input(named name: String) throws -> Tensor { try readTensor(name, inputBuffers) }
  public func output(named name: String) throws -> Tensor { try readTensor(name, outputBuffers) }

  private func readTensor(_ name: String, _ buffers: Buffers) throws -> Tensor {
    guard let handle = buffers.first(where: { $0.name == name })?.handle else {
      throw InterpreterError(message: "No tensor \(name).")
    }
    var data = Data(count: bridge_get_byte_count(handle))
    data.withUnsafeMutableBytes { bridge_read_buffer(handle, $0.baseAddress) }
    return Tensor(data: data)
  }
}
