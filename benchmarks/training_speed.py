"""Table 3 on EMO-DB, and LFST by itself, against an earlier checkout.

python -m benchmarks.training_speed CHECKOUT EMODB
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from benchmarks.demo_speed import compare_times, target_seconds
from benchmarks.prediction_speed import environment
from benchmarks.timing import compare
from emolet.pipeline.paths import ROOT

# The least processor milliseconds for a second of audio, without and with the backward pass.
_LFST = """
import time, torch, emolet
lfst, wave = emolet.LFST(bands=96, orders=8), torch.randn(16, 32000)
def once(backward):
    start = time.process_time()
    with torch.set_grad_enabled(backward):
        values = lfst(wave).values
    if backward:
        values.sum().backward()
    return (time.process_time() - start) * 1000 / 32
print(*(min(once(backward) for _ in range(4)) for backward in (False, True)))
"""


def lfst_pace(checkout: Path) -> list[float]:
    printed = subprocess.check_output([sys.executable, "-c", _LFST], env=environment(checkout))
    return list(map(float, printed.split()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.training_speed", description=__doc__)
    parser.add_argument("checkout", type=Path, help="its recipe `robust` stands against our `default`")
    parser.add_argument("emodb", type=Path, help="the folder of EMO-DB")
    parser.add_argument("--clips", type=int, help="take only so many; the whole study takes hours")
    parser.add_argument("--seeds", type=int, default=5, help="train so many of the five folds")
    parser.add_argument("--cores", type=int, default=2, help="for Snakemake")
    given = parser.parse_args()
    other = given.checkout.resolve()
    for work, here, there in zip(("forward", "and backward"), lfst_pace(ROOT), lfst_pace(other), strict=True):
        compare(f"LFST, {work}", here, there, "ms/s")
    corpus = {"path": str(given.emodb.resolve())} | ({"max_clips": given.clips} if given.clips else {})
    study = ["--config", f"corpora={json.dumps({'emodb': corpus})}", f"seeds={given.seeds}"]
    theirs, ours = (
        target_seconds(one, "results/tables/table3.csv", given.cores, options=[*study, f"recipe={recipe}"])
        for one, recipe in ((other, "robust"), (ROOT, "default"))
    )
    compare_times("Table 3 on EMO-DB", ours, theirs)
