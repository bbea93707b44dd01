"""Reads one column of a CSV or TSV file."""

import csv
import itertools
import re
from collections.abc import Iterator, Sequence

from keras_nplm.text.readers.records import (
    COMMON_COLUMN_NAMES,
    Message,
    build_column_error,
    find_sender_column,
    normalize_name,
)
from keras_nplm.text.readers.streams import MAX_LINE_LENGTH

DEFAULT_DELIMITERS = {".csv": ",", ".tsv": "\t"}
# Titles, comments and Excel's `sep=;` may precede the header.
_MAX_HEADER_LINE_NUMBER = 20
# How SQL dumps, R, pandas and spreadsheets write a missing value.
_NULL_CELLS = frozenset(("NULL", "\\N", "NA", "NaN", "<NA>", "#N/A"))
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*+"')

type _NumberedLines = Iterator[tuple[int, str]]
type _NumberedRows = Iterator[tuple[int, list[str]]]


def read_table(
    lines: Iterator[str], file_name: str, column: str | None, default_delimiter: str
) -> Iterator[Message]:
    """Yield the cells under the header `column`, with those of the sender's column if any."""
    csv.field_size_limit(MAX_LINE_LENGTH)
    first_lines = list(itertools.islice(lines, _MAX_HEADER_LINE_NUMBER))
    column_name = None if column is None else normalize_name(column)
    header_index, delimiter, names = _find_header(
        first_lines, file_name, column_name, default_delimiter
    )
    if column_name is None or names.count(column_name) != 1:
        raise build_column_error(file_name, names, column)

    data_lines = enumerate(
        itertools.chain(first_lines[header_index + 1 :], lines), header_index + 2
    )
    if delimiter == "\t" or len(names) == 1:
        rows = _parse_optionally_quoted_rows(data_lines, delimiter, len(names))
    else:
        rows = _parse_csv_rows(data_lines, delimiter, file_name)
    text_index, sender_index = names.index(column_name), find_sender_column(names)
    for line_number, row in rows:
        if not "".join(row).strip():
            continue
        # The length test spares normalizing the text itself.
        if column_name in _normalize_cells([c for c in row if len(c) <= 2 * len(column_name) + 2]):
            cells = _normalize_cells(row)
            if set(cells) - {""} == set(names) - {""}:  # The header of a concatenated table.
                names = cells
                text_index, sender_index = names.index(column_name), find_sender_column(names)
                continue
            if _has_only_column_names(cells, names) or _is_wider(cells, names):
                raise _build_second_header_error(file_name, line_number)
        if len(row) < len(names) or "".join(row[len(names) :]).strip():
            raise ValueError(
                f"{file_name}, line {line_number}: the row has {len(row)} cells, and the header "
                f"has {len(names)}. Quote each cell that contains a delimiter or a line end."
            )
        if row[text_index] not in _NULL_CELLS:
            yield Message(None if sender_index is None else row[sender_index], row[text_index])


def _find_header(
    lines: Sequence[str], file_name: str, column_name: str | None, default_delimiter: str
) -> tuple[int, str, list[str]]:
    """Return the line index, delimiter and normalized cells of the header, or of the first row."""
    rows = []
    for index, line in enumerate(lines):
        unquoted_line = re.sub('"[^"]*"', "", line)
        delimiter = max(default_delimiter + ",;\t", key=unquoted_line.count)
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        if "".join(cells).strip() and not re.fullmatch("sep=.", line):
            rows.append((index, delimiter, _normalize_cells(cells)))
    for row, (next_index, _, next_cells) in itertools.pairwise([*rows, (0, "", [])]):
        if column_name not in (names := row[2]):
            continue
        if column_name in next_cells:  # Either `row` is a title, or a data cell equals the name.
            if _has_only_column_names(next_cells, names):
                continue
            if _is_wider(next_cells, names):
                raise _build_second_header_error(file_name, next_index + 1)
        return row
    return rows[0] if rows else (0, default_delimiter, [])


def _has_only_column_names(cells: list[str], header: list[str]) -> bool:
    names = set(cells) - {""}
    return len(names) > 1 and names <= COMMON_COLUMN_NAMES.union(header)


def _is_wider(cells: list[str], header: list[str]) -> bool:
    """Return whether `cells` has a value past the last name of `header`."""
    return any(cells[max(i for i, name in enumerate(header) if name) + 1 :])


def _build_second_header_error(file_name: str, line_number: int) -> ValueError:
    return ValueError(
        f"{file_name}, line {line_number}: the row looks like a second header, with other columns "
        "than the first. Keep one table per file, and delete the rows above its header."
    )


def _normalize_cells(row: list[str]) -> list[str]:
    return [normalize_name(cell).strip('"') for cell in row]


def _parse_csv_rows(lines: _NumberedLines, delimiter: str, file_name: str) -> _NumberedRows:
    for line_number, line in lines:
        try:
            yield line_number, _parse_quoted_row([(line_number, line)], lines, delimiter)
        except csv.Error as error:
            raise ValueError(
                f"{file_name}, line {line_number}: a quoted cell is malformed ({error}). "
                "Close the quote, and double each quote inside the cell."
            ) from None


def _parse_optionally_quoted_rows(
    lines: _NumberedLines, delimiter: str, column_count: int
) -> _NumberedRows:
    """Parse a TSV file or a single column, in which a quote may be ordinary text.

    Quotes delimit a cell only if they are well formed and give the row `column_count` cells.
    Lines that are complete rows by themselves are not merged, unless only some start with an id.
    """

    def split_line(line: str) -> list[str]:
        cells = line.split(delimiter) if column_count > 1 else [line]
        return [c[1:-1].replace('""', '"') if _QUOTED_CELL.fullmatch(c) else c for c in cells]

    for first_line in lines:
        consumed = [first_line]
        while consumed:
            try:
                row = _parse_quoted_row(consumed, lines, delimiter)
            except csv.Error:
                row = []
            is_quoted = len(row) >= column_count and not any(row[column_count:])
            if column_count > 1:
                plain_rows = [split_line(line) for _, line in consumed]
                layouts = {(len(cells), cells[0].isdigit()) for cells in plain_rows}
                is_quoted &= len(layouts) > 1 or len(plain_rows[0]) != column_count
            else:
                is_quoted &= consumed[0][1].startswith('"')
            if is_quoted:
                yield consumed[0][0], row
                break
            # Only the last consumed line can open another quoted cell, so only it is parsed again.
            literal_count = max(len(consumed) - 1, 1)
            yield from ((number, split_line(line)) for number, line in consumed[:literal_count])
            consumed = consumed[literal_count:]


def _parse_quoted_row(
    consumed: list[tuple[int, str]], lines: _NumberedLines, delimiter: str
) -> list[str]:
    """Parse the row that starts at `consumed[0]`, and append its further lines to `consumed`."""

    def iterate_lines() -> Iterator[str]:
        yield consumed[0][1] + "\n"
        for numbered_line in lines:
            consumed.append(numbered_line)
            yield numbered_line[1] + "\n"

    return next(
        csv.reader(iterate_lines(), delimiter=delimiter, skipinitialspace=True, strict=True)
    )
