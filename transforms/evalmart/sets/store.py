"""Where a set's versions and draft are stored: each is one part of `samples`, holding all its samples."""

import polars as pl

from evalmart.contracts import contract
from evalmart.core.errors import RefusedError
from evalmart.warehouse import Snapshot


def part_name(name: str, version: int | None) -> str:
    return f"{name}@{version or 'draft'}"


def set_names(snapshot: Snapshot) -> list[str]:
    return snapshot.read("sets")["set_name"].to_list()


def default_set(snapshot: Snapshot) -> str | None:
    names = snapshot.read("sets").sort("is_backflow", maintain_order=True)["set_name"]
    return snapshot.settings.default_set or next(iter(names), None)


def versions_of(snapshot: Snapshot, name: str) -> list[int]:
    return snapshot.read("set_versions").filter(set_name=name)["set_version"].sort().to_list()


def saved_drafts_of(snapshot: Snapshot, name: str) -> list[int]:
    return snapshot.read("saved_drafts").filter(set_name=name)["set_version"].sort().to_list()


def next_number(snapshot: Snapshot, name: str) -> int:
    return max([0, *versions_of(snapshot, name), *saved_drafts_of(snapshot, name)]) + 1


def parse_reference(reference: str) -> tuple[str, int | None]:
    """`NAME` or `NAME@N`."""
    name, at, version = reference.partition("@")
    if at and not version.removeprefix("v").isdecimal():
        raise RefusedError(f"{reference!r} is not a set version. Write NAME or NAME@N, as {name}@1.")
    return name, int(version.removeprefix("v")) if at else None


def require_set(snapshot: Snapshot, name: str) -> None:
    if name not in (names := set_names(snapshot)):
        hint = (
            f"The sets are: {', '.join(names)}."
            if names
            else "Make one with `evalmart set import NAME FILE`."
        )
        raise RefusedError(f"There is no set {name!r}. {hint}")


def published_version(snapshot: Snapshot, name: str, version: int | None = None) -> int:
    """That version if it exists, or with none given the latest."""
    require_set(snapshot, name)
    versions = versions_of(snapshot, name)
    if not versions:
        raise RefusedError(
            f"Set {name!r} has no published version. Publish its draft with `evalmart set publish`."
        )
    if version in saved_drafts_of(snapshot, name):
        raise RefusedError(
            f"{name}@{version} is a saved draft, never published. Bring it back with `evalmart set restore`."
        )
    if version is not None and version not in versions:
        raise RefusedError(f"Set {name!r} has no version {version}. Its latest is {versions[-1]}.")
    return version or versions[-1]


def has_draft(snapshot: Snapshot, name: str) -> bool:
    return part_name(name, None) in snapshot.parts("samples")


def read_version(snapshot: Snapshot, name: str, version: int) -> pl.DataFrame:
    return snapshot.read("samples", part=part_name(name, version))


def latest_samples(snapshot: Snapshot, name: str) -> pl.DataFrame:
    versions = versions_of(snapshot, name)
    return read_version(snapshot, name, versions[-1]) if versions else contract("samples").empty()


def working_samples(snapshot: Snapshot, name: str) -> pl.DataFrame:
    """What the next change starts from: the draft, else the latest version, else nothing."""
    if has_draft(snapshot, name):
        return snapshot.read("samples", part=part_name(name, None))
    return latest_samples(snapshot, name)


def samples_at(snapshot: Snapshot, name: str, point: int | str | None) -> pl.DataFrame:
    """The samples at a point of a set's history: a number, `draft`, or with None the latest version."""
    require_set(snapshot, name)
    if str(point).lower() == "draft":
        return working_samples(snapshot, name)
    number = None if point is None else parse_reference(f"{name}@{point}")[1]
    if number is None or number not in saved_drafts_of(snapshot, name):
        number = published_version(snapshot, name, number)
    return read_version(snapshot, name, number)
