"""The static site and the npm package work outside the checkout."""

import functools
import json
import re
import shutil
import subprocess
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from web.driver import WEB_DIRECTORY

from keras_nplm import presets

IMPORT_MAP = {
    "@litertjs/core": "./node_modules/@litertjs/core/dist/index.js",
    "@litertjs/wasm-utils": "./node_modules/@litertjs/wasm-utils/dist/index.js",
    "keras-nplm": "./node_modules/keras-nplm/src/index.js",
}
COUNT_ADAPTER_REQUESTS = """
    window.adapterRequestCount = 0;
    const gpu = { requestAdapter: async () => void adapterRequestCount++ };
    Object.defineProperty(navigator, "gpu", { value: gpu });
"""


@pytest.fixture
def static_url(tmp_path):
    """The URL at which a plain file server on the loopback address serves `tmp_path`."""
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def test_the_site_works_from_a_subdirectory(run_npm, tmp_path, static_url, isolated_driver):
    shutil.copy(presets.resolve_model_path("de", ".tflite"), tmp_path / "mine.tflite")
    command = ["--prefix", WEB_DIRECTORY, "run", "build", "--", "mine.tflite", "--output", "a/b"]
    result = run_npm(*command, cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "a/b/presets/NOTICES.txt").is_file()
    assert "a/b is not empty" in run_npm(*command, cwd=tmp_path).stderr

    driver, requested_urls = isolated_driver, []
    driver.page.add_init_script(COUNT_ADAPTER_REQUESTS)
    driver.page.on("request", lambda request: requested_urls.append(request.url))
    driver.load_page(f"{static_url}a/b/")
    expect(driver.page.locator("#first-model option:checked")).to_have_text("mine.tflite")
    driver.page.keyboard.type("Das ist nciht ")
    driver.expect_text("Das ist nicht ")
    assert all(url.startswith(f"{static_url}a/b/") for url in requested_urls)
    assert driver.page.evaluate("adapterRequestCount") == 0


def test_the_package_runs_the_readme_example(run_npm, tmp_path, static_url, isolated_driver):
    result = run_npm("pack", WEB_DIRECTORY, cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    (tmp_path / "package.json").write_text('{"type": "module"}')
    result = run_npm("install", "--prefer-offline", *tmp_path.glob("*.tgz"), cwd=tmp_path)
    assert result.returncode == 0, result.stderr

    readme = (WEB_DIRECTORY / "README.md").read_text(encoding="utf-8")
    example = "".join(re.findall(r"```js\n(.*?)```", readme, re.DOTALL))
    (tmp_path / "app.js").write_text(example, encoding="utf-8")
    type_error = "// @ts-expect-error\nkeyboard.suggest(1);"
    (tmp_path / "typed.ts").write_text(example + type_error, encoding="utf-8")
    options = ["--noEmit", "--skipLibCheck", "--strictNullChecks", "false", "--module", "nodenext"]
    command = [WEB_DIRECTORY / "node_modules/.bin/tsc", *options, "typed.ts"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout

    shutil.copy(presets.resolve_model_path("en", ".tflite"), tmp_path)
    import_map = json.dumps({"imports": IMPORT_MAP})
    html = f'<meta charset="utf-8"><script type="importmap">{import_map}</script><textarea>'
    (tmp_path / "index.html").write_text(html)
    page = isolated_driver.page
    page.goto(static_url)
    # Importing loads no runtime, and the one that the app then loads from its own URL is reused.
    assert page.evaluate(
        """async () => {
            await import("keras-nplm");
            const { getGlobalLiteRtPromise, loadLiteRt } = await import("@litertjs/core");
            const isUnloaded = getGlobalLiteRtPromise() === undefined;
            await loadLiteRt("./node_modules/@litertjs/core/wasm/");
            await import("./app.js");
            return isUnloaded;
        }"""
    )
    page.locator("textarea").press_sequentially("I saw teh ")
    expect(page.locator("textarea")).to_have_value("I saw the ")
    assert page.page_errors() == []
