// The two language menus: the site's models, and one file that the user has opened.

import * as database from "idb-keyval";
import { Keyboard, Suggester } from "keras-nplm";

import { readState, writeState } from "./storage.js";

const OPENED_ID = "opened";
const DATABASE_KEY = "keras_nplm.opened_model";
// A hundred times a preset. A larger file would exhaust a phone's wasm memory.
const MAX_FILE_MEGABYTES = 300;

export class ModelPicker {
  #selects;
  #userData;
  #handlers;
  #catalog = []; // The site's models, as { url, label }. The first is the default.
  #openedFile = null; // { label, bytes }
  #models = new Map(); // The selected models, as { suggester, size } by URL or `OPENED_ID`.
  #lastTask = Promise.resolve();

  /** `handlers` has `setKeyboard(keyboard)`, `showStatus(text)` and `showError(error)`. */
  constructor(selects, userData, handlers) {
    this.#selects = selects;
    this.#userData = userData;
    this.#handlers = handlers;
    for (const select of selects) {
      select.addEventListener("change", () => {
        const ids = selects.map(({ value }) => value);
        this.#runTask(() => this.#selectModels(ids));
      });
    }
  }

  get hasOpenedFile() {
    return Boolean(this.#openedFile);
  }

  /** Loads the models of the last visit, unless the site now has another default. */
  restoreSelection() {
    return this.#runTask(async () => {
      this.#catalog = await (await fetchFile("models.json")).json();
      this.#openedFile = await Promise.try(database.get, DATABASE_KEY).catch(() => null);
      const [{ url, label }] = this.#catalog;
      const state = readState("localStorage", "models");
      const ids = state?.defaultLabel === label ? state.ids : [];
      const availableIds = ids.filter((id) => this.#listEntries().has(id));
      await this.#selectModels(availableIds.length ? availableIds : [url]);
    });
  }

  /** Selects the model in `file`, and stores it. After an error, the previous model stays. */
  openFile(file) {
    return this.#runTask(async () => {
      if (file.size > MAX_FILE_MEGABYTES * 1e6) {
        throw new Error(`${file.name} is over ${MAX_FILE_MEGABYTES} MB. Open a smaller model.`);
      }
      const openedFile = { label: file.name, bytes: await file.bytes() };
      await this.#selectModels([OPENED_ID], openedFile);
      await Promise.try(database.set, DATABASE_KEY, openedFile).catch((cause) => {
        throw new Error(`This browser did not store ${file.name}, so a reload loses it.`, {
          cause,
        });
      });
    });
  }

  removeOpenedFile() {
    return this.#runTask(async () => {
      await database.del(DATABASE_KEY);
      const ids = [...this.#models.keys()].filter((id) => id !== OPENED_ID);
      await this.#selectModels(ids.length ? ids : [this.#catalog[0].url], null);
    });
  }

  /** Runs `task` after all earlier ones, and then shows which models are in use. */
  #runTask(task) {
    this.#lastTask = this.#lastTask.then(async () => {
      this.#handlers.showStatus("Loading…");
      await task().catch(this.#handlers.showError);
      this.#renderSelection();
    });
    return this.#lastTask;
  }

  async #selectModels(ids, openedFile = this.#openedFile) {
    const models = new Map();
    try {
      for (const id of new Set(ids.filter(Boolean))) {
        const isReplaced = id === OPENED_ID && openedFile !== this.#openedFile;
        const loadedModel = isReplaced ? null : this.#models.get(id);
        models.set(id, loadedModel ?? (await this.#loadModel(id, openedFile)));
      }
      const suggesters = [...models.values()].map(({ suggester }) => suggester);
      await this.#handlers.setKeyboard(new Keyboard(suggesters, { userData: this.#userData }));
    } catch (error) {
      closeUnusedModels(models, this.#models);
      throw error;
    }
    closeUnusedModels(this.#models, models);
    this.#models = models;
    this.#openedFile = openedFile;
    const state = { defaultLabel: this.#catalog[0]?.label, ids: [...models.keys()] };
    writeState("localStorage", "models", state);
  }

  async #loadModel(id, openedFile) {
    const { label, bytes } =
      id === OPENED_ID ? openedFile : { label: id, bytes: await (await fetchFile(id)).bytes() };
    return { suggester: await Suggester.open(bytes, label), size: bytes.length };
  }

  #listEntries() {
    const entries = new Map(this.#catalog.map(({ url, label }) => [url, label]));
    return this.#openedFile ? entries.set(OPENED_ID, this.#openedFile.label) : entries;
  }

  #renderSelection() {
    const [firstId = "", secondId = ""] = this.#models.keys();
    const [firstSelect, secondSelect] = this.#selects;
    const entries = [...this.#listEntries()];
    renderOptions(firstSelect, firstId ? entries : [["", "Language"], ...entries], firstId);
    const otherEntries = entries.filter(([id]) => id !== firstId);
    renderOptions(
      secondSelect,
      [["", secondId ? "None" : "+ Language"], ...otherEntries],
      secondId,
    );
    const models = [...this.#models.values()];
    const languages = models.map(({ suggester }) => suggester.language).join(" + ");
    const megabytes = models.reduce((total, { size }) => total + size / 1e6, 0).toFixed(1);
    this.#handlers.showStatus(firstId ? `${languages} · ${megabytes} MB` : "No model");
  }
}

async function fetchFile(url) {
  const response = await fetch(url).catch((cause) => {
    throw new Error(`${url} did not load: the server cannot be reached.`, { cause });
  });
  if (!response.ok) throw new Error(`${url} did not load: HTTP status ${response.status}.`);
  return response;
}

function closeUnusedModels(models, usedModels) {
  for (const [id, model] of models) {
    if (usedModels.get(id) !== model) model.suggester.close();
  }
}

function renderOptions(select, entries, selectedId) {
  select.replaceChildren(...entries.map(([id, label]) => new Option(label, id)));
  select.value = selectedId;
}
