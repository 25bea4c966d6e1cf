"""Public data with people's labels, each split into a part for tuning and a held-out part."""

import csv
import gzip
import json
import random
from dataclasses import dataclass
from statistics import mean


@dataclass(frozen=True)
class Rated:
    part: str
    answer: str
    passages: list[str]
    rating: float
    published: dict | None = None


def mtrag_answers(folder):
    """Each rated answer with its task, its passages and its part. Conversations are split whole."""
    with gzip.open(folder / "mtrag/reference_subset_with_human_evaluations.json.gz") as file:
        data = json.load(file)
    documents = {document["document_id"]: document["text"] for document in data["documents"]}
    tasks = {task["task_id"]: task for task in data["tasks"]}
    tuning = sorted({task_id.split("<::>")[0] for task_id in tasks})[::2]
    for answer in data["evaluations"]:
        task = tasks[answer["task_id"]]
        part = "tuning" if answer["task_id"].split("<::>")[0] in tuning else "held-out"
        yield answer, task, [documents[context["document_id"]] for context in task["contexts"]], part


def mtrag(folder):
    """The 318 answers by models, with the mean of their raters' faithfulness, from 1 to 4."""
    for answer, _, passages, part in mtrag_answers(folder):
        if answer["model_id"] != "reference":
            notes = answer["annotations"]
            rating = mean(int(vote["value"]) for vote in notes["faithfulness"].values())
            published = {
                "Ragas": notes["rl_f"]["composite"]["value"],
                "ROUGE-L": notes["RougeL"]["system"]["value"],
            }
            yield Rated(part, answer["model_response"], passages, rating, published)


def begin(folder):
    """The development set, and a seeded 800 of the test set. 1 is fully attributable."""
    for part, opener, name in [
        ("tuning", open, "begin_dev_wow.tsv"),
        ("held-out", gzip.open, "begin_test_wow.tsv.gz"),
    ]:
        with opener(folder / "begin" / name, "rt", encoding="utf-8") as file:
            rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        for row in random.Random(0).sample(rows, min(800, len(rows))):
            yield Rated(part, row["response"], [row["knowledge"]], row["begin_label"] == "Fully attributable")


def uhgeval(folder):
    """A seeded 300 articles, each the evidence for a hallucinated sentence and the real one."""
    with gzip.open(folder / "uhgeval-zh/uhgeval_concise_even.jsonl.gz", "rt", encoding="utf-8") as file:
        articles = [json.loads(line) for line in file]
    for index, article in enumerate(random.Random(0).sample(articles, 300)):
        part = "tuning" if index < 100 else "held-out"
        passages = [article["newsBeginning"], article["newsRemainder"]]
        yield Rated(part, article["hallucinatedContinuation"], passages, False)
        yield Rated(part, article["realContinuation"], passages, True)
