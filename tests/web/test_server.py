"""`npm start`: what the server serves, and its usage errors."""

import contextlib
import re
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from web.driver import WEB_DIRECTORY


@pytest.mark.parametrize(
    ("path", "host", "expected_status"),
    [
        ("/presets/en.tflite", "localhost", 200),
        ("/presets/en.tflite", "other.invalid", 403),
        ("/presets/en.keras", "localhost", 404),
        ("/scripts/serve.js", "localhost", 404),
        ("/../package.json", "localhost", 404),
        ("/litert/core/../package.json", "localhost", 404),
    ],
)
def test_only_the_site_is_served_and_only_on_loopback(url, path, host, expected_status):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/", url)
    with contextlib.closing(HTTPConnection(urlsplit(url).netloc)) as connection:
        connection.request("GET", path, headers={"Host": host})
        assert connection.getresponse().status == expected_status


def test_a_missing_model_is_named(run_npm, tmp_path):
    result = run_npm("--prefix", WEB_DIRECTORY, "start", "--", "absent.tflite", cwd=tmp_path)
    assert result.returncode == 1
    assert str(tmp_path / "absent.tflite") in result.stderr
    assert "Usage:" in result.stderr
