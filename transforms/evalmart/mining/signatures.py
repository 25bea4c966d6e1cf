"""What is left of a question once its wording is taken away. Equal signatures are safe to merge.

A word that the lexicon doesn't know may be a name, so it stays, in its place. So do numbers and negations.
"""

import polars as pl

from evalmart.judging.rules.text import EDGE
from evalmart.mining.lexicon import NEGATION, replacements

_TOKEN = r"(?:-?\.?\d+(?:[.,:/-]\d+)*)|\p{Han}+|[\p{L}\p{M}&&\P{Han}]+|[\p{Sc}+=#%°×÷≤≥≠*^＜＞]"
_CONTRACTIONS = {
    "can't": "can not",
    "won't": "will not",
    "n't": " not",
    "'m": " am",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "'d ": " would ",
    "'s ": " is ",
    # The lexicon's marks use the plain ones.
    "<": "＜",
    ">": "＞",
}
_LETTERED = "type|class|phase|level|plan|part|grade|tier|option|zone|group|section|terminal|model|vitamin"
_ASK = r"\{\w+\}"
_VERB = r"<!?\w+>"

# Applied in order to the marked text: a pattern, and what replaces it.
_REWRITES = [
    # A light verb matters once it is denied: "a fee that I don't know".
    (rf"({NEGATION}(?:{_ASK})?)\((\w+)\)", "$1[$2]"),
    (r"\(\w+\)", ""),
    (rf"(^|[}}\]>{NEGATION}]) *to *<", "$1<"),
    # "Why doesn't the app work" is "why does the app not work".
    (rf"^(\{{why\}}){NEGATION}([^<{NEGATION}]+)<", rf"$1$2{NEGATION}<"),
    # 调到 20 and 设置空调为 20 name a target, where 提高到 20 and 提高 20 differ.
    (r"(<!set>[^<]*?)[为成到至]", "$1"),
]
# What a question asks for anyway, once it has the first pattern.
_IMPLIED = {
    r"\{deadline\}": r"\{(duration|when|can|which)\}",
    r"\{(fee|limit)\}": r"\{(amount|which)\}",
    r"\{(how|why|can|when|where|which|duration|amount|count|remedy)\}": r"\{whether\}",
    rf"^[^{NEGATION}]*\{{(how|when|where|which|duration|amount|count)\}}[^{NEGATION}]*$": r"\{can\}",
    r"\{(wrong|problem)\}|<(fail|decline)>": r"\{(why|remedy)\}",
}


def wording(text: pl.Expr) -> pl.Expr:
    """Words, numbers and signs that carry meaning, in lower case. Texts that share this are one wording."""
    return (
        text.str.normalize("NFKC")
        # Written so, these are names and not the small words that they look like.
        .str.replace_all(r"([a-z0-9] )(A|May|Will|IT|AM|WHO|CAN|OK|ME|IN|ON)([^A-Za-z'’]|$)", "${1}${2}ʻ${3}")
        .str.replace(r"^(IT) (\p{Ll})", "${1}ʻ $2")
        .str.to_lowercase()
        .str.replace_all("[’`]", "'")
        .str.replace_all(rf"{EDGE}(ca|wo|do|does|did|is|are|was|has|have|could|would)nt{EDGE}", "${1}n't")
        .str.replace_all(rf"{EDGE}(what|where|how|that|there)s ", "$1's ")
        .str.replace_all(r"(^| )i(m|ve) ", "${1}i'$2 ")
        .str.replace_many(_CONTRACTIONS, leftmost=True)
        .str.replace(r"^(不|no) ?,", "${1}ʻ ")
        .str.replace_all(r"(\p{Han})[\s,、。.!?]+(\p{Han})", "$1$2")
        .str.extract_all(_TOKEN)
        .list.join(" ")
    )


def spaced(words: pl.Expr) -> pl.Expr:
    """The form that the lexicon's phrases are found in."""
    return pl.concat_str(pl.lit(" "), words.str.replace_all(" ", "  ", literal=True), pl.lit(" "))


