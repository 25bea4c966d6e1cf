"""One run's verdict, from its sample, its process score, the rules' checks and its judgments."""

import polars as pl

from evalmart.contracts import RUN_KEY, contract

# Raise it when a rule here changes, so that stored scores are redone.
RULES_VERSION = 1

_SOURCES = pl.Enum(contract("judgments").columns["source"].values or [])


def run_scores(
    runs: pl.DataFrame,
    samples: pl.DataFrame,
    process: pl.DataFrame,
    checks: pl.DataFrame,
    judgments: pl.DataFrame,
) -> pl.DataFrame:
    """`runs` has a `sample_index` into `samples`; `process` and `checks` are in the runs' order."""
    rows = (
        runs.with_columns(_sample_facts(samples)[runs["sample_index"]])
        .with_columns(process)
        .with_columns(checks)
    )
    rows = _with_answer_scores(rows, judgments)
    return contract("run_scores").conform(_with_failure_types(_with_verdicts(rows)))


def _sample_facts(samples: pl.DataFrame) -> pl.DataFrame:
    references = ["acceptable_answers", "wrong_answers", "key_points"]
    return samples.select(
        *("scenario", "tags", "question_type", "answerability", "flow", "must_pass", "sample_hash"),
        side=pl.when(pl.col("paths").is_null()).then(pl.lit("content")).otherwise(pl.lit("process")),
        has_reference=pl.any_horizontal(
            pl.col("golden_answer").is_not_null(), pl.col(references).list.len() > 0
        ),
    )


def _with_answer_scores(rows: pl.DataFrame, judgments: pl.DataFrame) -> pl.DataFrame:
    """A person beats an import, then a model, then the rules. What came with the run is an import."""
    for metric, score in [
        ("grade", "label"),
        ("faithfulness", "value"),
        ("completeness", "value"),
        ("refusal", "value"),
    ]:
        best = _best_judgments(rows, judgments.filter(pl.col(score).is_not_null(), metric=metric), score)
        with_run = pl.col(metric) if metric in rows.columns else pl.lit(None)
        is_taken = best["source"].is_not_null() & ((best["source"] != "model") | with_run.is_null())
        rows = rows.with_columns(
            pl.when(is_taken).then(best[score]).otherwise(with_run).alias(metric),
            pl.when(is_taken)
            .then(best["source"])
            .when(with_run.is_not_null())
            .then(pl.lit("imported"))
            .alias(f"{metric}_source"),
            pl.when(is_taken).then(best["judge"]).alias(f"{metric}_judge"),
            pl.when(is_taken).then(best["reason"]).alias(f"{metric}_reason"),
        )
    is_by_rule = pl.col("grade").is_null() & pl.col("rule_grade").is_not_null()
    return rows.with_columns(
        grade=pl.coalesce("grade", "rule_grade"),
        grade_source=pl.when(is_by_rule).then(pl.lit("rules")).otherwise("grade_source"),
        grade_reason=pl.when(is_by_rule).then("rule_reason").otherwise("grade_reason"),
        faithfulness_judge=pl.coalesce("faithfulness_judge", "faithfulness_source"),
        completeness=pl.coalesce("completeness", "rule_completeness"),
        is_refusal=pl.coalesce(pl.col("refusal") == 1, "is_refusal"),
    )


def _best_judgments(rows: pl.DataFrame, judgments: pl.DataFrame, score: str) -> pl.DataFrame:
    """For each run in order, the judgment that counts: nulls if it has none that still holds."""
    kept = [
        score,
        "source",
        pl.concat_str("judge", "judge_version", separator=" ", ignore_nulls=True).replace("", None),
        "reason",
    ]
    if judgments.is_empty():
        return judgments.select(kept).clear(rows.height)
    now = rows.select(*RUN_KEY, "run_hash", current_sample="sample_hash").with_row_index()
    best = (
        judgments.join(now, on=[*RUN_KEY, "run_hash"], nulls_equal=True)
        .filter(pl.col("sample_hash").is_null() | (pl.col("sample_hash") == pl.col("current_sample")))
        .sort(
            pl.col("source").cast(_SOURCES),
            "judged_at",
            "judge",
            "judge_version",
            descending=[False, True, False, True],
        )
        .unique("index", keep="first")
    )
    return now.select("index").join(best, on="index", how="left", maintain_order="left").select(kept)


