"""Rewrite data/demo/. From the top of the repository: python -m examples.demo_data"""

from pathlib import Path

from examples.demo_data.files import demo_files

for name, content in demo_files().items():
    path = Path(__file__).parents[2] / "data" / "demo" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8", newline="\n")
