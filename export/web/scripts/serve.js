// Serves the site on the loopback address. The models run in the browser.

import { createServer } from "node:http";
import { extname } from "node:path";
import { parseArgs } from "node:util";

import { listSiteFiles } from "./site.js";

const USAGE = "Usage: npm --prefix export/web start -- [MODEL.tflite ...] [--port N]";
const CONTENT_TYPES = {
  ".css": "text/css",
  ".html": "text/html",
  ".js": "text/javascript",
  ".json": "application/json",
  ".txt": "text/plain; charset=utf-8",
  ".wasm": "application/wasm",
};

function exitWithUsage(error) {
  console.error(`${error.message}\n${USAGE}`);
  process.exit(1);
}

function startServer(files, port) {
  const server = createServer((request, response) => {
    // A model can hold private words, so other host names are refused (DNS rebinding).
    if (!/^(127\.0\.0\.1|localhost)(:\d+)?$/.test(request.headers.host)) {
      return response.writeHead(403).end();
    }
    const url = request.url.split("?")[0].slice(1) || "index.html";
    try {
      const body = files.get(url)();
      const type = CONTENT_TYPES[extname(url)] ?? "application/octet-stream";
      response.writeHead(200, { "Content-Type": type, "Cache-Control": "no-store" }).end(body);
    } catch {
      response.writeHead(404).end();
    }
  });
  server.on("error", exitWithUsage);
  server.listen(port, "127.0.0.1", () => {
    const { address, port } = server.address();
    console.log(`Open http://${address}:${port}/ (Ctrl+C stops the server)`);
  });
}

try {
  const { values, positionals } = parseArgs({
    options: { port: { type: "string", default: "8000" } },
    allowPositionals: true,
  });
  startServer(listSiteFiles(positionals), Number(values.port));
} catch (error) {
  exitWithUsage(error);
}
