import pytest

from tests.support import ingest


@pytest.fixture
def mined(workspace):
    """Load records, given as rows or as bare questions, then mine, and return the candidates by question."""

    def load_and_mine(settings=None, **kinds):
        if settings:
            (workspace.path / "evalmart.toml").write_text(settings, encoding="utf-8")
        for kind, rows in kinds.items():
            rows = [{"query": row} if isinstance(row, str) else row for row in rows]
            ingest(workspace, rows, kind=kind, eval_id="live" if kind == "runs" else None)
        return {row["query"]: row for row in workspace.mine().candidates.to_dicts()}

    return load_and_mine
