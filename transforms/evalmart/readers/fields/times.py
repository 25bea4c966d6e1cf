"""Times, from the usual spellings. A date that could be read two ways is never guessed."""

import polars as pl

from evalmart.readers.fields.text import without_blanks
from evalmart.readers.fields.typed import Context, Fault, Typed, faults_where, nulls

UTC_TIME = pl.Datetime("us", "UTC")

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"({'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
_WEEKDAY = r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?|\(?(星期|周)[一二三四五六日天]\)?"
# Hours from UTC. CST, IST and BST each name several zones, so they are refused.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "cet": 1, "cest": 2, "hkt": 8, "sgt": 8, "jst": 9}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_CLOCK = (
    r"(?:t|at )?(?<half_zh>凌晨|早上|上午|中午|下午|晚上)?\s*(?<hour>[0-9]{1,2})"
    r"(?:[:时点](?<minute>[0-9]{1,2})分?(?::?(?<second>[0-9]{1,2})(?:[.,](?<fraction>[0-9]+))?秒?)?|[时点])"
    rf"\s*(?<half>[ap]\.?m\.?)?\s*(?<zone>{'|'.join(_ZONES)})?"
    r"\s*(?:(?<sign>[+-])(?<zone_hours>[0-9]{1,2}):?(?<zone_minutes>[0-9]{2})?(?:\s*\(.*\)| utc)?)?"
)
_DATE = r"^(?<a>[0-9]{1,4})(?<mark>[-/. 年])\s*(?<b>[0-9]{1,4})(?:[-/. 月]\s*(?<c>[0-9]{1,4})[日号]?)?$"
_EXCEL_EPOCH_DAYS = 25569
_UNREADABLE = "is not a date that can be read; write it as 2026-03-05 14:30, with +08:00 for a zone"
_AMBIGUOUS = (
    "could have the day or the month first; "
    'set reading.day_order to "day_first" or "month_first", or write it as 2026-03-05'
)


def read_time(values: pl.Series, name: str, context: Context) -> Typed:
    zone = context.options.timezone
    faults: list[Fault] = []
    if isinstance(values.dtype, pl.Datetime) and values.dtype.time_zone:
        times = values.dt.convert_time_zone("UTC").cast(UTC_TIME)
    elif values.dtype in (pl.Datetime, pl.Date):
        times = _from_local(values.cast(pl.Datetime("us")), zone)
    else:
        values = (values.fill_nan(None) if values.dtype.is_float() else values).cast(pl.String)
        times = _from_iso(values, zone)
        if len(left := (times.is_null() & values.is_not_null()).arg_true()):
            text = without_blanks(values.gather(left))
            spelled, is_ambiguous = _from_spellings(text, context)
            times = times.scatter(left, spelled)
            values = values.clone().scatter(left, text.set(is_ambiguous, None))
            if is_ambiguous.any():
                faults.append(Fault(left.filter(is_ambiguous), name, _AMBIGUOUS))
    # A year outside these is a slip or a placeholder, and nanoseconds couldn't hold it.
    times = times.set(~times.dt.epoch("d").is_between(-25_567, 84_006).fill_null(True), None)
    return Typed(times, faults + faults_where(times.is_null() & values.is_not_null(), name, _UNREADABLE))


def _from_local(times: pl.Series, zone: str) -> pl.Series:
    local = times.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
    return local.dt.convert_time_zone("UTC")


def _from_iso(text: pl.Series, zone: str) -> pl.Series:
    times = nulls(len(text), UTC_TIME)
    text = text.set(~text.str.contains(r"^[0-9]{4}-").fill_null(True), None).str.replace(
        " ", "T", literal=True
    )
    for form in ("%Y-%m-%dT%H:%M:%S%.f%#z", "%Y-%m-%dT%H:%M:%S%.f"):
        if times.null_count() > text.null_count():
            read = text.str.to_datetime(form, time_unit="us", strict=False)
            times = times.fill_null(read if form.endswith("z") else _from_local(read, zone))
    return times


def _from_spellings(text: pl.Series, context: Context) -> tuple[pl.Series, pl.Series]:
    """The times, and which of them have a day and a month that could be swapped."""
    parts = _parts(text)
    a, b, c = (pl.col(name).cast(pl.Int32) for name in "abc")
    is_named = pl.col("month").is_not_null()
    is_year_first = (pl.col("a").str.len_chars() == 4) | (pl.col("mark") == "年")
    is_open = ~is_named & ~is_year_first & c.is_not_null()
    order = _day_order(parts.filter(is_open), context)
    is_day_first = pl.lit(order == "day_first") if order else (a > 12) | ((pl.col("mark") == ".") & (b <= 12))
    year = pl.when(is_year_first).then(a).when(is_named).then(b).otherwise(c)
    year_text = pl.when(is_year_first).then("a").when(is_named).then("b").otherwise("c")
    month = pl.when(is_named).then("month").when(is_year_first | is_day_first).then(b).otherwise(a)
    day = (
        pl.when(is_named)
        .then(pl.when(c.is_null()).then(pl.when(is_year_first).then(b).otherwise(a)))
        .when(is_year_first)
        .then(c)
        .otherwise(pl.when(is_day_first).then(a).otherwise(b))
    )
    full_year = year + year_text.str.len_chars().replace_strict({2: 2000, 4: 0}, default=None)
    date = pl.format("{}-{}-{}", full_year, month, day).str.to_date("%Y-%m-%d", strict=False)
    is_ambiguous = is_open & (order is None) & (a <= 12) & (b <= 12) & (a != b) & (pl.col("mark") != ".")
    read = parts.select(
        local=pl.when(~is_ambiguous).then(date.cast(pl.Datetime("us")) + _time_of_day()),
        offset=_offset(),
        is_ambiguous=is_ambiguous.fill_null(False),
    )
    zone = context.options.timezone
    times = (read["local"] - read["offset"]).dt.replace_time_zone("UTC")
    times = times.fill_null(_from_local(read["local"], zone)).fill_null(_from_numbers(text, zone))
    return times, read["is_ambiguous"]


