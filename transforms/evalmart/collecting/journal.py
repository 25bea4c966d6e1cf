"""The runs collected so far, a line each, kept outside the warehouse until the last has ended."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl
from filelock import FileLock, Timeout

from evalmart.collecting.planning import KEY
from evalmart.collecting.replies import Run
from evalmart.collecting.running import STAMPED
from evalmart.core.errors import RefusedError
from evalmart.core.settings import Settings
from evalmart.readers import Batch, options_for, read
from evalmart.readers.vocabulary import fold_name, other_names

_CONTENT = ("answer", "calls", "messages", "error")
_NO_RUN = "it has no answer, calls or messages"


class Journal:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "runs.jsonl"
        self._fields = {
            fold_name(name): field for field in _CONTENT for name in (*other_names("run", field), field)
        }

    def eval_id(self) -> str | None:
        """The evaluation that an interrupted collection was making."""
        return next((str(run["eval_id"]) for run in self._runs()), None)

    def keys(self) -> pl.DataFrame:
        rows = [[run[name] for name in KEY] for run in self._runs()]
        return pl.DataFrame(rows, dict(zip(KEY, [pl.String, pl.Int64, pl.Int64], strict=True)), orient="row")

    def record(self, runs: Iterable[Run]) -> None:
        with self.path.open("ab") as stream:
            stream.truncate(sum(map(len, self._lines())))
            for run in runs:
                stream.write(_line(self._named(run)))
                stream.flush()

    def batches(self, settings: Settings) -> Iterator[Batch]:
        return read(self.path, "run", options_for(settings, format="native"))

    def fail_unreadable(self, settings: Settings) -> None:
        """A reply that loading would set aside becomes a failed run, since a missing one hides a fault."""
        reasons: dict[int, str] = {}
        for batch in self.batches(settings):
            bare = batch.rows.filter(pl.all_horizontal(pl.col("answer", "calls", "error").is_null()))
            reasons |= dict.fromkeys(bare["source_row"], _NO_RUN)
            reasons |= {row: f"{column or 'it'}: {reason}" for row, column, reason in batch.rejected.rows()}
        if reasons:
            mended = self.path.with_suffix(".tmp")
            with mended.open("wb") as stream:
                for row, run in enumerate(self._runs(), 1):
                    stream.write(_line(_failed(run, reasons[row]) if row in reasons else run))
            mended.replace(self.path)

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)

    def _named(self, run: Run) -> Run:
        """A file's column has one name, and one agent may reply in text and with an `output` by turns."""
        named = dict(run)
        for name in run:
            if (field := self._fields.get(fold_name(name))) and field not in named:
                named[field] = named.pop(name)
        return named if any(field in named for field in _CONTENT) else _failed(run, _NO_RUN)

    def _lines(self) -> Iterator[bytes]:
        """A kill may have cut the last line short."""
        if self.path.exists():
            with self.path.open("rb") as stream:
                yield from (line for line in stream if line.endswith(b"\n"))

    def _runs(self) -> Iterator[Run]:
        return map(json.loads, self._lines())


def _line(run: Run) -> bytes:
    return json.dumps(run, ensure_ascii=False).encode(errors="replace") + b"\n"


def _failed(run: Run, reason: str) -> Run:
    kept = {name: run[name] for name in STAMPED}
    if isinstance(run.get("system"), str):
        kept["system"] = run["system"]
    reply = {name: value for name, value in run.items() if name not in (*kept, "started_at", "latency_ms")}
    shown = json.dumps(reply, ensure_ascii=False)[:500]
    return kept | {"error": f"The reply is not a run ({reason}): {shown}"}


@contextmanager
def open_journal(folder: Path) -> Iterator[Journal]:
    """One collection at a time uses a journal. The folder goes once nothing in it is left to resume."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise RefusedError(
            "The same collection is already running. Wait for it, or give another --eval."
        ) from None
    journal = Journal(folder)
    try:
        yield journal
    finally:
        if journal.eval_id() is None:
            shutil.rmtree(folder, ignore_errors=True)
        lock.release()
