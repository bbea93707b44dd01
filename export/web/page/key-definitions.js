// The keys of each layer, positioned in the coordinates of a layout: key widths and row heights.

const MIN_COLUMN_COUNT = 10;
const MODIFIER_WIDTH = 1.5;

// QWERTY, until a model is loaded and for a file whose card has no layout.
const DEFAULT_LAYOUT = Object.fromEntries(
  ["qwertyuiop", "asdfghjkl", "zxcvbnm"].flatMap((letters, row) => {
    const offset = (MIN_COLUMN_COUNT - letters.length) / 2;
    return [...letters].map((letter, column) => [letter, [offset + column + 0.5, row + 0.5]]);
  }),
);
const SYMBOL_ROWS = ["1234567890", "@#€&_-+()/", `=*"':;!?`];
// What a long press offers. A language's own letters come first; see `PREFERRED_LETTERS`.
const ALTERNATIVES = {
  a: "à á â ä æ ã å",
  c: "ç č ć",
  d: "ď đ",
  e: "é è ê ë ě ę",
  g: "ğ",
  i: "î ï í ì ı",
  l: "ł",
  n: "ñ ń ň",
  o: "ô ö ó ò œ ø õ ő",
  r: "ř",
  s: "ß ś š ş",
  t: "ť",
  u: "ù û ü ú ů ű",
  y: "ÿ ý",
  z: "ž ź ż",
  г: "ґ",
  е: "ё",
  і: "ї",
  ь: "ъ",
  ".": "? ! ' - : ; …",
  ",": "🙂 😂 👍 ❤️ 🙏 🎉",
  "€": "$ £ ¥ ¢",
  "-": "– —",
  "=": "< >",
  "(": "[ {",
  ")": "] }",
  "/": "\\ |",
  "*": "° ~ ^ §",
  '"': "« » „ “ ”",
  "'": "’ ‘ `",
  "!": "¡",
  "?": "¿",
};
const PREFERRED_LETTERS = { de: "äöüß", es: "áéíóú", fr: "àéèùçôî", it: "àèìòù", pt: "ãáéçóõíú" };

/**
 * Returns `{ keys, bounds }` for the letters of `layout`. A key has `name`, `left`, `top` and
 * `width`, and the `text` that it types or the `label` of its command.
 */
export function createLetterLayer(layout = DEFAULT_LAYOUT) {
  const letterKeys = Object.entries(layout).map(([letter, [x, y]]) => ({
    ...createTextKey(letter, x - 0.5, y - 0.5),
    isLetter: true,
  }));
  const letters = computeBounds(letterKeys);
  const top = letters.bottom - 1;
  const lastRow = computeBounds(letterKeys.filter((key) => key.top > top - 1));
  // If the last row has no room for Shift and Backspace, they extend the keyboard.
  const left = Math.min(letters.left, lastRow.left - 1);
  const right = Math.max(letters.right, lastRow.right + 1, left + MIN_COLUMN_COUNT);
  // AZERTY's last row has room for the apostrophe, which French needs in most sentences.
  const hasApostrophe = right - lastRow.right >= 1 + MODIFIER_WIDTH;
  const backspaceLeft = lastRow.right + Number(hasApostrophe);
  return createLayer([
    ...letterKeys,
    { name: "Shift", label: "⇧", left, top, width: lastRow.left - left },
    ...(hasApostrophe ? [createTextKey("'", lastRow.right, top)] : []),
    { name: "Backspace", label: "⌫", left: backspaceLeft, top, width: right - backspaceLeft },
    ...createBottomRow("Symbols", "123", hasApostrophe ? "-" : "'", { left, right, top: top + 1 }),
  ]);
}

export function createSymbolLayer() {
  const right = MIN_COLUMN_COUNT;
  const top = SYMBOL_ROWS.length;
  const width = MODIFIER_WIDTH;
  return createLayer([
    ...SYMBOL_ROWS.flatMap((symbols, row) =>
      [...symbols].map((symbol, column) => createTextKey(symbol, column, row)),
    ),
    { name: "Backspace", label: "⌫", left: right - width, top: top - 1, width },
    ...createBottomRow("Letters", "ABC", "%", { left: 0, right, top }),
  ]);
}

/** Returns what a long press on the key of `text` offers, the likeliest in `languages` first. */
export function listAlternatives(text, languages) {
  const preferred = languages.map((tag) => PREFERRED_LETTERS[tag.split(/[-_]/)[0]] ?? "").join("");
  const getRank = (letter) => (preferred + letter).indexOf(letter);
  return ALTERNATIVES[text]?.split(" ").toSorted((a, b) => getRank(a) - getRank(b)) ?? [];
}

function createLayer(keys) {
  keys.sort((a, b) => a.top - b.top || a.left - b.left);
  return { keys, bounds: computeBounds(keys) };
}

function computeBounds(keys) {
  return {
    left: Math.min(...keys.map(({ left }) => left)),
    right: Math.max(...keys.map(({ left, width }) => left + width)),
    top: Math.min(...keys.map(({ top }) => top)),
    bottom: Math.max(...keys.map(({ top }) => top + 1)),
  };
}

function createTextKey(text, left, top) {
  return { name: text, text, left, top, width: 1 };
}

function createBottomRow(layerName, layerLabel, symbol, { left, right, top }) {
  const width = MODIFIER_WIDTH;
  const spaceLeft = left + width + 2;
  const periodLeft = right - width - 1;
  return [
    { name: layerName, label: layerLabel, left, top, width },
    createTextKey(symbol, left + width, top),
    createTextKey(",", left + width + 1, top),
    { name: "Space", text: " ", left: spaceLeft, top, width: periodLeft - spaceLeft },
    createTextKey(".", periodLeft, top),
    { name: "Enter", text: "\n", label: "↵", left: right - width, top, width },
  ];
}
