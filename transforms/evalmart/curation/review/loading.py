"""Loading labels, from review workbooks and from other tools' files."""

import logging

import polars as pl

from evalmart.contracts import contract
from evalmart.core.errors import UnreadableFileError
from evalmart.curation.kb.decisions import keep_approved
from evalmart.curation.review import rows as label_rows
from evalmart.curation.review.cells import differing_cells
from evalmart.curation.review.corrections import IS_EDITED, correct_samples, decide_candidates
from evalmart.curation.review.guide import guide_version
from evalmart.curation.review.items import REVIEW_STAGES, folded, is_among, item_keys
from evalmart.curation.review.rows import IS_CANDIDATE, IS_RUN, as_found, passing
from evalmart.curation.review.spot_check import draw_spot_checks
from evalmart.ingest.loader import FileOutcome, Loader
from evalmart.masking import mask
from evalmart.readers import Batch
from evalmart.sets import store

log = logging.getLogger(__name__)

_IS_REVIEW = pl.col("stage").is_in(REVIEW_STAGES)
_IS_OF_A_CHANGE = pl.col("change_id").is_not_null()
_TEXTS = ["annotator", "label", "comment", "metric", "batch", "set_name", "guide_version"]


class AnnotationLoader(Loader):
    input_kind = "annotation"
    # Who labelled the rows that name no one.
    annotator: str | None = None

    def circumstances(self) -> list[object]:
        counts = [self.transaction.row_count(table) for table in ("runs", "set_versions")]
        return [*super().circumstances(), self.settings.review.model_dump(), counts]

    def accept(self, batch: Batch, outcome: FileOutcome) -> None:
        if "label" not in batch.given:
            raise UnreadableFileError("No column holds the label. Call it label, verdict or grade.")
        stored = self.transaction.read("annotations")
        rows = self._filled_in(self._with_defaults(batch, outcome), outcome)
        rows = label_rows.in_our_spelling(rows, stored["annotator"], outcome)
        rows = self._unknown(rows, stored, outcome)
        if rows.height:
            rows = self._permitted(label_rows.with_items(self.transaction, rows, outcome), stored, outcome)
            labels = self._acted_on(self._without_kept(rows, outcome), outcome)
            outcome.loaded += labels["source_row"].n_unique()
            self._store(labels.drop_nulls("label"), stored, outcome)

    def finish(self) -> None:
        if self.transaction.parts("annotations") != self.transaction.base.parts("annotations"):
            draw_spot_checks(self.transaction)

    def _with_defaults(self, batch: Batch, outcome: FileOutcome) -> pl.DataFrame:
        rows = batch.rows.with_columns(pl.col(_TEXTS).str.strip_chars().replace("", None))
        named_set = store.parse_reference(self.request.set)[0] if self.request.set else None
        is_one_person = pl.col("sheet_id").is_not_null() & (
            folded(pl.col("annotator")).drop_nulls().n_unique() == 1
        )
        sole_name = pl.when(is_one_person).then(pl.col("annotator").drop_nulls().first())
        eval_id = pl.coalesce(
            "eval_id", pl.when(pl.col("item_type").is_null()).then(pl.lit(self.request.eval_id))
        )
        edits = differing_cells(rows, rows["cell_hashes"], batch.given)
        return rows.with_columns(
            pl.coalesce("annotator", pl.lit(self.annotator, pl.String), sole_name),
            pl.col("set_name").fill_null(pl.lit(named_set or store.default_set(self.transaction), pl.String)),
            pl.col("item_type").fill_null(
                pl.when(eval_id.is_null()).then(pl.lit("sample")).otherwise(pl.lit("run"))
            ),
            # A label with a time of its own stands by itself. One without can be corrected in its file.
            pl.col("sheet_id").fill_null(
                pl.when(pl.col("annotated_at").is_null()).then(pl.lit(outcome.file))
            ),
            eval_id=eval_id,
            corrected_fields=pl.when(pl.lit(edits).list.len() > 0).then(edits),
        )

    def _filled_in(self, rows: pl.DataFrame, outcome: FileOutcome) -> pl.DataFrame:
        """A row that was left blank is simply not reviewed yet."""
        is_misplaced = IS_EDITED & ~_IS_REVIEW
        if misplaced := rows.filter(is_misplaced).height:
            log.warning(
                "%s: only a review corrects samples, so edits in %d rows were left out.",
                outcome.file,
                misplaced,
            )
        rows = rows.with_columns(corrected_fields=pl.when(_IS_REVIEW).then("corrected_fields"))
        fields = pl.col("corrected_fields")
        is_mistaken = fields.list.contains("steps") & ~fields.list.contains("paths")
        rows = passing(rows, outcome, is_mistaken, "steps", "is only for reading; make the change in paths")
        is_blank = pl.col("label").is_null() & ~IS_EDITED
        rows = passing(
            rows,
            outcome,
            is_blank & pl.col("comment").is_not_null(),
            "label",
            "is blank beside a comment; choose one",
        )
        if blank := rows.filter(is_blank).height:
            log.info("%s: %d of %d rows have no label yet.", outcome.file, blank, rows.height)
        return rows.filter(~is_blank).with_columns(fields.list.filter(pl.element() != "steps"))

    def _unknown(self, rows: pl.DataFrame, stored: pl.DataFrame, outcome: FileOutcome) -> pl.DataFrame:
        """Leave out what is stored already, unless its own file has since said otherwise."""

        def is_standing(*item: str) -> pl.Expr:
            return (
                pl.col("sheet_id").is_null()
                | pl.struct("annotator", "sheet_id", "stage", *item).is_last_distinct()
            )

        known = stored.filter(is_standing("item_key", "source_file"))["row_hash"]
        fresh = rows.with_columns(row_hash=label_rows.row_hashes(rows)).filter(
            is_standing("set_name", "eval_id", "sample_id", "variant", "trial", "metric", "batch"),
            pl.col("row_hash").is_last_distinct(),
            ~pl.col("row_hash").is_in(known.implode()),
        )
        outcome.ignored += rows.height - fresh.height
        return fresh.with_columns(mask(fresh.select("comment"), ["comment"], self.settings.masking))

    def _permitted(self, rows: pl.DataFrame, stored: pl.DataFrame, outcome: FileOutcome) -> pl.DataFrame:
        work = pl.struct("annotator", "item_key")
        rows = rows.with_columns(item_key=item_keys(as_found(rows)))
        written = pl.concat(
            labels.filter(stage="author").select(work) for labels in (stored, rows)
        ).to_series()
        is_own = ~IS_RUN & pl.col("stage").is_in(["peer", "expert"]) & work.is_in(written.implode())
        rows = passing(
            rows, outcome, is_own, "annotator", "is this sample's author; someone else must review it"
        )
        if experts := self.settings.review.experts:
            is_no_expert = (pl.col("stage") == "expert") & ~is_among(pl.col("annotator"), experts)
            rows = passing(rows, outcome, is_no_expert, "annotator", "is not in the setting review.experts")
        is_barred = _IS_REVIEW & self._is_barred()
        if barred := rows.filter(is_barred)["annotator"].unique().sort().to_list():
            log.warning("Reviews by %s don't count until they pass a calibration batch.", ", ".join(barred))
        why = "has not passed a calibration batch, and so can't change a set"
        return passing(
            rows, outcome, is_barred & (IS_EDITED | IS_CANDIDATE | _IS_OF_A_CHANGE), "annotator", why
        )

    def _is_barred(self) -> pl.Expr:
        tested = self.transaction.query(
            "select annotator, admitted_at is not null as is_admitted from admissions"
        )
        is_admitted = pl.col("annotator").replace_strict(
            dict(tested.rows()), default=not self.settings.review.requires_admission, return_dtype=pl.Boolean
        )
        return ~is_admitted

    def _without_kept(self, rows: pl.DataFrame, outcome: FileOutcome) -> pl.DataFrame:
        """To find a sample still right after a change is no stage of its review."""
        is_kept = _IS_OF_A_CHANGE & ~IS_EDITED & pl.col("label").eq_missing("approve")
        if (approvals := rows.filter(is_kept)).height:
            count = keep_approved(self.transaction, approvals)
            outcome.loaded += count
            outcome.ignored += approvals.height - count
        return rows.filter(~is_kept)

    def _acted_on(self, rows: pl.DataFrame, outcome: FileOutcome) -> pl.DataFrame:
        labels = [rows.filter(IS_RUN)]
        for (name,), of_set in rows.filter(~IS_RUN).group_by("set_name", maintain_order=True):
            if "candidate" in of_set["item_type"]:
                of_set = decide_candidates(self.transaction, name, of_set)
            labels.append(of_set.filter(~IS_EDITED))
            if (edited := of_set.filter(IS_EDITED)).height:
                labels.append(correct_samples(self.transaction, name, edited, outcome))
        return as_found(pl.concat(labels, how="diagonal_relaxed")).sort("source_row", maintain_order=True)

    def _store(self, labels: pl.DataFrame, stored: pl.DataFrame, outcome: FileOutcome) -> None:
        labels = self.with_place(labels, outcome).with_columns(
            pl.col("annotated_at").fill_null(self.transaction.now),
            pl.col("guide_version").fill_null(pl.lit(guide_version(self.transaction.root), pl.String)),
            item_key=item_keys(labels),
            annotation_number=pl.int_range(pl.len()) + (stored["annotation_number"].last() or 0) + 1,
        )
        self.transaction.append("annotations", contract("annotations").conform(labels))
