"""What mining, backflow and triage copied from a purged file's rows."""

import json
from collections import Counter
from functools import partial
from operator import methodcaller

import polars as pl

from evalmart.contracts import Contract
from evalmart.core.canonical import canonical_json
from evalmart.curation.candidates.traffic import RUN_RECORD
from evalmart.curation.purge.tables import holds_conversations, is_traffic, remove_rows, tables_with
from evalmart.masking.json_text import STRING
from evalmart.warehouse import Snapshot, Transaction

_SAMPLE_KEY = ["set_name", "sample_id"]
_IS_COPY = pl.col("origin").str.contains("^(?:mined|backflow|incident):").fill_null(False)
_SOURCE = pl.coalesce(
    pl.format(
        "runs/{}/{}", *(pl.col("extra").str.json_path_match(f"$.source_{key}") for key in ("eval", "run"))
    ),
    pl.col("origin").str.strip_prefix("mined:"),
)
_FIRST_REPORT = pl.format(
    "{}/{}", pl.col("report_source").replace("incidents", "incident_reports"), "report_id"
)
# The columns in which backflow quotes a run.
_QUOTES = ("agent_answer", "deviations")


def as_conversations(table: Contract, rows: pl.LazyFrame) -> pl.LazyFrame:
    """Records or runs, each under the name by which a sample refers to it."""
    record = RUN_RECORD if table.name == "runs" else f"{table.name}/" + pl.col("id")
    return rows.select("query", "answer", record=record, is_traffic=is_traffic(table))


def conversations(snapshot: Snapshot) -> pl.LazyFrame:
    tables = filter(holds_conversations, tables_with())
    return pl.concat(as_conversations(table, snapshot.scan(table.name)) for table in tables)


def remove_copies(transaction: Transaction, removed: pl.DataFrame) -> Counter[str]:
    """Samples made from removed traffic go from every version. Others lose only what was copied in."""
    samples, traffic = transaction.scan("samples"), removed.filter("is_traffic")
    own, remaining = samples.filter(~_IS_COPY), conversations(transaction).filter("is_traffic")
    questions = _only_in(traffic["query"], remaining.select("query"))
    answers = _only_in(removed["answer"], remaining.select("answer"), own.select(answer="golden_answer"))
    is_gone = pl.col("query").is_in(questions)
    triages = transaction.read("incident_triages").filter(_FIRST_REPORT.is_in(traffic["record"].implode()))
    transaction.rewrite(
        "incident_triages", methodcaller("join", triages, "incident_id", "anti", maintain_order="left")
    )
    sources = pl.concat([traffic["record"], "incident:" + triages["incident_id"]]).implode()
    made = samples.filter(_IS_COPY, is_gone | _SOURCE.is_in(sources))
    made_keys = made.select(_SAMPLE_KEY).unique().join(own, on=_SAMPLE_KEY, how="anti").collect()

    counts: Counter[str] = Counter()
    for table in tables_with(*_SAMPLE_KEY) if made_keys.height else []:
        counts[table.name] += remove_rows(
            transaction, table, methodcaller("join", made_keys, _SAMPLE_KEY, "semi")
        )
    for table in tables_with("query"):
        if holds_conversations(table):
            continue
        if table.name != "samples":
            counts[table.name] += remove_rows(transaction, table, methodcaller("filter", is_gone))
        blanks = [
            pl.when(_IS_COPY if table.name == "samples" else pl.lit(True))
            .then(blank)
            .otherwise(name)
            .alias(name)
            for name, blank in _blanks(questions, answers).items()
            if name in table.columns
        ]
        transaction.rewrite(table.name, methodcaller("with_columns", blanks))
    transaction.rewrite("samples", partial(_without_quotes, removed["record"].implode()))
    for table in tables_with("set_version", "sample_count") if made_keys.height else []:
        transaction.rewrite(table.name, partial(_with_sample_counts, transaction))
    return counts


def _only_in(texts: pl.Series, *others: pl.LazyFrame) -> pl.Series:
    """Those of the texts that nothing else has, as one list."""
    return (
        texts.to_frame()
        .lazy()
        .join(pl.concat(others), on=texts.name, how="anti")
        .collect()
        .to_series()
        .implode()
    )


def _blanks(questions: pl.Series, answers: pl.Series) -> dict[str, pl.Expr]:
    turns = pl.col("history").str.extract_all(f'"content":{STRING}')
    said = pl.element().str.strip_prefix('"content":').str.json_decode(pl.String)
    recalls = turns.list.eval(said.is_in(questions) | said.is_in(answers)).list.any()
    return {
        "history": pl.when(~recalls).then("history"),
        "variants": pl.col("variants").list.filter(~pl.element().is_in(questions)),
        "merged_into_query": pl.when(~pl.col("merged_into_query").is_in(questions)).then("merged_into_query"),
        "golden_answer": pl.when(~pl.col("golden_answer").is_in(answers)).then("golden_answer"),
        **{
            name: pl.col(name).list.filter(~pl.element().is_in(answers))
            for name in ("acceptable_answers", "wrong_answers")
        },
    }


def _without_quotes(records: pl.Series, samples: pl.DataFrame) -> pl.DataFrame:
    unquoted = {
        extra: canonical_json({key: value for key, value in json.loads(extra).items() if key not in _QUOTES})
        for extra in samples.filter(_SOURCE.is_in(records))["extra"].drop_nulls().unique()
    }
    return samples.with_columns(pl.col("extra").replace(unquoted)) if unquoted else samples


def _with_sample_counts(snapshot: Snapshot, versions: pl.DataFrame) -> pl.DataFrame:
    key = ["set_name", "set_version"]
    active = snapshot.scan("samples").filter(status="active").group_by(key).len().collect()
    counted = versions.join(active, on=key, how="left", maintain_order="left")
    return versions.with_columns(sample_count=counted["len"].fill_null(0).cast(pl.Int64))
