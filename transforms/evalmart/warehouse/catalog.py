"""`warehouse.duckdb`: a cache of the current commit for analysts' own DuckDB clients."""

import logging
from contextlib import suppress
from pathlib import Path

import duckdb
from filelock import Timeout

from evalmart.contracts import contract, table_names
from evalmart.core.canonical import fingerprint
from evalmart.core.errors import DamageError
from evalmart.warehouse import relations
from evalmart.warehouse.engine import connect
from evalmart.warehouse.manifest import FOLDER, replace_file
from evalmart.warehouse.public import comment_statements, public_selects
from evalmart.warehouse.relations import literal, quoted
from evalmart.warehouse.snapshot import Snapshot
from evalmart.warehouse.transaction import writer_lock

log = logging.getLogger(__name__)

CATALOG_FILE = "warehouse.duckdb"
_STAGED = "catalog.tmp"
_MAX_COPIED_ROWS = 20_000


def refresh_catalog(snapshot: Snapshot) -> None:
    """Bring the file up to this commit. The caller holds the writer lock."""
    if _is_current(snapshot):
        return
    try:
        _write(snapshot)
    except (OSError, duckdb.Error, DamageError) as error:
        # The commit stands: the next command tries again.
        log.warning("%s could not be refreshed: %s", CATALOG_FILE, error)
        with suppress(OSError):
            _remove_staged(snapshot.root)


def repair_catalog(snapshot: Snapshot) -> None:
    """For readers, after a move or a kill. They never wait for a writer, who will do it anyway."""
    if not _is_current(snapshot):
        with suppress(Timeout, OSError), writer_lock(snapshot.root).acquire(timeout=0):
            refresh_catalog(Snapshot(snapshot.root, snapshot.settings))


def _stamp_path(root: Path) -> Path:
    # Beside the file and not only in it, since an analyst's open connection locks others out.
    return root / FOLDER / "catalog.stamp"


def _stamp(snapshot: Snapshot) -> str:
    status = (snapshot.root / CATALOG_FILE).stat()
    commit = snapshot.manifest.commit, list(snapshot.parts("builds").values())
    return fingerprint(snapshot.root, commit, table_names(), status.st_size, status.st_mtime_ns)


def _is_current(snapshot: Snapshot) -> bool:
    try:
        return _stamp_path(snapshot.root).read_bytes() == _stamp(snapshot).encode()
    except FileNotFoundError:
        return False


def _remove_staged(root: Path) -> None:
    for leftover in (root / FOLDER).glob(f"{_STAGED}*"):
        leftover.unlink()


def _write(snapshot: Snapshot) -> None:
    staged, target = snapshot.root / FOLDER / _STAGED, snapshot.root / CATALOG_FILE
    _remove_staged(snapshot.root)
    with connect(snapshot.settings) as connection:
        # The old storage version lets DuckDB 1.x clients open it.
        connection.execute(
            f"attach {literal(str(staged))} as analysts (storage_version 'v1.0.0'); use analysts"
        )
        connection.execute(";\n".join(["begin", *_statements(snapshot), "commit", "checkpoint"]))
    Path(f"{target}.wal").unlink(missing_ok=True)
    staged.replace(target)
    replace_file(_stamp_path(snapshot.root), _stamp(snapshot).encode())


def _statements(snapshot: Snapshot) -> list[str]:
    stamp = f"select {literal(str(snapshot.root))} as folder, {snapshot.manifest.commit} as commit_number"
    statements = [f"create view _stamp as {stamp}"]
    for name, select in public_selects(snapshot, relations.public_relations()).items():
        kind = "table" if _is_small_mart(snapshot, name) else "view"
        statements.append(f"create {kind} {quoted(name)} as {select}\n")
        if name in table_names():
            statements += comment_statements(name, kind)
    return statements


def _is_small_mart(snapshot: Snapshot, relation: str) -> bool:
    is_mart = relations.is_stored(relation) and contract(relation).scope == "eval"
    return is_mart and snapshot.row_count(relation) <= _MAX_COPIED_ROWS
