"""Whether a new document, known only by its id and summary, may be about a question."""

import polars as pl

_ENGLISH_FILLER = """
    about add added all and any are but can could did doc document does for from get had has have how into its
    may new not now our out page should that the their there this was were what when where which who why will
    with would you your
"""
_CHINESE_FILLER = "新增|文档|可以|是否|什么|怎么|如何|多少|请问|哪些|关于|[的了吗呢吧和与我你是在有能]"
_HAN = r"\p{Han}"
_ENGLISH = "[A-Za-z] [a-z]"


def may_be_answered(pairs: pl.DataFrame) -> pl.Series:
    """For each question's `wordings` beside an added document: they share a word, or there is no telling.

    A missed sample keeps a wrong reference, and one too many costs a glance, so doubt counts as yes.
    """
    summary, wordings = pl.col("summary").fill_null(""), pl.col("wordings")
    pairs = pairs.with_columns(topic=pl.concat_str("doc_id", summary, separator=" ", ignore_nulls=True))
    shared = pl.lit(_terms(pairs["topic"])).list.set_intersection(pl.lit(_terms(pairs["wordings"])))
    is_in_its_language = (
        pl.when(wordings.str.contains(_HAN))
        .then(summary.str.contains(_HAN))
        .otherwise(
            summary.str.contains(_ENGLISH) | (summary.str.contains(r"\pL") & ~summary.str.contains(_HAN))
        )
    )
    has_scenarios = pl.col("scenarios").list.len().fill_null(0) > 0
    return pairs.select((shared.list.len() > 0) | ~(is_in_its_language | has_scenarios)).to_series()


def _terms(texts: pl.Series) -> pl.Series:
    """The first five letters of each English word, and each two Chinese characters in a row."""
    text = pl.col("text").str.normalize("NFKC").str.to_lowercase().str.replace_all(_CHINESE_FILLER, " ")
    word = pl.element().filter(~pl.element().is_in(_ENGLISH_FILLER.split()))
    terms = pl.concat_list(
        text.str.extract_all("[a-z]{3,}").list.eval(word.str.strip_suffix("s").str.head(5)),
        text.str.extract_all(f"{_HAN}{{2}}"),
        text.str.replace_all(f"{_HAN}({_HAN}*)", "$1").str.extract_all(f"{_HAN}{{2}}"),
    )
    rows = texts.to_frame("text")
    distinct = rows.unique().with_columns(terms=terms)
    return rows.join(distinct, on="text", how="left", maintain_order="left")["terms"]
