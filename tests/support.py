"""Small inputs, and ways to look at a workspace, for tests of every area."""

import json

from polars.testing import assert_frame_equal


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path


def import_samples(workspace, samples, name="main", **options):
    return workspace.import_set(
        name, write_jsonl(workspace.path.parent / "samples.jsonl", samples), **options
    )


def ingest(workspace, rows, eval_id="v1", kind="runs", **options):
    file = write_jsonl(workspace.path.parent / f"{kind}.jsonl", rows)
    return workspace.ingest(kind, file, eval_id=eval_id, **options)


def land(workspace, name, rows):
    return write_jsonl(workspace.path / "landing" / name, rows)


def call(tool, args=None, result="fine", **fields):
    return {"tool": tool, "args": args or {}, "result": result, **fields}


def rows_of(workspace, query):
    return workspace.sql(query).rows()


def stored_state(workspace):
    """The manifest and the data files: equal before and after a command that changed nothing."""
    warehouse = workspace.path / "warehouse"
    return (warehouse / "manifest.json").read_bytes(), sorted(warehouse.glob("*/*.parquet"))


def assert_same_results(one, other):
    marts = ["metrics_overall", "metrics_by_scenario", "metrics_by_tool", "metrics_by_failure"]
    for table in ["run_scores", "deviations", "calls", *marts]:
        query = f"from {table} order by all"
        assert_frame_equal(one.sql(query), other.sql(query), check_exact=True)
