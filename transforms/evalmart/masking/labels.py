"""What the words beside a number say that it is."""

import polars as pl

from evalmart.masking.detector import narrowed
from evalmart.masking.json_text import FENCE

_WORD = "(?:^|[^a-z])"
_MARKS = rf"""(?:[\s:=#"'\[(*_.\-]|\\+[nt]{FENCE}|\\)*"""
_LINKS = "numbers?|num|no|code|is|was|号码|编号|编码|号|码|是|为"
# Only a label that is right beside a number can shelter it; a looser one is enough to give it away.
_BESIDE = rf"(?:{_MARKS}(?:{_LINKS}|ids?))*{_MARKS}$"
_NEAR = rf"(?:{_MARKS}(?:{_LINKS}|at|on|to|[改换][成为]|就|我|给|,))*{_MARKS}$"

_ID = (
    "身份证|证件"
    f"|{_WORD}(?:id[ _-]?card|identity(?: card)?|national[ _]?id|id[ _]?(?:number|no)|ssn|social security)"
)
_CARD = f"卡|银行账[号户]|card|{_WORD}(?:visa|amex|pan)"
_PHONE = (
    "电话|手机|座机|致电|拨打|联系|联系方式|传真|phones?|mobile|whatsapp"
    f"|{_WORD}(?:tel|cell|fax|my number|contact[ _]?number|wx|vx|qq)"
)
_CALL_ME = f"{_WORD}(?:call|text|dial|reach|contact)(?: (?:me|us|him|her|back|at|on))* ?$"
_OTHER = (
    "订单|单号|运单|流水|工单|(?:快递|物流|发票|交易|商品|产品|合同)编?[号码]|序列号|货号|条码|金额|价格|版本|时间戳"
    f"|{_WORD}(?:order|tracking|invoice|ticket|transaction|txn|ref|reference|serial|sku|isbn|ean|imei|item"
    "|product|shipment|waybill|parcel|booking|reservation|confirmation|case|trace|request|doc|version"
    "|build|timestamp|amount|price|total|balance)s?"
)
_LABELS = {
    "id": f"(?:{_ID}){_NEAR}",
    "card": f"(?:{_CARD}){_NEAR}",
    "phone": f"(?:{_PHONE}){_NEAR}|{_CALL_ME}",
    "other": rf"(?:{_OTHER}){_BESIDE}|[$¥€£]\s?$",
}
# Letters joined to digits make a code (SF1381…, a hash), unless they are an ordinary word.
_CODE_BEFORE = r"(?:[A-Z]{2}-|[A-Z]|[0-9][a-z]|[0-9][a-f]+-?|(?:^|[^A-Za-z])[a-f]+)$"
_CODE_AFTER = r"^(?:[A-Z]{1,2}(?:[^A-Za-z]|$)|-?[a-f]+[0-9]|[a-f]+(?:[^a-z]|$)|\s?(?:元|美元|%))"
_LIST_GAP = r"""^(?:[\s,、/;"'\\]|和|或者?|and|or)+$"""


def number_hints(context: pl.DataFrame) -> pl.Series:
    """Each candidate's label (id, card, phone, other or none), then a + if a code or unit follows it."""
    before, words, label = pl.col("before"), pl.col("words"), pl.col("label")
    length = pl.col("found").str.len_chars()
    goes_on = before.str.contains(_LIST_GAP) & length.shift().is_not_null()
    own = pl.coalesce(
        *(pl.when(words.str.contains(pattern)).then(pl.lit(name)) for name, pattern in _LABELS.items()),
        pl.when(before.str.contains(_CODE_BEFORE)).then(pl.lit("other")),
        pl.when(~goes_on.fill_null(False)).then(pl.lit("")),
    )
    # The later numbers of a list take the label of the first, but order numbers are all of one length.
    is_odd_one = label.is_null() & (label.forward_fill() == "other") & (length != length.shift())
    ending = pl.when(pl.col("after").str.contains(_CODE_AFTER)).then(pl.lit("+")).otherwise(pl.lit(""))
    return (
        context.with_columns(narrowed(before))
        .with_columns(words=before.str.replace_all("([a-z])([A-Z])", "${1}_${2}").str.to_lowercase())
        .with_columns(label=own)
        .select(pl.when(is_odd_one).then(pl.lit("")).otherwise(label.forward_fill()) + ending)
        .to_series()
    )
