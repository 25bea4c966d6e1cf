"""Run every benchmark, or some, on freshly seeded input, and print a Markdown table."""

import argparse
import importlib
import secrets
import tempfile
from pathlib import Path

AREAS = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))

parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=AREAS, default=AREAS)
parser.add_argument("--size", nargs="+", type=int, default=[100, 100_000, 1_000_000])
parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
options = parser.parse_args()

print(f"Seed {options.seed}\n\n| Feature | Via | Items | Seconds | Items a second | Peak MB |")
print("|---|---|--:|--:|--:|--:|")
for area in options.only:
    benchmark = importlib.import_module(f"tests.benchmarks.bench_{area}")
    for size in options.size:
        with tempfile.TemporaryDirectory() as folder:
            for row in benchmark.run(size, options.seed, Path(folder)):
                peak = f"{row.peak_mb:,.0f}" if row.peak_mb else ""
                rate = row.items / row.seconds
                cells = [row.name, row.via, f"{row.items:,}", f"{row.seconds:.2f}", f"{rate:,.0f}", peak]
                print(f"| {' | '.join(cells)} |", flush=True)
