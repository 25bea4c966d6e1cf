"""Whether an answer makes each key point: hit, missed, or null where the words alone don't tell."""

import polars as pl

from evalmart.judging.rules.spellings import ZH_NUMERAL, spellings_of
from evalmart.judging.rules.text import EDGE, clauses, numbers

# Phrases that hold a negative and deny nothing.
_NO_DENIAL = (
    "[不未](?:得|能|可|会)?(?:超过|少于|低于|高于|晚于|早于|多于)|不过|不仅|不但|不同|不论|不管|不用担心"
    "|不好意思|无论|无理由|无线|非常|除非|没问题|没错|不错|未来|[分特区级类识个性告差]别|别的|是否|否则|要不|别忘[了记]?|不要忘[了记]?"
    rf"|{EDGE}(?:(?:no|not) (?:more|less|later|earlier|fewer|longer) than|not (?:exceed|only|forget)"
    r"|no (?:problem|worries))"
)
_DENIES = (
    r"(?:[不未非无没勿别]|没有|不[是能可会再予要用必需]|不可以|不需要|无[法需须]|禁止"
    rf"|{EDGE}(?:not|no|never|non|without|no longer|no need to|not need to)(?: (?:a|an|the|be|any))? ?)$"
)
_NEGATIVE = (
    rf"[不未非无没勿别]|禁止|{EDGE}(?:not|no|never|neither|nor|without|unable|except|instead of|rather than"
    rf"|skip){EDGE}"
)
_DENIED_AFTER = (
    r"^(?:[^,?]{0,8}?(?:不支持|不可|不能|不行|不对|不适用|不需要|不包|不再|不予|不是|无法"
    "|已取消|已停|已下线|除外|是错)|否"
    rf"|(?: [a-z]+){{0,2}} (?:(?:is|are|was|were|does|do|can|wo|will|has|have) (?:not|no longer)"
    rf"|no longer|is (?:wrong|incorrect|unavailable)){EDGE})"
)
_UNSURE = (
    "可能|也许|或许|好像|据说|以前|原来|此前|过去"
    rf"|{EDGE}(?:maybe|perhaps|probably|might|used to|previously){EDGE}"
)


def points_of(samples: pl.DataFrame) -> pl.DataFrame:
    """One row per key point of samples that have a `sample_index`, numbered in `point`."""
    return (
        samples.select("sample_index", "question_type", "golden_answer", "key_points")
        .filter(pl.col("key_points").list.len() > 0)
        .explode("key_points")
        .unnest("key_points")
        .with_row_index("point")
        .with_columns(
            is_listed=(pl.col("any_of").list.len() > 0).fill_null(False),
            is_core=pl.col("core").fill_null(pl.col("question_type").eq_missing("procedural")),
        )
    )


