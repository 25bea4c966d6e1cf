"""The calls of each trace, from its tool spans and from what its models asked for, each counted once."""

import polars as pl

_START, _END = pl.col("start_ns"), pl.col("end_ns")
_NAME_DECORATION = r"^(?i:execute_tool|running tool:|tool:|tool_call:?)\s+|\.tool$"


def calls_of(spans: pl.DataFrame) -> pl.DataFrame:
    """A row per trace that has calls. `spans` are numbered and in order, as `assembly` leaves them."""
    requests = _requests(spans)
    has_tools = pl.col("trace").is_in(spans.filter(pl.col("kind") == "tool")["trace"].implode())
    ran, unmatched = _matched(_tool_spans(spans), requests)
    # Where tools are traced, a request with neither a span nor a result was never run.
    unmatched = unmatched.filter(pl.col("result").is_not_null() | ~has_tools).select(
        "trace",
        "tool",
        "args",
        "result",
        "status",
        "message",
        "request",
        order_ns=pl.coalesce("end_ns", "start_ns"),
    )
    calls = pl.concat([ran, unmatched], how="diagonal").sort(
        "trace", "order_ns", "request", maintain_order=True
    )
    return (
        _with_rounds(calls, spans)
        .group_by("trace", maintain_order=True)
        .agg(
            calls=pl.struct(
                "tool",
                "args",
                "result",
                "status",
                "round",
                started_at=(_START // 1000).cast(pl.Datetime("us", "UTC")),
                duration_ms=pl.when(_END >= _START).then((_END - _START) / 1e6),
            )
        )
    )


def _tool_spans(spans: pl.DataFrame) -> pl.DataFrame:
    tools = spans.filter(pl.col("kind") == "tool").select(
        *("trace", "span", "parent", "start_ns", "end_ns", "call_id", "args", "result", "error"),
        named=pl.col("tool"),
        tool=pl.coalesce("tool", pl.col("name").str.replace(_NAME_DECORATION, ""), pl.lit("unnamed")),
    )
    # Two instrumentations of one call give a span inside its twin.
    inner = tools.join(
        tools.select("tool", parent="span"), on=["parent", "tool"], how="semi", maintain_order="left"
    )
    if inner.is_empty():
        return tools
    twins = inner.unique("parent", keep="none").select("span", "parent", "call_id", "args", "result")
    return (
        tools.join(twins, on="span", how="anti", maintain_order="left")
        .join(twins.drop("span"), left_on="span", right_on="parent", how="left", maintain_order="left")
        .with_columns(pl.coalesce(name, f"{name}_right") for name in ("call_id", "args", "result"))
        .select(tools.columns)
    )


def _requests(spans: pl.DataFrame) -> pl.DataFrame:
    asking = spans.filter(pl.col("requests").is_not_null() & ~pl.col("holds_requests"))
    is_model = (pl.col("kind") == "model").fill_null(False)
    requests = (
        asking.filter(is_model | ~is_model.any().over("trace"))
        .select("trace", "span", "start_ns", "end_ns", "requests", is_model=is_model)
        .explode("requests")
        .unnest("requests")
    )
    # The same request shows again in a span that overlaps, or in a graph's later state.
    same = ["trace", "tool", "nth"]
    is_alike = pl.coalesce(
        pl.col("call_id") == pl.col("call_id").shift(), pl.col("args") == pl.col("args").shift()
    )
    is_echo = (
        is_alike & ((_END.shift() > _START) | ~pl.col("is_model")) & (pl.struct(same).rle_id().diff() == 0)
    )
    requests = (
        requests.with_row_index("request")
        .with_columns(nth=pl.int_range(pl.len()).over("span", "tool"))
        .sort(*same, "request")
        .filter(~is_echo.fill_null(False))
        .sort("request")
        .with_columns(message=pl.struct("span", "round").rle_id())
    )
    return _with_replies(requests, spans).drop("span", "round", "nth", "is_model")


def _with_replies(requests: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """Each request's result is in the input of the next model span that has one for its id, or its tool."""
    replies = spans.select("trace", "span", "replies").drop_nulls().explode("replies").unnest("replies")
    for key in ("call_id", "tool"):
        nth = pl.int_range(pl.len()).over("span", key).alias("nth")
        found = replies.drop_nulls(key).select(
            "trace", key, "span", nth, reply="result", reply_status="status", reply_id="call_id"
        )
        if found.is_empty():
            continue
        joined = requests.with_columns(nth).join_asof(
            found,
            on="span",
            by=["trace", key, "nth"],
            strategy="forward",
            allow_exact_matches=False,
            check_sortedness=False,
        )
        fits = pl.col("result").is_null() & (pl.col("call_id") == pl.col("reply_id")).fill_null(True)
        requests = joined.with_columns(
            result=pl.when(fits).then("reply").otherwise("result"),
            status=pl.when(fits).then("reply_status").otherwise("status"),
        ).select(requests.columns)
    return requests


def _matched(tools: pl.DataFrame, requests: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The tool spans, filled in from the requests that they ran, and the requests that have no span."""
    pairs = [tools.select("span", request=pl.lit(None, pl.UInt32)).clear()]
    left, open_requests = tools, requests
    for key in (["call_id"], ["tool", "args"], ["tool"], []):
        if left.is_empty() or open_requests.is_empty():
            break
        on = ["trace", *key]
        nth = pl.int_range(pl.len()).over(on).alias("nth")
        # A span that doesn't name its tool may have any name, so order is all that is left to go by.
        candidates = left if key else left.filter(pl.col("named").is_null())
        found = candidates.select(*on, nth, "span", "start_ns").join(
            open_requests.select(*on, nth, "request", asked_ns="start_ns"), on=[*on, "nth"]
        )
        found = found.filter((pl.col("asked_ns") <= _START).fill_null(True) | bool(key)).select(
            "span", "request"
        )
        pairs.append(found)
        left = left.join(found, on="span", how="anti", maintain_order="left")
        open_requests = open_requests.join(found, on="request", how="anti", maintain_order="left")
    asked = requests.select("request", "message", "status", asked="tool", asked_args="args", reply="result")
    is_object = pl.col("args").str.contains(r"^\s*\{") & ~pl.col("args").str.starts_with('{"args":[')
    ran = (
        tools.join(pl.concat(pairs), on="span", how="left", maintain_order="left")
        .join(asked, on="request", how="left", maintain_order="left")
        .select(
            *("trace", "start_ns", "end_ns", "message", "request"),
            order_ns="start_ns",
            tool=pl.coalesce("named", "asked", "tool"),
            args=pl.when(is_object).then("args").otherwise(pl.coalesce("asked_args", "args")),
            result=pl.coalesce("result", "reply", pl.col("error").replace("error", None)),
            status=pl.when(pl.col("error").str.contains(r"^(?i)[\w.]*(timeout|timed out|deadline)"))
            .then(pl.lit("timeout"))
            .when(pl.col("error").is_not_null())
            .then(pl.lit("error"))
            .otherwise("status"),
        )
    )
    return ran, open_requests


def _with_rounds(calls: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """Calls share a round if one message asked for them, or if they overlap.

    An overlap doesn't count across the start of a model span: that is a sub-agent working inside a call.
    """
    turns = (
        spans.filter(pl.col("kind") == "model").select("trace", turn="span", order_ns="start_ns").drop_nulls()
    )
    calls = calls.with_columns(pl.col("order_ns").fill_null(0)).join_asof(
        turns, on="order_ns", by="trace", check_sortedness=False
    )
    turn = pl.struct("trace", "turn").rle_id()
    calls = calls.with_columns(turn=turn).with_columns(busy_until=_END.cum_max().shift().over("turn"))
    overlaps = (pl.col("busy_until") > _START) | ((_START.shift() == _START) & (pl.col("turn").diff() == 0))
    is_together = overlaps.fill_null(False) | (pl.col("message") == pl.col("message").shift()).fill_null(
        False
    )
    return calls.with_columns(is_new=~is_together).with_columns(
        round=pl.col("is_new").cum_sum().over("trace")
    )
