"""`TextSource`, which selects a reader for each file and concatenates the results."""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator
from pathlib import Path

from keras_nplm.text.readers import json_lines, markdown, tables, telegram
from keras_nplm.text.readers.blocks import build_blocks
from keras_nplm.text.readers.files import Paths, expand_paths, get_format_suffix, validate_paths
from keras_nplm.text.readers.html_markup import decode_entities, is_html_escaped, remove_tags
from keras_nplm.text.readers.iterables import read_iterable, validate_iterable
from keras_nplm.text.readers.leipzig import is_leipzig, read_leipzig
from keras_nplm.text.readers.records import Message, normalize_name
from keras_nplm.text.readers.streams import read_chunks, split_lines, validate_encoding
from keras_nplm.text.readers.whatsapp import is_whatsapp, read_whatsapp
from keras_nplm.text.readers.wrapped_prose import is_wrapped_prose, read_wrapped_prose

_TABLE_SUFFIXES = (*tables.DEFAULT_DELIMITERS, *json_lines.SUFFIXES)
# The layout of a plain file is detected from this many lines: enough to pass a book's contents.
_SAMPLE_LINE_COUNT = 2000


@dataclasses.dataclass(eq=False)
class TextSource:
    """Files or in-memory lines, with the options for reading them. Create one with `open_text`."""

    paths: tuple[Path, ...]
    encoding: str
    column: str | None
    sender: str | None
    lines: Iterable[str] | None = dataclasses.field(repr=False)
    # Whether a `column` or `sender` that applies to no file is an error.
    is_strict: bool = True
    _is_consumed: bool = dataclasses.field(default=False, init=False, repr=False)

    @property
    def name(self) -> str:
        """The paths, or `lines`, for error messages."""
        return " ".join(map(str, self.paths)) or "`lines`"

    def with_paths(self, source: "Paths | TextSource") -> "TextSource":
        """Return a source for other files, such as validation text, with the same options.

        `column` and `sender` apply to those of the files that have columns or senders.
        """
        if isinstance(source, TextSource):
            return source
        return dataclasses.replace(self, paths=validate_paths(source), lines=None, is_strict=False)

    def list_files(self) -> list[Path]:
        """Return the files that are read, in order. An unsupported file is a `ValueError`."""
        return expand_paths(self.paths)

    def read_blocks(self) -> Iterator[str]:
        """Yield the text in blocks of bounded length, with `\\n` after each line."""
        return build_blocks(self._read_chunks(join_paragraphs=True))

    def read_lines(self, keep_blank: bool = False) -> Iterator[str]:
        """Yield the passages, without white space at their ends.

        Args:
            keep_blank: Yield exactly one string for each line of a plain file. Blank lines are
                kept, and wrapped lines are not joined.
        """
        blocks = build_blocks(self._read_chunks(join_paragraphs=not keep_blank))
        lines = map(str.strip, split_lines(blocks))
        return lines if keep_blank else filter(None, lines)

    def _read_chunks(self, join_paragraphs: bool) -> Iterator[str]:
        sender = None if self.sender is None else normalize_name(self.sender)
        senders: set[str] = set()
        for item in self._read_items(join_paragraphs):
            if isinstance(item, str):
                yield item
                continue
            if sender is not None and item.sender is not None:
                senders.add(item_sender := normalize_name(item.sender))
                if item_sender != sender:
                    continue
            if item.text:
                yield decode_entities(remove_tags(item.text)).replace("\r\n", "\n") + "\n"
        if sender is not None and sender not in senders and (senders or self.is_strict):
            raise ValueError(
                f"--sender matches none of the {len(senders)} senders in {self.name}. "
                "Pass the full name as the export spells it."
                if senders
                else f"--sender needs a chat export or a table with a sender column, and there "
                f"is none in {self.name}. Omit --sender."
            )

    def _read_items(self, join_paragraphs: bool) -> Iterator[str | Message]:
        """Yield chunks of plain text, and the messages of chats and tables."""
        if self.lines is not None:
            if self._is_consumed:
                raise ValueError("`lines` is an iterator that was already read. Pass a list.")
            self._is_consumed = isinstance(self.lines, Iterator)
            chunks = read_iterable(self.lines, "lines", self.encoding)
            yield from _read_plain_text(chunks, self.name, join_paragraphs)
            return
        files = self.list_files()
        has_table = any(get_format_suffix(file) in _TABLE_SUFFIXES for file in files)
        if self.column is not None and self.is_strict and not has_table:
            raise ValueError(f"--column needs a file that ends in {', '.join(_TABLE_SUFFIXES)}.")
        for file in files:
            yield from self._read_file(file, join_paragraphs)

    def _read_file(self, file: Path, join_paragraphs: bool) -> Iterator[str | Message]:
        suffix, name = get_format_suffix(file), str(file)
        if suffix == ".json":
            document = "".join(read_chunks(file, self.encoding, telegram.MAX_TELEGRAM_BYTES))
            return telegram.read_telegram(document, name)
        if suffix in markdown.SUFFIXES:
            document = "".join(read_chunks(file, self.encoding, markdown.MAX_MARKDOWN_BYTES))
            return markdown.read_markdown(document)
        chunks = read_chunks(file, self.encoding)
        if suffix in json_lines.SUFFIXES:
            return json_lines.read_json_lines(split_lines(chunks), name, self.column)
        if delimiter := tables.DEFAULT_DELIMITERS.get(suffix):
            return tables.read_table(split_lines(chunks), name, self.column, delimiter)
        return _read_plain_text(chunks, name, join_paragraphs)


