"""Review by people, and the quality of their labels."""

import secrets
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from evalmart.api.base import AnyPath, WorkspaceBase, paths_of
from evalmart.api.loading import LoadResult, load_result
from evalmart.core.errors import RefusedError


class ReviewApi(WorkspaceBase):
    def export_review(
        self,
        output: AnyPath,
        set: str | None = None,
        *,
        eval_id: str | None = None,
        candidates: bool = False,
        change_id: str | None = None,
        stage: str | None = None,
        annotator: str | None = None,
        batch: str | None = None,
        where: str | None = None,
        limit: int | None = None,
        everything: bool = False,
        lang: str | None = None,
    ) -> int:
        """Write a workbook of samples that wait for review, of candidates for a set, or of runs to grade.

        Return its number of rows. With none, no file is written.
        """
        from evalmart.curation.review import guide, selection, workbook
        from evalmart.sets import store

        snapshot, path, language = self._snapshot(), Path(output), lang or self.settings.report.lang
        wanted = selection.Wanted(self.now(), stage, annotator, batch, where, limit, everything)
        workbook.check_target(path, language)
        if sum(map(bool, (eval_id, candidates, change_id))) > 1 or (eval_id and set):
            raise RefusedError(
                "A workbook is of one thing: a set, its --candidates, a --change or an --eval."
            )
        if eval_id:
            rows = selection.run_rows(snapshot, eval_id, wanted)
        elif (name := set or store.default_set(snapshot)) is None:
            raise RefusedError(
                "The workspace has no eval set. Name one, or make one with `evalmart set import`."
            )
        elif candidates:
            rows = selection.candidate_rows(snapshot, name, wanted)
        else:
            rows = selection.sample_rows(snapshot, name, wanted, change_id)
        if rows.height:
            rows = rows.with_columns(
                annotator=pl.lit(annotator, pl.String),
                guide_version=pl.lit(guide.guide_version(self.path), pl.String),
                sheet_id=pl.lit(f"{wanted.now:%Y%m%d}-{secrets.token_hex(4)}"),
            )
            workbook.write_workbook(rows, path, language, guide.guide_text(self.path, language))
        return rows.height

    def import_review(
        self, files: AnyPath | Iterable[AnyPath], *, annotator: str | None = None
    ) -> LoadResult:
        """Read workbooks back. `annotator` labelled the rows that name no one. Conflicts are set aside."""
        from evalmart.curation.review.loading import AnnotationLoader
        from evalmart.ingest.files import named_files
        from evalmart.ingest.loader import LoadRequest
        from evalmart.ingest.loading import load

        with self._change("review import") as transaction:
            loader = AnnotationLoader(transaction, "annotations", LoadRequest())
            loader.annotator = (annotator or "").strip() or None
            return load_result(transaction, load(loader, named_files(self.path, paths_of(files))))

    def review_status(self) -> pl.DataFrame:
        """For each set, how many samples are reviewed, and how many wait for each stage."""
        return self._snapshot().query(
            """
            select
                set_name,
                sample_count as samples,
                reviewed_count as reviewed,
                columns('(for_.*)_count') as '\\1',
                coalesce(next_rate, $first_rate) as spot_check_rate,
            from review_progress
            order by set_name
            """,
            {"first_rate": self.settings.review.min_spot_check_rate},
        )

    def unreviewed(self, set: str) -> pl.DataFrame:
        """The rows of `sample_reviews` that still wait for someone."""
        from evalmart.sets.store import require_set

        snapshot = self._snapshot()
        require_set(snapshot, set)
        waiting = "from sample_reviews where set_name = $name and not is_reviewed order by sample_id"
        return snapshot.query(waiting, {"name": set})

    def review_history(self, sample_id: str) -> pl.DataFrame:
        """Every label of a sample, of its earlier contents and of its runs, oldest first."""
        return self._snapshot().read("annotations").filter(sample_id=sample_id)

    def annotators(self) -> pl.DataFrame:
        return self._snapshot().read("annotators")

    def agreement(self, *, by_pair: bool = False) -> pl.DataFrame:
        return self._snapshot().read("annotator_pairs" if by_pair else "annotator_agreement")

    def disputes(self, *, batch: str | None = None, annotator: str | None = None) -> pl.DataFrame:
        """The items behind each shortfall in agreement, self-consistency and calibration."""
        from evalmart.curation.review.items import is_among

        disputes = self._snapshot().read("label_disputes")
        if annotator:
            disputes = disputes.filter(
                pl.col("annotators").list.eval(is_among(pl.element(), [annotator])).list.any()
            )
        return disputes.filter(batch=batch) if batch else disputes
