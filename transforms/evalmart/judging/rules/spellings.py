"""A key point's spellings, with the other ways to write the numbers in them."""

from functools import cache

import polars as pl

from evalmart.judging.rules.text import NUMBER, clauses

_ZH_DIGITS = "零一二三四五六七八九"
ZH_NUMERAL = f"[{_ZH_DIGITS}两十百千万]"
_EN_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_EN_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"


def _in_chinese(number: int) -> str:
    """For numbers below 10,000."""
    units = ["千", "百", "十", ""]
    parts = [_ZH_DIGITS[int(d)] + u if d != "0" else " " for d, u in zip(f"{number:04}", units, strict=True)]
    spelt = "零".join("".join(parts).split()) or "零"
    return spelt[1:] if spelt.startswith("一十") else spelt


@cache
def _respellings() -> list[dict[str, str]]:
    chinese = {str(n): _in_chinese(n) for n in [*range(1000), *range(1000, 10_000, 100)]}
    chinese |= {str(n * 10_000): f"{_in_chinese(n)}万" for n in range(1, 101)}
    colloquial = {
        n: "两" + word[1:] for n, word in chinese.items() if word[:2] in ("二", "二百", "二千", "二万")
    }
    english = dict(enumerate(_EN_SMALL.split())) | dict(
        zip(range(20, 100, 10), _EN_TENS.split(), strict=True)
    )
    words = {str(n): word for n, word in english.items()}
    digits = {word: n for spelt in (chinese, colloquial, words) for n, word in spelt.items()}
    words |= {str(n): f"{english[n - n % 10]} {english[n % 10]}" for n in range(21, 100) if n % 10}
    myriads = {str(n * 1000): f"{n / 10:g}万" for n in range(10, 1001)}
    return [chinese, colloquial, words, digits, myriads]


def spellings_of(points: pl.DataFrame) -> pl.DataFrame:
    """One row per (`point`, `spelling`), as `clauses` writes it. A free-text point is its own spelling."""
    listed = (
        points.select("point", spelling=pl.concat_list("text", pl.col("any_of").fill_null([])))
        .explode("spelling")
        .with_columns(clauses(pl.col("spelling")).str.strip_chars("?"))
        .filter(pl.col("spelling") != "")
    )
    spelling = pl.col("spelling")
    tokens = spelling.str.extract_all(f"{NUMBER}|{ZH_NUMERAL}+|[a-z]+|.")
    # A bare 1 is not respelt: "one" and 一 are everywhere.
    numbers = [
        pl.when(spelling != "1").then(tokens.list.eval(pl.element().replace(words)).list.join(""))
        for words in _respellings()
    ]
    others = [
        spelling.str.replace_all(" ", "", literal=True),
        spelling.str.replace_all(",", "", literal=True),
        spelling.str.replace(r"([0-9] [a-z]{3,})s$", "$1"),
        spelling.str.replace(rf"^\$({NUMBER})$", "$1 dollars"),
        spelling.str.replace(rf"^({NUMBER}) dollars$", "$$$1"),
        spelling.str.replace(rf"^({NUMBER})元$", "¥$1"),
        spelling.str.replace(r"([a-z]{3})e$", "${1}ing"),
        spelling.str.replace(r"([a-z]{2}[^aeiou])y$", "${1}ied"),
        spelling.str.replace(r"([0-9])元", "${1}块"),
        spelling.str.replace(r"([0-9])%", "$1 percent"),
        spelling.str.replace(r"([0-9])个?(小时|工作日)", "${1}个$2"),
        spelling.str.replace(r"([0-9])个(小时|工作日)", "$1$2"),
    ]
    return (
        listed.with_columns(spelling=pl.concat_list(spelling, *numbers, *others))
        .explode("spelling")
        .drop_nulls()
        .unique(maintain_order=True)
    )
