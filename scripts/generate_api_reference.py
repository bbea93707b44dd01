"""Writes docs/api.md from the docstrings: python scripts/generate_api_reference.py."""

import ast
import importlib
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

import keras_nplm
import keras_nplm.ngram

OUTPUT_PATH = Path(__file__).parents[1] / "docs" / "api.md"

# The public names, by the module from which they are imported.
PUBLIC_NAMES = {
    "keras_nplm": sorted(vars(keras_nplm)["__all__"]),
    "keras_nplm.explain.curves": ["LearningCurves"],
    "keras_nplm.explain.features": ["write_projector", "write_word2vec"],
    "keras_nplm.models.pruning": ["prune_bundle"],
    "keras_nplm.ngram": keras_nplm.ngram.__all__,
    "keras_nplm.trainer": ["prepare"],
    "keras_nplm.training.recipes": ["Recipe", "get_recipe"],
    "keras_nplm.training.tokenized_corpus": ["TokenizedCorpus"],
}

_INTRODUCTION = """\
# API reference

Every public name, by the module to import it from. All other names may change in any release.
`python scripts/generate_api_reference.py` writes this page from the docstrings."""
_MAX_LINE_LENGTH = 100


def format_docstring(docstring: str) -> str:
    """Convert a Google-style docstring to Markdown."""

    def format_section(match: re.Match[str]) -> str:
        title, body = match[1], textwrap.dedent(match[2])
        if title in ("Args", "Attributes", "Raises"):
            body = re.sub(r"(?m)^([\w*, ]+): ", r"- `\1`: ", re.sub(r"\n +", " ", body))
        return f"**{title}**\n\n{body}"

    text = re.sub(r"(?m)^([A-Z]\w+):\n((?:\n*    .*\n)+)", format_section, f"{docstring}\n")
    return re.sub(r"(?m)^>>> .*\n(?:.+\n)*", r"```pycon\n\g<0>```\n", text).strip()


def format_signature(name: str, parameters: str, result: str = "") -> str:
    """Return a code block with a call signature, without `self` or `cls`."""
    parameters = re.sub(r"^(self|cls)\b(, )?", "", re.sub(" ?= ?", " = ", parameters))
    signature = f"{name}({parameters}){result}"
    if len(signature) > _MAX_LINE_LENGTH:
        lines = re.split(r", (?=\*|\w+: )", parameters)
        signature = f"{name}(\n{''.join(f'    {line},\n' for line in lines)}){result}"
    return f"```python\n{signature}\n```"


def generate_blocks(name: str, node: ast.stmt, heading: str) -> Iterator[str]:
    """Yield the Markdown of a function, or of a class and its documented public methods."""
    assert isinstance(node, ast.FunctionDef | ast.ClassDef)
    yield f"{heading} {name}"
    methods = [child for child in node.body if isinstance(child, ast.FunctionDef)]
    if isinstance(node, ast.ClassDef):
        constructors = [ast.unparse(m.args) for m in methods if m.name == "__init__"]
        fields = [ast.unparse(child) for child in node.body if isinstance(child, ast.AnnAssign)]
        if constructors or fields:  # The fields of a dataclass or a named tuple are its parameters.
            yield format_signature(name, ", ".join(constructors or fields))
    elif not any("property" in ast.unparse(decorator) for decorator in node.decorator_list):
        result = f" -> {ast.unparse(node.returns)}" if node.returns else ""
        yield format_signature(name, ast.unparse(node.args), result)
    yield format_docstring(ast.get_docstring(node) or "")
    for method in methods if isinstance(node, ast.ClassDef) else ():
        if not method.name.startswith("_") and ast.get_docstring(method):
            yield from generate_blocks(f"{name}.{method.name}", method, f"{heading}#")


def generate_reference() -> str:
    """Return the text of docs/api.md."""
    index, blocks = ["| Module | Names |", "| --- | --- |"], []
    for module_name, names in PUBLIC_NAMES.items():
        links = ", ".join(f"[{name}](#{name.lower()})" for name in names)
        index.append(f"| `{module_name}` | {links} |")
        blocks.append(f"## {module_name}")
        for name in names:
            source = inspect.getsource(getattr(importlib.import_module(module_name), name))
            blocks += generate_blocks(name, ast.parse(source).body[0], "###")
    return "\n\n".join([_INTRODUCTION, "\n".join(index), *blocks]) + "\n"


if __name__ == "__main__":
    OUTPUT_PATH.write_text(generate_reference(), encoding="utf-8")
