"""The package as users install it."""

import shutil
import subprocess
import sys
from pathlib import Path

from isolated import run_python

ROOT = Path(__file__).parent.parent


def list_package_files(directory):
    paths = (directory / "keras_nplm").rglob("*")
    return {p.relative_to(directory) for p in paths if p.is_file() and p.suffix != ".pyc"}


def test_the_wheel_has_every_file_and_runs_outside_the_checkout(tmp_path, monkeypatch):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "node_modules"))
    options = ["--quiet", "--no-deps", "--no-compile", "--target", site]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, source], check=True)
    assert {p.name for p in site.iterdir() if "-info" not in p.name} == {"bin", "keras_nplm"}
    assert list_package_files(site) == list_package_files(ROOT)

    monkeypatch.chdir(tmp_path)
    code = """
import keras_nplm.cli as cli
print(cli.__file__)
sys.argv[1:] = ["suggest", "en", "Thank you very "]
cli.main()
"""
    location, first_word, *_ = run_python(code, PYTHONPATH=str(site)).stdout.splitlines()
    assert Path(location).is_relative_to(site)
    assert first_word == "much"
