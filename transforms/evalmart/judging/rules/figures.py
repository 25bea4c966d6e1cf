"""Figures that came from nowhere or changed their meaning: the inventions that rules can see."""

import polars as pl

from evalmart.judging.rules.text import EDGE, NUMBER, clauses, numbers

# Numbers that only count an answer's own items, steps and citations.
_NUMBERING = (
    rf"(?im)(?:^|[\s:：;；。，])[(（]?[0-9]{{1,2}}(?:[)）、]|\.[^0-9])"
    r"|[\[【][^\]】]{1,20}[\]】]|第 ?[0-9]+ ?[步点]"
    rf"|{EDGE}step [0-9]+|步骤 ?[0-9]+|[①-⑳]"
)
_QUANTITY = rf"\p{{Sc}}{NUMBER}|{NUMBER}(?: [a-z]{{1,3}}|[^ ,?0-9])?"

# Each qualifies a figure in ways that exclude one another.
_QUALIFIERS = [
    [
        "(?:per|a|each|every) day|daily|每[天日]",
        "(?:per|a|each|every) week|weekly|每周",
        "(?:per|a|each|every) month|monthly|每个?月",
        "(?:per|a|each|every) year|yearly|annual|每年",
    ],
    ["at least|minimum|最[低少]|至少|不[低少]于", "at most|up to|maximum|最[高多]|至多|不超过"],
]


def changes_a_qualifier(answer: pl.Expr, golden: pl.Expr) -> pl.Expr:
    """The answer says "a week" or 最高 where the golden answer says only "a day" or 最低."""
    changes = []
    for family in _QUALIFIERS:
        is_qualified = golden.str.contains(f"(?i){'|'.join(family)}")
        changes += [
            is_qualified & answer.str.contains(f"(?i){words}") & ~golden.str.contains(f"(?i){words}")
            for words in family
        ]
    return pl.any_horizontal(changes).fill_null(False)


def runs_with_stray_figures(samples: pl.DataFrame, answers: pl.DataFrame) -> pl.Series:
    """The `run` of each answer with a figure that its question, sample and retrieved text all lack.

    With no golden answer or retrieved text to go by, only a figure in the unit of a key point counts.
    """
    points = pl.col("key_points").list.eval(
        pl.concat_str(
            pl.element().struct["text"],
            pl.element().struct["any_of"].list.join("\n"),
            separator="\n",
            ignore_nulls=True,
        )
    )
    given = pl.concat_str(
        "query",
        "golden_answer",
        pl.col("acceptable_answers").list.join("\n"),
        points.list.join("\n"),
        separator="\n",
        ignore_nulls=True,
    )
    known = samples.select(
        "sample_index",
        has_golden=pl.col("golden_answer").is_not_null(),
        known=numbers(clauses(given)),
        units=clauses(points.list.join("\n")).str.extract_all(_QUANTITY).list.eval(_unit(pl.element())),
    )
    candidates = answers.join(known, on="sample_index").filter(
        numbers(pl.col("clauses")).list.set_difference("known").list.len() > 0
    )
    passages = pl.col("retrieved").list.eval(pl.element().struct["text"]).list.join("\n").fill_null("")
    figure = pl.col("figure")
    return (
        candidates.select(
            "run",
            "units",
            has_facts=pl.col("has_golden") | (passages != ""),
            known=pl.concat_list("known", numbers(clauses(pl.col("query").fill_null("") + "\n" + passages))),
            figure=clauses(pl.col("answer").str.replace_all(_NUMBERING, ";")).str.extract_all(_QUANTITY),
        )
        .explode("figure")
        .filter(
            numbers(figure).list.set_difference("known").list.len() > 0,
            pl.col("has_facts") | pl.col("units").list.contains(_unit(figure)),
        )
        .get_column("run")
    )


def _unit(quantity: pl.Expr) -> pl.Expr:
    return quantity.str.replace(NUMBER, "")
