"""docs/api.md and its generator."""

import ast
import runpy
from pathlib import Path

import pytest

ROOT_DIRECTORY = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(ROOT_DIRECTORY / "scripts" / "generate_api_reference.py"))


def test_api_reference_is_current(generator):
    is_current = generator["OUTPUT_PATH"].read_text("utf-8") == generator["generate_reference"]()
    assert is_current, "docs/api.md is stale. Run `python scripts/generate_api_reference.py`."


def test_docstring_sections_are_converted_to_markdown(generator):
    docstring = "Add.\n\nArgs:\n    x: The first\n        term.\n\nExample:\n    >>> add(1)\n    2"
    assert generator["format_docstring"](docstring) == (
        "Add.\n\n**Args**\n\n- `x`: The first term.\n\n**Example**\n\n```pycon\n>>> add(1)\n2\n```"
    )


def test_zoo_imports_only_public_names(generator):
    imports = {
        (node.module, alias.name)
        for path in (ROOT_DIRECTORY / "zoo").glob("*.py")
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("keras_nplm")
        for alias in node.names
    }
    assert ("keras_nplm", "train") in imports
    public_names = generator["PUBLIC_NAMES"]
    assert imports <= {(module, name) for module, names in public_names.items() for name in names}
