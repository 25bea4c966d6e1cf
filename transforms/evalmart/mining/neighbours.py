"""Each question's nearest others. A question meets a bounded number of them, however many there are."""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from scipy.cluster.vq import kmeans2

Vectors = NDArray[np.float32]

_SCHEMA = pl.Schema({"row": pl.UInt32, "other": pl.UInt32, "similarity": pl.Float64})
_COMPARED_CHARACTERS = 200
_TERMS_LOOKED_UP = 20
_QUESTIONS_PER_TERM = 60
_SHORTLIST = 40
_BATCH_ROWS = 2000
_CELL_ROWS = 200
_CELLS_SEARCHED = 6


def term_vectors(questions: pl.DataFrame) -> sparse.csr_array:
    """TF-IDF rows of unit length, over the parts of each `wording` and of its `signature`."""
    text = questions.select(pl.col("wording", "signature").str.head(_COMPARED_CHARACTERS)).with_row_index(
        "row"
    )

    def split(column: str, pattern: str) -> pl.DataFrame:
        return text.select("row", term=pl.col(column).str.extract_all(pattern)).explode("term")

    words = split("wording", r"[^\s\p{Han}]{3,}")
    # Runs of letters, made once for each distinct word, forgive typing errors and endings.
    pieces = (
        words.select(pl.col("term").unique())
        .with_columns(start=pl.int_ranges(pl.col("term").str.len_chars() - 1))
        .explode("start")
        .select("term", piece=pl.format("^{}$", "term").str.slice(pl.col("start"), 4))
    )
    marks = split("signature", r"[{<\[]!?\w+[}>\]]|[^\s|{<\[]+")
    pairs = marks.select("row", term=pl.format("{} {}", "term", pl.col("term").shift(-1).over("row")))
    terms = pl.concat(
        [
            marks.with_columns(weight=1.0),
            pairs.with_columns(
                weight=pl.when(pl.col("term").str.contains(r"\p{Han}")).then(1.0).otherwise(0.5)
            ),
            words.join(pieces, on="term").select("row", term="piece", weight=0.5),
        ]
    )
    weights = (
        terms.drop_nulls()
        .with_columns(pl.col("term").rank("dense"))
        .group_by("row", "term")
        .agg(pl.col("weight").max())
        .sort("row", "term")
        .with_columns(pl.col("weight") * (((text.height + 1) / pl.len().over("term")).log() + 1))
        .with_columns(pl.col("weight") / pl.col("weight").pow(2).sum().over("row").sqrt())
    )
    return _matrix(weights, (text.height, terms.height + 1))


def nearest_by_terms(vectors: sparse.csr_array, count: int) -> pl.DataFrame:
    """A question looks up its weightiest terms, and a term lists only those that it weighs most in."""
    cells = vectors.tocoo()
    shared = (
        pl.DataFrame({"row": cells.row, "term": cells.col, "weight": cells.data})
        .filter(pl.len().over("term") > 1)
        .sort("weight", descending=True, maintain_order=True)
    )
    lookups = _matrix(_first(shared, "row", _TERMS_LOOKED_UP), vectors.shape)
    index = _matrix(_first(shared, "term", _QUESTIONS_PER_TERM), vectors.shape).T.tocsr()
    found = [pl.DataFrame(schema=_SCHEMA)]
    for start in range(0, vectors.shape[0], _BATCH_ROWS):
        met = (lookups[start : start + _BATCH_ROWS] @ index).tocoo()
        shortlist = best(_pairs(met.row + start, met.col, met.data), _SHORTLIST)
        rows, others = shortlist["row"].to_numpy(), shortlist["other"].to_numpy()
        found.append(best(_pairs(rows, others, cosines(vectors, shortlist)), count))
    return pl.concat(found)


def cosines(vectors: sparse.csr_array, pairs: pl.DataFrame) -> Vectors:
    return np.asarray(
        vectors[pairs["row"].to_numpy()].multiply(vectors[pairs["other"].to_numpy()]).sum(axis=1)
    )


def nearest_by_meaning(vectors: Vectors, count: int) -> pl.DataFrame:
    """Vectors are put in cells by k-means, and each is compared with those of the cells nearest to it."""
    cell_count = len(vectors) // _CELL_ROWS + 1
    seeds = vectors[np.linspace(0, len(vectors) - 1, cell_count).astype(int)]
    centres = kmeans2(vectors, seeds, iter=5, minit="matrix")[0]
    nearest = np.argsort((centres**2).sum(axis=1) - 2 * vectors @ centres.T, axis=1)[:, :_CELLS_SEARCHED]
    found = [pl.DataFrame(schema=_SCHEMA)]
    for cell in range(cell_count):
        members, askers = np.flatnonzero(nearest[:, 0] == cell), np.flatnonzero((nearest == cell).any(axis=1))
        for start in range(0, len(askers) if len(members) else 0, _BATCH_ROWS):
            rows = askers[start : start + _BATCH_ROWS]
            scores = vectors[rows] @ vectors[members].T
            top = np.argsort(-scores, axis=1)[:, : count + 1]
            similarities = np.take_along_axis(scores, top, axis=1)
            found.append(_pairs(np.repeat(rows, top.shape[1]), members[top].ravel(), similarities.ravel()))
    return best(pl.concat(found), count)


def best(pairs: pl.DataFrame, count: int) -> pl.DataFrame:
    ranked = pairs.filter(pl.col("row") != pl.col("other")).sort(
        "row", "similarity", "other", descending=[False, True, False]
    )
    return _first(ranked, "row", count)


def _first(frame: pl.DataFrame, group: str, count: int) -> pl.DataFrame:
    return frame.filter(pl.int_range(pl.len()).over(group) < count)


def _pairs(
    rows: NDArray[np.integer], others: NDArray[np.integer], scores: NDArray[np.floating]
) -> pl.DataFrame:
    pairs = pl.DataFrame({"row": rows, "other": others, "similarity": scores}).cast(_SCHEMA)
    return pairs.with_columns(pl.col("similarity").round(4).clip(0, 1))


def _matrix(weights: pl.DataFrame, shape: tuple[int, int]) -> sparse.csr_array:
    places = weights["row"].to_numpy(), weights["term"].to_numpy()
    return sparse.csr_array((weights["weight"].cast(pl.Float32).to_numpy(), places), shape=shape)
