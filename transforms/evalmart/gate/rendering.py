"""A verdict as a table, JSON, Markdown or JUnit."""

import re
from xml.etree import ElementTree

from evalmart.core.errors import RefusedError
from evalmart.gate import words
from evalmart.gate.verdict import Line, Verdict

_HEADER = ["Line", "Kind", "Baseline", "Candidate", "Change", "95% interval", "Missing", "Status"]
_UNITS = "Changes in rates are in points."
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def render(verdict: Verdict, format: str) -> str:
    renderers = {"table": _table, "json": _json, "markdown": _markdown, "junit": _junit}
    if format not in renderers:
        raise RefusedError(f"{format!r} is not a format of the gate. Use one of: {', '.join(renderers)}.")
    return renderers[format](verdict)


def _cells(line: Line) -> list[str]:
    low, high = words.change_of(line, line.low), words.change_of(line, line.high)
    return [
        words.LABELS[line.line],
        line.kind,
        words.value_of(line, line.baseline),
        words.value_of(line, line.candidate),
        words.change_of(line, line.difference),
        "–" if line.low is None else f"{low} to {high}",
        f"{line.missing_count:,}" if line.missing_count else "–",
        line.status.replace("_", " "),
    ]


def _notes(verdict: Verdict) -> list[tuple[str, list[str]]]:
    return [*words.trade_off_notes(verdict), words.pairing_note(verdict)]


def _table(verdict: Verdict) -> str:
    rows = [_HEADER, *map(_cells, verdict.lines)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    notes = ["\n  ".join([title, *details]) for title, details in _notes(verdict)]
    return "\n".join([verdict.summary(), "", *table, _UNITS, "", *notes])


def _json(verdict: Verdict) -> str:
    return verdict.model_dump_json(indent=2)


def _markdown(verdict: Verdict) -> str:
    rows = [_HEADER, ["---", "---", *["--:"] * 5, "---"], *map(_cells, verdict.lines)]
    notes = [
        f"{'  ' * depth}- {_plain(text)}"
        for title, details in _notes(verdict)
        for depth, text in [(0, title), *((1, detail) for detail in details)]
    ]
    blocks = [
        [f"### {_plain(words.headline(verdict))}"],
        [f"- {_plain(reason)}" for reason in words.reasons(verdict)],
        [f"| {' | '.join(row)} |" for row in rows],
        [_UNITS],
        notes,
    ]
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _plain(text: str) -> str:
    """Users' text stays text: no markup, and a zero-width space stops mentions and automatic links."""
    escaped = re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", " ".join(text.split()))
    return re.sub(r"([@#]|:(?=//)|www(?=\.))", "\\1\u200b", escaped)


def _junit(verdict: Verdict) -> str:
    suite = ElementTree.Element(
        "testsuite", name=f"evalmart gate: {verdict.candidate} against {verdict.baseline}"
    )
    evidence = ElementTree.SubElement(suite, "testcase", classname="gate", name="comparable")
    if verdict.doubts:
        ElementTree.SubElement(evidence, "error", message=" ".join(words.doubts(verdict)))
    for line in verdict.lines:
        case = ElementTree.SubElement(suite, "testcase", classname=f"gate.{line.kind}", name=line.line)
        finding = words.finding(verdict, line)
        if tag := {"broken": "failure", "undecided": "error", "not_measured": "skipped"}.get(line.status):
            ElementTree.SubElement(case, tag, message=finding or "Not measured")
        figures = ", ".join(
            f"{name}: {cell}" for name, cell in zip(_HEADER[2:], _cells(line)[2:], strict=True)
        )
        ElementTree.SubElement(case, "system-out").text = "\n".join(filter(None, [finding, figures]))
    for attribute, tag in {
        "tests": "testcase",
        "failures": "failure",
        "errors": "error",
        "skipped": "skipped",
    }.items():
        suite.set(attribute, str(len(suite.findall(f".//{tag}"))))
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    return _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="utf-8", xml_declaration=True).decode())
