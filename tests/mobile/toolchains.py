"""Compiles a platform's library, keyboard, stand-ins and driver against the LiteRT wheel."""

import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

TEST_DIRECTORY = Path(__file__).parent
EXPORT_DIRECTORY = TEST_DIRECTORY.parents[1] / "export"
# Set by the script `test-swift`, to a Debian root directory that has the Swift compiler.
SWIFT_ROOT = os.environ.get("SWIFT_ROOT")
_MIN_JAVA_VERSION = 22  # The first with `java.lang.foreign`, which calls the bridge.

_SWIFT_BUILD_SCRIPT = """
set -e
cd "$0"
flags="-swift-version 6 -warnings-as-errors -whole-module-optimization -I . -I bridge"
for module in TensorFlowLite UIKit; do
  swiftc $flags -parse-as-library -emit-module -emit-object -module-name $module swift/$module.swift
done
swiftc $flags -o driver ios/*/*.swift swift/Driver.swift TensorFlowLite.o UIKit.o -L . -lbridge \
  -Xlinker --allow-shlib-undefined
"""


def build_driver(output_directory):
    """Return the command that starts the driver: Swift's if `SWIFT_ROOT` is set, else Kotlin's."""
    if missing := find_missing_program():
        report = pytest.fail if os.environ.get("CI") or SWIFT_ROOT else pytest.skip
        report(f"PATH lacks {missing}. export/android/README.md says what to install.")
    [litert_directory] = importlib.util.find_spec("ai_edge_litert").submodule_search_locations
    run_compiler(
        *("cc", "-shared", "-fPIC", TEST_DIRECTORY / "bridge/bridge.c"),
        *(f"-L{litert_directory}", f"-Wl,-rpath,{litert_directory}", "-lLiteRt"),
        *("-o", output_directory / "libbridge.so"),
    )
    return build_swift(output_directory) if SWIFT_ROOT else build_kotlin(output_directory)


def find_missing_program():
    for program in ["cc"] if SWIFT_ROOT else ["cc", "kotlinc", "java"]:
        if not shutil.which(program):
            return program
    if not SWIFT_ROOT:
        version = subprocess.run(["java", "--version"], capture_output=True, text=True).stdout
        if int(re.search(r"\d+|$", version)[0] or 0) < _MIN_JAVA_VERSION:
            return f"Java {_MIN_JAVA_VERSION} or later"
    return None


def build_kotlin(output_directory):
    jar_path = output_directory / "driver.jar"
    # The optimizing JIT compiler costs more than it saves in a process this short.
    java_options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    run_compiler(
        *("kotlinc", *(f"-J{option}" for option in java_options), "-Werror", "-include-runtime"),
        *(EXPORT_DIRECTORY / "android", TEST_DIRECTORY / "kotlin", "-d", jar_path),
    )
    return [
        *("java", *java_options, "--enable-native-access=ALL-UNNAMED"),
        *(f"-Dbridge={output_directory / 'libbridge.so'}", "-jar", jar_path),
    ]


def build_swift(output_directory):
    """Compile in a chroot, and run with its libraries outside it, so that paths are the same."""
    root = Path(SWIFT_ROOT).resolve()
    with tempfile.TemporaryDirectory(dir=root / "tmp") as directory:
        build_directory = Path(directory)
        for source in TEST_DIRECTORY / "bridge", TEST_DIRECTORY / "swift", EXPORT_DIRECTORY / "ios":
            shutil.copytree(source, build_directory / source.name)
        shutil.copy(output_directory / "libbridge.so", build_directory)
        run_compiler(
            *("unshare", f"--mount-proc={root}/proc", "chroot", root),
            *("sh", "-c", _SWIFT_BUILD_SCRIPT, f"/tmp/{build_directory.name}"),
        )
        shutil.copy(build_directory / "driver", output_directory)
    [loader] = root.glob("usr/lib/*/ld-linux*")
    library_path = f"{output_directory}:{loader.parent}:{root}/usr/libexec/swift/lib/swift/linux"
    return [loader, "--library-path", library_path, output_directory / "driver"]


def run_compiler(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    if result.returncode:
        pytest.fail(f"{command[0]} failed:\n{result.stdout}{result.stderr}", pytrace=False)
