"""Loading scores that arrive after their runs."""

import polars as pl

from evalmart.contracts import RUN_KEY, contract
from evalmart.contracts.validation import violations
from evalmart.ingest.files import SourceFile
from evalmart.ingest.loader import FileOutcome, Loader, problems_of
from evalmart.ingest.privacy import with_production_ids
from evalmart.masking import mask
from evalmart.readers import Batch
from evalmart.warehouse.judgments import add_judgments

_WORDING = ["eval_id", "sample_id", "variant"]
_NO_RUN = (
    "no run has this eval_id, sample_id, variant and trial; load the run, or name its evaluation with --eval"
)
_WHICH_TRIAL = "this sample was run several times; say which trial was judged"
_CLASH = "this judge already gave the run another score; change judge_version, or load with --replace"


def as_judgments(scores: pl.DataFrame) -> pl.DataFrame:
    """Scores that came with runs. One that is off our scale is kept as an error, so the run still loads."""
    faults = _score_faults(scores)
    if faults.height:
        scores = scores.with_row_index().join(
            faults.select("index", fault="reason"), on="index", how="left", maintain_order="left"
        )
        is_sound = pl.col("fault").is_null()
        given = pl.coalesce("label", pl.col("value").cast(pl.String))
        scores = scores.with_columns(
            pl.when(is_sound).then(pl.col("value", "label")),
            error=pl.coalesce("error", "fault" + (", not " + given)),
        )
    return contract("judgments").conform(scores)


def _score_faults(scores: pl.DataFrame) -> pl.DataFrame:
    """The first of the contract's rules on scores that each row breaks."""
    if scores.is_empty():
        return scores.select(index=pl.lit(0, pl.UInt32), reason=pl.lit("")).clear()
    broken = violations(contract("judgments"), contract("judgments").conform(scores))
    return broken.filter(pl.col("column").is_null()).unique("index", keep="first").cast({"index": pl.UInt32})


class JudgmentLoader(Loader):
    input_kind = "judgment"

    def circumstances(self) -> list[object]:
        return [*super().circumstances(), self.transaction.row_count("runs")]

    def begin(self, file: SourceFile, outcome: FileOutcome) -> None:
        """By default a file judges the latest evaluation named after its subfolder or itself."""
        name = file.subfolder or file.stem
        named = self.transaction.read("loaded_files").filter(kind="runs", named_after=name)
        outcome.eval_id = self.request.eval_id or [name, *named["eval_id"].unique(maintain_order=True)][-1]

    def accept(self, batch: Batch, outcome: FileOutcome) -> None:
        rows = self.with_place(batch.rows, outcome).with_columns(
            pl.col("eval_id").fill_null(outcome.eval_id),
            pl.col("variant").fill_null(0),
            source=pl.lit("imported"),
        )
        rows = with_production_ids(rows, self.transaction)
        faults = _score_faults(rows)
        outcome.set_aside(rows[faults["index"]].with_columns(column=pl.lit("value"), reason=faults["reason"]))
        rows = rows.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(faults["index"].implode()))
        rows = self._unknown(self._with_runs(rows, outcome), outcome)
        of_production = mask(
            rows.filter("is_production"), ["label", "reason", "error"], self.settings.masking
        )
        add_judgments(self.transaction, pl.concat([rows.filter(~pl.col("is_production")), of_production]))

    def _with_runs(self, rows: pl.DataFrame, outcome: FileOutcome) -> pl.DataFrame:
        runs = (
            self.transaction.scan("runs", evals=rows["eval_id"].unique().to_list())
            .select(*RUN_KEY, "run_hash", is_production=pl.col("set_version").is_null())
            .join(rows.lazy(), on=_WORDING, how="semi")
            .collect()
        )
        trials = runs.group_by(_WORDING).agg(
            only_trial=pl.when(pl.len() == 1).then(pl.col("trial").first()), trial_count=pl.len()
        )
        rows = (
            rows.join(trials, on=_WORDING, how="left", maintain_order="left")
            .with_columns(pl.col("trial").fill_null(pl.col("only_trial")))
            .join(runs, on=RUN_KEY, how="left", maintain_order="left")
        )
        is_unclear = pl.col("trial").is_null() & (pl.col("trial_count") > 1)
        reason = pl.when(is_unclear).then(pl.lit(_WHICH_TRIAL)).otherwise(pl.lit(_NO_RUN))
        outcome.set_aside(problems_of(rows.filter(pl.col("run_hash").is_null()), None, reason))
        return rows.drop_nulls("run_hash")

    def _unknown(self, rows: pl.DataFrame, outcome: FileOutcome) -> pl.DataFrame:
        """Leave out repeats and clashes. A score may take the place of an error or of a lapsed one."""
        key = [*contract("judgments").key, "run_hash"]
        score = pl.struct("value", "label")
        is_scored = pl.col("value").is_not_null() | pl.col("label").is_not_null()
        stored = self.transaction.scan("judgments", evals=rows["eval_id"].unique().to_list())
        known = stored.select(*key, known_score=score, is_known_scored=is_scored).collect()
        rows = rows.join(known, on=key, how="left", nulls_equal=True, maintain_order="left")
        stands = pl.col("is_known_scored").fill_null(False) & pl.lit(not self.request.replace)
        earlier = pl.when(stands).then("known_score").otherwise(score.first().over(key))
        clashes = score.ne_missing(earlier)
        outcome.set_aside(problems_of(rows.filter(clashes), None, _CLASH))
        rows = rows.filter(~clashes)
        fresh = rows.filter(pl.struct(key).is_first_distinct(), score.ne_missing(pl.col("known_score")))
        replaced = fresh["is_known_scored"].count()
        outcome.loaded += fresh.height - replaced
        outcome.replaced += replaced
        outcome.ignored += rows.height - fresh.height
        return fresh
