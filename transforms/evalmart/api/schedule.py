"""The scheduled job."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from evalmart.api.backflow import BackflowApi
from evalmart.api.base import KINDS
from evalmart.api.gate import GateApi
from evalmart.api.judging import JudgingApi
from evalmart.api.loading import LoadingApi, LoadResult, load_result
from evalmart.api.report import ReportApi
from evalmart.core.errors import ExitStatus
from evalmart.warehouse import Transaction

if TYPE_CHECKING:
    from evalmart.gate import Verdict


@dataclass(frozen=True)
class RunResult:
    load: LoadResult
    verdicts: list["Verdict"]
    reports: list[Path]
    has_changed: bool

    @property
    def exit_status(self) -> ExitStatus:
        """The one that most needs a person: a block, then an undecided gate, then input set aside."""
        statuses = {verdict.exit_status for verdict in self.verdicts} - {ExitStatus.DONE}
        return min(statuses, default=ExitStatus.INPUT_SET_ASIDE if self.load.rejected else ExitStatus.DONE)


class ScheduleApi(BackflowApi, GateApi, ReportApi, JudgingApi, LoadingApi):
    def run(self) -> RunResult:
        """Load what is new in landing/, build and check, then judge, backflow, gate and report.

        Each stage finds its own work, so whatever an interrupted run left undone, the next one does.
        """
        has_judge = self._has_judge()
        with self._change("run") as transaction:
            first_commit = transaction.manifest.commit
            load = self._load_landing(transaction)
            verdicts = [] if has_judge else self._act_on_scores(transaction)
        if has_judge:
            # Judging is slow, so it runs between two commits and holds no lock.
            self._judge_pending()
            with self._change("run") as transaction:
                verdicts = self._act_on_scores(transaction)
        self._post_verdicts()
        return RunResult(load, verdicts, self._refresh_reports(), transaction.manifest.commit != first_commit)

    def _load_landing(self, transaction: Transaction) -> LoadResult:
        from evalmart.ingest.files import landed_files
        from evalmart.ingest.loader import LoadRequest
        from evalmart.ingest.loading import load_new

        outcomes = []
        for kind in KINDS:
            if files := landed_files(self.path, kind):
                outcomes += load_new(self._loader(transaction, kind, LoadRequest()), files)
        return load_result(transaction, outcomes)

    def _act_on_scores(self, transaction: Transaction) -> list["Verdict"]:
        self._build(transaction)
        self._apply_backflow_rules(transaction)
        return self._gate_pending(transaction)
