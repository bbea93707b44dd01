"""Runs Python in a subprocess, optionally as if some packages were not installed."""

import os
import subprocess
import sys


def run_python(code, without=(), check=True, stdin=None, **environment):
    preamble = f"import sys; sys.modules.update(dict.fromkeys({tuple(without)}))\n"
    result = subprocess.run(
        [sys.executable, "-c", preamble + code],
        capture_output=True,
        encoding="utf-8",
        input=stdin,
        env={**os.environ, **environment},
    )
    assert not (check and result.returncode), result.stdout[-3000:] + result.stderr[-3000:]
    return result


def run_nplm(*arguments, **options):
    code = (
        f"sys.argv[1:] = {[str(a) for a in arguments]!a}; from keras_nplm.cli import main; main()"
    )
    return run_python(code, **options)
