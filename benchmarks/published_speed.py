"""`snakemake published`, here and in an earlier checkout: `python -m benchmarks.published_speed CHECKOUT`."""

import argparse
from pathlib import Path

from benchmarks.demo_speed import compare_times, target_seconds
from emolet.pipeline.paths import ROOT

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.published_speed", description=__doc__)
    parser.add_argument("checkout", type=Path, help="both report on its published cells")
    parser.add_argument("--cores", type=int, default=1, help="for Snakemake")
    arguments = parser.parse_args()
    checkout = arguments.checkout.resolve()
    if not (cells := checkout / "results/published").is_dir():
        parser.error(f"{arguments.checkout} is no checkout of emolet with published cells")
    theirs, ours = (target_seconds(one, "published", arguments.cores, cells) for one in (checkout, ROOT))
    compare_times("snakemake published", ours, theirs)
