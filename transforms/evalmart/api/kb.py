"""Changes to the knowledge base."""

from datetime import datetime

import polars as pl

from evalmart.api.base import Names, WorkspaceBase, listed
from evalmart.contracts import contract
from evalmart.core.errors import RefusedError


class KbApi(WorkspaceBase):
    def add_kb_change(
        self,
        summary: str,
        *,
        added: Names = (),
        changed: Names = (),
        removed: Names = (),
        scenarios: Names = (),
        changed_at: datetime | str | None = None,
        is_minor: bool = False,
        replace: bool = False,
    ) -> str:
        """Record a change, by default as of now, and return its id. `replace` corrects an earlier entry."""
        from evalmart.curation.kb.changes import record_change

        actions = {"added": added, "changed": changed, "removed": removed}
        documents = [(doc_id, action) for action, ids in actions.items() for doc_id in listed(ids)]
        when = changed_at or self.now().replace(microsecond=0)
        facts = {
            "changed_at": str(when),
            "summary": summary,
            "is_minor": is_minor,
            "scenarios": listed(scenarios) or None,
        }
        if not (documents or scenarios):
            raise RefusedError("Say what changed: --added, --changed or --removed DOC, or --scenario NAME.")
        rows = [facts | {"doc_id": doc_id, "action": action} for doc_id, action in documents] or [facts]
        with self._change("kb add") as transaction:
            return record_change(transaction, pl.DataFrame(rows), replace)

    def kb_changes(self) -> pl.DataFrame:
        """The rows of `kb_status`, oldest first."""
        return self._snapshot().read("kb_status")

    def kb_impacts(self, change_id: str | None = None) -> pl.DataFrame:
        """The samples that a change touches, or that any does. Those likeliest to be wrong come first."""
        from evalmart.curation.kb.changes import require_change

        snapshot = self._snapshot()
        impacts = snapshot.read("kb_impacts")
        if change_id is not None:
            require_change(snapshot, change_id)
            impacts = impacts.filter(change_id=change_id)
        strength = pl.Enum(contract("kb_touches").columns["reason"].values or [])
        strongest = pl.col("reasons").list.eval(pl.element().cast(strength).to_physical()).list.min()
        return impacts.sort("change_id", strongest, maintain_order=True)

    def keep_after_change(
        self,
        change_id: str,
        sample_ids: Names = (),
        *,
        set: str | None = None,
        by: str | None = None,
        note: str | None = None,
    ) -> pl.DataFrame:
        """Say that these samples are still right. With none named, close all that is left of the change."""
        return self._decide(change_id, "keep", sample_ids, set, by, note)

    def retire_after_change(
        self,
        change_id: str,
        sample_ids: Names,
        *,
        set: str | None = None,
        by: str | None = None,
        note: str | None = None,
    ) -> pl.DataFrame:
        """Retire these samples in their set's draft."""
        if not sample_ids:
            raise RefusedError("Name the samples to retire.")
        return self._decide(change_id, "retire", sample_ids, set, by, note)

    def _decide(
        self,
        change_id: str,
        decision: str,
        sample_ids: Names,
        set: str | None,
        by: str | None,
        note: str | None,
    ) -> pl.DataFrame:
        from evalmart.curation.kb.decisions import decide

        with self._change(f"kb {decision}") as transaction:
            return decide(transaction, change_id, decision, listed(sample_ids), set, decided_by=by, note=note)
