"""The direction of imports between packages, and the layout of the package."""

import ast
from pathlib import Path

import keras_nplm

PACKAGE_DIRECTORY = Path(keras_nplm.__file__).parent
# A package may import only from those in earlier rows.
LEVELS = [
    ["utils"],
    ["text", "presets", "layers"],
    ["runtime", "ngram", "lexicon", "optimizers", "metrics"],
    ["models"],
    ["evaluation", "engine"],
    ["explain"],
    ["exporting", "training"],
    ["publishing"],
    ["language_model", "comparison"],
    ["trainer"],
    ["cli"],
    ["__main__", "__init__"],
]
PACKAGE_LEVELS = {name: level for level, names in enumerate(LEVELS) for name in names}


def list_imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom | ast.Import):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                root, *parts = (prefix + alias.name).split(".")
                if root == "keras_nplm" and parts and parts[0] in PACKAGE_LEVELS:
                    yield parts[0]


def test_imports_point_to_lower_levels():
    violations = []
    for path in PACKAGE_DIRECTORY.rglob("*.py"):
        package = path.relative_to(PACKAGE_DIRECTORY).parts[0].removesuffix(".py")
        violations += [
            f"{path.relative_to(PACKAGE_DIRECTORY)} imports {imported}"
            for imported in set(list_imported_packages(path)) - {package}
            if PACKAGE_LEVELS[imported] >= PACKAGE_LEVELS[package]
        ]
    assert violations == []


def test_only_the_facade_is_at_the_top_of_the_package():
    names = {path.stem for path in PACKAGE_DIRECTORY.glob("*.py")}
    assert names == {"__init__", "__main__", "language_model", "trainer"}