def check_points(points: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """One row per (`run`, `point`), for answers with `run`, `sample_index` and `clauses`."""
    spellings = spellings_of(points).join(points.select("point", "sample_index"), on="point")
    golden = points.select("sample_index", run="sample_index", clauses=pl.col("golden_answer"))
    golden = golden.unique("run").with_columns(clauses(pl.col("clauses")))
    # 手续费 is a point of the golden answer 无手续费: there it is the negative mention that counts.
    due_negative = _mentions(spellings, golden).filter(~pl.col("is_affirmed") & pl.col("is_negative"))
    is_due_negative = pl.col("point").is_in(due_negative["point"].implode())
    first_spelling = clauses(pl.coalesce(pl.col("any_of").list.first(), "text"))
    wanted = points.select(
        "sample_index",
        "point",
        "is_listed",
        "is_core",
        figures=numbers(first_spelling),
        says_no=first_spelling.str.contains(_NEGATIVE),
    )
    is_hit = (
        pl.when(pl.col("position").is_null())
        .then(pl.when(pl.col("is_listed") & ~_may_be_reworded()).then(False))
        .when(is_due_negative)
        .then(pl.when("is_negative").then(True))
        .when(pl.col("is_affirmed") & ~pl.col("is_denied"))
        .then(True)
        .when(pl.col("is_only_denied") & pl.col("is_listed"))
        .then(False)
    )
    return (
        answers.select("run", "sample_index", "clauses")
        .join(wanted, on="sample_index")
        .join(_mentions(spellings, answers), on=["run", "point"], how="left")
        .select("run", "point", "is_core", "position", "is_number", "is_denied", is_hit=is_hit)
    )


def _may_be_reworded() -> pl.Expr:
    """`15 working days` may be the point `15 days`, and 无法入住 may be 不允许."""
    unmatched, figures = pl.when(pl.col("position").is_null()).then("clauses"), pl.col("figures")
    return (
        pl.when(figures.list.len() > 0)
        .then(figures.list.set_difference(numbers(unmatched)).list.len() == 0)
        .otherwise(pl.col("says_no") & unmatched.str.contains(_NEGATIVE))
    )


def _mentions(spellings: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """How each answer speaks of each point that it mentions, judged by the words on either side."""
    spelling, before, after = pl.col("spelling"), pl.col("before"), pl.col("after")
    pieces = pl.col("pieces")
    return (
        answers.lazy()
        .select("run", "sample_index", "clauses")
        .join(spellings.lazy().with_columns(_edges(spelling)), on="sample_index")
        .filter(pl.col("clauses").str.contains(spelling, literal=True))
        .with_columns(pieces=("," + pl.col("clauses") + ",").str.split(spelling))
        .with_columns(before=pieces.list.slice(0, pieces.list.len() - 1), after=pieces.list.slice(1))
        .drop("pieces")
        .explode("before", "after")
        # Past a piece lies the spelling again, as in 2 and 22; the commas above end the outer pieces.
        .with_columns(before=spelling + before, after=after + spelling)
        .filter(~_is_embedded(before, after))
        .with_columns(
            position=pl.col("clauses").str.find(spelling, literal=True),
            lead=before.str.split(",").list.last().str.replace_all(_NO_DENIAL, "_"),
        )
        .with_columns(
            is_denied=pl.col("lead").str.contains(_DENIES),
            is_negative=pl.col("lead").str.contains(_NEGATIVE) | after.str.contains(_DENIED_AFTER),
            is_unsure=pl.col("lead").str.contains(_UNSURE)
            | after.str.contains(r"^[^,]*[?吗]")
            | _is_in_range(before, after),
        )
        .group_by("run", "point")
        .agg(
            pl.col("is_denied", "is_negative").any(),
            pl.col("position").min(),
            is_number=pl.col("starts_number").any(),
            is_affirmed=(~pl.col("is_negative") & ~pl.col("is_unsure")).any(),
            is_only_denied=pl.col("is_denied").all(),
        )
        .collect()
    )


def _edges(spelling: pl.Expr) -> list[pl.Expr]:
    return [
        spelling.str.contains(rf"^(?:\p{{Sc}}?[0-9]|{ZH_NUMERAL})").alias("starts_number"),
        spelling.str.contains(rf"(?:[0-9]|{ZH_NUMERAL})$").alias("ends_number"),
        spelling.str.contains("^[a-z]").alias("starts_word"),
        spelling.str.contains("[a-z]$").alias("ends_word"),
        spelling.str.contains("[a-z]{3}$").alias("inflects"),
    ]


def _is_embedded(before: pl.Expr, after: pl.Expr) -> pl.Expr:
    """Part of a longer number or word: 200 in 1200 or 200万, 5 in 2.5, "fund" in "refund"."""
    is_inflected = pl.col("inflects") & after.str.contains(rf"^(?:s|es|d|[a-z]?ed|[a-z]?ing){EDGE}")
    return (
        (pl.col("starts_number") & before.str.contains(rf"(?:[0-9][.:/]?|{ZH_NUMERAL})$"))
        | (pl.col("ends_number") & after.str.contains(rf"^(?:[.:/]?[0-9]|{ZH_NUMERAL})"))
        | (pl.col("starts_word") & before.str.contains("[a-z]$"))
        | (pl.col("ends_word") & after.str.contains("^[a-z]") & ~is_inflected)
    )


def _is_in_range(before: pl.Expr, after: pl.Expr) -> pl.Expr:
    """One end of 3-5, or 5 in -5."""
    return (pl.col("starts_number") & before.str.ends_with("-")) | (
        pl.col("ends_number") & after.str.starts_with("-")
    )
