"""The written material in text/, and the language of a question."""

import re
import tomllib
from functools import cache
from pathlib import Path

REFUSALS = {
    "zh": "抱歉，知识库中没有相关信息，我无法回答这个问题。",
    "en": "Sorry, I couldn't find that in the knowledge base, so I can't answer it.",
}


@cache
def text(name):
    return tomllib.loads((Path(__file__).parent / "text" / f"{name}.toml").read_text(encoding="utf-8"))


def language(question):
    return "zh" if re.search("[一-鿿]", question) else "en"


def passages(doc_ids, lang):
    return [{"doc_id": doc_id, "text": text("documents")[doc_id][lang]} for doc_id in doc_ids]


def stamp(moment):
    return moment.strftime("%Y-%m-%dT%H:%M:%SZ")
