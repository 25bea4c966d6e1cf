"""The ways to filter runs. One expression both tags the runs in a page and writes its SQL for the rest."""

from dataclasses import dataclass

from evalmart.contracts import RUN_KEY
from evalmart.warehouse.relations import literal

_SAME_RUN = " and ".join(f"item.{name} = run_details.{name}" for name in RUN_KEY)


@dataclass(frozen=True)
class Facet:
    """An expression over `run_details`, or over the run's rows in other tables."""

    expression: str
    is_coded: bool = True
    is_list: bool = False
    tables: tuple[str, ...] = ()

    @property
    def values(self) -> str:
        if self.tables:
            lists = (f"(select list(distinct {self.expression}) {self._rows(name)})" for name in self.tables)
            return f"list_sort(list_distinct(list_concat({', '.join(lists)}, [])))"
        found = f"coalesce({self.expression}, [])" if self.is_list else f"[{self.expression}]"
        return f"list_filter({found}, lambda value: value is not null)"

    @property
    def condition(self) -> str:
        if self.tables:
            tests = (
                f"exists (select 1 {self._rows(name)} and {self.expression} = $value)" for name in self.tables
            )
            return f"({' or '.join(tests)})"
        return f"list_contains({self.expression}, $value)" if self.is_list else f"{self.expression} = $value"

    @staticmethod
    def _rows(name: str) -> str:
        return f"from {name} as item where {_SAME_RUN}"


def facets(timezone: str) -> dict[str, Facet]:
    flags = "[if(is_lucky, 'lucky', null), if(is_severe, 'severe', null), if(must_pass, 'must_pass', null)]"
    mistake = "if(item.kind in ('missing_step', 'wrong_tool'), 'routing_error', item.kind)"
    failed_tool = "if(item.status in ('error', 'timeout', 'malformed'), item.tool, null)"
    return {
        "status": Facet(
            "case is_passed when true then 'passed' when false then 'failed' else 'unmeasured' end"
        ),
        "failure": Facet("failure_type"),
        "flag": Facet(flags, is_list=True),
        "answer": Facet("case when grade = 'wrong' then 'not_right' when grade is not null then 'right' end"),
        "process": Facet(
            "case is_process_ok when true then 'process_ok' when false then 'process_wrong' end"
        ),
        "sentiment": Facet("coalesce(sentiment, 'no_feedback')"),
        "sample": Facet("sample_id", is_coded=False),
        "scenario": Facet("coalesce(scenario, 'unspecified')", is_coded=False),
        "question_type": Facet("coalesce(question_type, 'unspecified')"),
        "answerability": Facet("coalesce(answerability, 'unspecified')"),
        "flow": Facet("coalesce(flow, 'unspecified')"),
        "side": Facet("side"),
        "tag": Facet("tags", is_coded=False, is_list=True),
        "day": Facet(f"strftime(timezone({literal(timezone)}, started_at), '%Y-%m-%d')", is_coded=False),
        "tool": Facet("item.tool", is_coded=False, tables=("calls", "deviations")),
        "failed_tool": Facet(failed_tool, is_coded=False, tables=("calls",)),
        "mistake": Facet(f"item.tool || ' · ' || {mistake}", tables=("deviations",)),
    }
