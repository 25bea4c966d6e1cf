"""Sentences, and the few of them that bear on a claim. The model is slow, so it reads only those."""

import math
import re
import string
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator

# In bytes of UTF-8, which track the model's tokens in both Chinese and English.
_PREMISE_BYTES = 700
_SENTENCE_CHARACTERS = 400
_MAX_WINDOWS = 6

_SENTENCE_END = re.compile(
    r"(?<=[。！？；])(?![”’」）])|(?<=[。！？][”’」])|\s*\n\s*"
    r"|(?<!\b[A-Za-z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs|No)\.)(?<!\b(?:Mrs|Inc)\.)(?<!^\d\.)(?<!^\d\d\.)(?<=[.!?])\s+",
    re.MULTILINE,
)
_PIECE = re.compile(rf".{{1,{_SENTENCE_CHARACTERS}}}(?:$|[,，]|\s)|.{{1,{_SENTENCE_CHARACTERS}}}")
_TERM = re.compile(r"[0-9]+(?:\.[0-9]+)?|[\u3400-\u9fff]+|[^\W\d_\u3400-\u9fff]+")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        "a an the and or but of to in on at by for with from as is are was were be been being it its this "
        "that these those there their they them you your can may will would should could has have had do "
        "does did also such which who what when if so than then s yes however additionally including "
        "include includes",
    )
)


def sentences(text: str) -> list[str]:
    """Sentences and list items. One that runs on, such as a tool's JSON, is cut into pieces."""
    pieces = (piece for part in _SENTENCE_END.split(text) for piece in _PIECE.findall(part))
    return [piece.strip() for piece in pieces if _TERM.search(piece)]


def terms(text: str) -> set[str]:
    """Numbers, the stems of words, and pairs of Chinese characters."""
    plain = re.sub(r"(?<=\d),(?=\d{3})", "", unicodedata.normalize("NFKC", text).lower())
    found: set[str] = set()
    for term in _TERM.findall(plain):
        if "\u3400" <= term[0] <= "\u9fff":
            found.update(term[i : i + 2] for i in range(max(1, len(term) - 1)))
        elif term not in _STOP_WORDS:
            found.add(term if term[0].isdigit() else term.removesuffix("s")[:5])
    return found


def _is_chinese(text: str) -> bool:
    return 10 * len(re.findall("[\u3400-\u9fff]", text)) > len(text)


def _best_windows(parts: list[str], claim: str) -> list[str]:
    windows: list[str] = []
    for part in parts:
        if windows and len((windows[-1] + part).encode()) <= _PREMISE_BYTES:
            windows[-1] += f" {part}"
        else:
            windows.append(part)
    wanted = terms(claim)
    return sorted(windows, key=lambda window: -len(wanted & terms(window)))[:_MAX_WINDOWS]


class Evidence:
    """Some passages, searchable by sentence."""

    def __init__(self, passages: Iterable[str]) -> None:
        self._sentences = list(dict.fromkeys(part for passage in passages for part in sentences(passage)))
        self._terms = [terms(sentence) for sentence in self._sentences]
        counts = Counter(term for found in self._terms for term in found)
        self._weights = {term: math.log(1 + len(self._sentences) / count) for term, count in counts.items()}

    def overlap(self, claim: str) -> float:
        """The share of the claim's terms that occur anywhere."""
        wanted = terms(claim)
        return len(wanted & self._weights.keys()) / len(wanted) if wanted else 0.0

    def lacks_a_number_of(self, claim: str, given: str) -> bool:
        """`given` is text whose numbers a claim may repeat, such as the question."""
        known = {float(term) for term in (*self._weights, *terms(given)) if term[0] in string.digits}
        return any(float(term) not in known for term in terms(claim) if term[0] in string.digits)

    def windows(self, claim: str) -> list[str]:
        """Stretches of all the text, those that share the most with the claim first."""
        return _best_windows(self._sentences, claim)

    def in_another_language(self, claim: str) -> list[str]:
        """As `windows`, of the Chinese text for a claim that isn't Chinese, and the other way round."""
        return _best_windows([s for s in self._sentences if _is_chinese(s) != _is_chinese(claim)], claim)

    def premises(self, claim: str) -> list[str]:
        """The closest sentence among its neighbours, and the sentences that between them cover the claim."""
        if not self._sentences:
            return []
        covering = list(self._covering(terms(claim)))
        closest = covering[0]
        nearby = [closest + step for step in (0, -1, 1, -2, 2) if 0 <= closest + step < len(self._sentences)]
        return list(dict.fromkeys([self._joined(nearby), self._joined(covering)]))

    def _covering(self, wanted: set[str]) -> Iterator[int]:
        for _ in range(4):
            gains = [sum(self._weights[term] for term in sorted(found & wanted)) for found in self._terms]
            best = gains.index(max(gains))
            yield best
            wanted = (wanted - self._terms[best]) & self._weights.keys()
            if not wanted:
                return

    def _joined(self, by_priority: list[int]) -> str:
        kept: list[int] = []
        room = _PREMISE_BYTES
        for index in by_priority:
            size = len(self._sentences[index].encode())
            if size <= room or not kept:
                kept.append(index)
                room -= size
        return " ".join(self._sentences[index] for index in sorted(kept))
