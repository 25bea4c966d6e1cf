"""Lets values be found and replaced inside JSON text without parsing it, and keeps it valid."""

import json
import re

import polars as pl

from evalmart.masking.placeholders import PLACEHOLDER

# A noncharacter, put after each escape so that the n of \n is not read as the start of a value.
FENCE = "\ufdd0"
ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|[nrtbf])"
STRING = r'"[^"\\]*(?:\\.[^"\\]*)*"'
OPENS_JSON = r'^\s*[\[{"]'
SPACE = rf"(?:\s|\\+[nrt]{FENCE}?)*"
# These hold JSON even when they are a lone number.
_JSON_FIELDS = ["args", "result"]
_BARE = rf"[-+.0-9eE]{{0,40}}(?:{PLACEHOLDER}[-+.0-9eE]*)+"
_STRING_OR_BARE = re.compile(rf"{STRING}?|(?P<bare>{_BARE})", re.DOTALL)


def opened(texts: pl.Series) -> pl.Series:
    """The texts with \\u escapes spelled out, at any depth of nesting, and the other escapes fenced."""
    escaped = texts.str.contains("\\", literal=True).arg_true()
    if escaped.is_empty():
        return texts
    plain = texts.gather(escaped)
    escapes = plain.str.extract_all(r"\\{1,16}u[0-9a-fA-F]{4}").explode().drop_nulls().unique().to_list()
    if escapes:
        plain = plain.str.replace_many({escape: _spelled(escape) for escape in escapes}, leftmost=True)
    return texts.clone().scatter(escaped, plain.str.replace_all(ESCAPE, "${0}" + FENCE))


def closed(masked: pl.DataFrame) -> pl.Series:
    """Masked texts without fences, and with quotes around placeholders that replaced JSON numbers."""
    text = pl.col("text").str.replace_all(FENCE, "", literal=True)
    was_number = pl.col("field").is_in(_JSON_FIELDS) & pl.col("before").str.contains(
        r"^\s*-?[1-9][0-9]*(\.[0-9]+)?\s*$"
    )
    may_be_bare = pl.col("before").str.contains(OPENS_JSON) & text.str.contains(
        rf"[:,\[]{SPACE}{_BARE}{SPACE}[,\]}}]"
    )
    texts, is_number, unsure = masked.select(text, is_number=was_number, unsure=may_be_bare)
    as_string = pl.when(is_number).then(pl.format('"{}"', texts.str.strip_chars())).otherwise(texts)
    texts = pl.select(as_string).to_series()
    repairs = {text: _quoted(text) for text in texts.filter(unsure).unique()}
    return texts.replace(repairs) if repairs else texts


def string_members(name: str, prefix: str = "") -> list[str]:
    """Patterns for `"name": "text"` at each depth of JSON within strings. Their one group is the text."""
    patterns = []
    for slashes in (2, 4, 8, 16):
        quote, literal = rf'\\{{{slashes // 2 - 1}}}"', rf"(?:\\{{{slashes}}})*"
        text = rf'(?:[^"\\]|\\+[^"\\]|{literal}\\{{{slashes - 1}}}")*{literal}'
        patterns.append(rf"{name}{quote}{SPACE}:{SPACE}{quote}{prefix}({text}){quote}")
    return patterns


def _spelled(escape: str) -> str:
    character = chr(int(escape[-4:], 16))
    if character < " " or character in '"\\' or "\ud800" <= character <= "\udfff":
        return escape
    # Each level of nesting doubles the escape's own backslash; any others are literal ones before it.
    slashes = len(escape) - 5
    return "\\" * (slashes & (slashes - 1)) + character


def _quoted(text: str) -> str:
    try:
        repaired = _STRING_OR_BARE.sub(_quoted_token, text)
        json.loads(repaired, parse_int=str, strict=False)
    except (ValueError, RecursionError):
        return text
    return repaired


def _quoted_token(token: re.Match[str]) -> str:
    if token["bare"]:
        return f'"{token[0]}"'
    if "_" not in token[0] or not re.match(r'"(?:\s|\\[nrt])*[\[{\\]', token[0]):
        return token[0]
    inner = json.loads(token[0], strict=False)
    if re.fullmatch(_BARE, inner) or (repaired := _quoted(inner)) == inner:
        return token[0]
    return json.dumps(repaired, ensure_ascii=False).encode(errors="backslashreplace").decode()
