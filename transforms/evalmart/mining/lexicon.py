"""The word lists in `words/`, as one table of replacements.

A section says how freely its words may differ between two wordings of one question:

- `filler` is left out, and `negation` becomes `¬`, with its kind as an `ask`.
- `ask` (what is asked for) becomes `{name}`, and may stand anywhere.
- `change` (a verb that alters something) becomes `<!name>`, and `action` (any other verb) `<name>`.
- `light` (a verb that says little) becomes `(name)`, and `thing` (an everyday word) `[name]`.
- `whole` is kept as it is, so that no shorter word is found inside it.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

NEGATION = "¬"
_MARKS = {"ask": "{{{}}}", "change": "<!{}>", "action": "<{}>", "light": "({})", "thing": "[{}]"}


@cache
def _words(language: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).with_name("words") / f"{language}.toml").read_text(encoding="utf-8"))


def _phrases(text: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in text.split(",") if phrase.strip()]


def _spaced(phrase: str) -> str:
    """Each English word has a space of its own on both sides, so that neighbouring matches never overlap."""
    return phrase if re.fullmatch("[一-鿿]+", phrase) else f" {phrase.replace(' ', '  ')} "


def _with_s(word: str) -> str:
    if word.endswith("y") and word[-2] not in "aeou":
        return word[:-1] + "ies"
    return word + ("es" if word.endswith(("s", "sh", "ch", "x", "o")) else "s")


def _verb_forms(phrase: str) -> Iterator[tuple[str, bool]]:
    """Each form, and whether it is past. Forms that aren't English match nothing, and do no harm."""
    verb, space, rest = phrase.partition(" ")
    stems = [verb.removesuffix("e"), verb + verb[-1]]
    past = [f"{stem}ed" for stem in stems] + _phrases(_words("en")["irregular"].get(verb, ""))
    if verb.endswith("y"):
        past.append(f"{verb[:-1]}ied")
    for form in (verb, _with_s(verb), *(f"{stem}ing" for stem in stems), *past):
        yield form + space + rest, form in past


def _forms(section: str, phrase: str) -> Iterator[tuple[str, bool]]:
    if not phrase.isascii() or section == "ask":
        yield phrase, False
    elif section == "thing":
        yield from ((phrase, False), (_with_s(phrase), False))
    else:
        yield from _verb_forms(phrase)


def _longest_first(table: dict[str, str]) -> dict[str, str]:
    return {
        _spaced(phrase): table[phrase] for phrase in sorted(table, key=lambda phrase: (-len(phrase), phrase))
    }


@cache
def replacements() -> dict[str, str]:
    table: dict[str, str] = {}
    for words in (_words("en"), _words("zh")):
        for section, mark in _MARKS.items():
            for name, listed in words[section].items():
                for phrase in _phrases(listed):
                    for form, is_past in _forms(section, phrase):
                        # "I cancelled it" reports what "cancel it" asks for.
                        tense = "{done}" if is_past and section == "change" else ""
                        table.setdefault(form, mark.format(name) + tense)
        table |= dict.fromkeys(_phrases(words["filler"]), "")
        for kind, listed in words["negation"].items():
            table |= dict.fromkeys(_phrases(listed), NEGATION + ("" if kind == "plain" else f"{{{kind}}}"))
        table |= {word: word for word in _phrases(words.get("whole", ""))}
    return _longest_first(table)


@cache
def small_talk(own_phrases: tuple[str, ...]) -> list[str]:
    listed = [phrase for language in ("en", "zh") for phrase in _phrases(_words(language)["small_talk"])]
    return list(_longest_first(dict.fromkeys(filter(None, [*own_phrases, *listed]), "")))
