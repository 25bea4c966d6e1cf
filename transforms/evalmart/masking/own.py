"""What the user names as personal: their own patterns, columns and JSON keys."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

import polars as pl

from evalmart.masking.detector import Detector, Value, cut, detect, is_placeholder, plain_key, rejoined
from evalmart.masking.json_text import FENCE, OPENS_JSON, SPACE, STRING, opened, string_members
from evalmart.masking.placeholders import PLACEHOLDER

_NAME_GAP = "[ _-]"
# A list or an object, and no placeholder.
_CONTAINER = r"(?:\{|\[[^A-Z])"
_STRING_OR_KEY = re.compile(rf"(?P<string>{STRING}?)(?P<opens>\s*:\s*(?={_CONTAINER}))?", re.DOTALL)


def name_pattern(names: Sequence[str]) -> str:
    """Matches any of the names, whatever its letter case and the gaps between its words."""
    spellings = (f"{_NAME_GAP}?".join(map(re.escape, re.split(_NAME_GAP, name.strip()))) for name in names)
    return f"(?i: *(?:{'|'.join(spellings)}) *)"


def mask_pattern(
    texts: pl.DataFrame, pattern: str, keep: frozenset[str], within: pl.Expr
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A pattern sees the text between placeholders and, in JSON, within one string, so it breaks neither."""
    is_json = pl.col("text").str.contains(r'^\s*(?:\{\s*"|\[\s*["{\[0-9-]|")')
    syntax = rf'\\+(?:(?:u[0-9a-fA-F]{{4}}|[nrtbf]){FENCE})?"?|"(?:\s*[:,\]}}][\s:,\[\]{{}}]*)?'
    value = pl.col("found")
    if re.search(r"\(\?P?<value>", pattern):
        value = value.str.extract_groups(pattern).struct.field("value")
    pieces = pl.concat(
        [cut(texts.filter(~is_json), PLACEHOLDER), cut(texts.filter(is_json), f"{PLACEHOLDER}|{syntax}")]
    )
    uncut = texts.join(pieces, on="place", how="anti").select("place", "row", gap="text")
    pieces = pl.concat([pieces, uncut], how="diagonal").sort("place", maintain_order=True)
    is_open = texts.select(within).to_series().gather(pieces["place"])
    parts = pl.concat(
        [pieces.select("row", text="gap", is_open=is_open), pieces.select("row", text="found", is_open=False)]
    ).with_row_index("place")
    parts, values = detect(parts, Detector(pattern, _matched, value), keep, pl.col("is_open"))
    if values.is_empty():
        return texts, values
    pieces = pieces.with_columns(gap=parts["text"].head(pieces.height)).drop_nulls("gap")
    return rejoined(texts, pieces, "gap", "found"), values


def _matched(found: str, value: str) -> Iterator[Value]:
    if value.strip():
        start = found.rfind(value)
        yield Value(start, start + len(value), "PRIVATE", plain_key(value))


def whole_detector() -> Detector:
    return Detector("(?s).+", _whole)


def _whole(found: str, hint: str) -> Iterator[Value]:
    if found.strip() and not is_placeholder(found):
        yield Value(0, len(found), "PRIVATE", plain_key(found))


def key_detector(names: Sequence[str]) -> Detector:
    """The value of a JSON key: text or a number, also in JSON within a string."""
    name = f'"{name_pattern(names)}'
    number = rf"-?(?:[0-9]|{PLACEHOLDER})(?:[-+.0-9eE]|{PLACEHOLDER})*"
    members = re.compile("|".join([*string_members(name), rf'{name}\\*"{SPACE}:{SPACE}({number})']))

    def keyed(found: str, hint: str) -> Iterator[Value]:
        if (member := members.match(found)) and member.lastindex:
            start, end = member.span(member.lastindex)
            for value in _whole(found[start:end], hint):
                yield value._replace(start=start, end=end)

    return Detector(members.pattern, keyed)


def with_containers_as_text(texts: pl.DataFrame, names: Sequence[str], within: pl.Expr) -> pl.DataFrame:
    """Turns a list or object under one of the keys into text, which is then masked like any other."""
    name, text = name_pattern(names), pl.col("text")
    container = rf'"{name}\\*"\s*:\s*{_CONTAINER}'
    nested = texts.filter(within & text.str.contains(OPENS_JSON) & text.str.contains(container))
    if nested.is_empty():
        return texts
    flat = {text: _flattened(text.replace(FENCE, ""), re.compile(name)) for text in nested["text"].unique()}
    return rejoined(texts, nested.with_columns(opened(nested["text"].replace(flat))), "text")


def _flattened(text: str, name: re.Pattern[str]) -> str:
    parts, done, position = [], 0, 0
    while token := _STRING_OR_KEY.search(text, position):
        position = token.end()
        if token["opens"] and name.fullmatch(token["string"][1:-1]):
            start, position = position, _end_of_container(text, position)
            parts += [text[done:start], json.dumps(text[start:position], ensure_ascii=False)]
            done = position
        elif token["string"].startswith(('"{', '"[')) and name.search(token["string"]):
            with suppress(ValueError):
                inner = _flattened(json.loads(token["string"], strict=False), name)
                parts += [text[done : token.start()], json.dumps(inner, ensure_ascii=False)]
                done = token.end("string")
    return "".join([*parts, text[done:]]).encode(errors="backslashreplace").decode()


def _end_of_container(text: str, start: int) -> int:
    """By counting brackets: placeholders may already stand for numbers, so it need not be JSON."""
    depth = 0
    for token in re.compile(rf"{STRING}?|[\[\]{{}}]", re.DOTALL).finditer(text, start):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if not depth:
            return token.end()
    return len(text)
