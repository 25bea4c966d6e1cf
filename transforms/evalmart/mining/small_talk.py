"""Messages that only greet, thank, agree or sign off."""

import polars as pl

from evalmart.mining.lexicon import small_talk
from evalmart.mining.signatures import marked, spaced, wording

_SIGN_OFF_LENGTH = 60
# A bare "thanks" also ends requests, as in 发票抬头，谢谢, so it needs a word of assent before it.
_SIGN_OFF = (
    r"^(?:[好嗯恩哦噢行哈太是]|收到|明白|知道|了解|可以|那[好就太真行]|没关系|确实|真|不错|(?:ok|okay|great|perfect|cool"
    r"|awesome|alright|got it|i see) ).*(?:谢|thank)"
    r"|(?:谢谢|感谢|多谢)[你您亲][的啊哈了啦呀帮]|thanks? (?:you )?(?:so much |very much )?for "
    r"|没有?(?:啥|什么|其[他它]|别的)?问题[了啦]|问完了|再见|拜拜|(?:^| )(?:good)?bye$|that is all$"
)
_REQUEST = "(?i)[?？]|请|给我|帮我|告诉|告知|麻烦[你您]|我[想要]|[留发]个|please|c(?:an|ould) you|need|want"
# In marked text: anything asked for, any verb, a complaint, or a number.
_BUSINESS = (
    r"\{(?:how|remedy|why|when|where|which|duration|amount|count|deadline|limit|whether|any|wrong)\}"
    r"|<|\d| (?:but|who) |谁|但|另外|哪|几"
)


def is_small_talk(query: pl.Expr, words: pl.Expr, own_phrases: list[str]) -> pl.Expr:
    """`words` is the query's wording."""
    own = pl.Series("text", own_phrases, pl.String).to_frame().select(wording(pl.col("text"))).to_series()
    rest = spaced(words).str.replace_many(small_talk(tuple(own)), [""], leftmost=True).str.strip_chars()
    may_sign_off = (
        words.str.contains(_SIGN_OFF)
        & (words.str.len_chars() <= _SIGN_OFF_LENGTH)
        & ~query.str.contains(_REQUEST)
    )
    closing = pl.when(may_sign_off).then(words).str.replace_all("的推荐|got it|没有?(?:啥|什么)", "")
    return (((words != "") & (rest == "")) | ~marked(closing).str.contains(_BUSINESS)).fill_null(False)
