import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


class Finished(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture(scope="session")
def public_data():
    folder = os.environ.get("EVALMART_TEST_DATA")
    if not folder:
        pytest.skip("EVALMART_TEST_DATA does not name the folder of public test data")
    return Path(folder)


@pytest.fixture
def workspace(tmp_path):
    from evalmart import Workspace

    return Workspace.init(tmp_path / "workspace", now="2027-01-02T08:00:00Z")


@pytest.fixture
def cli(workspace, capsys):
    """Run a command in the workspace, in this process."""
    from evalmart.cli import main

    def run(*arguments):
        capsys.readouterr()
        status = main(["-C", str(workspace.path), *map(str, arguments)])
        return Finished(status, *capsys.readouterr())

    return run
