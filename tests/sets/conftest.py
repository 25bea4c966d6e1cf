import pytest


@pytest.fixture(autouse=True, scope="module")
def quick_commits():
    """Most of a small commit's time goes to the analysts' file and the mart checks, tested elsewhere."""
    with pytest.MonkeyPatch.context() as patch:
        for target in ("api.base.refresh_catalog", "api.base.repair_catalog", "api.building.check_marts"):
            patch.setattr(f"evalmart.{target}", lambda *_: None)
        yield
