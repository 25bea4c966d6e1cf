"""The sentences of an answer that state something."""

import re

import polars as pl

from evalmart.judging.local.evidence import sentences
from evalmart.judging.rules.refusals import is_refusal

_MARKUP = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)、](?!\d))\s*|\*\*|`|^#+ |\[\^?\d+\]|【\d+】", re.MULTILINE)
_PLEASANTRY = re.compile(
    r"(?i)(?:hi|hello|sure|of course|great question|thanks?(?: you)?|you're welcome"
    r"|您好|你好|好的|谢谢|不客气)\W*$"
    r"|(?:i )?hope (?:this|that)|(?:please )?(?:let me know|feel free)|if you (?:have|need) any"
    r"|希望.*帮|如果?您?还?有(?:其他|任何)|祝您|感谢您"
)


def claims_of(answer: str, refusal_phrases: list[str]) -> list[str]:
    stated = [
        sentence
        for sentence in dict.fromkeys(sentences(_MARKUP.sub("", answer)))
        if not sentence.endswith((":", "：", "?", "？")) and not _PLEASANTRY.match(sentence)
    ]
    frame = pl.DataFrame({"claim": stated}, schema={"claim": pl.String})
    if frame.select(is_refusal(pl.lit(answer), refusal_phrases)).item():
        return []
    return frame.filter(~is_refusal(pl.col("claim"), refusal_phrases))["claim"].to_list()
