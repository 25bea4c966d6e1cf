"""The rules, and planning a model's job, on answers that all differ, in Chinese and English."""

import random

import polars as pl

from evalmart import Workspace
from evalmart.contracts import input_contract
from evalmart.core.settings.judge import JudgeSettings
from evalmart.judging import check_answers
from tests.benchmarks.harness import timed, timed_cli

RUNS_PER_SAMPLE = 10
LANGUAGES = [
    {
        "points": ["{days}天", "{fee}元", "发票"],
        "answer": "您好，订单{order}签收后 {days} 天内可以申请退货，运费为{fee:,}元，"
        "请保留发票和原包装。退款会原路返回。",
        "refusal": "抱歉，知识库中没有找到订单{order}的相关信息，建议您联系人工客服。",
    },
    {
        "points": ["{days} days", "${fee}", "receipt"],
        "answer": "You can return order {order} within {days} days of delivery. Shipping costs ${fee:,}, and "
        "you'll need the receipt and the original box. The refund goes back to your card.",
        "refusal": "Sorry, I don't have any information about order {order}. Please contact support.",
    },
]


def inputs(size, seed):
    chance = random.Random(seed)
    samples, runs = [], []
    for index in range(max(1, size // RUNS_PER_SAMPLE)):
        language = chance.choice(LANGUAGES)
        facts = {"days": chance.randint(2, 90), "fee": chance.randint(5, 3000), "order": index}
        spellings = [point.format(**facts) for point in language["points"]]
        samples.append(
            {
                "sample_id": str(index),
                "query": f"Question {index}",
                "golden_answer": language["answer"].format(**facts),
                "answerability": "answerable",
                "key_points": [{"text": text, "any_of": [text], "core": True} for text in spellings],
                "source_docs": [f"doc{index}"],
            }
        )
        for trial in range(RUNS_PER_SAMPLE):
            stated = facts | {"order": f"{index}{trial}"}
            if chance.random() < 0.2:
                stated["fee"] += 1000
            wording = language["refusal" if chance.random() < 0.05 else "answer"]
            passage = {"doc_id": f"doc{index + (trial == 0)}", "text": samples[-1]["golden_answer"]}
            runs.append({"sample_id": str(index), "answer": wording.format(**stated), "retrieved": [passage]})
    sample_index = (pl.int_range(pl.len()) // RUNS_PER_SAMPLE).cast(pl.UInt32)
    return (
        input_contract("sample").of_rows(samples),
        input_contract("run").of_rows(runs).with_columns(sample_index=sample_index),
    )


def run(size, seed, folder):
    samples, runs = inputs(size, seed)
    yield timed("grade by rules", runs.height, lambda: check_answers(samples, runs, JudgeSettings()))
    bare = input_contract("sample").conform(samples.select("answerability"))
    yield timed("rules with no references", runs.height, lambda: check_answers(bare, runs, JudgeSettings()))

    workspace = Workspace.init(folder / "judging")
    samples.write_parquet(folder / "samples.parquet")
    runs.drop("sample_index").write_parquet(folder / "runs.parquet")
    workspace.import_set("main", folder / "samples.parquet")
    workspace.ingest("runs", folder / "runs.parquet")
    yield timed_cli("plan a judging job", runs.height, "-C", workspace.path, "judge", "--local", "--dry-run")
