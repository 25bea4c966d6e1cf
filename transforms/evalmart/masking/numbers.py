"""Phone, ID and card numbers, told from other numbers by checksum, shape and the words beside them."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

import polars as pl

from evalmart.masking.detector import Detector, Value, narrow, narrowed
from evalmart.masking.labels import number_hints

_DIGIT = "[0-9０-９]"
_BETWEEN = "[-. ()－．（）\u3000\u00a0\u2009\u202f\u200b·‐‑‒–—−]"
# Seven digits or more. A run may hold several numbers.
_RUN = rf"[(（]?[+＋]?[(（]?{_DIGIT}(?:{_BETWEEN}{{0,3}}{_DIGIT}){{6,}}[xXｘＸ]?"
_UUID = "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
# A mobile number as speech recognition writes it.
_SPOKEN = "[一幺][三四五六七八九][零〇一幺二三四五六七八九]{9}"
_NUMERALS = str.maketrans("零〇一幺二三四五六七八九", "001123456789")

_GROUP = re.compile(r"\(?\+?\(?([0-9]+[xX]?)")
_MOST_GROUPS = 13
_MOBILE = re.compile(r"(?:(?:00)?86|0)?(1[3-9][0-9]{9})")
_RESIDENT_ID = re.compile(
    r"(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])[0-9]{4}"
    r"(?:19|20)[0-9]{2}(?:0[1-9]|1[0-2])(?:0[1-9]|[12][0-9]|3[01])[0-9]{3}[0-9X]"
)
_CARD = re.compile(
    r"(?:4[0-9]|5[0-8]|2[2-7]|35|6[0-9])[0-9]{14}|3[47][0-9]{13}|3[068][0-9]{12}"
    r"|62[0-9]{15,17}|(?:60[0-9]{2}|9558|4367|4563)[0-9]{15}"
)
_NORTH_AMERICAN = re.compile(r"(?:1[-. ]?)?(?:\([2-9]\d\d\)[- ]?\d{3}[-. ]?|[2-9]\d\d([-.])\d{3}\1)\d{4}")
_SERVICE_LINE = re.compile(r"(?:86)?[48]00[0-9]{7}|1?8(?:00|33|44|55|66|77|88)[0-9]{7}")
_DATE = re.compile(r"(?:19|20)\d\d([-.])\d\d?\1\d\d?(?!\d)|\d\d?([-.])\d\d?\2(?:19|20)\d\d(?!\d)")
# The commonest long numbers in logs: UUIDs, decimals, and dates with or without the hour.
_HARMLESS = rf"^(?:{_UUID}|[0-9]+\.[0-9]{{2,}}|20[0-9]{{2}}-[0-9]{{2}}-[0-9]{{2}}(?: [0-9]{{2}})?)$"
_TELLING_DIGITS = f"^(?:0[0-9]{{9,14}}|{_MOBILE.pattern}|{_RESIDENT_ID.pattern}|{_CARD.pattern})$"
_LABELLED_LENGTHS = {"phone": range(7, 16), "card": range(13, 20), "id": (9, 15, 18)}


def number_detector(regions: Sequence[str]) -> Detector:
    digits = narrowed(pl.col("found")).str.replace_all("[^0-9]", "").str.strip_chars_start("0")
    is_labelled = pl.col("hint").str.strip_chars_end("+").is_in(list(_LABELLED_LENGTHS))
    is_telling = ~pl.col("found").str.contains("^[0-9]+$") | pl.col("found").str.contains(_TELLING_DIGITS)
    return Detector(
        f"{_UUID}|{_RUN}|{_SPOKEN}",
        partial(_numbers, regions=regions),
        number_hints,
        harmless=_HARMLESS,
        is_possible=is_labelled | is_telling,
        alias=digits,
    )


def _numbers(found: str, hint: str, regions: Sequence[str]) -> Iterator[Value]:
    run, label = narrow(found if found.isascii() else found.translate(_NUMERALS)), hint.rstrip("+")
    groups = list(_GROUP.finditer(run))
    first = done = 0
    while first < len(groups):
        if _DATE.match(run, groups[first].start()):
            first += 3
            continue
        for last in _ends(run, groups, first):
            start, end = groups[first].start(), groups[last].end()
            parts = [group[1] for group in groups[first : last + 1]]
            is_code = (label == "other" and not first) or (end == len(run) and hint == "+")
            if run[start] == "(" and ")" not in run[start:end]:
                start += 1
            if run[end - 1] in "xX" and sum(map(len, parts)) != 18:
                end, parts[-1] = end - 1, parts[-1][:-1]
            if verdict := _recognised(run[start:end], parts, is_code, regions):
                done = end + 2 * (run[end:] == ".0")
                yield Value(start, done, *verdict)
                first = last
                break
        first += 1
    if not done and label in _LABELLED_LENGTHS:
        yield from _labelled(run, label, regions)
    elif label == "phone" and re.fullmatch(" [2-9][0-9]{6,7}", run[done:]):
        # A second line under the same area code.
        yield Value(done + 1, len(run), "PHONE", run[done + 1 :])


def _ends(run: str, groups: list[re.Match[str]], first: int) -> list[int]:
    """The groups at which a number that starts at `first` may end, farthest first."""
    joint = run[groups[first - 1].end() : groups[first].start()] if first else ""
    in_blocks = first > 1 and len(groups[first - 1][1]) == len(groups[first][1]) == 4 and first % 4
    if joint == "." or in_blocks:
        return []
    has_area_code = groups[first][0][0] in "0+(" and len(groups[first][1]) <= 4
    ends, digits = [], 0
    for last in range(first, min(first + _MOST_GROUPS, len(groups))):
        digits += len(groups[last][1])
        if digits > 19:
            break
        rest = run[groups[last].end() : groups[last].end() + 3]
        is_decimal = rest[:1] == "." and rest[1:2].isdigit() and rest != ".0"
        # 010-12345678-801 has an extension, but 112-555-1234-99 is one code.
        is_inside_code = (joint == "-" or rest.startswith("-")) and last > first
        if digits >= 8 and not is_decimal and (not is_inside_code or has_area_code):
            ends.append(last)
    return ends[::-1]


def _recognised(text: str, parts: list[str], is_code: bool, regions: Sequence[str]) -> tuple[str, str] | None:
    digits = "".join(parts).upper()
    if "+" in text[:2]:
        key = _phone_key("+" + digits, [None])
        return ("PHONE", key) if key and not _SERVICE_LINE.fullmatch(digits) else None
    if _RESIDENT_ID.fullmatch(digits):
        from stdnum.cn import ric

        if ric.calc_check_digit(digits) == digits[-1]:
            return "ID", digits
    if is_code or not digits.isdigit():
        return None
    lengths = [len(part) for part in parts]
    if (mobile := _MOBILE.fullmatch(digits)) and lengths != [1, 3, 3, 4]:
        is_grouped = len(parts) <= 4 and min(lengths[1:] or lengths) >= 3
        return ("PHONE", mobile[1]) if (is_grouped or max(lengths) == 1) and text.count(".") != 1 else None
    if _CARD.fullmatch(digits) and (len(parts) == 1 or (lengths[0] in (4, 6) and min(lengths[:-1]) >= 4)):
        from stdnum import luhn

        return ("CARD", digits) if luhn.is_valid(digits) and "." not in text else None
    if lengths == [3, 2, 4] and text.count("-") == 2:
        return "ID", digits.lstrip("0")
    if _SERVICE_LINE.fullmatch(digits):
        return None
    if _NORTH_AMERICAN.fullmatch(text):
        return "PHONE", digits[-10:]
    # A bare run of digits is a valid number somewhere too often: it needs a trunk prefix or grouping.
    has_prefix = digits[0] == "0" and text.count(".") != 1 and (digits[1] != "0" or len(parts) > 1)
    is_spaced = lengths in ([3, 3, 4], [1, 3, 3, 4]) and "." not in text
    if (has_prefix or is_spaced) and 10 <= len(digits) <= 15 and len(parts) <= 5:
        key = _phone_key(digits, regions if has_prefix else ["US"])
        return ("PHONE", key) if key else None
    return None


def _labelled(run: str, label: str, regions: Sequence[str]) -> Iterator[Value]:
    """A number that is called a phone, card or ID number is one, even with a slip of the finger in it."""
    for text in (run.removesuffix(".0"), run.split(" ")[0]):
        digits = re.sub("[^0-9X]", "", text.upper())
        if len(digits) not in _LABELLED_LENGTHS[label] or _DATE.match(text) or text.count(".") == 1:
            continue
        if label == "phone" and _SERVICE_LINE.fullmatch(digits):
            return
        start = int(text[0] == "(" and ")" not in text)
        key = _phone_key(text, regions) if label == "phone" else None
        yield Value(start, len(text), label.upper(), key or digits.lstrip("0"))
        return


def _phone_key(text: str, regions: Sequence[str | None]) -> str | None:
    import phonenumbers

    for region in regions:
        try:
            number = phonenumbers.parse(text, region)
        except phonenumbers.NumberParseException:
            continue
        is_possible = (
            phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE
        )
        # With a country code, a number of the right length is enough: new ranges open all the time.
        if is_possible and (
            phonenumbers.is_valid_number(number) or (region is None and _is_whole(text, number.country_code))
        ):
            return str(number.national_number)
    return None


def _is_whole(text: str, country_code: int | None) -> bool:
    return len(text) - 1 - len(str(country_code)) in (9, 10) and text[1:].isdigit() and country_code != 86
