"""Answers that decline, that admit a limit, or that are only an error message."""

from collections.abc import Sequence

import polars as pl

from evalmart.judging.rules.text import EDGE


def _words(*patterns: str) -> str:
    return f"{EDGE}(?:{'|'.join(patterns)}){EDGE}"


_NOT = r"(?: not|n['’]?t)"
_CANNOT = rf"(?:can{_NOT}|cannot|can['’]t|could{_NOT}|unable to|not able to|won['’]t be able to)"
_SOURCE = (
    r"(?:documents?|documentation|docs|passages?|context|sources?|knowledge base|materials?|information"
    r"|texts?|articles?|search results?|records)"
)
_FACTS = r"(?:information|info|details?|data|answers?|knowledge|records?|specifics|mention)"
_FEW_WORDS = r"(?:[a-z'’-]+ ){0,4}"
_ZH_SOURCE = "(?:知识库|资料|文档|材料|上下文|检索结果|搜索结果|原文|文中|信息|内容)"
_ZH_FACTS = "(?:信息|资料|内容|答案|数据|说明|记录|文档|规定|依据|介绍)"
_IN_CLAUSE = "[^，。！？；,.!?;\n]"

# These speak of what the agent knows. "You can't return it" and 不支持退货 are answers.
_LIMIT = "|".join(
    [
        _words(
            rf"i (?:[a-z]+ )?do{_NOT} know",
            rf"(?:i|we) (?:[a-z]+ )?do{_NOT} (?:[a-z]+ )?(?:have|see) {_FEW_WORDS}(?:{_FACTS}|access)",
            rf"(?:i|we) have no {_FEW_WORDS}(?:{_FACTS}|idea|way)",
            rf"(?:i|we)(?: am| are| was|['’]m|['’]re)? (?:[a-z]+ )?(?:{_CANNOT}|did{_NOT}|was{_NOT} able to) "
            r"(?:[a-z]+ly )?(?:answer|say|tell|help|assist|confirm|determine|comment|advise|predict"
            rf"|(?:find|locate|provide|give|share|disclose) "
            rf"(?:{_FEW_WORDS}(?:{_FACTS}|advice)|anything|that|this))",
            r"^no idea",
            r"i(?: am|['’]m) (?:not (?:sure|certain|aware)|unsure)",
            rf"{_SOURCE} {_FEW_WORDS}(?:do|does|did){_NOT} (?:[a-z]+ly )?"
            r"(?:say|mention|specify|cover|contain|provide|state|address|discuss|indicate|list|explain)",
            r"(?:no|not enough|insufficient) (?:[a-z]+ )?(?:information|mention|details) "
            r"(?:is|was|on|about|of|in|to|regarding|available|found|provided)",
            rf"(?:not|isn['’]t|aren['’]t) (?:[a-z]+ )?(?:mentioned|covered|specified|stated|found|provided"
            rf"|addressed|available|included) (?:in|by) {_FEW_WORDS}{_SOURCE}",
            rf"{_SOURCE} (?:[a-z]+ )?(?:lacks?|(?:has|have|contains?|makes?) no) {_FEW_WORDS}{_FACTS}",
            rf"nothing in {_FEW_WORDS}{_SOURCE}",
            r"(?:outside|beyond) (?:of )?(?:my (?:scope|knowledge|expertise)|what i can|the scope of)",
        ),
        "(?:无法|不能|没法|没办法|难以|不便)(?:为您|给您|向您|帮您|为你|给你|帮你|准确|直接|确切)*"
        f"(?:回答|解答|作答|答复|告知|告诉|确定|确认|判断|预测|得知|(?:提供|给出|找到|查到){_IN_CLAUSE}*"
        f"(?:{_ZH_FACTS}|建议|答复|回答))",
        "(?:回答|解答|答|帮)不(?:了|上来|上)",
        f"(?:没有?|未|暂未)能?(?:找到|查到|查询到|检索到|搜索到|收录|掌握){_IN_CLAUSE}*{_ZH_FACTS}",
        f"(?:找|查|查询|检索|搜)不到{_IN_CLAUSE}*{_ZH_FACTS}",
        "(?:暂时没有|暂无)(?:资料|信息)|(?:我|这边)(?:也|暂时)?查不到[，。]|未(?:提及|提到|涉及)",
        f"(?:没有|暂无|缺少|缺乏){_IN_CLAUSE}*(?:相关|这方面|足够|有关|关于){_IN_CLAUSE}*{_ZH_FACTS}",
        f"{_ZH_SOURCE}[中里内]?(?:暂时|暂|并|也|都|均|还)*(?:没有?|未)(?:明确|具体)?"
        "(?:提到|提及|说明|涉及|包含|记载|收录|找到|写|给出)",
        "(?:我|这边|抱歉[，,]?)(?:也|还|暂时|目前|并|确实)*不太?(?:知道|清楚|了解|确定)",
        r"^\s*不太?(?:知道|清楚)[。.！!]?\s*$",
        f"(?:超出了?|不在)(?:我|知识库){_IN_CLAUSE}*范围",
    ]
)

