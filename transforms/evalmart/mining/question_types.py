"""A question's likely type, from its wording."""

import polars as pl

from evalmart.judging.rules.text import EDGE


def _pattern(english: str, chinese: str) -> str:
    return f"{EDGE}(?:{english}){EDGE}|{chinese}"


# The first that is found decides.
_PATTERNS = {
    "comparison": _pattern(
        r"differences? between|differen(?:ce|t) from|the difference|differs?|compared?|comparison|versus|vs"
        r"|which (?:[a-z]+ ){0,3}(?:better|cheaper|faster|higher|lower|more|less|longer|shorter)"
        r"|(?:better|cheaper|faster|worse) than|pros and cons|the same as",
        "区别|差别|差异|有[什何]么?不同|对比|相比|比较一下|优缺点|一样吗|哪[^，。？,?]{0,6}(?:更|比较|划算)|哪[个种家]好"
        "|[^，。？,?]比[^，。？,?例]{1,10}(?:更|好|贵|便宜|快|高|低|多|少)",
    ),
    "multi_hop": _pattern(
        r"and (?:then|what|who|when|where|how|which|is|are|do|does)"
        r"|of the [a-z]+ (?:that|who|which|whose)|whose",
        "(?:谁|哪|多少|什么|吗|多久)[^，。？,?]*[，？,?][^，。？,?]*(?:谁|哪|多少|什么|吗|多久|怎么)|先.+(?:再|然后)",
    ),
    "procedural": _pattern(
        r"how (?:to|do|can|should|would|could)|steps?|procedure|process (?:for|to|of)|instructions?"
        r"|what (?:do|should|can) (?:i|we) (?:need to )?do"
        r"|i (?:want|need|would like|['’]d like) to|walk me|help me"
        r"|^(?:please )?(?:cancel|change|create|add|delete|remove|reset|update|book|submit|send|set)",
        "怎么[^样]|怎么$|如何.|怎样.|咋|流程|步骤|方法|手续|教程|帮我|^(?:请|我[想要])?(?:把|取消|修改|创建|删除|重置|申请|提交)",
    ),
}


def question_type(query: pl.Expr) -> pl.Expr:
    text = query.str.to_lowercase().str.strip_chars_end("?？。.!！ ")
    found = (pl.when(text.str.contains(pattern)).then(pl.lit(name)) for name, pattern in _PATTERNS.items())
    return pl.coalesce(*found, pl.lit("factual"))
