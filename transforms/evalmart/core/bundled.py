"""Where the SQL, contracts, report templates and demo data are: in the wheel, or in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
ROOT = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parents[1]

SQL = ROOT / "sql"
CONTRACTS = ROOT / "contracts"
REPORTS = ROOT / "reports"
DATA = ROOT / "data"
