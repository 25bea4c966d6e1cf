"""Live traffic: production runs, chat logs and a ticket export."""

from datetime import UTC, datetime, timedelta
from random import Random

from examples.demo_data.agents import V1
from examples.demo_data.cases import task_case
from examples.demo_data.runs import attempt
from examples.demo_data.wording import REFUSALS, language, stamp, text

START = datetime(2026, 12, 16, 1, tzinfo=UTC)


def production_runs(cases, count):
    rng = Random("production")
    questions = [case for case in cases if case.paths is None]
    tasks = list(text("tasks").values())
    for number, moment in enumerate(_moments(rng, count), 1):
        run_id, task = f"trace-{number:04}", rng.choice(tasks)
        case = (
            rng.choice(questions) if rng.random() < 0.4 else task_case(run_id, task, rng.choice(task["asks"]))
        )
        run = attempt(V1, case, rng, moment)
        is_right = run.pop("grade") != "wrong"
        del run["faithfulness"]
        query = _with_contact(rng.choice([case.sample["query"], *case.sample.get("variants", [])]), rng, 0.04)
        yield {"run_id": run_id, "query": query} | run | _reaction(is_right, rng)


def logs(count):
    rng = Random("logs")
    for number, moment in enumerate(_moments(rng, count), 1):
        line = {"id": f"log-{number:04}", "created_at": stamp(moment), "session_id": f"chat-{number // 2:03}"}
        if rng.random() < 0.12:
            yield line | {"query": rng.choice(text("traffic")["greetings"])}
            continue
        topic, query = _question(rng, contact_rate=0.04)
        answer = topic.get("answer", REFUSALS[language(query)])
        doc_ids = [topic["doc"]] if "doc" in topic else []
        yield line | {"query": query, "answer": answer, "doc_ids": doc_ids} | _reaction(bool(doc_ids), rng)


def tickets(count):
    rng = Random("tickets")
    for number, moment in enumerate(_moments(rng, count), 1):
        topic, query = _question(rng, contact_rate=0.3)
        yield {
            "id": f"T-{number:04}",
            "created_at": stamp(moment),
            "query": query,
            "answer": topic.get("answer", ""),
            "is_resolved": "true" if "answer" in topic else "false",
            "source": "helpdesk",
        }


def _moments(rng, count):
    """Office hours in China, over twelve days."""
    offsets = (timedelta(days=rng.randrange(12), seconds=rng.randrange(9 * 3600)) for _ in range(count))
    return sorted(START + offset for offset in offsets)


def _question(rng, contact_rate):
    topics = text("traffic")["topic"]
    (topic,) = rng.choices(topics, [len(topic["asks"]) ** 2 for topic in topics])
    return topic, _with_contact(rng.choice(topic["asks"]), rng, contact_rate)


def _with_contact(query, rng, rate):
    if rng.random() >= rate:
        return query
    return query.rstrip("?？.") + rng.choice(text("traffic")["contacts"][language(query)])


def _reaction(is_helpful, rng):
    if rng.random() > (0.35 if is_helpful else 0.7):
        return {}
    return {"feedback": "thumbs_up" if is_helpful else "thumbs_down", "is_resolved": is_helpful}
