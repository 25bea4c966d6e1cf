"""The other names of fields and spellings of values, from `contracts/vocabulary/`."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from typing import Any

import polars as pl

from evalmart.contracts import input_contract
from evalmart.core.bundled import CONTRACTS

# Kinds whose question and answer may come as a transcript.
TRANSCRIPT_KINDS = ("run", "record")
_UNCOUNTED = r"[\s_\-]+"


@lru_cache(maxsize=4096)
def fold_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", name).lower())


def fold_words(text: pl.Series) -> pl.Series:
    return (
        text.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all(_UNCOUNTED, "")
        .str.strip_chars_end(".。!")
    )


def field_names(kind: str) -> list[str]:
    """What a column of this kind of file can be read as."""
    return [*input_contract(kind).columns, *(["messages"] if kind in TRANSCRIPT_KINDS else [])]


def other_names(kind: str, field: str) -> list[str]:
    headers = _load("headers")
    return [*headers["names"].get(field, []), *headers["kinds"].get(kind, {}).get(field, [])]


def hint_names(field: str) -> list[str]:
    return list(_load("headers")["hints"].get(field, []))


@cache
def known_names(kind: str) -> frozenset[str]:
    fields = field_names(kind)
    return frozenset(fold_name(name) for field in fields for name in (field, *other_names(kind, field)))


@cache
def blanks() -> list[str]:
    return list(_load("values")["blank"])


def flag_words(field: str) -> dict[str, bool]:
    words = _by_spelling(_load("values")["flags"]) | spellings(field)
    return {word: value == "true" for word, value in words.items()}


@cache
def spellings(field: str, *choices: str) -> dict[str, str]:
    """Each folded spelling of the field's values, and the value that it stands for."""
    listed = _load("values")["fields"].get(field, {})
    return _by_spelling({value: listed.get(value, []) for value in choices or listed})


def _by_spelling(listed: dict[str, list[str]]) -> dict[str, str]:
    return {
        re.sub(_UNCOUNTED, "", word.lower()): value
        for value, words in listed.items()
        for word in (value, *words)
    }


@cache
def _load(name: str) -> dict[str, Any]:
    return tomllib.loads((CONTRACTS / "vocabulary" / f"{name}.toml").read_text(encoding="utf-8"))


def span_vocabulary(section: str) -> dict[str, list[str]]:
    return dict(_load("spans")[section])
