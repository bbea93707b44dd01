// Writes the site as static files. All of its URLs are relative, so it works in any subdirectory.

import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";

import { listSiteFiles, PACKAGE_DIRECTORY, resolveArgumentPath } from "./site.js";

const USAGE = "Usage: npm --prefix export/web run build -- [MODEL.tflite ...] [--output DIRECTORY]";
const DEFAULT_OUTPUT_DIRECTORY = join(PACKAGE_DIRECTORY, "dist", "site");

try {
  const { values, positionals } = parseArgs({
    options: { output: { type: "string", default: DEFAULT_OUTPUT_DIRECTORY } },
    allowPositionals: true,
  });
  const contents = [...listSiteFiles(positionals)].map(([url, readFile]) => [url, readFile()]);
  const outputDirectory = resolveArgumentPath(values.output);
  // A private model from an earlier build must not be published with this one.
  if (outputDirectory === DEFAULT_OUTPUT_DIRECTORY) {
    rmSync(outputDirectory, { recursive: true, force: true });
  } else if (existsSync(outputDirectory) && readdirSync(outputDirectory).length) {
    throw new Error(`--output ${outputDirectory} is not empty. Pass a new or empty directory.`);
  }
  for (const [url, content] of contents) {
    const path = join(outputDirectory, url);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
  console.log(`Wrote ${contents.length} files to ${outputDirectory}`);
} catch (error) {
  console.error(`${error.message}\n${USAGE}`);
  process.exitCode = 1;
}
