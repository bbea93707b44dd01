// Loads LiteRT, and calls a signature on typed arrays.

import { Environment, getGlobalLiteRtPromise, loadLiteRt, Tensor } from "@litertjs/core";

/**
 * Resolves when LiteRT is ready. A runtime that the app has loaded, or is loading, is reused.
 *
 * @param {string | URL} [wasmUrl] The URL of a copy of `@litertjs/core/wasm/`.
 */
export async function loadRuntime(wasmUrl = "litert/wasm/") {
  try {
    await (getGlobalLiteRtPromise() ?? loadCpuRuntime(String(wasmUrl)));
  } catch (cause) {
    // A script that fails to load rejects with an Event, and Emscripten with a long RuntimeError.
    const reason =
      typeof WebAssembly === "undefined"
        ? "this browser has WebAssembly turned off"
        : `its ${cause instanceof Event ? ".js" : ".wasm"} file in ${wasmUrl} is missing or ` +
          "damaged. Serve a copy of @litertjs/core/wasm/ there, and check the connection";
    throw new Error(`The LiteRT runtime did not load: ${reason}.`, { cause });
  }
}

/**
 * `loadLiteRt` always requests a WebGPU adapter for its default environment, and has no option
 * against that. The models run on the CPU, so the environment is created without a device.
 *
 * @param {string} wasmUrl
 */
async function loadCpuRuntime(wasmUrl) {
  const { create } = Environment;
  Environment.create = (options) => create({ webGpuDevice: null, ...options });
  try {
    await loadLiteRt(wasmUrl);
  } finally {
    Environment.create = create;
  }
}

/**
 * Returns the outputs of `signatureName`. Tensors live in wasm memory, so each one is deleted.
 *
 * @param {import("@litertjs/core").CompiledModel} model
 * @param {string} signatureName
 * @param {Record<string, Int32Array<ArrayBuffer> | Float32Array<ArrayBuffer>>} inputs Flat arrays.
 *   Those that the signature does not take are ignored.
 * @returns {Promise<Record<string, Int32Array<ArrayBuffer>>>} Scores are in a Float32Array.
 */
export async function runSignature(model, signatureName, inputs) {
  /** @type {Record<string, Tensor>} */
  const tensors = {};
  /** @type {Record<string, Tensor>} */
  let outputs = {};
  try {
    for (const { name, shape } of model.signatures[signatureName].getInputDetails()) {
      tensors[name] = new Tensor(inputs[name], [...shape]);
    }
    outputs = await model.run(signatureName, tensors);
    return Object.fromEntries(
      Object.entries(outputs).map(([name, tensor]) => [
        name,
        /** @type {Int32Array<ArrayBuffer>} */ (tensor.toTypedArray()),
      ]),
    );
  } finally {
    for (const tensor of [...Object.values(tensors), ...Object.values(outputs)]) tensor.delete();
  }
}
