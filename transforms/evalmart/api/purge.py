"""Removing data for good."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from evalmart.api.base import AnyPath
from evalmart.api.report import ReportApi
from evalmart.core.errors import RefusedError
from evalmart.warehouse import Transaction, open_transaction

if TYPE_CHECKING:
    from evalmart.curation.purge.values import Erasure


@dataclass(frozen=True)
class PurgeResult:
    # For each table, the rows that held the value or came from the file.
    rows: dict[str, int]
    # What now stands for the value.
    placeholder: str | None
    # What may still hold the data: files in reports/ that can't be cleaned, and collections under way.
    unchecked: list[Path]


class PurgeApi(ReportApi):
    def purge(
        self, value: str | None = None, *, file: AnyPath | None = None, dry_run: bool = False
    ) -> PurgeResult:
        """Remove a value, in any spelling, or all that a loaded file brought: from history and reports too.

        It can't be undone. Files in landing/ stay as they are, and `run` doesn't bring the data back.
        """
        from evalmart.curation.candidates import mine
        from evalmart.curation.purge.leftovers import clean_reports, clear_caches, remove_stored_copies
        from evalmart.curation.purge.values import erase_everywhere

        if (value is None) == (file is None):
            raise RefusedError("Give either a value or --file FILE.")
        if dry_run:
            with open_transaction(self.path, self.settings, self.now) as transaction:
                rows, erasure = _purge_sources(transaction, value, file)
            return PurgeResult(dict(rows), erasure.placeholder if erasure else None, [])
        with self._change("purge") as transaction:
            rows, erasure = _purge_sources(transaction, value, file)
            if rows["candidate_wordings"] or (file and rows and transaction.parts("candidate_wordings")):
                mine(transaction)
            if erasure:
                self._build(transaction)
                erase_everywhere(transaction, erasure, "derived")
        # Even if no table held it: a replaced file may, or an earlier purge may have been killed here.
        with self._change("purge") as transaction:
            remove_stored_copies(transaction)
            self._discard_reports()
            unchecked = clear_caches(self.path) + clean_reports(self.path, erasure)
        self._refresh_reports()
        return PurgeResult(dict(rows), erasure.placeholder if erasure else None, unchecked)


def _purge_sources(
    transaction: Transaction, value: str | None, file: AnyPath | None
) -> tuple[Counter[str], "Erasure | None"]:
    from evalmart.curation.purge.files import loaded_name, purge_file
    from evalmart.curation.purge.values import erase_everywhere, remember
    from evalmart.masking.erasure import essence

    if value is None:
        return purge_file(transaction, loaded_name(transaction, Path(file or ""))), None
    erasure = remember(transaction, essence(value, transaction.settings.masking))
    return erase_everywhere(transaction, erasure, "source"), erasure