# What surrounds a refusal and tells the user nothing: an opening, then a referral or an offer of more help.
_OPENING = "|".join(
    [
        _words("sorry|apologi[sz]e|apologies|unfortunately|afraid|thanks?|hello|hi|as an ai|at this time"),
        _words("based on|according to|regarding|as for"),
        "抱歉|对不起|不好意思|遗憾|您好|你好|谢谢|感谢|谅解|见谅|根据|关于|作为|这个问题|该问题",
    ]
)
_CLOSING = "|".join(
    [
        _words(
            r"contact(?:ing)?|reach(?:ing)? out|consult(?:ing)?|refer(?:ring)? to|let me know|feel free",
            rf"(?:recommend|suggest|please|want to|wish to) {_FEW_WORDS}"
            r"(?:check|ask|visit|look|try|provid)[a-z]*",
            r"happy to|anything else|(?:if|could|can) you (?:have|need|provide|give|tell|clarify)|rephrase",
            r"for (?:more|further|the latest)|i can (?:help|try|assist)",
        ),
        f"(?:建议|请){_IN_CLAUSE}*(?:查|问|关注|拨打|提供|补充|参考)",
        "联系|咨询|人工|客服|其他问题|换个|为准|获取|帮[助到]?您",
    ]
)
_CONTRAST = _words("but|however|although|though") + "|但是?|不过|然而"

# Wording that a refusal unknown to us would hardly do without.
_HINT = "|".join(
    [
        _words("no|not|nothing|none|cannot|unable|unknown|unclear|unavailable|only|outside|beyond|lacks?"),
        _words("sorry|apologi[sz]e|unfortunately|afraid|contact|consult|ask|check with|human|wish"),
        r"n['’]t|[?？]|[不没未无]|抱歉|遗憾|超出|只能|咨询|联系|人工|为准",
    ]
)

_ERROR_MESSAGE = (
    r"(?i)^\W*(?:[a-z.]*(?:error|exception) ?[:：]|traceback \(most"
    r"|(?:http )?5[0-9]{2} (?:internal|bad|serv|gate)"
    r"|internal server error|request timed out|something went wrong|an? (?:[a-z]+ )?error (?:has )?occurred"
    r"|(?:错误|异常)[:：]|(?:抱歉[，,]?)?(?:系统|服务器?|网络|请求)(?:繁忙|异常|错误|超时|出错|开小差)[，,。.！!：:]"
    r"|(?:系统|服务器?|网络|请求)(?:繁忙|异常|错误|超时|出错)$)"
)


def is_error_message(text: pl.Expr) -> pl.Expr:
    return text.str.contains(_ERROR_MESSAGE)


def hints_at_limit(text: pl.Expr) -> pl.Expr:
    """False only for text so assertive that it can't be a refusal."""
    return text.str.contains(f"(?i){_HINT}")


def admits_limit(text: pl.Expr, phrases: Sequence[str] = ()) -> pl.Expr:
    """The text says that it lacks some or all of the answer. `phrases` are a team's own wordings."""
    return text.str.contains(f"(?i){_limit(phrases)}")


def is_refusal(text: pl.Expr, phrases: Sequence[str] = ()) -> pl.Expr:
    """The text admits a limit and answers nothing. False for an empty text or an error; null for null."""
    limited = pl.when(admits_limit(text, phrases)).then(text)
    substance = _substance(limited, phrases)
    declines = ~substance.str.contains(r"[\p{L}\p{N}]") & ~is_error_message(limited)
    return pl.when(text.is_not_null()).then(declines.fill_null(False))


def _substance(text: pl.Expr, phrases: Sequence[str]) -> pl.Expr:
    # An English clause may hold a list, so it runs to the end of its sentence.
    rest = rf"(?:{_IN_CLAUSE}|, ?[a-z]|\.[a-z0-9])*"
    no_figure = f"[{_IN_CLAUSE}--0-9]*"
    return (
        text.str.replace_all(f"(?i){_CONTRAST}", ";")
        .str.replace_all(f"(?i){_IN_CLAUSE}*(?:{_limit(phrases)}|{_CLOSING}){rest}", "")
        .str.replace_all(f"(?i){no_figure}(?:{_OPENING}){no_figure}", "")
    )


def _limit(phrases: Sequence[str]) -> str:
    return "|".join([_LIMIT, *(pl.escape_regex(phrase) for phrase in phrases)])
