"""Eval sets."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from evalmart.api.base import AnyPath, WorkspaceBase
from evalmart.warehouse.public import note_user_columns

if TYPE_CHECKING:
    from evalmart.sets.drafts import DraftChange


@dataclass(frozen=True)
class ImportResult:
    change: "DraftChange"
    # The version that was published, if one was.
    version: int | None


class SetsApi(WorkspaceBase):
    def import_set(
        self, name: str, file: AnyPath, *, overwrite: bool = False, draft: bool = False
    ) -> ImportResult:
        """Add a file's samples to a set, making it if need be, and publish. One bad sample refuses them all."""
        from evalmart.readers import options_for
        from evalmart.sets.drafts import publish, put_samples
        from evalmart.sets.samples import read_samples

        samples = read_samples(Path(file), options_for(self.settings))
        with self._change("set import") as transaction:
            change = put_samples(transaction, name, samples.rows, overwrite=overwrite)
            note_user_columns(transaction, "samples", samples.extra_types)
            return ImportResult(change, None if draft else publish(transaction, name))
