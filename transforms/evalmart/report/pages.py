"""The pages of one snapshot in one language, which share their upkeep sections."""

from evalmart.core.settings.report import Language
from evalmart.report.evaluation import evaluation_page
from evalmart.report.folder import Stamp, stamped_files
from evalmart.report.index import index_page
from evalmart.report.source import Subject
from evalmart.report.upkeep import upkeep_sections
from evalmart.report.wording import Words
from evalmart.warehouse import Snapshot


class Pages:
    def __init__(self, snapshot: Snapshot, lang: Language) -> None:
        self._snapshot = snapshot
        self._words = Words(lang, snapshot.settings.timezone)
        self._upkeep = upkeep_sections(snapshot, self._words)

    def evaluation(self, eval_id: str, baseline: str | None, stamp: Stamp, home: str | None) -> str:
        subject = Subject(self._snapshot, self._words, eval_id, baseline)
        return evaluation_page(subject, self._upkeep, stamp=str(stamp), home=home)

    def index(self, stamp: Stamp) -> str:
        reported = stamped_files(self._snapshot.root)
        return index_page(self._snapshot, self._words, reported, self._upkeep, stamp=str(stamp))
