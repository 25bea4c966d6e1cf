"""A JSON file of any size, cut into pieces that each fit in memory."""

import codecs
import json
import re
from collections.abc import Iterator
from typing import IO

from evalmart.core.settings.reading import ReadingSettings
from evalmart.readers.table import MB, TOO_LARGE, BadValueError
from evalmart.readers.values import TOO_DEEP

# Keys under which exports keep their records. Only these are cut, since each part still means the same.
ENVELOPES = frozenset(
    {"resourceSpans", "scopeSpans", "batches", "spans", "observations", "data", "runs", "samples"}
    | {"simulations", "results", "testRunData", "testCases", "eval_cases", "examples"}
)
_MAX_ENVELOPE_DEPTH = 8
_PIECE_CHARS = MB
_SPACE = re.compile(r"[ \t\r\n]*")
# Only the end of a value is wanted, so its numbers and objects aren't built.
_skip = json.JSONDecoder(parse_int=len, parse_float=len, object_pairs_hook=len).raw_decode


class JsonStream:
    """Gives the items of a top-level list, or each top-level value.

    An export past the record limit comes as several of the same shape, each with some of its records
    and with the keys that came before them.
    """

    def __init__(self, stream: IO[bytes], settings: ReadingSettings) -> None:
        self._reader = codecs.getreader("utf-8")(stream)
        self._limit = settings.max_record_mb * MB
        self._text = ""
        self._at = 0
        self._lines_dropped = 0

    def pieces(self) -> Iterator[bytes]:
        while mark := self._peek():
            if mark == "[":
                for _ in self._members("]"):
                    yield from map(str.encode, self._parts(0))
            else:
                yield from map(str.encode, self._parts(0))

    def _parts(self, depth: int) -> Iterator[str]:
        if (whole := self._value()) is not None:
            yield whole
        elif depth > _MAX_ENVELOPE_DEPTH or self._peek() not in "[{":
            raise self._too_large()
        else:
            yield from (self._object_parts if self._peek() == "{" else self._list_parts)(depth + 1)

    def _list_parts(self, depth: int) -> Iterator[str]:
        items: list[str] = []
        size = 0
        for _ in self._members("]"):
            for part in self._parts(depth):
                items.append(part)
                size += len(part)
                if size >= _PIECE_CHARS:
                    yield f"[{','.join(items)}]"
                    items, size = [], 0
        if items:
            yield f"[{','.join(items)}]"

    def _object_parts(self, depth: int) -> Iterator[str]:
        context, was_cut = "", False
        for _ in self._members("}"):
            key = self._value() or ""
            self._take(":")
            if key[1:-1] in ENVELOPES and self._peek() in ("[", "{"):
                was_cut = True
                yield from (f"{{{context}{key}:{part}}}" for part in self._parts(depth))
            elif (value := self._value()) is None or len(context) + len(value) > self._limit:
                raise self._too_large()
            elif len(value) < _PIECE_CHARS:
                context += f"{key}:{value},"
        if not was_cut:
            raise self._too_large()

    def _members(self, end: str) -> Iterator[None]:
        """Stops before each member of the list or object that starts here."""
        self._at += 1
        while self._peek() != end:
            yield
            if self._peek() != end:
                self._take(",")
        self._at += 1

    def _value(self) -> str | None:
        """The text of the next value, or None if it is past the limit."""
        self._peek()
        while True:
            try:
                end = _skip(self._text, self._at)[1]
            except RecursionError:
                raise BadValueError(TOO_DEEP) from None
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if not is_cut:
                    raise self._invalid(error.msg, error.pos) from None
                if len(self._text) - self._at > self._limit:
                    return None
                if not self._read_more():
                    raise self._invalid(error.msg, len(self._text)) from None
                continue
            # A number at the very end may go on.
            if end > len(self._text) - 2 and self._text[end - 1].isdigit() and self._read_more():
                continue
            value, self._at = self._text[self._at : end], end
            return value

    def _peek(self) -> str:
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _take(self, mark: str) -> None:
        if self._peek() != mark:
            raise self._invalid(f"Expecting '{mark}'", self._at)
        self._at += 1

    def _read_more(self) -> bool:
        held = len(self._text) - self._at
        more = self._reader.read(max(MB, min(3 * held, self._limit + 1 - held)))
        if more:
            self._lines_dropped += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _line(self, position: int) -> int:
        return self._lines_dropped + self._text.count("\n", 0, position) + 1

    def _invalid(self, cause: str, position: int) -> BadValueError:
        if position >= len(self._text):
            return BadValueError("is cut off before its JSON ends. If it is still being copied, wait")
        return BadValueError(f"is not valid JSON at line {self._line(position)}: {cause}")

    def _too_large(self) -> BadValueError:
        return BadValueError(f"has a record at line {self._line(self._at)} that {TOO_LARGE}")
