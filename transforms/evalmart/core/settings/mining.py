"""How questions are mined."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from evalmart.core.settings.section import Section

Source = Literal["logs", "tickets", "faq", "experts"]


class EmbeddingSettings(Section):
    """Embeddings make better suggestions and a few more merges. They are off until a model is named."""

    model: str | None = Field(
        default=None,
        description="The endpoint's model, or a sentence-transformers one (needs evalmart[embeddings]).",
        examples=["sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"],
    )
    base_url: str | None = Field(
        default=None,
        pattern="^https?://",
        description="An OpenAI-compatible endpoint, which is sent the masked questions. Unset: run locally.",
        examples=["http://localhost:8000/v1"],
    )
    api_key_env: str | None = Field(
        default=None, description="The variable that holds the endpoint's key.", examples=["OPENAI_API_KEY"]
    )
    batch_size: int = Field(default=64, ge=1, description="Questions in one request.")
    merge_similarity: float = Field(
        default=0.85,
        gt=0,
        le=1,
        description="Merge from this cosine up, if names, numbers, negations and subject agree too.",
    )

    @model_validator(mode="after")
    def _has_a_model(self) -> Self:
        if self.base_url and not self.model:
            raise ValueError("has a base_url but no model; name the endpoint's embedding model")
        return self


class MiningSettings(Section):
    """How `evalmart mine` turns traffic into candidate samples."""

    sources: list[Source] = Field(
        default=["logs", "tickets", "faq", "experts"],
        min_length=1,
        description="What is mined, the preferred first. Production runs count as logs.",
    )
    min_length: int = Field(default=3, ge=1, description="Drop questions with fewer letters and digits.")
    max_length: int = Field(default=1000, ge=1, description="Drop questions with more characters.")
    drop_greetings: bool = Field(default=True, description="Drop messages that only greet, thank or agree.")
    greetings: list[str] = Field(default=[], description="Your own such phrases, beside the built-in ones.")
    answers_need_approval: bool = Field(
        default=True, description="Take reference answers only from praised or resolved conversations."
    )
    frequent_share: float = Field(
        default=0.05, gt=0, le=1, description="List a question apart if it is this share of all those kept…"
    )
    frequent_count: int = Field(default=50, ge=1, description="…and was asked at least this many times.")
    max_variants: int = Field(default=20, ge=0, description="The most other wordings that a candidate keeps.")
    max_compared: int = Field(
        default=20_000, ge=0, description="How many of the most asked questions get merge suggestions."
    )
    system: str | None = Field(
        default=None,
        description="The agent version that paths are drafted from. Unset: the one that succeeds most.",
        examples=["v2"],
    )
    embeddings: EmbeddingSettings = EmbeddingSettings()

    @field_validator("sources")
    @classmethod
    def _has_no_repeats(cls, sources: list[Source]) -> list[Source]:
        return list(dict.fromkeys(sources))
