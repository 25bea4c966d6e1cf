"""Keys and tokens of a known shape, and whatever is introduced as a password or key."""

import re
from collections.abc import Iterator

import polars as pl

from evalmart.masking.detector import Detector, Value, narrow, plain_key
from evalmart.masking.json_text import FENCE, string_members
from evalmart.masking.placeholders import PLACEHOLDER

_TOKEN = "[A-Za-z0-9_-]"
_SHAPES = "|".join(
    [
        rf"(?:sk|pk|rk)[-_]{_TOKEN}{{16,}}",
        rf"(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|hf_|npm_|pypi-|gsk_|AIza|ya29\.){_TOKEN}{{16,}}",
        "(?:AKIA|ASIA)[A-Z0-9]{16}",
        "(?:LTAI|AKID)[A-Za-z0-9]{12,}",
        rf"eyJ{_TOKEN}{{8,}}\.{_TOKEN}{{4,}}\.{_TOKEN}*",
    ]
)
_PEM = (
    rf"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[A-Za-z0-9+/=\s]|\\+[nr/]{FENCE}?)*"
    "(?:-----END [A-Z ]*PRIVATE KEY-----)?"
)
_PASSWORD = "(?:pass(?:word|wd|code|phrase)|pwd|密码|口令)"
_KEY = "(?:(?:api|access|secret|private|app)[ _-]?key|secret(?: token)?|token|authorization|密钥|秘钥|令牌)"
_CODE = "(?:(?-u:\\b)(?:pin|otp|cvv2?|cvc)(?: code| number)?|(?:verification|security)[ _]code|验证码|安全码)"
_NAME = f"(?:{_PASSWORD}|{_KEY}|{_CODE})"
_SCHEME = "(?:(?:bearer|basic) )?"
_QUOTE = r"""(?:\\*"|')"""
_SIGN = r"(?:[ \t]*(?:[:=：＝]|[是为][:：]?|改成|改为)[ \t]*|[ \t]+(?:(?:is|was)[: ] *)?)"
_CHARACTER = r"[A-Za-z0-9０-９Ａ-Ｚａ-ｚ!@#$%^&*_+=/~.?()-]"
# The value is the one group that takes part in a match. Both Polars and Python read these.
_INTRODUCED = "(?i)" + "|".join(
    [
        *string_members(_NAME, _SCHEME),
        rf"""{_NAME}{_QUOTE}?{_SIGN}?(?:{_QUOTE}|[“「]){_SCHEME}([^\s,:\]}}"'”」\\][^"'”」\\\n]*)(?:{_QUOTE}|[”」])""",
        r"""://[^\s:/@"\\]*:([^\s/@"\\]+)@""",
        rf"""(?:(?:{_NAME}|bearer)(?:\\*"\s*:[ \t]*|{_SIGN})|密码|验证码)"""
        f"{_SCHEME}(?P<bare>{_CHARACTER}+)",
    ]
)
_PARTS = re.compile(_INTRODUCED.replace("(?-u:\\b)", ""))
_IS_CODE = re.compile(_CODE.replace("(?-u:\\b)", ""), re.IGNORECASE)


def secret_detectors() -> list[Detector]:
    ends_line = pl.when(pl.col("after").str.contains(r'^(?:$|[\r\n"]|\\+[rn"])')).then(pl.lit("last"))
    return [
        Detector(rf"{_PEM}|(?-u:\b)(?:{_SHAPES})", _shaped),
        Detector(_INTRODUCED, _introduced, ends_line),
    ]


def _shaped(found: str, hint: str) -> Iterator[Value]:
    # Words joined by hyphens, as in sk-learn-model-selection, are no key.
    if re.search("[0-9A-Z]|[a-z]{16}", found[3:]):
        yield Value(0, len(found), "SECRET", plain_key(found))


def _introduced(found: str, hint: str) -> Iterator[Value]:
    match = _PARTS.match(found)
    if not match or not match.lastindex:
        return
    start, value = match.start(match.lastindex), match[match.lastindex]
    label, is_delimited = narrow(found[:start]).lower(), not match["bare"]
    if not is_delimited:
        value = value.rstrip(".?" if "(" in value else ".?)")
        if "=" in label:
            value = re.split(r"&\w+=", value)[0]
    if _is_secret(re.sub(PLACEHOLDER, " ", narrow(value)), label, is_delimited, hint == "last"):
        yield Value(start, start + len(value), "SECRET", plain_key(value))


def _is_secret(value: str, label: str, is_delimited: bool, ends_line: bool) -> bool:
    if _IS_CODE.match(label):
        return re.fullmatch("[0-9]{3,8}", value) is not None
    if not value.strip("*xX. ") or value.lower() in ("null", "true", "false", "none"):
        return False
    has_digit = re.search("[0-9]", value) is not None
    # As in 密码8-16位, password (8 characters) and password 2024 policy.
    is_remark = re.fullmatch(r"[0-9]{1,2}[-~][0-9]{1,2}|\(.*|20[0-9]{2}", value)
    is_stated = is_delimited or re.search("[:=是]|is", label)
    if (is_remark and not is_stated) or re.fullmatch(r"\$[A-Z_]+|[0-9]-[0-9]{1,2}", value):
        return False
    if re.match(f"{_PASSWORD}|://", label):
        is_assigned = is_delimited or "=" in label or (":" in label and ends_line)
        return is_assigned or (len(value) >= 4 and (has_digit or re.search("[@#$%^&*_]", value) is not None))
    is_assigned = (is_delimited or "=" in label) and not label.startswith(("token", "authorization"))
    is_random = has_digit or re.search("[a-z][A-Z].*[a-z][A-Z]", value) is not None
    return len(value) >= 8 and (is_assigned or is_random)
