"""The release gate: a candidate against its baseline."""

from evalmart.gate.deciding import decide
from evalmart.gate.stored import baseline_of, stored_verdict
from evalmart.gate.verdict import Line, Verdict

__all__ = ["Line", "Verdict", "baseline_of", "decide", "stored_verdict"]
