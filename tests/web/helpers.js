// Runs the module in the page, for the `run_helper` fixture.

import { loadAndCompile } from "@litertjs/core";
import { Editor, Keyboard, Suggester, TextField } from "keras-nplm";

const CURSOR = "▮";
const importSource = (name) => import(new URL(`keras-nplm/${name}`, location).href);
const suggesters = new Map();

/** Returns a keyboard without user data. Each preset is compiled once. */
async function createKeyboard(presetNames, options) {
  for (const name of presetNames.filter((name) => !suggesters.has(name))) {
    const response = await fetch(`presets/${name}.tflite`);
    suggesters.set(name, await Suggester.open(await response.bytes()));
  }
  return new Keyboard(
    presetNames.map((name) => suggesters.get(name)),
    options,
  );
}

function encodeBuffers({ userData }) {
  return ["memory", "user_dictionary"].map((name) => {
    const buffer = userData.getBuffer(name);
    return buffer[0] ? new Uint8Array(buffer.buffer).toBase64() : null;
  });
}

/** Returns the result or the error message of each [method, ...arguments], and both buffers. */
export async function callKeyboard(presetNames, calls, options) {
  const keyboard = await createKeyboard(presetNames, options);
  const results = [];
  for (const [method, ...values] of calls) {
    results.push(await Promise.try(() => keyboard[method](...values)).catch(String));
  }
  return { results, buffers: encodeBuffers(keyboard) };
}

export async function findWordBoundaries(texts) {
  const { findLastChunkStart, findWordEnds, listWords } = await importSource("word-boundaries.js");
  return texts.map(([before, inserted]) => {
    const text = before + inserted;
    const prefixes = [...findWordEnds(text, before.length)].map((end) => text.slice(0, end));
    return [prefixes, text.slice(findLastChunkStart(text)), listWords(text)];
  });
}

/** Runs a case of editing-cases.json in a text box. Returns the text and both buffers. */
export async function runEditingCase({ preset, field_type: fieldType, text, actions }) {
  const { ElementDocument } = await importSource("element-document.js");
  const element = document.body.appendChild(document.createElement("textarea"));
  const textDocument = new ElementDocument(element);
  const setText = (before, after) => {
    element.value = before + after;
    element.setSelectionRange(before.length, before.length);
  };
  const getText = () => [textDocument.getTextBeforeCursor(), textDocument.getTextAfterCursor()];
  const keyboard = await createKeyboard([preset]);
  const editor = new Editor(keyboard, textDocument, { fieldType });
  const handlers = {
    async type(characters) {
      for (const character of characters) await editor.typeCharacter(character);
    },
    async backspace(count) {
      for (let index = 0; index < count; index++) {
        await editor.pressBackspace();
        textDocument.flushDeletion();
      }
    },
    async accept(word) {
      const rows = await editor.getSuggestions();
      await editor.acceptSuggestion(rows.find((row) => row.word === word));
    },
    accept_row: (row) => editor.acceptSuggestion(row),
    async paste(pastedText) {
      textDocument.insertText(pastedText);
      await editor.reset();
    },
    async move(offset) {
      const codePoints = [...element.value];
      const index = [...getText()[0]].length + offset;
      setText(codePoints.slice(0, index).join(""), codePoints.slice(index).join(""));
      await editor.reset();
    },
    async send() {
      await editor.finishMessage();
      setText("", "");
      await editor.reset();
    },
  };
  try {
    setText(...text.split(CURSOR));
    for (const [name, value] of actions.flatMap(Object.entries)) {
      await handlers[name](value);
      textDocument.flushDeletion();
    }
    return { text: getText().join(CURSOR), buffers: encodeBuffers(keyboard) };
  } finally {
    element.remove();
  }
}

/** Types into an `<input>` of `type`. Returns its text, the suggestion count and both buffers. */
export async function typeIntoInput(type, text) {
  const element = document.body.appendChild(
    Object.assign(document.createElement("input"), { type }),
  );
  const keyboard = await createKeyboard(["en"]);
  let suggestionCount;
  const onUpdate = ({ suggestions }) => (suggestionCount = suggestions.length);
  await new TextField(element, keyboard, { onUpdate }).typeText(text);
  element.remove();
  return { text: element.value, suggestionCount, buffers: encodeBuffers(keyboard) };
}

/** Accepts a suggestion that a later keystroke has outdated. Returns the text. */
export async function acceptOutdatedSuggestion() {
  const element = document.body.appendChild(document.createElement("textarea"));
  let completions;
  const onUpdate = (newCompletions) => (completions = newCompletions);
  const field = new TextField(element, await createKeyboard(["en"]), { onUpdate });
  await field.typeText("Thank you very m");
  field.typeText("u");
  await field.acceptSuggestion(completions.suggestions[0]);
  element.remove();
  return element.value;
}

/** Returns the first word from `signatureName` of `en`, for an app that calls LiteRT itself. */
export async function getFirstWord(signatureName, text) {
  const { decodeText, encodeText } = await importSource("encoding.js");
  const { runSignature } = await importSource("runtime.js");
  const bytes = await (await fetch("presets/en.tflite")).bytes();
  const model = await loadAndCompile(bytes, { accelerator: "wasm" });
  const inputs = { text: encodeText(text), memory: new Int32Array(32768) };
  const { words, scores } = await runSignature(model, signatureName, inputs);
  model.delete();
  return decodeText(words.subarray(0, words.length / scores.length));
}
