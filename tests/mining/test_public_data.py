import json
import zipfile

from evalmart.core.bundled import DATA
from tests.accuracy import mining as accuracy
from tests.benchmarks.bench_mining import log_lines
from tests.support import rows_of, write_jsonl


def accounted(workspace):
    return workspace.sql("select sum(row_count)::int from mining_funnel").item()


def test_day_one_goes_from_logs_and_tickets_to_a_published_set(workspace, cli):
    log_lines(300, seed=1).write_csv(workspace.path / "chats.csv")
    for command in (
        ["ingest", "logs", DATA / "demo" / "logs.jsonl", workspace.path / "chats.csv"],
        ["ingest", "tickets", DATA / "demo" / "tickets.csv"],
        ["mine"],
        ["mine", "list"],
        ["mine", "suggestions"],
    ):
        assert cli(*command).status == 0
    query, id = workspace.candidates().select("query", "candidate_id").row(0)
    assert query in cli("mine", "show", id).out
    done = cli("mine", "accept", "--to", "golden", "--pick", 100, "--publish")
    assert done.status == 0
    assert "no abnormal samples" in done.err
    assert rows_of(
        workspace, "select set_version, count(distinct query) from current_samples group by all"
    ) == [(1, 100)]


def test_banking77_is_merged_safely_and_suggested_well(public_data, tmp_path):
    measured = accuracy.grouping(accuracy.banking77(public_data, "test.csv"), tmp_path)
    assert measured["precision"] >= 0.95
    assert measured["right_in_top_five"] >= 0.9
    # What character TF-IDF links at that precision.
    assert measured["merged_rightly"] > 0.12


def test_chinese_commands_are_merged_safely(public_data, tmp_path):
    measured = accuracy.grouping(accuracy.ha_intents(public_data, is_tuning=False), tmp_path)
    assert measured["precision"] >= 0.95
    assert measured["merged_rightly"] > 0.12


def test_the_links_of_nestful_are_inferred(public_data):
    measured = accuracy.nestful(public_data)
    assert measured["right"] == measured["inferred"] == measured["links"] > 100


def test_every_rewarded_run_of_tau_bench_gives_a_path(public_data):
    measured = accuracy.tau_bench(public_data)
    assert measured["drafted"] == measured["runs"] == 84
    assert measured["looked_up_ids_linked"] == measured["looked_up_ids"]


def test_real_tickets_become_a_set(public_data, workspace, cli):
    mapping = ["query=Consumer complaint narrative", "id=Complaint ID", "scenario=Product"]
    file = public_data / "cfpb-complaints" / "complaints_sample.csv"
    cli("ingest", "tickets", file, *(part for pair in mapping for part in ("--map", pair)))
    workspace.mine()
    assert accounted(workspace) == 109
    samples = workspace.accept_candidates("complaints", pick=50, publish=True).samples
    assert (samples.height, samples["scenario"].count(), samples["golden_answer"].count()) == (50, 50, 0)


def test_real_dialogues_become_a_set_with_their_history(public_data, workspace, tmp_path):
    with zipfile.ZipFile(public_data / "crosswoz" / "val.json.zip") as archive:
        dialogues = json.loads(archive.read("val.json"))
    rows = [
        {"id": id, "messages": dialogue["messages"], "is_resolved": True}
        for id, dialogue in dialogues.items()
    ]
    workspace.ingest("logs", write_jsonl(tmp_path / "dialogues.jsonl", rows))
    workspace.mine()
    assert accounted(workspace) == sum(turn["role"] == "usr" for row in rows for turn in row["messages"])
    samples = workspace.accept_candidates("travel", pick=100, publish=True).samples
    openings = {row["messages"][0]["content"].strip() for row in rows}
    assert samples.height == 100
    assert samples["history"].count() > 0
    for query, variants, history in samples.select("query", "variants", "history").rows():
        assert history or openings & {query, *(variants or [])}
