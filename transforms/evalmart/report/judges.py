"""How well each judge agrees with people."""

from evalmart.report.blocks import Section, card, section, table
from evalmart.report.source import Subject

_GRADES = ["agreement_rate", "pass_agreement_rate", "kappa", "false_wrong_rate", "false_golden_rate"]
_SCORES = ["auc", "passed_mean", "wrong_mean"]


def judges_section(subject: Subject) -> Section:
    words = subject.words
    rows = [
        {
            **row,
            "judge": f"{words.code(row['judge'])} {row['judge_version']}".strip(),
            "metric": words.code(row["metric"]),
            "is_grade": row["metric"] == "grade",
        }
        for row in subject.mart("judge_calibration")
    ]
    grades = table(
        words, [row for row in rows if row["is_grade"]], ["judge", "compared_count", "coverage", *_GRADES]
    )
    scores = table(
        words, [row for row in rows if not row["is_grade"]], ["judge", "metric", "compared_count", *_SCORES]
    )
    return section(
        "judges", [card(words, "grade_calibration", grades), card(words, "score_calibration", scores)]
    )
