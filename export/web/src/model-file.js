// Reads the checksum and the model card of a .tflite file, which LiteRT does not expose.

const MARKER = "NPLM";
const MARKER_START = 8;
const CHECKSUM_START = 12;
const CHECKSUM_END = 16;
const CRC32_POLYNOMIAL = 0xedb88320;
const CARD_NAME = "keras_nplm";
// The field indices of the tables Model, Metadata and Buffer in the TFLite schema.
const Field = { BUFFERS: 4, METADATA: 6, NAME: 0, BUFFER_INDEX: 1, DATA: 0 };

/**
 * Returns whether the stored CRC-32 matches all other bytes. A file without the marker has none.
 *
 * @param {Uint8Array} bytes
 */
export function hasValidChecksum(bytes) {
  if (String.fromCharCode(...bytes.subarray(MARKER_START, CHECKSUM_START)) !== MARKER) return true;
  const table = Int32Array.from({ length: 256 }, (_, value) => {
    for (let bit = 0; bit < 8; bit++) value = (value >>> 1) ^ (value & 1 ? CRC32_POLYNOMIAL : 0);
    return value;
  });
  let crc = ~0;
  for (const part of [bytes.subarray(0, CHECKSUM_START), bytes.subarray(CHECKSUM_END)]) {
    for (let index = 0; index < part.length; index++) {
      crc = (crc >>> 8) ^ table[(crc ^ part[index]) & 0xff];
    }
  }
  const storedBytes = bytes.subarray(CHECKSUM_START, CHECKSUM_END);
  return ~crc === storedBytes.reduceRight((value, byte) => (value << 8) | byte, 0);
}

/**
 * Returns the JSON in the flatbuffer's metadata entry `keras_nplm`, or `{}` without one.
 *
 * @param {Uint8Array} bytes A file that LiteRT has verified.
 * @returns {Record<string, any>}
 */
export function readCard(bytes) {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  /** @param {number} position */
  const followOffset = (position) => position + view.getUint32(position, true);
  /** @type {(table: number, field: number) => number} The position, or 0 for an absent field. */
  const findField = (table, field) => {
    const vtable = table - view.getInt32(table, true);
    const entry = 4 + 2 * field;
    const offset = entry < view.getUint16(vtable, true) ? view.getUint16(vtable + entry, true) : 0;
    return offset && table + offset;
  };
  /** @type {(table: number, field: number) => { start: number, length: number }} */
  const findVector = (table, field) => {
    const position = findField(table, field);
    const vector = position && followOffset(position);
    return { start: vector + 4, length: vector && view.getUint32(vector, true) };
  };
  /** @type {(table: number, field: number) => number[]} */
  const listTables = (table, field) => {
    const { start, length } = findVector(table, field);
    return Array.from({ length }, (_, index) => followOffset(start + 4 * index));
  };
  /** @type {(table: number, field: number) => string} */
  const readString = (table, field) => {
    const { start, length } = findVector(table, field);
    return new TextDecoder().decode(bytes.subarray(start, start + length));
  };

  const model = followOffset(0);
  const entries = listTables(model, Field.METADATA);
  const entry = entries.find((table) => readString(table, Field.NAME) === CARD_NAME);
  if (!entry) return {};
  const bufferIndex = view.getUint32(findField(entry, Field.BUFFER_INDEX), true);
  return JSON.parse(readString(listTables(model, Field.BUFFERS)[bufferIndex], Field.DATA));
}
