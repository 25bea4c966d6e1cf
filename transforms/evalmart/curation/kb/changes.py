"""Recording changes, from files or one at a time."""

import polars as pl

from evalmart.contracts import contract
from evalmart.core.errors import RefusedError
from evalmart.ingest.loader import FileOutcome, Loader, LoadRequest, problems_of
from evalmart.readers import Batch, options_for, read
from evalmart.warehouse import Snapshot, Transaction

_CHANGE_ID = pl.col("changed_at").dt.strftime("kb-%Y%m%d-%H%M%S")
_SAID = ["action", "summary", "is_minor", "scenarios"]
_AIMLESS = "names no document and no scenario, so no sample can be found for it; give doc_id or scenarios"
_CLASH = "this document already has another entry at this time; correct the time, or use --replace"


class KbChangeLoader(Loader):
    input_kind = "kb_change"

    def accept(self, batch: Batch, outcome: FileOutcome) -> None:
        is_aimless = pl.col("doc_id").is_null() & (pl.col("scenarios").list.len().fill_null(0) == 0)
        outcome.set_aside(problems_of(batch.rows.filter(is_aimless), "doc_id", _AIMLESS))
        rows = self.with_place(batch.rows.filter(~is_aimless), outcome).with_columns(
            pl.col("action").fill_null("changed"),
            pl.col("is_minor").fill_null(False),
            change_id=_CHANGE_ID,
        )
        stored = self.transaction.read("kb_changes")
        both = pl.concat([stored, contract("kb_changes").conform(rows)]).with_row_index()
        key = pl.struct("change_id", "doc_id", aim=pl.when(pl.col("doc_id").is_null()).then("scenarios"))
        said, is_new = pl.struct(_SAID), pl.col("index") >= stored.height
        standing = (said.last() if self.request.replace else said.first()).over(key)
        both = both.with_columns(differs=said.ne_missing(standing))
        kept = both.filter(~pl.col("differs")).filter(key.is_first_distinct())
        clashes = both.filter(is_new, "differs", pl.lit(not self.request.replace))
        outcome.set_aside(problems_of(clashes, "doc_id", _CLASH))
        fresh, replaced = kept.filter(is_new).height, both.filter(~is_new, "differs").height
        outcome.loaded += fresh - replaced
        outcome.replaced += replaced
        outcome.ignored += rows.height - fresh - clashes.height
        if fresh:
            self.transaction.write("kb_changes", kept.drop("index", "differs"))


def record_change(transaction: Transaction, entries: pl.DataFrame, replace: bool) -> str:
    """Load one change as a file's rows would be, but all or nothing, and return its id."""
    [batch] = read(entries, "kb_change", options_for(transaction.settings))
    outcome = FileOutcome("kb_changes", "evalmart kb add")
    outcome.set_aside(batch.rejected)
    KbChangeLoader(transaction, outcome.kind, LoadRequest(replace=replace)).accept(batch, outcome)
    if outcome.rejected:
        problems = {f"{column}: {reason}" for _, column, reason in outcome.problems.rows()}
        raise RefusedError("The change was not recorded:", sorted(problems))
    return str(batch.rows.select(_CHANGE_ID).item(0, 0))


def require_change(snapshot: Snapshot, change_id: str) -> None:
    ids = snapshot.read("kb_changes", columns=["change_id"])["change_id"].unique().sort(descending=True)
    if change_id not in ids:
        hint = (
            f"The newest are: {', '.join(ids.head(5))}." if len(ids) else "Record one with `evalmart kb add`."
        )
        raise RefusedError(f"There is no knowledge-base change {change_id!r}. {hint}")