def _read_plain_text(
    chunks: Iterator[str], name: str, join_paragraphs: bool
) -> Iterator[str | Message]:
    """Detect the layout from the first chunk, and read all chunks accordingly."""
    sample = next(chunks, "")
    chunks = itertools.chain([sample], chunks)
    sample_lines = sample.split("\n", _SAMPLE_LINE_COUNT)[:_SAMPLE_LINE_COUNT]
    if is_whatsapp(sample_lines):
        yield from read_whatsapp(split_lines(chunks))
        return
    if is_html_escaped(sample):
        chunks = (decode_entities(line) + "\n" for line in split_lines(chunks))
    if is_leipzig(sample_lines, name):
        chunks = read_leipzig(split_lines(chunks))
    elif join_paragraphs and is_wrapped_prose(sample_lines):
        chunks = read_wrapped_prose(split_lines(chunks))
    chunk = ""
    for chunk in chunks:
        yield chunk
    if chunk and not chunk.endswith("\n"):
        yield "\n"


def open_text(
    source: Paths | TextSource | None = None,
    encoding: str = "utf-8",
    column: str | None = None,
    *,
    sender: str | None = None,
    lines: Iterable[str] | None = None,
) -> TextSource:
    """Validate the arguments that select a text, and return its `TextSource`.

    Args:
        source: A file, a directory, `"-"` for standard input, or several of these. A
            `TextSource` is returned unchanged.
        encoding: The encoding of the files.
        column: The name of the text's column or field, in CSV, TSV and JSON Lines files.
        sender: Keep only this sender's messages, in chat exports and in tables with senders.
        lines: The text itself, instead of `source`: any iterable of strings.

    >>> chat = ["03/01/2027, 18:04 - Ana: see you there", "03/01/2027, 18:05 - Ben: ok"]
    >>> list(open_text(lines=chat, sender="Ana").read_lines())
    ['see you there']
    """
    if (source is None) == (lines is None):
        raise ValueError(
            "Pass exactly one of `source` (paths) and `lines` (an iterable of str), "
            f"not {'neither' if source is None else 'both'}."
        )
    if isinstance(source, TextSource):
        return source
    validate_encoding(encoding)
    for parameter, value in ("column", column), ("sender", sender):
        if not isinstance(value, str | None):
            raise TypeError(f"`{parameter}` must be a str, not a {type(value).__name__}.")
    if source is not None:
        return TextSource(validate_paths(source), encoding, column, sender, None)
    validate_iterable(lines, "lines")
    if column is not None:
        raise ValueError("`column` applies to files, not to `lines`. Pass the column as `lines`.")
    return TextSource((), encoding, column, sender, lines)
