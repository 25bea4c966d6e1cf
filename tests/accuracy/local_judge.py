"""The local judge against people: python -m tests.accuracy.local_judge DATA CACHE

CACHE is a file that keeps the model's outputs, so that a second run is quick.
"""

import json
import sys
import tomllib
from functools import cache
from pathlib import Path

import numpy as np
from scipy.stats import bootstrap, mannwhitneyu, spearmanr

from evalmart.core.settings.judge import DEFAULT_LOCAL_MODEL
from evalmart.judging.local.judge import LocalJudge
from evalmart.judging.local.nli import Inference, NliModel
from evalmart.judging.verdicts import Case, KeyPoint, judgment_rows
from tests.accuracy import datasets


def remembering(path):
    path.touch()
    rows = map(json.loads, path.read_text(encoding="utf-8").splitlines())
    known = {(premise, claim): Inference(*chances) for premise, claim, *chances in rows}
    model = cache(lambda: NliModel(DEFAULT_LOCAL_MODEL))

    def infer(pairs):
        if new := [pair for pair in pairs if pair not in known]:
            known.update(zip(new, model()(new), strict=True))
            with path.open("a", encoding="utf-8") as file:
                file.writelines(json.dumps([*pair, *known[pair]]) + "\n" for pair in new)
        return [known[pair] for pair in pairs]

    return infer


def faithfulness(judge, rated):
    case = Case(answer=rated.answer, evidence=rated.passages, metrics=["faithfulness"])
    return judgment_rows(case, judge.judge(case).verdict)[0]["value"]


def rank_agreement(scored):
    ours, people = np.array([[score, rated.rating] for rated, score in scored]).T
    published = {name: [rated.published[name] for rated, _ in scored] for name in ("Ragas", "ROUGE-L")}
    figures = {name: spearmanr(scores, people)[0] for name, scores in {"ours": ours, **published}.items()}
    lead = bootstrap(
        (ours, published["Ragas"], people),
        lambda a, b, truth: spearmanr(a, truth)[0] - spearmanr(b, truth)[0],
        paired=True,
        n_resamples=2000,
        method="percentile",
        rng=0,
    ).confidence_interval
    return figures | {"lead over Ragas from": lead.low, "to": lead.high}


def separation(scored):
    good, bad = (np.array([score for rated, score in scored if rated.rating == label]) for label in (1, 0))
    auc = mannwhitneyu(good, bad)[0] / len(good) / len(bad)
    return {"AUC": auc, "faithful passed": (good == 1).mean(), "unfaithful caught": (bad < 1).mean()}


def show(name, figures):
    print(name, *(f"{label} {value:.3f}" for label, value in figures.items()), sep="; ", flush=True)


def key_points(judge):
    answers = tomllib.loads(Path(__file__).with_name("key_points.toml").read_text(encoding="utf-8"))[
        "answers"
    ]
    for label in ("hit", "missed"):
        cases = [
            Case(
                answer=a["text"],
                key_points=[KeyPoint(text=text) for text in a[label]],
                metrics=["completeness"],
            )
            for a in answers
        ]
        found = [point.verdict for case in cases for point in judge.judge(case).verdict.key_points]
        print(f"key points {label}: {found.count(label)} of {len(found)}")


if __name__ == "__main__":
    folder, outputs = map(Path, sys.argv[1:])
    local = LocalJudge(DEFAULT_LOCAL_MODEL, [])
    local.infer = remembering(outputs)
    key_points(local)
    for dataset in (datasets.mtrag, datasets.begin, datasets.uhgeval):
        measure = rank_agreement if dataset is datasets.mtrag else separation
        everything = [(rated, faithfulness(local, rated)) for rated in dataset(folder)]
        for part in ("tuning", "held-out", None):
            chosen = [(rated, score) for rated, score in everything if part in (rated.part, None)]
            scored = [(rated, score) for rated, score in chosen if score is not None]
            show(f"{dataset.__name__}, {part or 'all'}, {len(scored)} of {len(chosen)}", measure(scored))
        if dataset is datasets.mtrag:
            filled = [(rated, 1.0 if score is None else score) for rated, score in everything]
            show("mtrag, all, with no claims counted as faithful", measure(filled))
