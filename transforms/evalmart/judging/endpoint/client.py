"""One request for each case. The client library does the retries, and honours Retry-After."""

import os
from typing import Any
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel, Field, ValidationError

from evalmart.core.canonical import fingerprint
from evalmart.core.errors import RefusedError
from evalmart.core.settings.judge import JudgeSettings
from evalmart.judging.endpoint.prompt import PROMPT, instructions, record
from evalmart.judging.endpoint.replies import read_reply, reply_schema
from evalmart.judging.verdicts import Case, Outcome, Usage, Verdict

# A Chinese character is three bytes and at most about one token; English runs to four bytes a token.
_BYTES_PER_TOKEN = 3
_ADVICE = {
    401: "Check the key in ${key}.",
    402: "Check the account's balance.",
    403: "Check that the key in ${key} may use this model.",
    404: "Check judge.model, and judge.endpoint, which usually ends in /v1.",
}


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Tokens(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Completion(BaseModel):
    """The library takes any body on trust, and a gateway's error page can come with status 200."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None


class EndpointJudge:
    metrics: tuple[str, ...] = ("grade", "faithfulness", "completeness", "refusal")
    is_remote = True

    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = settings
        self.name = settings.model or ""
        self.version = fingerprint(PROMPT, settings.extra_body, settings.mask)[:8]
        self.concurrency = settings.concurrency
        self._key = os.environ.get(settings.api_key_env, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise RefusedError(f"${settings.api_key_env} holds characters that no key has. Set it again.")
        self._client = openai.OpenAI(
            base_url=settings.endpoint,
            # Given nothing, the library would send this endpoint the user's OpenAI key and account.
            api_key=self._key or "none",
            default_headers={"OpenAI-Organization": openai.omit, "OpenAI-Project": openai.omit},  # type: ignore[dict-item]
            timeout=settings.timeout_s,
            max_retries=settings.retries,
        )

    def estimate(self, case: Case) -> Usage:
        """The reply restates the answer as claims, with a reason for each claim and key point."""
        sent = len((instructions(case) + record(case)).encode()) // _BYTES_PER_TOKEN
        reply = 80 + len(case.answer.encode()) + 40 * len(case.key_points or [])
        return Usage(sent, min(reply, self._settings.max_output_tokens))

    def judge(self, case: Case) -> Outcome:
        try:
            response = self._client.chat.completions.with_raw_response.create(**self._request(case))
            completion = _Completion.model_validate_json(response.content)
        except openai.APIStatusError as error:
            said = f"The endpoint answered {error.status_code}: {self._quoted(error.response.text)}"
            if advice := _ADVICE.get(error.status_code):
                raise RefusedError(said, [advice.format(key=self._settings.api_key_env)]) from None
            return Outcome(Verdict(error=said), Usage(), is_transient=True)
        except openai.APITimeoutError:
            # The server may have done the work, and charged for it, each time.
            spent = Usage(*(tokens * (1 + self._settings.retries) for tokens in self.estimate(case)))
            problem = f"No reply within judge.timeout_s ({self._settings.timeout_s:g} s)."
            return Outcome(Verdict(error=problem), spent, is_transient=True)
        except openai.APIConnectionError as error:
            problem = f"The endpoint could not be reached: {self._quoted(str(error.__cause__ or error))}"
            return Outcome(Verdict(error=problem), Usage(), is_transient=True)
        except ValidationError:
            problem = f"The endpoint sent no chat completion: {self._quoted(response.text)}"
            return Outcome(Verdict(error=problem), Usage(), is_transient=True)
        tokens = completion.usage or _Tokens()
        usage = Usage(tokens.prompt_tokens, tokens.completion_tokens)
        return Outcome(
            self._verdict(case, completion.choices[0]), usage if any(usage) else self.estimate(case)
        )

    def _request(self, case: Case) -> dict[str, Any]:
        settings = self._settings
        formats = {
            "json_object": {"type": "json_object"},
            "json_schema": {
                "type": "json_schema",
                "json_schema": {"name": "verdict", "strict": True, "schema": reply_schema(case)},
            },
        }
        # OpenAI has renamed the limit; the servers that copy its API all know the old name.
        is_openai = urlsplit(settings.endpoint or "").hostname == "api.openai.com"
        return {
            "model": self.name,
            "messages": [
                {"role": "system", "content": instructions(case)},
                {"role": "user", "content": record(case)},
            ],
            "temperature": 0,
            "max_completion_tokens" if is_openai else "max_tokens": settings.max_output_tokens,
            "response_format": formats.get(settings.response_format, openai.omit),
            "extra_body": settings.extra_body,
        }

    def _verdict(self, case: Case, choice: _Choice) -> Verdict:
        if choice.finish_reason == "length":
            return Verdict(
                error="The reply was cut off. Raise judge.max_output_tokens, or the server's context."
            )
        if choice.finish_reason == "content_filter":
            return Verdict(error="The endpoint's content filter stopped the reply.")
        return read_reply(case, choice.message.content or "")

    def _quoted(self, said: str) -> str:
        """A server's words, fit to store: some repeat the key that they were given."""
        return " ".join((said.replace(self._key, "[KEY]") if self._key else said).split())[:300]
