// The format of keras_nplm/runtime/memory_file.py: the memory, then the user dictionary unless it
// is empty, as little-endian int32. Element 1 is the file's checksum, or 0 if it has none.

import Foundation

/// The `memory` and `user_dictionary` inputs.
struct UserBuffers {
  private static let emptyBuffer = Data(count: 4 * 32768)
  private static let version: Int32 = 1
  private static let checksumRange = 4..<8

  var memory = UserBuffers.emptyBuffer
  var dictionary = UserBuffers.emptyBuffer

  init() {}

  /// Has empty buffers if `file` does not exist.
  init(contentsOf file: URL) throws {
    guard FileManager.default.fileExists(atPath: file.path) else { return }
    var bytes = try Data(contentsOf: file, options: .mappedIfSafe)
    guard [memory.count, memory.count + dictionary.count].contains(bytes.count) else {
      throw SuggesterError(
        description: "\(file.path) is not a keyboard memory: it has \(bytes.count) bytes.")
    }
    let checksum = bytes.subdata(in: Self.checksumRange)
    bytes.resetBytes(in: Self.checksumRange)
    if bytes.count > memory.count { dictionary = bytes.subdata(in: memory.count..<bytes.count) }
    memory = bytes.subdata(in: 0..<memory.count)

    let versions = [memory, dictionary].flatMap { $0.prefix(4).decodeArray() as [Int32] }
    // Only an empty buffer has version 0, so this also detects a zeroed header.
    let hasValidHeaders = zip(versions, [memory, dictionary]).allSatisfy {
      $0 > 0 || $1 == Self.emptyBuffer
    }
    guard hasValidHeaders, [Data(count: 4), Self.encodeChecksum(bytes)].contains(checksum) else {
      throw SuggesterError(
        description: "\(file.path) is a damaged keyboard memory. Delete it to start again.")
    }
    if let version = versions.max(), version > Self.version {
      throw SuggesterError(
        description: "\(file.path) has the newer format \(version). Upgrade this library.")
    }
  }

  /// Replaces `file` atomically. The next call overwrites a temporary file that a crash left.
  func write(to file: URL) throws {
    var bytes = dictionary == Self.emptyBuffer ? memory : memory + dictionary
    bytes.resetBytes(in: Self.checksumRange)
    bytes.replaceSubrange(Self.checksumRange, with: Self.encodeChecksum(bytes))

    try FileManager.default.createDirectory(
      at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
    // The temporary file is excluded while it is empty, so no backup can hold a word.
    var temporaryFile = file.appendingPathExtension("new")
    try Data().write(to: temporaryFile)
    var attributes = URLResourceValues()
    attributes.isExcludedFromBackup = true
    try temporaryFile.setResourceValues(attributes)

    let handle = try FileHandle(forWritingTo: temporaryFile)
    defer { try? handle.close() }
    try handle.write(contentsOf: bytes)
    try handle.synchronize()
    guard rename(temporaryFile.path, file.path) == 0 else {
      throw SuggesterError(description: "Could not replace \(file.path): errno \(errno).")
    }
  }

  private static func encodeChecksum(_ bytes: Data) -> Data {
    Data(elements: [computeChecksum(bytes) / 2])  // 31 bits, to fit an int32.
  }
}