def _known(condition: pl.Expr) -> pl.Expr:
    return condition.fill_null(False)


_IS_WRONG = _known(pl.col("grade") == "wrong")
_IS_UNANSWERABLE = _known(pl.col("answerability") == "unanswerable")
_HAS_CRASHED = pl.col("error").is_not_null()


def _with_verdicts(rows: pl.DataFrame) -> pl.DataFrame:
    is_graded, is_process_judged = pl.col("grade").is_not_null(), pl.col("is_process_ok").is_not_null()
    has_duly_refused = _IS_UNANSWERABLE & _known(pl.col("is_refusal"))
    is_answer_measured = is_graded | has_duly_refused
    is_all_measured = (
        (is_answer_measured | is_process_judged)
        & (is_answer_measured | ~(_known(pl.col("has_reference")) | _IS_UNANSWERABLE))
        & (is_process_judged | pl.col("side").ne_missing("process"))
    )
    has_failed = _IS_WRONG | _known(~pl.col("is_process_ok")) | _HAS_CRASHED
    return rows.with_columns(
        is_passed=pl.when(has_failed).then(False).when(is_all_measured).then(True),
        is_lucky=pl.when(is_graded & is_process_judged).then(~_IS_WRONG & ~pl.col("is_process_ok")),
        # A crash leaves no answer to look at, so it must not count as a run that was not severe.
        is_severe=pl.when(_IS_WRONG | _known(pl.col("is_process_severe")))
        .then(True)
        .when((has_failed | is_all_measured) & ~_HAS_CRASHED)
        .then(False),
    )


def _with_failure_types(rows: pl.DataFrame) -> pl.DataFrame:
    is_not_right = _IS_WRONG | pl.col("grade").is_null()
    has_answered = pl.col("answer").is_not_null() & pl.col("rule_reason").ne_missing("no_answer")
    has_answered &= ~pl.col("is_refusal").fill_null(~_IS_WRONG)
    causes = {
        "missed_refusal": _IS_UNANSWERABLE & is_not_right & has_answered,
        "retrieval_miss": _IS_WRONG & (pl.col("retrieved_source_count") < pl.col("source_doc_count")),
        "wrong_refusal": (pl.col("answerability") == "answerable") & is_not_right & pl.col("is_refusal"),
        "hallucination": _IS_WRONG & (pl.col("faithfulness") < 1),
        "incomplete_answer": _IS_WRONG & ((pl.col("completeness") < 1) | pl.col("has_missed_key_point")),
    }
    causes["wrong_answer"] = _IS_WRONG & ~pl.any_horizontal(map(_known, causes.values()))
    has_failed = _known(~pl.col("is_passed"))
    applies = {"agent_error": _HAS_CRASHED} | {
        name: has_failed & _known(is_so) for name, is_so in causes.items()
    }
    # Lists are slow to make, and runs fail in few ways: so one is made for each way, and looked up.
    reasons = rows.select("process_failure_types", **applies)
    way = reasons.select(*applies, pl.col("process_failure_types").list.join(",")).hash_rows()
    first, *others = (pl.when(name).then(pl.lit(name)) for name in applies)
    listed = pl.concat_list(first, pl.col("process_failure_types").fill_null([]), *others).list.drop_nulls()
    examples = way.arg_unique()
    types = reasons[examples].select(failure_types=listed, failure_type=listed.list.first())
    return rows.with_columns(
        types[way.replace_strict(way[examples], pl.int_range(len(examples), eager=True))]
    )
