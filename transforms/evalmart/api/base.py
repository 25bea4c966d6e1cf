"""What every area of the API stands on: the settings, a snapshot to read and a change to commit."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Self
from zoneinfo import ZoneInfo

from evalmart.core.errors import RefusedError
from evalmart.core.settings import SETTINGS_FILE, Settings, load_settings
from evalmart.warehouse import Snapshot, Transaction, open_transaction
from evalmart.warehouse.catalog import refresh_catalog, repair_catalog

AnyPath = str | PathLike[str]
Names = str | Sequence[str]

# In the order that `run` loads them: judgments and annotations need their runs.
KINDS = ["runs", "judgments", "logs", "tickets", "faq", "kb_changes", "incidents", "annotations"]


class WorkspaceBase:
    # False while no one can be reading warehouse.duckdb, which takes a while to write.
    _keeps_catalog = True

    def __init__(self, path: AnyPath = ".", *, now: datetime | str | None = None) -> None:
        self.path = Path(path).expanduser().resolve()
        if not (self.path / SETTINGS_FILE).is_file():
            raise RefusedError(
                f"{self.path} is not a workspace: it has no {SETTINGS_FILE}. "
                "Make one with `evalmart init`, or name one with -C DIR."
            )
        try:
            self._fixed_now = datetime.fromisoformat(now) if isinstance(now, str) else now
        except ValueError:
            raise RefusedError(
                f"--now {now!r} is not a time. Write it as 2027-01-02T09:30:00+08:00."
            ) from None

    def __repr__(self) -> str:
        return f"Workspace({str(self.path)!r})"

    @classmethod
    def init(cls, path: AnyPath = ".", *, now: datetime | str | None = None) -> Self:
        """Make a workspace. In one that exists it adds only what is missing."""
        from evalmart.core.settings.template import settings_template
        from evalmart.curation.review.guide import add_guides
        from evalmart.warehouse.manifest import replace_file

        root = Path(path).expanduser()
        if root.is_file():
            raise RefusedError(f"{root} is a file. Name a folder for the workspace.")
        for folder in ("reports", *(f"landing/{kind}" for kind in KINDS)):
            (root / folder).mkdir(parents=True, exist_ok=True)
        if not (root / SETTINGS_FILE).exists():
            # With no salt, the digest of an id such as a phone number could be found by trying them all.
            text = settings_template().replace('# salt = ""', f'salt = "{secrets.token_hex(16)}"')
            replace_file(root / SETTINGS_FILE, text.encode())
        add_guides(root)
        workspace = cls(root, now=now)
        with workspace._change("init"):
            pass
        return workspace

    @property
    def settings(self) -> Settings:
        """Read afresh, so that a long-lived program sees an edit."""
        return load_settings(self.path / SETTINGS_FILE)

    def now(self) -> datetime:
        moment = self._fixed_now or datetime.now(UTC)
        return moment.replace(tzinfo=moment.tzinfo or ZoneInfo(self.settings.timezone)).astimezone(UTC)

    def _snapshot(self) -> Snapshot:
        snapshot = Snapshot(self.path, self.settings)
        if self._keeps_catalog:
            repair_catalog(snapshot)
        return snapshot

    @contextmanager
    def _change(self, command: str) -> Iterator[Transaction]:
        """One commit, built and checked, when the block ends. An exception leaves the workspace as it was."""
        with open_transaction(self.path, self.settings, self.now) as transaction:
            yield transaction
            self._build(transaction)
            if transaction.has_changes:
                transaction.commit(command)
            if self._keeps_catalog:
                refresh_catalog(transaction)

    def _build(self, transaction: Transaction) -> None:
        """Call it inside a change to read scores or marts that the change itself affects."""
        from evalmart.api.building import build_all

        build_all(transaction)


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def paths_of(files: AnyPath | Iterable[AnyPath]) -> list[Path]:
    return [Path(file) for file in ([files] if isinstance(files, str | PathLike) else files)]
