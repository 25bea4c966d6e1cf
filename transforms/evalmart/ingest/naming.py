"""The evaluation of runs that name none: tonight's results.jsonl must never overwrite last night's."""

from collections.abc import Callable, Collection
from itertools import count
from zoneinfo import ZoneInfo

import polars as pl

from evalmart.ingest.files import SourceFile
from evalmart.warehouse import Transaction

PRODUCTION_SUFFIX = "-production"
OFFLINE_SUFFIX = "-offline"


class EvalNames:
    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        ledger = transaction.read("loaded_files").filter(kind="runs").drop_nulls("named_after")
        self._by_content = {
            (name, sha): eval_id for name, sha, eval_id in ledger["named_after", "sha256", "eval_id"].rows()
        }
        firsts = ledger.unique("eval_id", keep="first", maintain_order=True)
        self._latest = dict(firsts["named_after", "eval_id"].rows())

    def name_for(
        self, file: SourceFile, existing: Collection[str], holds_all: Callable[[pl.DataFrame], bool]
    ) -> tuple[str, str]:
        """The name that the file's evaluation is called after, and the evaluation.

        A file goes on with the name's latest evaluation if it still holds every run that it gave it, as a
        grown or mended file does. In a subfolder, other files' runs don't count: they are shards.
        """
        name = file.subfolder or file.stem
        eval_id = self._by_content.get((name, file.sha256))
        if eval_id is None:
            eval_id = self._latest.get(name, name)
            if eval_id in existing and not holds_all(self._stored_runs(eval_id, file)):
                eval_id = self._dated(name, existing)
            self._latest[name] = self._by_content[name, file.sha256] = eval_id
        return name, eval_id

    def _stored_runs(self, eval_id: str, file: SourceFile) -> pl.DataFrame:
        runs = self._transaction.scan("runs", evals=[eval_id, eval_id + PRODUCTION_SUFFIX])
        if file.subfolder:
            runs = runs.filter(source_file=file.name)
        return runs.select("run_hash", "run_id").collect()

    def _dated(self, name: str, existing: Collection[str]) -> str:
        today = self._transaction.now.astimezone(ZoneInfo(self._transaction.settings.timezone)).date()
        names = (f"{name}-{today}" + (f"-{n}" if n > 1 else "") for n in count(1))
        return next(candidate for candidate in names if candidate not in existing)
