"""How many of a sample's source documents were retrieved, and how many citations are among them."""

import polars as pl


def count_sources(samples: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """One row per `run` whose sample has source documents."""
    sources, found, cited = pl.col("source_docs"), pl.col("found"), pl.col("citations")
    # Passages with no ids say nothing of which documents they came from.
    has_ids = (pl.col("retrieved").list.len() == 0) | (found.list.len() > 0)
    sourced = samples.select("sample_index", sources.list.drop_nulls().list.unique())
    return (
        runs.select("run", "sample_index", "retrieved", "citations")
        .join(sourced.filter(sources.list.len() > 0), on="sample_index")
        .with_columns(
            cited.list.drop_nulls().list.unique(),
            found=pl.col("retrieved").list.eval(pl.element().struct["doc_id"]).list.drop_nulls(),
        )
        .select(
            "run",
            source_doc_count=pl.when(has_ids).then(sources.list.len()),
            retrieved_source_count=pl.when(has_ids).then(sources.list.set_intersection(found).list.len()),
            citation_count=cited.list.len(),
            correct_citation_count=cited.list.set_intersection(sources).list.len(),
        )
    )
