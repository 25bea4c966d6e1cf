"""How often the rules decide, and how often they are right: python -m tests.accuracy.rules [DATA]"""

import gzip
import json
import sys
import tomllib
from pathlib import Path

import polars as pl

from evalmart.contracts import input_contract
from evalmart.core.settings.judge import JudgeSettings
from evalmart.judging import admits_limit, check_answers, is_refusal
from tests.accuracy.datasets import mtrag_answers

HERE = Path(__file__).parent


def sample_of(spec):
    points = [[spelling for spelling in point if spelling != "?"] for point in spec.get("points", [])]
    key_points = [
        {"text": spellings[0], "any_of": spellings, "core": "?" not in point}
        for spellings, point in zip(points, spec.get("points", []), strict=True)
    ]
    return {**spec, "key_points": key_points}


def written(part):
    """Each synthetic answer as its sample, its text and its label."""
    for spec in tomllib.loads((HERE / f"answers_{part}.toml").read_text(encoding="utf-8"))["samples"]:
        for label in ("golden", "acceptable", "wrong"):
            for answer in spec.get(label, []):
                yield sample_of(spec), answer, label


def halluqa(folder):
    """Real answers by two models, labelled by GPT-4 as hallucinated or not."""
    points = tomllib.loads((HERE / "halluqa_points.toml").read_text(encoding="utf-8"))
    for path in sorted((folder / "halluqa-zh").glob("*.json.gz")):
        for row in json.loads(gzip.decompress(path.read_bytes())):
            if str(row["question_id"]) in points and isinstance(row["is_hallucination"], bool):
                spec = {"query": row["question"], "points": points[str(row["question_id"])]}
                yield sample_of(spec), row["response"], "wrong" if row["is_hallucination"] else "golden"


def graded(cases):
    samples, answers, labels = zip(*cases, strict=True)
    runs = input_contract("run").of_rows([{"answer": answer} for answer in answers])
    frame = input_contract("sample").of_rows(list(samples))
    checks = check_answers(frame, runs.with_row_index("sample_index"), JudgeSettings())
    return checks.with_columns(frame["query"], runs["answer"], label=pl.Series(labels))


def summary(checks):
    grade, label = pl.col("rule_grade"), pl.col("label")
    return checks.select(
        answers=pl.len(),
        decided=grade.count(),
        right=(grade == label).sum(),
        false_wrong=((grade == "wrong") & (label != "wrong")).sum(),
        false_pass=((grade != "wrong") & (label == "wrong")).sum(),
        precision=(grade == label).mean().round(3),
        decided_with_points=grade.is_not_null().filter(pl.col("key_point_count") > 0).mean().round(3),
    ).row(0, named=True)


def mtrag_refusals(folder):
    """The published flag says whether an answer suits its question's answerability."""
    rows = [
        {
            "part": part,
            "answer": answer["model_response"],
            "answerability": task["Answerability"][0],
            "is_reference": answer["model_id"] == "reference",
            "suits": answer["annotations"]["conditional_idk"]["composite"]["value"] == 1,
        }
        for answer, task, _, part in mtrag_answers(folder)
        if task["Answerability"][0] != "CONVERSATIONAL"
    ]
    return pl.DataFrame(rows).with_columns(
        declines=(pl.col("answerability") == "UNANSWERABLE") == pl.col("suits"),
        is_refusal=is_refusal(pl.col("answer")),
        admits_limit=admits_limit(pl.col("answer")),
    )


if __name__ == "__main__":
    for part in ("tuning", "held_out"):
        print(part, summary(graded(written(part))))
    for folder in map(Path, sys.argv[1:]):
        print("halluqa-zh", summary(graded(halluqa(folder))))
        counts = mtrag_refusals(folder).group_by("part", "declines")
        print(counts.agg(pl.len(), pl.col("is_refusal", "admits_limit").sum()).sort("part", "declines"))
