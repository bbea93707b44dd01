"""Reads numbered sentences, as the Leipzig Corpora Collection writes them: `1<TAB>A sentence.`"""

import re
from collections.abc import Iterable, Iterator, Sequence

_NUMBER = re.compile(r"^[ \ufeff]*\d+\t")


def is_leipzig(sample_lines: Sequence[str], file_name: str) -> bool:
    """Return whether most of the first lines of a file start with a number and a tab.

    Raises:
        ValueError: If most of those lines have further columns, so that the text's is unknown.
    """
    numbered_lines = {i: line for i, line in enumerate(sample_lines, 1) if _NUMBER.match(line)}
    if 2 * len(numbered_lines) <= sum(bool(line.strip()) for line in sample_lines):
        return False
    wide_line_numbers = [i for i, line in numbered_lines.items() if line.strip().count("\t") > 1]
    if 2 * len(wide_line_numbers) > len(numbered_lines):
        raise ValueError(
            f"{file_name}, line {wide_line_numbers[0]}: the line has more than two tab-separated "
            "columns. Save the file as .tsv with a header row, and pass --column."
        )
    return True


def read_leipzig(lines: Iterable[str]) -> Iterator[str]:
    """Yield each line without its number, and with a line end."""
    return (_NUMBER.sub("", line) + "\n" for line in lines)
