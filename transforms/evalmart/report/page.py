"""Turns a template into one HTML file, with its styles and scripts inside it."""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from evalmart.core.bundled import REPORTS
from evalmart.report.blocks import Chart, Section
from evalmart.report.wording import Words

JSON_STYLE: dict[str, Any] = {"ensure_ascii": False, "separators": (",", ":")}


@cache
def _asset(name: str) -> Markup:
    return Markup((REPORTS / name).read_text(encoding="utf-8"))


@cache
def _plotly() -> Markup:
    return Markup((files("plotly") / "package_data" / "plotly.min.js").read_text(encoding="utf-8"))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(REPORTS / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(asset=_asset, plotly=_plotly)
    environment.policies["json.dumps_kwargs"] = JSON_STYLE
    return environment


def render(template: str, words: Words, sections: Sequence[Section], **values: object) -> str:
    sections = [section for section in sections if section.cards]
    has_charts = any(isinstance(card.content, Chart) for section in sections for card in section.cards)
    page = _environment().get_template(template)
    return page.render(say=words, sections=sections, has_charts=has_charts, **values)
