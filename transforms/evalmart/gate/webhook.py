"""Posting blocks and alerts. The address is often a secret, so no message shows it."""

import html
import logging
import os

import polars as pl

from evalmart.core.settings.gate import GateSettings

log = logging.getLogger(__name__)

_LINE_FIELDS = ["line", "kind", "status", "baseline", "candidate", "difference", "low", "high"]


def webhook_url(settings: GateSettings) -> str | None:
    return os.environ.get("EVALMART_WEBHOOK_URL") or settings.webhook_url


def post_verdict(rows: pl.DataFrame, url: str, format: str) -> bool:
    """Post one verdict's rows of `gate_results`, and return whether it was taken."""
    import httpx

    try:
        reply = httpx.post(url, json=_payload(rows, format), timeout=10)
        is_json = format != "json" and "json" in reply.headers.get("content-type", "")
        # These chat services answer 200 and put a refusal in the body.
        refusal = (reply.json().get("errcode") or reply.json().get("code")) if is_json else None
        failure = (
            f"code {refusal}" if refusal else None if reply.is_success else f"status {reply.status_code}"
        )
    except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
        failure = type(error).__name__
    if failure:
        log.warning(
            "The webhook did not take the verdict on %s (%s). The next run tries again.",
            rows["eval_id"][0],
            failure,
        )
    return failure is None


def _payload(rows: pl.DataFrame, format: str) -> dict[str, object]:
    verdict = rows.row(0, named=True)
    # Chat services read <...> as mentions and links.
    text = html.escape(f"evalmart: {verdict['summary']}", quote=False)
    if format == "feishu":
        return {"msg_type": "text", "content": {"text": text}}
    if format in ("dingtalk", "wecom"):
        return {"msgtype": "text", "text": {"content": text}}
    names = {
        "outcome": verdict["outcome"],
        "candidate": verdict["eval_id"],
        "baseline": verdict["baseline_id"],
    }
    return {"text": text, **names, "lines": rows.select(_LINE_FIELDS).to_dicts()}
