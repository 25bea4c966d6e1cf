"""`evalmart.toml`, as typed settings."""

import tomllib
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import Field, ValidationError, field_validator

from evalmart.core.errors import RefusedError
from evalmart.core.settings.backflow import BackflowSettings
from evalmart.core.settings.gate import GateSettings
from evalmart.core.settings.judge import JudgeSettings
from evalmart.core.settings.kb import KbSettings
from evalmart.core.settings.masking import MaskingSettings
from evalmart.core.settings.mining import MiningSettings
from evalmart.core.settings.reading import ReadingSettings
from evalmart.core.settings.report import ReportSettings
from evalmart.core.settings.review import ReviewSettings
from evalmart.core.settings.scoring import ScoringSettings
from evalmart.core.settings.section import Section
from evalmart.core.settings.sets import SetSettings
from evalmart.core.settings.storage import StorageSettings

SETTINGS_FILE = "evalmart.toml"


class Settings(Section):
    """evalmart settings. Each is shown at its default: remove the # to change one."""

    timezone: str = Field(default="UTC", description="The zone of times that name none, as Asia/Shanghai.")
    default_set: str | None = Field(
        default=None,
        description="The set of runs that name none. Unset: the first set imported.",
        examples=["my-set"],
    )
    content_weight: float = Field(
        default=0.5,
        ge=0,
        le=1,
        description="The result's share of overall_score. 0.8 suits look-up-and-summarise systems.",
    )
    max_set_rows: int = Field(default=1_000_000, ge=1, description="The most samples that a set may hold.")
    scoring: ScoringSettings = ScoringSettings()
    sets: dict[str, SetSettings] = Field(default={}, examples=["my-set"])
    reading: ReadingSettings = ReadingSettings()
    masking: MaskingSettings = MaskingSettings()
    judge: JudgeSettings = JudgeSettings()
    mining: MiningSettings = MiningSettings()
    backflow: BackflowSettings = BackflowSettings()
    gate: GateSettings = GateSettings()
    report: ReportSettings = ReportSettings()
    review: ReviewSettings = ReviewSettings()
    kb: KbSettings = KbSettings()
    storage: StorageSettings = StorageSettings()

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (ZoneInfoNotFoundError, OSError):
            raise ValueError("is not a time zone; use a name such as UTC or Asia/Shanghai") from None
        return name

    def of_set(self, name: str | None) -> SetSettings:
        return self.sets.get(name or "", SetSettings())


def load_settings(path: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise RefusedError(f"{path} is not valid TOML in UTF-8: {error}") from None
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc']))}: "
            + (
                "unknown setting; check its spelling and its section"
                if problem["type"] == "extra_forbidden"
                else problem["msg"].removeprefix("Value error, ")
            )
            for problem in error.errors()
        ]
        raise RefusedError(f"{path} has settings that can't be used:", problems) from None