def _parts(text: pl.Series) -> pl.DataFrame:
    cell = pl.col("cell")
    tidy = (
        cell.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all(_WEEKDAY, " ")
        .str.strip_chars()
        .str.replace(r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])$", "${1}-${2}-${3}")
        .str.replace(
            r"^((?:19|20)[0-9]{2})([01][0-9])([0-3][0-9])[t ]?([0-9]{2}):?([0-9]{2}):?([0-9]{2})",
            "${1}-${2}-${3} ${4}:${5}:${6}",
        )
        .str.replace(r"([^0-9:][0-9]{1,2})\s*([ap]\.?m)", "${1} ${2}")
        .str.replace(r"( [0-9]{1,2}) ([ap]\.?m)", "${1}:00 ${2}")
    )
    date = (
        cell.str.replace(_CLOCK, " ")
        .str.replace(rf"[-/]?{_MONTH}[-/]?", " ")
        .str.replace_all(r"([0-9])(?:st|nd|rd|th)\b", "${1}")
        .str.replace_all(r"\s*([年月日])\s*", "${1}")
        .str.replace_all(r"(?:[\s,]|\bof\b)+", " ")
        .str.strip_chars(" .")
    )
    months = {name: number for number, name in enumerate(_MONTHS, 1)}
    return (
        text.to_frame("cell")
        .select(tidy)
        .select(
            clock=cell.str.extract_groups(_CLOCK),
            date=date.str.extract_groups(_DATE),
            month=cell.str.extract(_MONTH).replace_strict(months, default=None, return_dtype=pl.Int32),
        )
        .unnest("clock", "date")
    )


def _day_order(dates: pl.DataFrame, context: Context) -> str | None:
    """The setting, else the one order that the file's dates allow."""
    if context.options.settings.day_order != "auto":
        return context.options.settings.day_order
    first, second = dates["a"].cast(pl.Int32), dates["b"].cast(pl.Int32)
    for order, day, month in (("day_first", first, second), ("month_first", second, first)):
        if (day.is_between(13, 31) & (month <= 12)).any():
            is_first_seen = context.habits.setdefault("day order", order) == order
            context.habits["day order"] = order if is_first_seen else "mixed"
    order = context.habits.get("day order", "mixed")
    return None if order == "mixed" else order


def _time_of_day() -> pl.Expr:
    hour, minute, second = (pl.col(name).cast(pl.Int64).fill_null(0) for name in ("hour", "minute", "second"))
    half = pl.coalesce(pl.col("half").str.head(1), "half_zh")
    hour = (
        pl.when((half == "晚上") & (hour == 12))
        .then(24)
        .when((half.is_in(["p", "下午", "晚上"]) & (hour < 12)) | ((half == "中午") & (hour < 3)))
        .then(hour + 12)
        .when(half.is_in(["a", "凌晨", "上午"]) & (hour == 12))
        .then(0)
        .otherwise(hour)
    )
    microseconds = pl.col("fraction").str.pad_end(6, "0").str.head(6).cast(pl.Int64).fill_null(0)
    elapsed = pl.duration(hours=hour, minutes=minute, seconds=second, microseconds=microseconds)
    return pl.when((hour <= 24) & (minute < 60) & (second <= 60)).then(elapsed)


def _offset() -> pl.Expr:
    minutes = pl.col("zone_hours").cast(pl.Int64) * 60 + pl.col("zone_minutes").cast(pl.Int64).fill_null(0)
    signed = pl.when(pl.col("sign") == "-").then(-minutes).otherwise(minutes)
    named = pl.col("zone").replace_strict(_ZONES, default=None, return_dtype=pl.Int64) * 60
    return pl.duration(minutes=pl.coalesce(signed, named))


def _from_numbers(text: pl.Series, zone: str) -> pl.Series:
    """Excel's day numbers, and Unix time in any unit: from 1980 to 2100 their ranges don't overlap."""
    number, whole = pl.col("cell").cast(pl.Float64, strict=False), pl.col("cell").cast(pl.Int64, strict=False)
    unix = pl.coalesce(
        pl.when((number / per_second).is_between(3.2e8, 4.1e9))
        .then(whole // 1000 if per_second == 1e9 else (number * (1e6 / per_second)).round())
        .cast(pl.Int64, strict=False)
        for per_second in (1, 1e3, 1e6, 1e9)
    )
    days = pl.when(number.is_between(29_221, 73_051)).then(number - _EXCEL_EPOCH_DAYS)
    read = (
        text.str.strip_chars()
        .to_frame("cell")
        .select(
            unix=unix.cast(UTC_TIME),
            excel=((days * 86_400).round() * 1e6).cast(pl.Int64).cast(pl.Datetime("us")),
        )
    )
    return read["unix"].fill_null(_from_local(read["excel"], zone))
