"""One server, one browser and one loaded page, which the tests of `export/web` share."""

import contextlib
import os
import shutil
import signal
import subprocess
from pathlib import Path
from urllib.parse import quote

import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright
from web.driver import PHONE_SIZE, WEB_DIRECTORY, PageDriver

from keras_nplm import Keyboard


@pytest.fixture(scope="session")
def programs():
    paths = {name: shutil.which(name) for name in ("chromium", "npm")}
    if missing := [name for name, path in paths.items() if not path]:
        abort_test = pytest.fail if "CI" in os.environ else pytest.skip
        abort_test(f"The web page's tests need {' and '.join(missing)} on PATH.")
    return paths


@pytest.fixture(scope="session")
def npm_lock(tmp_path_factory):
    """Each npm script first installs into `node_modules`, which pytest's workers share."""
    return FileLock(tmp_path_factory.getbasetemp().parent / "npm.lock")


@pytest.fixture(scope="session")
def run_npm(programs, npm_lock):
    def run_command(*arguments, cwd):
        with npm_lock:
            command = [programs["npm"], *arguments]
            return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=300)

    return run_command


@pytest.fixture(scope="session")
def url(programs, npm_lock):
    command = [programs["npm"], "--prefix", WEB_DIRECTORY, "start", "--", "--port", "0"]
    npm_lock.acquire()
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as server:
        try:
            line = next((line for line in server.stdout if line.startswith("Open ")), None)
            npm_lock.release()
            assert line, "The server did not start."
            yield line.split()[1]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)


@pytest.fixture(scope="module")
def browser(programs):
    """Playwright runs an event loop in this thread, which must not outlive the module."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=programs["chromium"])


@pytest.fixture(scope="module")
def shared_driver(browser, url):
    driver = PageDriver(browser.new_context(viewport=PHONE_SIZE, has_touch=True).new_page())
    driver.load_page(url)
    return driver


@pytest.fixture
def driver(shared_driver):
    """The shared page at phone size, with `en`, no text and no user data."""
    shared_driver.reset_page()
    yield shared_driver
    assert shared_driver.page.page_errors() == []


@pytest.fixture
def isolated_driver(browser):
    """A blank page with its own storage."""
    with browser.new_context(viewport=PHONE_SIZE) as context:
        yield PageDriver(context.new_page())


@pytest.fixture(scope="module")
def run_helper(shared_driver):
    """Return a function that calls an export of `helpers.js` in the shared page."""
    source = Path(__file__).with_name("helpers.js").read_text(encoding="utf-8")
    module_url = f"data:text/javascript,{quote(source)}"
    script = "async ([url, name, values]) => (await import(url))[name](...values)"
    return lambda name, *values: shared_driver.page.evaluate(script, [module_url, name, [*values]])


@pytest.fixture
def keyboard():
    """Python's keyboard, which gives the expected suggestions and buffers."""
    return Keyboard("en")
