// Holds one user's memory and dictionary, in RAM or as Base64 in the browser's local storage.

import { BUFFER_SIZE, BUFFER_VERSION } from "./contract.js";
import { TaskQueue } from "./task-queue.js";

/** @import { UserBuffer } from "./contract.js" */
/** @typedef {"memory" | "user_dictionary"} BufferName */
/** @typedef {{ encoded: string | null, buffer: UserBuffer, error?: Error }} Entry */

/** @type {BufferName[]} */
const BUFFER_NAMES = ["memory", "user_dictionary"];

export class UserData {
  #storagePrefix;
  #queue = new TaskQueue();
  /** @type {Map<BufferName, Entry>} */
  #entries = new Map();

  /**
   * @param {string} [storagePrefix] The buffers are the local storage items `PREFIX.memory` and
   *   `PREFIX.user_dictionary`, which all tabs share. Without it, nothing is stored.
   * @example
   * const keyboard = new Keyboard([suggester], { userData: new UserData("keras_nplm") });
   */
  constructor(storagePrefix) {
    this.#storagePrefix = storagePrefix;
  }

  /** Why a stored buffer cannot be read. Such a buffer counts as empty, and is never changed. */
  get error() {
    return BUFFER_NAMES.map((name) => this.#readEntry(name).error).find(Boolean);
  }

  /** @param {BufferName} name */
  getBuffer(name) {
    return this.#readEntry(name).buffer;
  }

  /**
   * Replaces a buffer by the result of `update`. Updates run in order, so that none is lost.
   *
   * @param {BufferName} name
   * @param {(buffer: UserBuffer) => UserBuffer | Promise<UserBuffer>} update
   */
  updateBuffer(name, update) {
    return this.#queue.submitTask(async () => {
      const { buffer, error } = this.#readEntry(name);
      if (error) throw error;
      this.#writeEntry(name, await update(buffer));
    });
  }

  /** Erases both buffers, even if they cannot be read. */
  clearBuffers() {
    return this.#queue.submitTask(() => {
      for (const name of BUFFER_NAMES) this.#writeEntry(name, new Int32Array(BUFFER_SIZE));
    });
  }

  /** @param {BufferName} name */
  #readEntry(name) {
    let encoded = null;
    try {
      if (this.#storagePrefix) encoded = localStorage.getItem(`${this.#storagePrefix}.${name}`);
    } catch {
      // Without storage, the buffers stay in RAM, and `#writeEntry` reports that.
    }
    let entry = this.#entries.get(name);
    if (!entry || entry.encoded !== encoded) {
      entry = decodeEntry(name, encoded);
      this.#entries.set(name, entry);
    }
    return entry;
  }

  /**
   * @param {BufferName} name
   * @param {UserBuffer} buffer
   */
  #writeEntry(name, buffer) {
    const entry = { encoded: this.#readEntry(name).encoded, buffer };
    this.#entries.set(name, entry);
    if (!this.#storagePrefix) return;
    const key = `${this.#storagePrefix}.${name}`;
    const { byteOffset, byteLength } = buffer;
    const bytes = new Uint8Array(buffer.buffer, byteOffset, byteLength);
    const encoded = buffer[0] === 0 ? null : bytes.toBase64();
    try {
      if (encoded === null) localStorage.removeItem(key);
      else localStorage.setItem(key, encoded);
    } catch (cause) {
      const message = `This browser did not store the ${formatName(name)}, so a reload loses it.`;
      throw new Error(message, { cause });
    }
    entry.encoded = encoded;
  }
}

/**
 * @param {BufferName} name
 * @param {string | null} encoded
 * @returns {Entry}
 */
function decodeEntry(name, encoded) {
  const emptyEntry = { encoded, buffer: new Int32Array(BUFFER_SIZE) };
  if (encoded === null) return emptyEntry;
  let problem = "is damaged";
  try {
    const bytes = Uint8Array.fromBase64(encoded);
    const buffer = /** @type {UserBuffer} */ (new Int32Array(bytes.buffer));
    const [version] = buffer;
    if (buffer.length === BUFFER_SIZE && version > 0) {
      if (version <= BUFFER_VERSION) return { encoded, buffer };
      problem = `has the newer format ${version}`;
    }
  } catch (error) {
    // A browser without `fromBase64` throws a TypeError, which does not mean damage.
    if (error instanceof TypeError) throw error;
  }
  const advice = "It was not changed, and nothing is added to it until you clear it.";
  return { ...emptyEntry, error: Error(`The stored ${formatName(name)} ${problem}. ${advice}`) };
}

/** @param {BufferName} name */
function formatName(name) {
  return name.replace("_", " ");
}
