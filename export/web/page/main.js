// Connects the text box, the suggestion bar, the on-screen keys, the models and the user's data.

import { TextField, UserData } from "keras-nplm";

import { OnScreenKeys } from "./keys.js";
import { ModelPicker } from "./model-picker.js";
import { PhraseOverlay } from "./phrase-overlay.js";
import { readState, writeState } from "./storage.js";
import { SuggestionBar } from "./suggestion-bar.js";

const NOTICE_DURATION_MS = 4000;

const getElement = (id) => document.getElementById(id);
const textBox = getElement("text");
const userData = new UserData("keras_nplm");
let keyboard = null;
let modelStatus = "";
let noticeTimer;

restoreDraft();
const field = new TextField(textBox, null, { onUpdate: showCompletions, onError: showError });
const acceptSuggestion = (suggestion) => field.acceptSuggestion(suggestion);
const phraseOverlay = new PhraseOverlay(getElement("overlay"), textBox, acceptSuggestion);
const suggestionBar = new SuggestionBar(getElement("suggestions"), textBox, {
  acceptSuggestion,
  forgetWord,
});
const keys = new OnScreenKeys(getElement("keys"), {
  typeText: (text, touchPoint) => field.typeText(text, touchPoint),
  deleteBackward: () => field.pressBackspace(),
});
const modelSelects = [getElement("first-model"), getElement("second-model")];
const modelPicker = new ModelPicker(modelSelects, userData, { setKeyboard, showStatus, showError });

/** Shows `error`. Without one, shows why the user's stored data cannot be read, if it cannot. */
function showError(error = userData.error) {
  getElement("error").textContent = error?.message ?? "";
}

function showStatus(text = modelStatus) {
  clearTimeout(noticeTimer);
  getElement("status").textContent = modelStatus = text;
  getElement("remove-model").hidden = !modelPicker.hasOpenedFile;
}

function showNotice(text) {
  clearTimeout(noticeTimer);
  getElement("status").textContent = text;
  noticeTimer = setTimeout(showStatus, NOTICE_DURATION_MS);
}

function showCompletions({ suggestions, phrase }) {
  const { value, selectionStart, selectionEnd } = textBox;
  suggestionBar.showSuggestions(suggestions);
  phraseOverlay.showPhrase(value ? phrase : null);
  keys.updateShift(value.slice(0, selectionStart));
  getElement("send").disabled = !value.trim();
  writeState("sessionStorage", "draft", { value, selectionStart, selectionEnd });
}

/** The draft is in session storage, so it survives a reload and is erased with the tab. */
function restoreDraft() {
  const draft = readState("sessionStorage", "draft");
  if (!draft || textBox.value) return;
  textBox.value = draft.value;
  textBox.setSelectionRange(draft.selectionStart, draft.selectionEnd);
}

async function setKeyboard(newKeyboard) {
  keyboard = newKeyboard;
  keys.setLayout(keyboard.layout, keyboard.languages);
  textBox.lang = getElement("keyboard").lang = keyboard.languages[0];
  showError();
  await field.setKeyboard(keyboard);
}

/** Runs `update` on the user's data, and shows `notice` or the error. */
async function updateUserData(update, notice) {
  getElement("settings").hidePopover();
  textBox.focus();
  try {
    await update();
    showError();
    showNotice(notice);
  } catch (error) {
    showError(error);
  }
  field.updateCompletions();
}

function requireKeyboard() {
  if (!keyboard) throw new Error("No model is loaded. Choose a language first.");
  return keyboard;
}

function forgetWord(word) {
  updateUserData(() => requireKeyboard().forget(word), `Forgot “${word}”`);
}

async function sendMessage() {
  if (!textBox.value.trim()) return;
  await field.finishMessage();
  const message = Object.assign(document.createElement("p"), { dir: "auto" });
  message.textContent = textBox.value.trim();
  getElement("messages").append(message);
  message.scrollIntoView({ block: "nearest" });
  textBox.value = "";
  textBox.focus();
  field.updateCompletions();
}

getElement("send").addEventListener("click", sendMessage);
textBox.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey) || event.isComposing) return;
  event.preventDefault();
  sendMessage();
});
// A tap on these leaves the focus, and so the cursor, in the text box.
for (const id of ["keyboard", "phrase", "send"]) {
  getElement(id).addEventListener("mousedown", (event) => event.preventDefault());
}
// After a click on a language, typed letters must not select another. Arrow keys keep the focus.
for (const select of modelSelects) {
  let usesPointer = false;
  select.addEventListener("pointerdown", () => (usesPointer = true));
  select.addEventListener("keydown", () => (usesPointer = false));
  select.addEventListener("change", () => usesPointer && textBox.focus());
}
getElement("file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  if (file) modelPicker.openFile(file);
  target.value = ""; // The same file can then be picked again, after a new export.
  getElement("settings").hidePopover();
  textBox.focus();
});
getElement("remove-model").addEventListener("click", () => modelPicker.removeOpenedFile());
getElement("dictionary").addEventListener("submit", (event) => {
  event.preventDefault();
  const word = getElement("word").value.trim();
  event.target.reset();
  if (event.submitter.value === "forget") return forgetWord(word);
  updateUserData(() => requireKeyboard().addWords([word]), `Added “${word}”`);
});
getElement("clear").addEventListener("click", async () => {
  if (!confirm("Forget every word that the keyboard has learned, or that you have added?")) return;
  await field.setKeyboard(keyboard); // A pending correction must not be learned afterwards.
  updateUserData(() => userData.clearBuffers(), "Memory cleared");
});
// Another tab has changed the user's data.
window.addEventListener("storage", () => {
  if (keyboard) showError();
  field.updateCompletions();
});

keys.setLayout(undefined, []);
modelPicker.restoreSelection();
