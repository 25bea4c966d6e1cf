"""Measures merging, suggestions and `$from` on public data, for docs/mining.md.

python -m tests.accuracy.mining DATA_FOLDER [--model NAME]
"""

import argparse
import gzip
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

import polars as pl

from evalmart import Workspace
from evalmart.contracts import input_contract
from evalmart.core.settings import Settings
from evalmart.mining.drafting import draft_paths
from evalmart.readers import read


def banking77(data, file):
    return pl.read_csv(data / "banking77" / file).select(query="text", label="category")


def ha_intents(data, *, is_tuning):
    """Split by intent, in alphabetical order: the odd ones were tuned on."""
    columns = dict.fromkeys(["text", "intent", "group"], pl.String)
    rows = pl.read_ndjson(data / "ha-intents-zh" / "sentences.jsonl", schema=columns)
    half = rows.filter(pl.col("intent").rank("dense") % 2 == int(is_tuning))
    return half.select(query="text", label="group")


def grouping(labelled, folder, model=None):
    """Mines the questions as logs, at the default settings. Only distinct wordings are counted."""
    workspace = Workspace.init(folder / "workspace")
    if model:
        (workspace.path / "evalmart.toml").write_text(f"mining.embeddings.model = {json.dumps(model)}")
    labelled = labelled.with_columns(id=pl.int_range(pl.len()).cast(pl.String))
    labelled.select("id", "query").write_parquet(folder / "logs.parquet")
    workspace.ingest("logs", folder / "logs.parquet")
    workspace.mine()
    wordings = workspace.sql("select candidate_id, record[6:] as id from candidate_wordings").join(
        labelled, on="id"
    )
    pairs = wordings.join(wordings, on="candidate_id").filter(pl.col("id") != pl.col("id_right"))
    right = pairs.filter(pl.col("label") == pl.col("label_right"))
    # A suggestion is judged by the question that it shows.
    shown = workspace.sql("select candidate_id as suggested_id, query from candidates").join(
        wordings.select(pl.col("query").str.strip_chars(), "label"), on="query"
    )
    suggested = workspace.sql("from candidate_suggestions").join(shown, on="suggested_id")
    helped = wordings.join(suggested, on=["candidate_id", "label"], how="semi")
    return {
        "wordings": wordings.height,
        "merged_pairs": pairs.height // 2,
        "precision": right.height / pairs.height,
        "merged_rightly": right["id"].n_unique() / wordings.height,
        "right_in_top_five": helped.height / wordings.height,
    }


def _drafted(runs):
    """The first path drafted from each run on its own."""
    frame = pl.DataFrame(runs, {"question": pl.String, "calls": input_contract("run").schema["calls"]})
    frame = frame.with_columns(key=pl.int_range(pl.len()).cast(pl.String), is_abnormal=False, free_tools=[])
    return {int(key): json.loads(paths)[0] for key, paths in draft_paths(frame, Settings()).rows()}


def _links(path):
    """{(step, argument): (source step, field)}"""
    ids = [step["id"] for step in path]
    return {
        (position, name): (ids.index(re.match(r"\w+", rule["$from"])[0]), rule["$from"].partition(".")[2])
        for position, step in enumerate(path)
        for name, rule in step.get("args", {}).items()
        if isinstance(rule, dict) and "$from" in rule
    }


