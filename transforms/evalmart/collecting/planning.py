"""Which runs to make, and what the agent is given: a question and its setting, and no reference."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import count
from zoneinfo import ZoneInfo

import polars as pl

from evalmart.collecting.replies import Request
from evalmart.core.errors import RefusedError
from evalmart.sets import exporting, store
from evalmart.sets.columns import columns_of
from evalmart.warehouse import Snapshot

KEY = ["sample_id", "variant", "trial"]


class Plan:
    def __init__(self, snapshot: Snapshot, reference: str, columns: Sequence[str]) -> None:
        name, version = store.parse_reference(reference)
        self.pin = name, store.published_version(snapshot, name, version)
        self._label = store.part_name(*self.pin)
        self._snapshot, self._columns = snapshot, columns
        self._wordings = exporting.questions(snapshot, *self.pin)
        if self._wordings.is_empty():
            raise RefusedError(f"{self._label} has no active sample to ask.")
        own = sorted(columns_of(snapshot, name).own)
        if unknown := [column for column in columns if column not in own]:
            raise RefusedError(
                f"{self._label} has no column of your own called {unknown[0]!r}. "
                f"Those that the agent can be given are: {', '.join(own) or 'none'}."
            )

    def new_eval_id(self, system: str | None, now: datetime) -> str:
        taken = set(self._snapshot.read("evals")["eval_id"])
        local = now.astimezone(ZoneInfo(self._snapshot.settings.timezone))
        name = f"{system or self.pin[0]}-{local:%Y%m%d-%H%M%S}"
        return next(free for n in count(1) if (free := name + (f"-{n}" if n > 1 else "")) not in taken)

    def questions(
        self, eval_id: str, system: str | None, trials: int, has_variants: bool, done: pl.DataFrame
    ) -> pl.DataFrame:
        """One row per run still to make. Every question is asked once before any is asked again."""
        self._check_evaluation(eval_id, system)
        stored = self._snapshot.read("runs", evals=[eval_id], columns=KEY)
        wordings = self._wordings if has_variants else self._wordings.filter(variant=0)
        wanted = pl.DataFrame({"trial": range(trials)}).join(
            wordings, how="cross", maintain_order="left_right"
        )
        return wanted.join(pl.concat([stored, done]), on=KEY, how="anti", maintain_order="left")

    def requests(self, questions: pl.DataFrame, eval_id: str) -> Iterator[Request]:
        for row in questions.iter_rows(named=True):
            own = json.loads(row["extra"] or "{}") if self._columns else {}
            yield {
                "eval_id": eval_id,
                **{name: row[name] for name in ("set_name", "set_version", *KEY, "query")},
                **{name: json.loads(row[name] or "[]") for name in ("history", "faults", "tools")},
                "columns": {name: own.get(name) for name in self._columns},
            }

    def _check_evaluation(self, eval_id: str, system: str | None) -> None:
        for known in self._snapshot.read("evals").filter(eval_id=eval_id).iter_rows(named=True):
            if (known["set_name"], known["set_version"]) != self.pin:
                raise RefusedError(f"Evaluation {eval_id!r} is not of {self._label}. Give another --eval.")
            if system and known["system"] != system:
                raise RefusedError(
                    f"Evaluation {eval_id!r} is of another system than {system!r}. Give another --eval."
                )
