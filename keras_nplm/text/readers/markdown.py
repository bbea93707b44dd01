"""Reads the prose of a Markdown file, without code, markup, link targets and images."""

import functools
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

SUFFIXES = (".md", ".markdown")
# The document is parsed whole. A long novel has about 3 MiB.
MAX_MARKDOWN_BYTES = 32 * 2**20
_FRONT_MATTER = re.compile(r"\A\s*(---|\+\+\+) *\n[\w-]+ ?[:=].*?\n\1 *$", re.DOTALL | re.MULTILINE)
_TASK_CHECKBOX = re.compile(r"^\[[ xX]\] ")
_BREAKS = {"softbreak": " ", "hardbreak": "\n"}


def read_markdown(document: str) -> Iterator[str]:
    """Yield each paragraph, heading, list item and table cell as a line."""
    for block in _create_parser().parse(_FRONT_MATTER.sub("", document)):
        if block.type == "inline":
            text = "".join(
                token.content if token.type == "text" else _BREAKS.get(token.type, "")
                for token in block.children or ()
            )
            yield _TASK_CHECKBOX.sub("", re.sub(" +", " ", text)) + "\n"


@functools.cache
def _create_parser() -> "MarkdownIt":
    # Imported here because a host that trains from a prepared corpus may not have it.
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").enable(["table", "strikethrough"])
