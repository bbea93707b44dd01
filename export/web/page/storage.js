// The page's own state. If the browser refuses to store it, the page works without it.

/** Returns the value of `key` in `storageName`, "localStorage" or "sessionStorage", or null. */
export function readState(storageName, key) {
  try {
    return JSON.parse(window[storageName].getItem(`keras_nplm.${key}`));
  } catch {
    return null;
  }
}

export function writeState(storageName, key, value) {
  try {
    window[storageName].setItem(`keras_nplm.${key}`, JSON.stringify(value));
  } catch {
    // `UserData` reports unavailable storage when the first word is learned.
  }
}
