"""JSON Lines, and JSON files of any layout, as records."""

import codecs
import json
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Any

from evalmart.core.errors import UnreadableFileError
from evalmart.core.settings.reading import ReadingSettings
from evalmart.readers.files.json_stream import JsonStream
from evalmart.readers.files.text import codec_name, text_of
from evalmart.readers.options import ReadOptions
from evalmart.readers.table import (
    BATCH_ROWS,
    BATCH_TEXT_BYTES,
    MB,
    TOO_LARGE,
    BadValueError,
    Problem,
    Record,
    Table,
)
from evalmart.readers.values import parse_json

_LINES_TO_TELL = 5


def json_tables(stream: IO[bytes], options: ReadOptions) -> Iterator[Table]:
    encoding = codec_name(options.encoding or json.detect_encoding(stream.read(4)))
    stream.seek(0)
    if encoding.startswith("utf-8"):
        yield from _utf8_tables(stream, options.settings)
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(text_of(stream, encoding), codecs.getwriter("utf-8")(copy))
        copy.seek(0)
        yield from _utf8_tables(copy, options.settings)


def _utf8_tables(stream: IO[bytes], settings: ReadingSettings) -> Iterator[Table]:
    start = len(codecs.BOM_UTF8) if stream.read(3) == codecs.BOM_UTF8 else 0
    stream.seek(start)
    has_lines = _has_a_record_a_line(stream, settings)
    stream.seek(start)
    if has_lines:
        yield from _tables(_lines(stream, settings), is_document=False)
        return
    try:
        yield from _tables(enumerate(JsonStream(stream, settings).pieces(), 1), is_document=True)
    except BadValueError as error:
        raise UnreadableFileError(f"The file {error}.") from None


def _has_a_record_a_line(stream: IO[bytes], settings: ReadingSettings) -> bool:
    """Whether one of the first few lines is a whole record, beside others. The very first may be damaged."""
    lines = [line or b"" for _, line in islice(_lines(stream, settings), _LINES_TO_TELL)]
    if len(lines) < 2:
        return False
    first = lines[0].strip()
    if _is_whole(first):
        return True
    opens_a_document = first.startswith(b"[") or first.endswith((b"[", b"{"))
    return not opens_a_document and any(line.startswith(b"{") and _is_whole(line) for line in lines[1:])


def _is_whole(line: bytes) -> bool:
    try:
        return isinstance(parse_json(line), dict | list)
    except BadValueError:
        return False


def _lines(stream: IO[bytes], settings: ReadingSettings) -> Iterator[tuple[int, bytes | None]]:
    """The lines that aren't blank. One past the limit is skipped without being held, and given as None."""
    limit = settings.max_record_mb * MB
    for row, line in enumerate(iter(lambda: stream.readline(limit + 1), b""), 1):
        if len(line) > limit:
            while line and not line.endswith(b"\n"):
                line = stream.readline(MB)
            yield row, None
        elif not line.isspace():
            # Files that were joined with cat keep their byte-order marks.
            yield row, line.removeprefix(codecs.BOM_UTF8)


def _tables(pieces: Iterable[tuple[int, bytes | None]], *, is_document: bool) -> Iterator[Table]:
    rows: list[int] = []
    records: list[Record] = []
    problems: list[Problem] = []
    size = 0
    for row, piece in pieces:
        try:
            if piece is None:
                raise BadValueError(TOO_LARGE)
            size += len(piece)
            value = parse_json(piece)
            if type(value) is dict:
                rows.append(row)
                records.append(value)
            else:
                inner = _records_in(value)
                rows += [row] * len(inner)
                records += inner
        except BadValueError as error:
            problems.append(Problem(row, None, str(error)))
        if size >= BATCH_TEXT_BYTES or len(rows) + len(problems) >= BATCH_ROWS:
            yield Table(rows, records, problems, is_document=is_document)
            rows, records, problems, size = [], [], [], 0
    if rows or problems:
        yield Table(rows, records, problems, is_document=is_document)


def _records_in(value: Any) -> list[Record]:
    """A list in place of a record is a transcript, or else a batch of records."""
    if type(value) is not list or not all(type(item) is dict for item in value):
        raise BadValueError('is not a JSON object; write each record as {"field": value}')
    return [{"messages": value}] if any("role" in item for item in value) else value
