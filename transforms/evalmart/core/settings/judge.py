"""How answers are judged."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, StringConstraints, field_validator, model_validator

from evalmart.core.settings.section import Section

DEFAULT_LOCAL_MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"


class JudgeSettings(Section):
    """How answers are judged. Rules are always on; a model judges only once one is named here."""

    refusal_phrases: list[Annotated[str, StringConstraints(strip_whitespace=True, min_length=2)]] = Field(
        default=[], description="Your agent's own ways to say that it can't answer, beside the built-in ones."
    )
    endpoint: str | None = Field(
        default=None,
        description="The base URL of an OpenAI-compatible API. Answers and their evidence are sent there.",
        examples=["http://localhost:11434/v1"],
    )
    model: str | None = Field(default=None, description="The endpoint's model.", examples=["qwen3:14b"])
    api_key_env: str = Field(
        default="EVALMART_JUDGE_API_KEY",
        pattern="^[A-Z_][A-Z0-9_]*$",
        description="The name of the environment variable that holds the key, if the endpoint needs one.",
    )
    local_model: str | None = Field(
        default=None,
        description="An NLI model, by hub name or folder, that judges on this machine if no endpoint is set.",
        examples=[DEFAULT_LOCAL_MODEL],
    )
    mask: bool = Field(default=True, description="Mask personal data in all that is sent to the endpoint.")
    production_sample: int = Field(
        default=200, ge=0, description="How many runs of each production evaluation are judged."
    )
    recent_days: int = Field(
        default=7, ge=0, description="`run` judges evaluations loaded in this many days; 0 for none."
    )
    max_runs: int = Field(default=10_000, ge=1, description="The most runs that one job takes on.")
    max_job_tokens: int = Field(default=5_000_000, ge=1, description="The most tokens that one job may use.")
    max_cost: float | None = Field(
        default=None,
        gt=0,
        description="The most that one job may spend, at the prices below.",
        examples=[5.0],
    )
    input_price: float = Field(default=0, ge=0, description="The price of a million input tokens.")
    output_price: float = Field(default=0, ge=0, description="The price of a million output tokens.")
    concurrency: int = Field(default=4, ge=1, le=256, description="Requests in flight at once.")
    retries: int = Field(default=3, ge=0, description="Further tries after a time-out, a 429 or a 5xx.")
    timeout_s: float = Field(default=120, gt=0, description="How long to wait for one reply.")
    max_input_characters: int = Field(
        default=100_000, ge=1, description="A run with more text than this gets an error, and is never cut."
    )
    max_output_tokens: int = Field(default=4096, ge=1, description="The longest reply, reasoning included.")
    response_format: Literal["json_object", "json_schema", "text"] = Field(
        default="json_object",
        description="json_schema forces a valid reply, where the server has it. text asks for no format.",
    )
    extra_body: dict[str, JsonValue] = Field(
        default={}, description="Added to each request, as {enable_thinking = false}."
    )

    @property
    def has_model(self) -> bool:
        return bool(self.endpoint or self.local_model)

    @field_validator("endpoint")
    @classmethod
    def _is_a_base_url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be a URL such as http://localhost:8000/v1")
        if parts.username or parts.password or parts.query:
            raise ValueError(
                "must hold no password or query; the key goes in the variable named by api_key_env"
            )
        return url.rstrip("/").removesuffix("/chat/completions")

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.endpoint) != bool(self.model):
            raise ValueError("set endpoint and model together")
        if self.max_cost and not (self.input_price or self.output_price):
            raise ValueError("max_cost needs input_price and output_price, or it would never be reached")
        return self
