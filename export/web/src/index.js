// The public names. Importing this module loads nothing and changes nothing.

export { Flag } from "./contract.js";
export { Editor } from "./editor.js";
export { Keyboard } from "./keyboard.js";
export { Suggester } from "./suggester.js";
export { TextField } from "./text-field.js";
export { UserData } from "./user-data.js";

/** @typedef {import("./contract.js").Layout} Layout */
/** @typedef {import("./contract.js").Suggestion} Suggestion */
/** @typedef {import("./contract.js").TouchPoint} TouchPoint */
/** @typedef {import("./editor.js").EditorDocument} EditorDocument */
/** @typedef {import("./text-field.js").Completions} Completions */
