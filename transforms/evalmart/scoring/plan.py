"""The samples' paths as columns: samples have paths, paths have steps, and steps have rules."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from pydantic_core import from_json

from evalmart.scoring import json_text
from evalmart.scoring.arrays import NONE, Bools, Ints, expand, look_up, marked, offsets
from evalmart.scoring.order import StepOrder
from evalmart.scoring.paths import Reference, Step, parse_paths
from evalmart.scoring.rules import Rules


class Plan:
    def __init__(self, samples: pl.DataFrame) -> None:
        by_sample = [parse_paths(text) if text else [] for text in samples["paths"]]
        paths = [path for paths in by_sample for path in paths]
        self.sample_paths = _offsets(by_sample)
        self.path_sample = expand(self.sample_paths, np.arange(samples.height))[0]
        self.path_steps = _offsets(paths)

        self.steps = steps = [step for path in paths for step in path]
        self.step_path = expand(self.path_steps, np.arange(len(paths)))[0]
        self.step_index = np.arange(len(steps)) - self.path_steps[self.step_path]
        self.step_ids = pl.Series([step.id for step in steps], dtype=pl.String)
        self.step_tools = pl.Series([step.tool for step in steps], dtype=pl.String)
        self.is_strict = _bools(step.strict for step in steps)
        self.is_optional = _bools(step.optional for step in steps)
        self.may_fail = _bools(step.may_fail for step in steps)
        self.is_critical = _bools(step.critical for step in steps)
        self.max_age_s = np.array([step.max_age_s for step in steps], np.float64)
        self.needs_live_data = ~np.isnan(self.max_age_s)

        orders: dict[tuple[Any, ...], int] = {}
        self.step_order = _ints(
            orders.setdefault((step.after, step.is_after_written, step.critical), len(orders))
            for step in steps
        )
        self.orders = [StepOrder(*order) for order in orders]

        self.places = Places(steps, self.path_steps[self.step_path])
        self._read_rules()
        self._read_tools(samples)

    def _read_rules(self) -> None:
        steps = self.steps
        arguments = [(at, *item) for at, step in enumerate(steps) for item in step.args.items()]
        self.step_arguments = _offsets([step.args for step in steps])
        self.argument_rules = Rules([rule for _, _, rule in arguments])
        self.argument_names = pl.Series([name for _, name, _ in arguments], dtype=pl.String)
        names = self.argument_names.unique()
        self.argument_pointers = self.argument_names.replace(
            names, pl.Series([json_text.pointer([name]) for name in names], dtype=pl.String)
        )
        self.argument_place = _ints(
            self.places.find(at, rule.source) if rule.source else NONE for at, _, rule in arguments
        )

        argument_step = _ints(at for at, _, _ in arguments)
        self.has_source = marked(argument_step[self.argument_place != NONE], len(steps))

        conditions = [(at, *item) for at, step in enumerate(steps) for item in step.when.items()]
        self.step_conditions = _offsets([step.when for step in steps])
        self.condition_rules = Rules([rule for _, _, rule in conditions])
        self.condition_place = _ints(self.places.find(at, reference) for at, reference, _ in conditions)

    def _read_tools(self, samples: pl.DataFrame) -> None:
        texts = samples["tools"].drop_nulls().unique()
        names = pl.Series([_tool_names(text) for text in texts], dtype=pl.List(pl.String))
        listed = samples.select("tools").join(
            pl.DataFrame({"tools": texts, "names": names}), on="tools", how="left", maintain_order="left"
        )["names"]
        lists = {"listed": listed, "free": samples["free_tools"], "guarded": samples["guarded_tools"]}
        roles = pl.concat(
            pl.DataFrame({"tool": tools.cast(pl.List(pl.String))})
            .with_row_index("sample")
            .explode("tool")
            .with_columns(role=pl.lit(role))
            for role, tools in lists.items()
        ).drop_nulls()
        self.tool_names = pl.concat([self.step_tools, roles["tool"]]).unique(maintain_order=True)
        self.lists_tools = listed.list.len().fill_null(0).to_numpy() > 0
        roles = roles.select("role", key=self._keys(roles["sample"].to_numpy(), self.codes(roles["tool"])))
        roles = roles.group_by("key").agg((pl.col("role") == role).any().alias(role) for role in lists)
        self._role_keys = roles["key"].to_numpy()
        self._roles = {role: np.append(roles[role].to_numpy(), False) for role in lists}

        # A group is the steps of one path that have the same tool.
        keys = self._keys(self.step_path, self.codes(self.step_tools))
        self._group_keys, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
        self.group_members = offsets(sizes)
        self.member_step = np.argsort(group, kind="stable")
        self.group_lead = self.step_index[self.member_step[self.group_members[:-1]]]
        self.step_lead = self.group_lead[group]

    def codes(self, tools: pl.Series) -> Ints:
        """A number for each tool. Those that no sample names share one."""
        known = tools.cast(pl.Enum(self.tool_names), strict=False).to_physical().cast(pl.Int64)
        return known.fill_null(len(self.tool_names)).to_numpy()

    def groups(self, paths: Ints, tools: Ints) -> Ints:
        return look_up(self._keys(paths, tools), self._group_keys)

    def roles(self, samples: Ints, tools: Ints) -> tuple[Bools, Bools, Bools]:
        """Whether each tool is outside its sample's `tools`, is free, and is guarded."""
        rows = look_up(self._keys(samples, tools), self._role_keys)
        is_unlisted = self.lists_tools[samples] & ~self._roles["listed"][rows]
        return is_unlisted, self._roles["free"][rows], self._roles["guarded"][rows]

    def _keys(self, owners: Ints, tools: Ints) -> Ints:
        return owners.astype(np.int64) * (len(self.tool_names) + 1) + tools


