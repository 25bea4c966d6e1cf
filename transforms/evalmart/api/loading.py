"""Loading files, and the evaluations that they make."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from evalmart.api.base import KINDS, AnyPath, WorkspaceBase, paths_of
from evalmart.core.errors import RefusedError
from evalmart.warehouse import Transaction, open_transaction

if TYPE_CHECKING:
    from evalmart.ingest.loader import FileOutcome, Loader, LoadRequest


@dataclass(frozen=True)
class LoadResult:
    files: list["FileOutcome"]
    # The rows of `evals` that got runs.
    evals: pl.DataFrame

    @property
    def loaded(self) -> int:
        return sum(file.loaded + file.replaced for file in self.files)

    @property
    def rejected(self) -> int:
        return sum(file.rejected for file in self.files)


def load_result(transaction: Transaction, files: list["FileOutcome"]) -> LoadResult:
    return LoadResult(
        files, transaction.read("evals", evals={name for file in files for name in file.runs_by_eval})
    )


class LoadingApi(WorkspaceBase):
    def ingest(
        self,
        kind: str,
        files: AnyPath | Iterable[AnyPath],
        *,
        eval_id: str | None = None,
        set: str | None = None,
        mapping: Mapping[str, str] | None = None,
        format: str | None = None,
        encoding: str | None = None,
        replace: bool = False,
        dry_run: bool = False,
    ) -> LoadResult:
        """Load files or folders and build. Bad rows are set aside in `rejected_rows`, and the rest load.

        A dry run goes through the same steps, shows the first rows as they would be stored, and keeps none.
        """
        from evalmart.ingest.files import named_files
        from evalmart.ingest.loader import LoadRequest
        from evalmart.ingest.loading import load
        from evalmart.ingest.preview import preview

        request = LoadRequest(eval_id, set, mapping, format, encoding, replace)
        change = (
            open_transaction(self.path, self.settings, self.now)
            if dry_run
            else self._change(f"ingest {kind}")
        )
        with change as transaction:
            loader = self._loader(transaction, kind, request)
            outcomes = load(loader, named_files(self.path, paths_of(files)))
            if transaction.parts("purged_rows"):
                from evalmart.curation.purge.files import let_in

                # Naming a purged file loads it again, as after a change to the masking settings.
                let_in(transaction)
            for outcome in outcomes if dry_run else []:
                outcome.preview = preview(transaction, outcome)
            return load_result(transaction, outcomes)

    def evals(self) -> pl.DataFrame:
        """The evaluations, oldest first, with their headline scores."""
        return self._snapshot().query(
            """
            select
                eval_id, evals.evaluated_at, evals.kind, evals.system, evals.set_name, evals.set_version,
                evals.run_count, pass_rate, result_score, process_score, efficiency_score,
                eval_id in (select eval_id from unstable_evals) as is_unstable,
            from evals
            left join metrics_overall using (eval_id)
            order by evals.evaluated_at, eval_id
            """
        )

    def drop_eval(self, *eval_ids: str) -> None:
        """Remove evaluations with their runs, judgments and scores. `ingest` can load their files again."""
        from evalmart.ingest.evaluations import drop_evaluations

        with self._change("eval drop") as transaction:
            drop_evaluations(transaction, eval_ids)

    def _loader(self, transaction: Transaction, kind: str, request: "LoadRequest") -> "Loader":
        from evalmart.curation.kb.changes import KbChangeLoader
        from evalmart.curation.review.loading import AnnotationLoader
        from evalmart.ingest.judgments import JudgmentLoader
        from evalmart.ingest.records import TABLES, RecordLoader
        from evalmart.ingest.runs import RunLoader

        loaders: dict[str, type[Loader]] = {
            "runs": RunLoader,
            "judgments": JudgmentLoader,
            "kb_changes": KbChangeLoader,
            "annotations": AnnotationLoader,
            **dict.fromkeys(TABLES, RecordLoader),
        }
        if kind not in loaders:
            raise RefusedError(f"{kind!r} is not a kind of input. Use one of: {', '.join(KINDS)}.")
        return loaders[kind](transaction, kind, request)
