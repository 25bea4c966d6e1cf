"""The base of every section of `evalmart.toml`."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """Each field has a default and a description, which `init` writes out as its explanation.

    A field that maps the user's own names to sections gives one in `examples`.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)
