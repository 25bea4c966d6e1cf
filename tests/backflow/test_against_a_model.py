"""Import, backflow, publish and restore in any order, against a set that is a list of dicts."""

import itertools

import polars as pl
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from hypothesis.stateful import run_state_machine_as_test as run_machine

from tests.support import import_samples, ingest

IDS = "abcd"
# What a backflow of each sample gives as its reference: the last two were answered wrongly.
REFERENCES = {"a": "agent a", "b": "agent b", "c": None, "d": None}


def test_a_set_behaves_as_its_model(workspace):
    import_samples(workspace, [{"sample_id": id, "query": f"{id}?"} for id in IDS])
    grades = {id: "golden" if REFERENCES[id] else "wrong" for id in IDS}
    ingest(workspace, [{"sample_id": id, "answer": f"agent {id}", "grade": grades[id]} for id in IDS])
    names = (f"set {number}" for number in itertools.count())
    answers = st.dictionaries(st.sampled_from(IDS), st.sampled_from([None, "one", "two"]), min_size=1)

    class Machine(RuleBasedStateMachine):
        """A state maps each id to its reference and whether backflow wrote it."""

        def __init__(self):
            super().__init__()
            self.name, self.working, self.latest, self.history = next(names), {}, {}, []

        def change(self, samples, overwrite, publish):
            after = samples if overwrite else self.working | samples
            if overwrite and self.working != self.latest and self.working.items() - after.items():
                self.history.append(("saved draft", self.working))
            self.working = after
            if publish and self.working != self.latest:
                self.history.append(("published", self.working))
                self.latest = self.working

        @initialize(rows=answers)
        def start(self, rows):
            self.import_file(rows, overwrite=False, publish=False)

        @rule(rows=answers, overwrite=st.booleans(), publish=st.booleans())
        def import_file(self, rows, overwrite, publish):
            frame = pl.DataFrame(
                [{"sample_id": id, "query": f"{id}?", "golden_answer": rows[id]} for id in rows]
            )
            workspace.import_set(self.name, frame, overwrite=overwrite, draft=not publish)
            held = {id: (None, None) if overwrite else self.working.get(id, (None, None)) for id in rows}
            self.change({id: (rows[id] or held[id][0], held[id][1]) for id in rows}, overwrite, publish)

        @rule(ids=st.sets(st.sampled_from(IDS), min_size=1), overwrite=st.booleans(), publish=st.booleans())
        def backflow(self, ids, overwrite, publish):
            workspace.backflow("v1", self.name, samples=sorted(ids), overwrite=overwrite, publish=publish)
            samples = {}
            for id in ids:
                if overwrite or id not in self.working:
                    samples[id] = REFERENCES[id], "added"
                elif REFERENCES[id] and not self.working[id][0]:
                    samples[id] = REFERENCES[id], "filled"
            self.change(samples, overwrite, publish)

        @rule()
        def publish(self):
            is_new = self.working != self.latest
            self.change({}, overwrite=False, publish=True)
            assert workspace.publish_set(self.name) == (len(self.history) if is_new else None)

        @precondition(lambda self: self.history)
        @rule(data=st.data(), publish=st.booleans())
        def restore(self, data, publish):
            number = data.draw(st.integers(1, len(self.history)))
            workspace.restore_set(self.name, number, draft=not publish)
            self.change(self.history[number - 1][1], overwrite=True, publish=publish)

        @invariant()
        def history_and_draft_are_the_models(self):
            expected = dict(enumerate(self.history, start=1))
            if self.working != self.latest:
                expected[None] = "draft", self.working
            rows = workspace.sql(
                "select set_version, sample_id, golden_answer, case when origin is not null then 'added' "
                f"when extra is not null then 'filled' end from samples where set_name = '{self.name}'"
            ).rows()
            stored = {
                number: (kind, {id: (answer, by) for at, id, answer, by in rows if at == number})
                for number, kind in workspace.set_history(self.name)["set_version", "kind"].rows()
            }
            assert stored == expected
            assert len(rows) == sum(len(samples) for _, samples in expected.values())

    run_machine(Machine, settings=settings(max_examples=5, stateful_step_count=12))
