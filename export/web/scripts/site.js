// Lists the files of the site, which `serve.js` serves and `build.js` copies.

import { readdirSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";

export const PACKAGE_DIRECTORY = join(import.meta.dirname, "..");
const PRESET_DIRECTORY = "../../keras_nplm/presets";
const PRESET_LABELS = {
  en: "English",
  de: "Deutsch",
  fr: "Français",
  es: "Español",
  pt: "Português",
  it: "Italiano",
  nl: "Nederlands",
  ru: "Русский",
  en_tiny: "English (tiny)",
};
// LiteRT's other builds are for threads and JSPI, which the page does not use.
const WASM_FILE_NAME = /^litert_wasm_(compat_)?internal\./;

/** Resolves a command-line path. npm keeps the user's working directory in INIT_CWD. */
export const resolveArgumentPath = (path) => resolve(process.env.INIT_CWD ?? "", path);

/** Returns a Map from each relative URL of the site to a function that reads its content. */
export function listSiteFiles(modelPaths) {
  const customModels = modelPaths.map(resolveArgumentPath).map((path, index) => {
    readFileSync(path); // A wrong path fails here, and not later in the browser.
    const url = index ? `model-${index + 1}.tflite` : "model.tflite";
    return { url, label: basename(path), path };
  });
  const presets = Object.entries(PRESET_LABELS).map(([name, label]) => ({
    url: `presets/${name}.tflite`,
    label,
  }));
  const catalog = JSON.stringify([...customModels, ...presets], ["url", "label"], 2);
  const paths = [
    ...listDirectory("", "page", /\.(html|css|js)$/),
    ...listDirectory("keras-nplm/", "src", /\.js$/),
    // The presets' license requires the credits in the .json files, and NOTICES.txt.
    ...listDirectory("presets/", PRESET_DIRECTORY, /\.(tflite|json|txt)$/),
    ...listDirectory("litert/core/", "node_modules/@litertjs/core/dist", /^index\.js$/),
    ...listDirectory("litert/wasm/", "node_modules/@litertjs/core/wasm", WASM_FILE_NAME),
    ...listDirectory("litert/wasm-utils/", "node_modules/@litertjs/wasm-utils/dist", /^index\.js$/),
    ...listDirectory("idb-keyval/", "node_modules/idb-keyval/dist", /^index\.js$/),
    ...customModels.map(({ url, path }) => [url, path]),
  ];
  const files = new Map(paths.map(([url, path]) => [url, () => readFileSync(path)]));
  return files.set("models.json", () => catalog);
}

/** Returns a [URL, path] pair for each file of `directory` whose name matches `pattern`. */
function listDirectory(urlPrefix, directory, pattern) {
  return readdirSync(join(PACKAGE_DIRECTORY, directory))
    .filter((name) => pattern.test(name))
    .map((name) => [urlPrefix + name, join(PACKAGE_DIRECTORY, directory, name)]);
}
