"""Misses and false alarms on real text. `pytest -s` prints the figures of docs/privacy.md."""

import gzip
import json
import random
import re
import zipfile

import polars as pl
import pytest

from evalmart.core.settings.masking import MaskingSettings
from evalmart.masking import PLACEHOLDER, mask


def masked(texts):
    return mask(pl.DataFrame({"text": texts}), ["text"], MaskingSettings())["text"].to_list()


def test_crosswoz_loses_the_phone_numbers_of_its_dialogue_acts_and_nothing_else(public_data):
    with zipfile.ZipFile(public_data / "crosswoz/val.json.zip") as archive:
        turns = [turn for talk in json.loads(archive.read("val.json")).values() for turn in talk["messages"]]
    numbers, left, unlabelled = [], [], []
    for turn, result in zip(turns, masked([turn["content"] for turn in turns]), strict=True):
        labelled = " ".join(value for _, _, slot, value in turn["dialog_act"] if slot == "电话")
        found = [n for n in re.findall(r"[0-9-]{7,}", labelled) if n in turn["content"]]
        numbers += found
        left += [number for number in found if number in result and not number.startswith(("400", "800"))]
        if not found and result != turn["content"]:
            unlabelled.append(turn["content"])
    service = sum(number.startswith(("400", "800")) for number in numbers)
    print(len(turns), "turns", len(numbers), "numbers", service, "service lines; left", left, unlabelled)
    # Eight digits with no area code and no label could be anything.
    assert all(len(number) == 8 for number in left)
    assert len(left) <= 0.02 * len(numbers)
    assert all(re.search(r"010-?[0-9]{8}|1[3-9][0-9]{9}", text) for text in unlabelled)


def test_text_with_no_personal_value_is_unchanged(public_data):
    questions = pl.concat(pl.read_csv(public_data / "banking77" / n) for n in ("train.csv.gz", "test.csv"))
    complaints = pl.read_csv(public_data / "cfpb-complaints/complaints_sample.csv", infer_schema=False)
    for frame in (questions, complaints):
        assert mask(frame, frame.columns, MaskingSettings()).equals(frame)


def test_tau_bench_loses_its_addresses_and_keeps_its_ids_prices_and_json(public_data):
    with gzip.open(public_data / "tau-bench/gpt-4o-airline.json.gz") as stream:
        texts = [json.dumps(message) for run in json.load(stream) for message in run["traj"][1:]]
    address = r"[\w.]+@\w+\.com"
    print(len(texts), "messages", sum(len(re.findall(address, text)) for text in texts), "addresses")
    for text, result in zip(texts, masked(texts), strict=True):
        assert json.loads(re.sub(PLACEHOLDER, "?", result)) == json.loads(re.sub(address, "?", text))


@pytest.mark.parametrize(
    ("length", "most"), [(10, 0.01), (11, 0.09), (12, 0.01), (16, 0.05), (18, 0.01), (19, 0.01)]
)
def test_random_ids_survive_beside_a_label_and_mostly_without_one(length, most):
    rng = random.Random(length)
    ids = [str(rng.randrange(10 ** (length - 1), 10**length)) for _ in range(5000)]
    labelled = [f"订单号{number}" for number in ids]
    assert masked(labelled) == labelled
    lost = sum(result != number for number, result in zip(ids, masked(ids), strict=True)) / len(ids)
    print(length, "digits:", lost)
    assert lost <= most
