"""Reads a report without a browser."""

import html
import json
import re


def source_of(path):
    return path.read_text(encoding="utf-8")


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', source_of(path), re.DOTALL)[1])


def markup_of(path):
    return re.sub(r"<(script|style)\b.*?</\1>", "", source_of(path).split("<footer>")[0], flags=re.DOTALL)


def text_of(path):
    return _plain(markup_of(path))


def links_of(path):
    """Every address of a list of runs, in the markup and in the charts."""
    body = source_of(path).split("<footer>")[0]
    found = re.findall(r'"(#runs\?[^"]+)"', body)
    return {html.unescape(link).replace("\\u0026", "&") for link in found}


def card_rows(path, name):
    """The cells of a card's table, headings first. None if the report has no such card."""
    card = re.search(rf'id="card-{name}"(.*?)</table>', markup_of(path), re.DOTALL)
    if not card:
        return None
    rows = re.findall(r"<tr.*?</tr>", card[1], re.DOTALL)
    return [[_plain(cell) for cell in re.findall(r"<t[hd]\b.*?</t[hd]>", row, re.DOTALL)] for row in rows]


def _plain(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())
