import shutil

import pytest

from evalmart import Workspace
from tests.sets.conftest import quick_commits  # noqa: F401
from tests.support import call, import_samples, ingest

SAMPLES = [
    {"sample_id": "good", "query": "Good?", "variants": ["Fine?"], "scenario": "s", "level": 1},
    {"sample_id": "known", "query": "Known?", "golden_answer": "By a person."},
    {"sample_id": "lucky", "query": "Lucky?", "paths": [[{"tool": "look", "args": {"id": 1}}]]},
    {"sample_id": "wrong", "query": "Wrong?"},
]
RUNS = [
    {"sample_id": "good", "trial": 0, "answer": "Passable.", "grade": "acceptable"},
    {"sample_id": "good", "trial": 1, "answer": "Best.\n", "grade": "golden", "latency_ms": 900},
    {"sample_id": "good", "variant": 1, "answer": "Also best.", "grade": "golden"},
    {"sample_id": "known", "answer": "By the agent.", "grade": "golden"},
    {
        "sample_id": "lucky",
        "answer": "Guessed.",
        "grade": "golden",
        "calls": [call("look", {"id": "13812345678"})],
    },
    {"sample_id": "wrong", "answer": "Ring 13812345678.", "grade": "wrong"},
]


@pytest.fixture(scope="package")
def prepared(tmp_path_factory):
    workspace = Workspace.init(tmp_path_factory.mktemp("evaluated") / "workspace", now="2027-01-01T08:00:00Z")
    import_samples(workspace, SAMPLES)
    ingest(workspace, RUNS)
    return workspace.path


@pytest.fixture
def evaluated(prepared, workspace):
    shutil.copytree(prepared, workspace.path, dirs_exist_ok=True)
    return workspace


@pytest.fixture
def held(workspace):
    """Some columns of a set's draft, or else of its latest version."""

    def rows(name, columns="sample_id"):
        newest = f"select max(coalesce(set_version, 999)) from samples where set_name = '{name}'"
        return workspace.sql(
            f"select {columns} from samples where set_name = '{name}' "
            f"and coalesce(set_version, 999) = ({newest}) order by all"
        ).rows()

    return rows
