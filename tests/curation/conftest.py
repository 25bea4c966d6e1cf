import pytest


@pytest.fixture(autouse=True)
def _without_the_analysts_copy(monkeypatch):
    """These tests commit often, and writing warehouse.duckdb is a third of each commit."""
    for name in ("refresh_catalog", "repair_catalog"):
        monkeypatch.setattr(f"evalmart.api.base.{name}", lambda snapshot: None)
