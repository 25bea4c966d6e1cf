"""Gives each wording its candidate, and each candidate its ranked suggestions."""

from collections.abc import Callable

import numpy as np
import polars as pl

from evalmart.core.digests import digests
from evalmart.core.settings.mining import MiningSettings
from evalmart.mining import neighbours, signatures

_BATCH_ROWS = 100_000
# More than are shown, since some will be merged or taken.
_NEIGHBOURS = 12
# With embeddings, how much shared words still count in a suggestion's rank.
_TERM_SHARE = 0.3

# A capital inside a sentence, or a letter amid Chinese.
_NAME = r" (?:[A-Z][a-z]+|[A-HJ-Z](?-u:\b))|(?-u:\b)[A-Za-z]\p{Han}"

Embed = Callable[[pl.Series], neighbours.Vectors]


def with_groups(wordings: pl.DataFrame) -> pl.DataFrame:
    """Adds `signature`, and `group_id`, which depends on it alone and so never changes as traffic arrives."""
    batches = list(wordings.select("wording").iter_slices(_BATCH_ROWS)) or [wordings.select("wording")]
    signature = pl.concat(signatures.with_signatures(batch)["signature"] for batch in batches)
    return wordings.with_columns(signature, group_id="c-" + digests(signature, 14))


def group_ids(texts: pl.Series) -> pl.Series:
    if texts.is_empty():
        return texts
    return with_groups(texts.to_frame("text").select(wording=signatures.wording(pl.col("text"))))["group_id"]


def compared(
    wordings: pl.DataFrame, settings: MiningSettings, embed: Embed | None, earlier_ids: pl.Series
) -> tuple[dict[str, str], pl.DataFrame]:
    """The groups that embeddings merge, each with the one that it joins, and every group's neighbours."""
    most_asked = (
        wordings.group_by("group_id")
        .agg(total=pl.col("frequency").sum())
        .top_k(settings.max_compared, by=["total", "group_id"])
    )
    groups = (
        wordings.select("group_id", "query", "wording", "signature", "frequency")
        .join(most_asked, on="group_id")
        .sort("total", "frequency", "wording", descending=[True, True, False])
        .unique("group_id", keep="first", maintain_order=True)
    )
    terms = neighbours.term_vectors(groups)
    links: dict[str, str] = {}
    if embed is None or groups.height < 2:
        pairs = neighbours.nearest_by_terms(terms, _NEIGHBOURS)
    else:
        pairs = neighbours.nearest_by_meaning(embed(groups["query"]), _NEIGHBOURS)
        close = pairs.filter(pl.col("similarity") >= settings.embeddings.merge_similarity)
        links = _links(groups, close, earlier_ids)
        shared = pl.Series(neighbours.cosines(terms, pairs), dtype=pl.Float64)
        mixed = pl.col("similarity") * (1 - _TERM_SHARE) + shared * _TERM_SHARE
        pairs = pairs.with_columns(mixed.round(4).clip(0, 1))
    return links, _described(groups, pairs)


def _links(groups: pl.DataFrame, close: pl.DataFrame, earlier_ids: pl.Series) -> dict[str, str]:
    """Each joins a leader that it is itself close to, so no chain drifts. Earlier candidates lead."""
    fixed, ids = groups.select(signatures.fixed_part(pl.col("signature"))).to_series(), groups["group_id"]
    order = pl.Series(np.argsort(np.argsort(~ids.is_in(earlier_ids.implode()).to_numpy(), kind="stable")))
    safe = close.filter(
        (fixed.gather(close["row"]) == fixed.gather(close["other"]))
        & (order.gather(close["other"]) < order.gather(close["row"]))
    )
    steps = pl.DataFrame(
        {
            "order": order.gather(safe["row"]),
            "member": ids.gather(safe["row"]),
            "leader": ids.gather(safe["other"]),
        }
    )
    links: dict[str, str] = {}
    for _, member, leader in steps.sort("order", maintain_order=True).rows():
        if leader not in links:
            links.setdefault(member, leader)
    return links


def _described(groups: pl.DataFrame, pairs: pl.DataFrame) -> pl.DataFrame:
    signature = pl.col("signature")
    names = pl.col("query").str.extract_all(_NAME).list.join("").str.to_lowercase()
    facts = groups.select(
        "group_id", name=names, number=signatures.numbers(signature), negation=signatures.negations(signature)
    )
    own, other = facts[pairs["row"]], facts[pairs["other"]]
    return pairs.select(
        candidate_id=own["group_id"],
        suggested_id=other["group_id"],
        similarity="similarity",
        differs_in=pl.when(own["negation"] != other["negation"])
        .then(pl.lit("negation"))
        .when(own["number"] != other["number"])
        .then(pl.lit("number"))
        .when((own["name"] != other["name"]) & (own["name"] != "") & (other["name"] != ""))
        .then(pl.lit("name")),
    )


def resolved(links: dict[str, str], merges: list[tuple[str, str]]) -> dict[str, str]:
    """Where each merged group ends up, after people's merges (from, into) in their order."""
    parents = dict(links)

    def root(group: str) -> str:
        while group in parents:
            group = parents[group]
        return group

    for merged, into in merges:
        if root(merged) != root(into):
            parents[root(merged)] = root(into)
    return {group: root(group) for group in parents}


def renamed(pairs: pl.DataFrame, ends: dict[str, str]) -> pl.DataFrame:
    """Neighbours of groups as neighbours of the candidates that they were merged into."""
    return (
        pairs.with_columns(pl.col("candidate_id", "suggested_id").replace(ends))
        .filter(pl.col("candidate_id") != pl.col("suggested_id"))
        .sort(
            "candidate_id", "similarity", "suggested_id", "differs_in", descending=[False, True, False, False]
        )
        .unique(["candidate_id", "suggested_id"], keep="first", maintain_order=True)
    )
