"""A natural-language-inference model from the Hugging Face hub, or from a folder."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from evalmart.core.errors import RefusedError

_BATCH_SIZE = 8


class Inference(NamedTuple):
    entailment: float
    contradiction: float


class NliModel:
    def __init__(self, name: str) -> None:
        try:
            import torch
            from transformers import AutoModelForSequenceClassification, AutoTokenizer
            from transformers.utils.logging import disable_progress_bar
        except ImportError:
            raise RefusedError(
                "The local judge needs its extra: pip install 'evalmart[local-judge]'"
            ) from None
        disable_progress_bar()
        # bfloat16 is three times as fast on a processor that has it, and far slower on one that doesn't.
        dtype = torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else torch.float32
        try:
            self._tokenizer = AutoTokenizer.from_pretrained(name)
            self._model = AutoModelForSequenceClassification.from_pretrained(name, dtype=dtype).eval()
        except (OSError, ValueError) as error:
            raise RefusedError(f"judge.local_model: {name} could not be loaded.", [str(error)]) from None
        self._model.to("cuda" if torch.cuda.is_available() else "cpu")
        labels = {label.lower(): index for index, label in self._model.config.id2label.items()}
        if not labels.keys() >= set(Inference._fields):
            raise RefusedError(f"judge.local_model: {name} is no NLI model; its labels are {sorted(labels)}.")
        self._columns = [labels[label] for label in Inference._fields]

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """For each premise and hypothesis."""
        import torch

        results: dict[tuple[str, str], Inference] = {}
        # Pairs of like length waste the least on padding.
        pending = iter(sorted(dict.fromkeys(pairs), key=lambda pair: len("".join(pair).encode())))
        while batch := list(islice(pending, _BATCH_SIZE)):
            premises, hypotheses = map(list, zip(*batch, strict=True))
            tokens = self._tokenizer(
                premises, hypotheses, padding=True, truncation=True, max_length=512, return_tensors="pt"
            )
            with torch.inference_mode():
                logits = self._model(**tokens.to(self._model.device)).logits
            chances = logits.float().softmax(-1)[:, self._columns].tolist()
            results.update(zip(batch, map(Inference._make, chances), strict=True))
        return [results[pair] for pair in pairs]
