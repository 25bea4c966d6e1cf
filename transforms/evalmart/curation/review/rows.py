"""A file's rows as labels: with their defaults, in our spelling, and matched to what they are about."""

import polars as pl

from evalmart.contracts import RUN_KEY, input_contract
from evalmart.core.digests import row_digests
from evalmart.curation.review.cells import fitted
from evalmart.curation.review.items import BATCH_STAGES, LABELS, folded, run_facts, sample_facts
from evalmart.ingest.loader import FileOutcome, problems_of
from evalmart.readers.vocabulary import fold_words, spellings
from evalmart.sets import store
from evalmart.sets.samples import as_stored
from evalmart.warehouse import Snapshot

IS_RUN = pl.col("item_type") == "run"
IS_CANDIDATE = pl.col("item_type") == "candidate"
CONFLICT = "conflict: it has changed since this sheet was made, so the row was not used; export it again"
_VERDICTS = {
    "approve": "approve approved accept accepted ok yes y pass 通过 同意 是 正确 合格",
    "reject": "reject rejected no n fail 不通过 驳回 拒绝 否 错误 不合格",
}
_FACTS = ["sample_hash", "run_hash", "query", "side", "expert_reason"]


def passing(
    rows: pl.DataFrame, outcome: FileOutcome, is_bad: pl.Expr, column: str | None, why: str
) -> pl.DataFrame:
    """Set the bad rows aside, and return the others."""
    is_bad = is_bad.fill_null(False)
    outcome.set_aside(problems_of(rows.filter(is_bad), column, why))
    return rows.filter(~is_bad)


def in_our_spelling(rows: pl.DataFrame, known_names: pl.Series, outcome: FileOutcome) -> pl.DataFrame:
    rows = rows.with_columns(
        pl.col("stage").fill_null("peer"),
        pl.when(IS_RUN).then(pl.col("variant").fill_null(0)).alias("variant"),
        pl.when(IS_RUN).then("trial").alias("trial"),
        pl.col("metric").str.to_lowercase().replace(spellings("metric")),
    ).with_columns(
        pl.col("metric").fill_null(pl.when(IS_RUN).then(pl.lit("grade")).otherwise(pl.lit("verdict"))),
        batch=pl.when(pl.col("stage").is_in(BATCH_STAGES)).then(pl.coalesce("batch", "eval_id", "set_name")),
    )
    verdicts = {word: verdict for verdict, words in _VERDICTS.items() for word in words.split()}
    for metric, words in [("verdict", verdicts), ("grade", spellings("grade"))]:
        ours = pl.lit(fold_words(rows["label"]).replace(words))
        rows = rows.with_columns(label=pl.when(metric=metric).then(ours).otherwise("label"))
        is_unknown = (pl.col("metric") == metric) & ~pl.col("label").is_in(LABELS[metric])
        fix = "; to grade a run, name its evaluation with eval_id or --eval" if metric == "verdict" else ""
        rows = passing(rows, outcome, is_unknown, "label", f"must be one of {', '.join(LABELS[metric])}{fix}")
    unnamed = "has no name; fill in the reviewer column, or give --by NAME to `review import`"
    rows = passing(rows, outcome, pl.col("annotator").is_null(), "annotator", unnamed)
    names = pl.concat([known_names, rows["annotator"]]).to_frame("name")
    first = dict(
        names.select(folded(pl.col("name")).alias("folded"), "name")
        .reverse()
        .unique(maintain_order=True)
        .rows()
    )
    return rows.with_columns(folded(pl.col("annotator")).replace(first))


def row_hashes(rows: pl.DataFrame) -> pl.Series:
    return row_digests(rows, *input_contract("annotation").columns)


def with_items(snapshot: Snapshot, rows: pl.DataFrame, outcome: FileOutcome) -> pl.DataFrame:
    """The rows whose item is still as it was shown, with its facts as `now_query` and so on."""
    matched = [_with_runs(snapshot, rows.filter(IS_RUN), outcome)] if rows.select(IS_RUN.any()).item() else []
    for (name,), of_set in rows.filter(~IS_RUN).group_by("set_name", maintain_order=True):
        matched.append(_with_samples(snapshot, name, of_set, outcome))
    rows = pl.concat(matched, how="diagonal_relaxed").sort("source_row")
    rows = rows.with_columns(
        pl.lit(None, pl.String).alias(f"now_{n}") for n in _FACTS if f"now_{n}" not in rows
    )
    for name in ("sample_hash", "run_hash"):
        rows = passing(rows, outcome, pl.col(name) != pl.col(f"now_{name}"), None, CONFLICT)
    return rows


def as_found(rows: pl.DataFrame) -> pl.DataFrame:
    """With the item's facts in place of the sheet's."""
    return rows.with_columns(pl.col(f"now_{name}").alias(name) for name in _FACTS)


def marked_now(facts: pl.DataFrame) -> pl.DataFrame:
    return facts.rename({name: f"now_{name}" for name in _FACTS if name in facts})


def _with_runs(snapshot: Snapshot, rows: pl.DataFrame, outcome: FileOutcome) -> pl.DataFrame:
    runs, wording = marked_now(run_facts(snapshot, rows)), RUN_KEY[:3]
    sole = runs.filter(pl.len().over(wording) == 1).select(*wording, sole_trial="trial")
    rows = (
        rows.drop("set_name")
        .join(sole, on=wording, how="left")
        .with_columns(pl.col("trial").fill_null(pl.col("sole_trial")))
        .join(runs, on=RUN_KEY, how="left")
    )
    unknown = (
        "no run has this eval_id, sample_id, variant and trial; if it was run several times, give the trial"
    )
    return passing(rows, outcome, pl.col("now_run_hash").is_null(), None, unknown)


def _with_samples(
    snapshot: Snapshot, name: str | None, rows: pl.DataFrame, outcome: FileOutcome
) -> pl.DataFrame:
    samples = store.working_samples(snapshot, name or "").join(rows, on="sample_id", how="semi")
    # A candidate that someone else has accepted in the meantime is a sample by now.
    is_in_set = pl.col("sample_id").is_in(samples["sample_id"].implode())
    rows = rows.with_columns(item_type=pl.when(is_in_set).then(pl.lit("sample")).otherwise("item_type"))
    if name and (wanted := rows.filter(IS_CANDIDATE)["sample_id"]).len():
        from evalmart.curation.candidates import as_samples

        offered = snapshot.read("candidates").filter(pl.col("candidate_id").is_in(wanted.implode()))
        samples = pl.concat([samples, as_stored(as_samples(snapshot, offered, name), name)])
    facts = marked_now(sample_facts(samples)).with_columns(now_answer=samples["golden_answer"])
    rows = rows.join(facts, on=["set_name", "sample_id"], how="left")
    is_gone = pl.col("now_sample_hash").is_null()
    rows = passing(
        rows, outcome, is_gone & IS_CANDIDATE, None, "conflict: the candidate is no longer on offer"
    )
    unknown = "its set has no such sample; check the id and set_name, or add it with `evalmart set import`"
    rows = passing(rows, outcome, is_gone, "sample_id", unknown)
    # With no hash, the text in the row is all that tells what the person saw.
    differs = (fitted(pl.col("query")) != fitted(pl.col("now_query"))) | (
        fitted(pl.col("golden_answer")) != fitted(pl.col("now_answer"))
    )
    return passing(rows, outcome, pl.col("sample_hash").is_null() & differs, None, CONFLICT)
