"""The `evalmart.toml` that `init` writes: every setting, explained, at its default."""

import inspect
import json
import textwrap
from collections.abc import Iterator
from typing import TypeGuard, get_args

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from evalmart.core.settings import Settings


def settings_template() -> str:
    return "\n".join(_section_lines(Settings, "", is_example=False)).strip() + "\n"


def _section_lines(section: type[BaseModel], header: str, *, is_example: bool) -> Iterator[str]:
    yield ""
    yield from _explanation(inspect.getdoc(section))
    if header:
        yield f"# [{header}]" if is_example else f"[{header}]"
    subsections: list[str] = []
    for name, field in section.model_fields.items():
        path = f"{header}.{name}".lstrip(".")
        named = [kind for kind in get_args(field.annotation) if _is_section(kind)]
        if _is_section(field.annotation):
            subsections += _section_lines(field.annotation, path, is_example=is_example)
        elif named and field.examples:
            subsections += _section_lines(named[0], f"{path}.{_toml(field.examples[0])}", is_example=True)
        else:
            shown = field.examples[0] if field.examples else field.get_default(call_default_factory=True)
            yield from _explanation(f"{field.description}{' For example:' if field.examples else ''}")
            yield f"# {name} = {_toml(to_jsonable_python(shown))}"
    yield from subsections


def _is_section(kind: object) -> TypeGuard[type[BaseModel]]:
    return inspect.isclass(kind) and issubclass(kind, BaseModel)


def _explanation(text: str | None) -> list[str]:
    return textwrap.wrap(text or "", 110, initial_indent="## ", subsequent_indent="## ")


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, ensure_ascii=False)
