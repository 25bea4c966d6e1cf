"""E-mail addresses, IP addresses and IBANs."""

import ipaddress
import re
from collections.abc import Iterator

import polars as pl

from evalmart.masking.detector import Detector, Value, narrow, narrowed

_LETTER = "A-Za-zＡ-Ｚａ-ｚÀ-ÖØ-öø-ɏ"
_ALNUM = f"{_LETTER}0-9０-９"
_NAME = f"[{_ALNUM}_][{_ALNUM}_.+%．＿＋－-]*(?:'[{_LETTER}][{_ALNUM}_.+-]*)?"
_EMAIL = rf"(?:{_NAME}|\p{{Han}}{{1,4}})(?:[@＠]|%40)(?:[{_ALNUM}－-]+[.．])+[{_LETTER}]{{2,}}"
_FILE_ENDINGS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".js", ".css")

_IPV4 = "[0-9０-９]+(?:[.．][0-9０-９]+){3,}"
_IPV6 = r"(?-u:\b)[0-9A-Fa-f]{1,4}(?::{1,2}[0-9A-Fa-f]{1,4}){2,}(?:::|(?:\.[0-9]{1,3}){3})?"
_VERSION_BEFORE = (
    r"(?i)(?:(?:version|版本号?|固件|章节|(?:^|[^a-z])(?:v|ver|build|release|firmware|section|clause))"
    r"""(?:[\s:="'\\.]|is|to|是|为)*|[a-z]{3}/|[a-z]==)$"""
)
_IP_BEFORE = r"(?i)(?:(?:^|[^a-z])ip(?:v4)?|addr|address|host|地址|//|@)[^0-9]{0,6}$"

_IBAN = r"(?-u:\b)[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?(?-u:\b)"


def address_detectors() -> list[Detector]:
    before = narrowed(pl.col("before"))
    is_in_url = before.str.contains(r"(?:^|[\s/\"])/[^\s]*/$|://[^\s]*/$")
    label = pl.coalesce(
        pl.when(before.str.contains(_IP_BEFORE) | is_in_url).then(pl.lit("ip")),
        pl.when(before.str.contains(_VERSION_BEFORE)).then(pl.lit("version")),
    )
    return [
        Detector(_EMAIL, _email),
        Detector(f"{_IPV6}|{_IPV4}", _ip, label, alias=narrowed(pl.col("found"))),
        Detector(_IBAN, _iban),
    ]


def _email(found: str, hint: str) -> Iterator[Value]:
    key = narrow(found).lower().replace("%40", "@")
    if not key.endswith(_FILE_ENDINGS):
        yield Value(0, len(found), "EMAIL", key)


def _ip(found: str, hint: str) -> Iterator[Value]:
    text = narrow(found)
    # 1.2.3.4 is far more often a version or a clause than an address.
    if hint == "version" or (hint != "ip" and re.fullmatch(r"\d\.\d\d?\.\d\.\d", text)):
        return
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return
    if not (address.is_loopback or address.is_unspecified or text.startswith("255.")):
        yield Value(0, len(found), "IP", str(address))


def _iban(found: str, hint: str) -> Iterator[Value]:
    from stdnum import iban

    # A short word in capitals may follow the last group.
    for text in (found, found.rpartition(" ")[0]):
        if iban.is_valid(text, check_country=False):
            yield Value(0, len(text), "IBAN", iban.compact(text))
            return
