"""Review workbooks, labels in bulk, knowledge-base changes and the incident pool."""

import numpy as np
import polars as pl

from evalmart import Workspace
from tests.benchmarks.harness import timed, timed_cli

PEOPLE = ["author-a", "peer-b", "peer-c"]


def run(size, seed, folder):
    """`size` runs and log lines, a tenth as many samples, and three labels for each sample."""
    generator, count = np.random.default_rng(seed), max(size // 10, 1)
    workspace = Workspace.init(folder / "workspace", now="2027-01-02")
    cli = ("-C", workspace.path)

    def saved(name, frame):
        frame.write_parquet(folder / f"{name}.parquet")
        return folder / f"{name}.parquet"

    def drawn(pattern, below, rows):
        return pl.format(pattern, pl.Series(generator.integers(below, size=rows)))

    ids = pl.select(sample_id=pl.format("s{}", pl.int_range(count)))
    samples = ids.with_columns(
        query=pl.format("What is the limit for {}? 上限是多少", "sample_id"),
        golden_answer=drawn("The limit is {} a night.", 1000, count),
        source_docs=pl.concat_list(drawn("doc-{}", 100, count)),
        key_points=pl.concat_list(drawn("{} a night", 1000, count)),
    )
    workspace.import_set("main", saved("samples", samples))
    passage = pl.struct(
        doc_id=drawn("doc-{}", 100, size), text=drawn("Passage {}. " + "Words. " * 40, 10**6, size)
    )
    runs = ids[np.arange(size) % count].with_columns(answer=pl.lit("So."), retrieved=pl.concat_list(passage))
    workspace.ingest("runs", saved("v1", runs))
    logs = pl.select(
        query=drawn("Question {}?", size // 10 + 1, size), is_severe=generator.random(size) < 0.01
    )
    workspace.ingest("logs", saved("logs", logs))

    rows, sheet = min(count, 50_000), folder / "sheet.xlsx"
    yield timed_cli("export samples", rows, *cli, "review", "export", "--limit", str(rows), "-o", sheet)
    filled = pl.read_excel(sheet, infer_schema_length=0, drop_empty_cols=False).with_columns(
        verdict=pl.lit("approve"),
        golden_answer=pl.when(pl.int_range(rows) % 10 == 0)
        .then(pl.lit("Corrected."))
        .otherwise("golden_answer"),
    )
    filled.write_excel(sheet)
    yield timed_cli("import them, a tenth corrected", rows, *cli, "review", "import", sheet, "--by", "peer-d")
    yield timed(
        "export runs", rows, lambda: workspace.export_review(folder / "runs.xlsx", eval_id="v1", limit=rows)
    )

    labels = ids.join(pl.DataFrame({"annotator": PEOPLE}), how="cross")
    labels = labels.with_columns(label=np.where(generator.random(labels.height) < 0.9, "approve", "reject"))
    file = saved("labels", labels)
    yield timed_cli("load labels, with agreement", labels.height, *cli, "ingest", "annotations", file)
    yield timed("read review stages", count, lambda: workspace.sql("from sample_reviews"), via="sql")
    yield timed_cli("record a change", size, *cli, "kb", "add", "New limit", "--changed", "doc-7")
    yield timed("list incidents", size, workspace.incidents)