def marked(words: pl.Expr) -> pl.Expr:
    """The question with the lexicon's marks in place of the words that it knows."""
    return (
        spaced(words)
        .str.replace(r"^ (is|are|am|do|does|will) ( (?:my|the|this|it|i|we|a|an) )", " whether $2")
        .str.replace(r"^ (did|has|have|was|were) ( (?:my|the|this|it|i|you) )", " whether 已$2")
        # Small words count at the end ("plan a", "lights on"), by a number, and amid Chinese ("it部门").
        .str.replace_all(r" (a|on|in|may|am) ($| [^a-z\d\p{Sc}])", " ${1}ʻ $2")
        .str.replace_all(rf" ({_LETTERED})  ([ai]) ", " $1  ${2}ʻ ")
        .str.replace_all(r"(\d ) am ", "$1 amʻ ")
        .str.replace_all(r" (in|at|on|for|about) ( \d)", " ${1}ʻ $2")
        .str.replace_all(r" ([a-z]{1,2}) ( \p{Han})", " ${1}ʻ $2")
        .str.replace_all(r"(\p{Han} ) ([a-z]{1,2}) ", "$1 ${2}ʻ ")
        .str.replace(r"^( (?:what|who|where|when|how  \w+) ) (was|were|did) ", "$1已")
        # "I want a card" asks for one; "I want to close it" asks for nothing more than its verb.
        .str.replace(r" i  (?:want|need|would  like)  (an?) ", " get  $1 ")
        .str.replace(r"([把将].*)了", "$1")
        .str.replace_many(replacements(), leftmost=True)
    )


def with_signatures(frame: pl.DataFrame) -> pl.DataFrame:
    """Adds `signature` to a frame that has the `wording` of each question."""
    text = pl.col("_text")
    steps = frame.lazy().with_columns(_text=marked(pl.col("wording")))
    for pattern, replacement in _REWRITES:
        steps = steps.with_columns(text.str.replace_all(pattern, replacement))
    for condition, implied in _IMPLIED.items():
        without = text.str.replace_all(implied, "")
        steps = steps.with_columns(_text=pl.when(text.str.contains(condition)).then(without).otherwise(text))
    # One verb may stand anywhere. Several keep their places, since each has an object of its own.
    rest = text.str.replace_all(_ASK, "")
    has_one_verb = text.str.count_matches("<", literal=True) == 1
    steps = steps.with_columns(
        _asks=text.str.extract_all(_ASK).list.unique().list.sort().list.join(""),
        _verb=pl.when(has_one_verb).then(text.str.extract(_VERB, 0)).otherwise(pl.lit("")),
        _text=pl.when(has_one_verb).then(rest.str.replace(_VERB, " ")).otherwise(rest),
    )
    subject = text.str.extract_all(r"\p{Han}|[\[<]!?\w+[\]>]|[^\s\p{Han}\[<¬]+|¬").list.join(" ")
    steps = steps.with_columns(_text=subject)
    # A question of nothing but small words, such as "what is it", merges only with itself.
    signature = (
        pl.when((text == "") & (pl.col("_verb") == ""))
        .then("wording")
        .otherwise(pl.concat_str("_asks", "_verb", text, separator="|"))
    )
    return steps.select(*frame.columns, signature=signature).collect()


def fixed_part(signature: pl.Expr) -> pl.Expr:
    """What no similarity may outweigh: all but "can I" for "how do I", and the order of everyday words."""
    kept = signature.str.replace(r"^\{can\}\|", "{how}|")
    everyday = r"<\w+>|\[\w+\]"
    unordered = pl.concat_str(
        kept.str.extract_all(everyday).list.unique().list.sort().list.join(""),
        kept.str.replace_all(everyday, "").str.replace_all(" *([| ]) *", "$1").str.strip_chars(),
    )
    has_direction = kept.str.contains(rf"\b(from|to|into|than|by|before|after)\b|[从到比{NEGATION}]|<!.*<!")
    return pl.when(has_direction).then(kept).otherwise(unordered)


def numbers(signature: pl.Expr) -> pl.Expr:
    return signature.str.extract_all(r"\d[\d.,:/-]*|[零一二两三四五六七八九十百千万]").list.join(" ")


def negations(signature: pl.Expr) -> pl.Expr:
    return signature.str.count_matches(NEGATION, literal=True)