class Places:
    """The distinct places in steps' results that `$from` and `when` look at, in step order."""

    def __init__(self, steps: list[Step], path_start: Ints) -> None:
        self._path_start: list[int] = path_start.tolist()
        found = {
            self._key(at, reference): None
            for at, step in enumerate(steps)
            for reference in (*(rule.source for rule in step.args.values()), *step.when)
            if reference
        }
        self._rows = {key: row for row, key in enumerate(sorted(found, key=lambda key: key[0]))}
        self.step = _ints(step for step, _ in self._rows)
        self.of_step = offsets(np.bincount(self.step, minlength=len(steps)))
        self.is_whole = _bools(not selectors for _, selectors in self._rows)
        # A pointer for each stretch of the reference between one [*] and the next.
        pointers = {selectors: _pointers(selectors) for selectors in {key[1] for key in self._rows}}
        stretches = [pointers[selectors] for _, selectors in self._rows]
        self.stretches = _offsets(stretches)
        self.pointers = pl.Series([pointer for place in stretches for pointer in place], dtype=pl.String)

    def find(self, step: int, reference: Reference) -> int:
        return self._rows[self._key(step, reference)]

    def _key(self, step: int, reference: Reference) -> tuple[int, tuple[str | None, ...]]:
        return self._path_start[step] + reference.step, reference.selectors


def _pointers(selectors: tuple[str | None, ...]) -> list[str]:
    stretches: list[list[str]] = [[]]
    for selector in selectors:
        if selector is None:
            stretches.append([])
        else:
            stretches[-1].append(selector)
    return [json_text.pointer(names) for names in stretches]


def _tool_names(tools_json: str) -> list[str]:
    return [tool["name"] if isinstance(tool, dict) else tool for tool in from_json(tools_json) or []]


def _ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)


def _bools(values: Iterable[bool]) -> Bools:
    return np.fromiter(values, np.bool_)


def _offsets(parents: Sequence[Any]) -> Ints:
    return offsets(_ints(map(len, parents)))