def nestful(data):
    """NESTFUL has links but no results. Each result here is synthetic: the call's arguments echoed,
    and a value of its own in each output field of the tool's specification."""
    tasks = json.loads((data / "nestful" / "executable-data.json").read_text())
    specs = json.loads((data / "nestful" / "executable-spec.json").read_text())
    outputs = {spec["name"]: list(spec.get("output_parameters") or {}) for spec in specs}
    runs, expected = [], []
    for task in tasks:
        steps = [step for step in task["output"] if step["name"] != "var_result"]
        labels = [step.get("label") for step in steps]
        links, results, calls = {}, [], []
        for position, step in enumerate(steps):
            args = dict(step["arguments"])
            for name, value in args.items():
                found = re.fullmatch(r"\$(var\d+)\.(\w+)\$", str(value))
                if found and found[1] in labels[:position]:
                    source = labels.index(found[1])
                    links[position, name] = source, found[2]
                    args[name] = results[source].setdefault(found[2], f"value-{source}-{found[2]}")
            own = {field: f"value-{position}-{field}" for field in outputs.get(step["name"], [])}
            results.append({**own, "request": args})
            calls.append({"tool": step["name"], "args": json.dumps(args), "status": "ok"})
        calls = [{**call, "result": json.dumps(result)} for call, result in zip(calls, results, strict=True)]
        runs.append({"question": task["input"], "calls": calls})
        expected.append(links)
    drafted = _drafted(runs)
    found = {(task, *link) for task, path in drafted.items() for link in _links(path).items()}
    wanted = {(task, *link) for task, links in enumerate(expected) for link in links.items()}
    return {"links": len(wanted), "inferred": len(found), "right": len(found & wanted)}


def tau_bench(data):
    """Drafts from each rewarded run, and tries each inferred link on the task's other rewarded runs."""
    with gzip.open(data / "tau-bench" / "gpt-4o-airline.json.gz") as file:
        rewarded = [run for run in json.load(file) if run["reward"] == 1]
    transcripts = pl.DataFrame({"messages": [json.dumps(run["traj"]) for run in rewarded]})
    read_calls = pl.concat(batch.rows for batch in read(transcripts, "run"))["calls"].to_list()
    runs = [
        {
            "question": " ".join(turn["content"] for turn in run["traj"] if turn["role"] == "user"),
            "calls": [
                {**c, "status": "error" if (c["result"] or "").startswith("Error") else "ok"} for c in calls
            ],
        }
        for run, calls in zip(rewarded, read_calls, strict=True)
    ]
    drafted = _drafted(runs)
    counts = Counter(runs=len(runs), drafted=len(drafted))
    for index, path in drafted.items():
        links = {
            (path[step]["tool"], name, path[source]["tool"])
            for (step, name), (source, _) in _links(path).items()
        }
        counts["links"] += len(links)
        for tool, name, sources in _unsaid_arguments(runs[index]):
            if name.endswith("_id") and sources:
                counts["looked_up_ids"] += 1
                counts["looked_up_ids_linked"] += any((tool, name, source) in links for source in sources)
        others = [
            runs[i]
            for i, run in enumerate(rewarded)
            if i != index and run["task_id"] == rewarded[index]["task_id"]
        ]
        for tool, name, source in links:
            tried = [
                source in found[2]
                for run in others
                for found in _unsaid_arguments(run)
                if found[:2] == (tool, name)
            ]
            counts["links_tried"] += bool(tried)
            counts["links_held"] += bool(tried) and all(tried)
    return dict(counts)


def _unsaid_arguments(run):
    """Each text argument that the user never typed, with the tools whose earlier results contain it."""
    for position, call in enumerate(run["calls"]):
        for name, value in json.loads(call["args"]).items():
            if (
                call["status"] == "ok"
                and isinstance(value, str)
                and value.lower() not in run["question"].lower()
            ):
                earlier = run["calls"][:position]
                yield call["tool"], name, {c["tool"] for c in earlier if value in (c["result"] or "")}


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    options = parser.parse_args()
    sets = {
        "banking77 test": banking77(options.data, "test.csv"),
        "banking77 train (tuned on)": banking77(options.data, "train.csv.gz"),
        "ha-intents-zh half B": ha_intents(options.data, is_tuning=False),
        "ha-intents-zh half A (tuned on)": ha_intents(options.data, is_tuning=True),
    }
    for name, labelled in sets.items():
        with tempfile.TemporaryDirectory() as folder:
            print(name, grouping(labelled, Path(folder), options.model), flush=True)
    print("nestful", nestful(options.data))
    print("tau-bench", tau_bench(options.data))
