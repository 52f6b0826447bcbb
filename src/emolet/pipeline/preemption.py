"""Where preemption cancels a job, Snakemake's SLURM plugin waits for ever for SLURM to resume it."""

import os
import subprocess
import threading
import time
from pathlib import Path


def keep_requeueing(interval: float) -> None:
    """For as long as this process lives, put the preempted jobs of this run back into the queue."""
    started = int(time.time())

    def watch() -> None:
        while True:
            time.sleep(interval)
            for job in _preempted(started):
                print(f"SLURM job {job} was preempted; requeueing it.", flush=True)
                subprocess.run(["scontrol", "requeue", job], check=False)

    threading.Thread(target=watch, daemon=True).start()


def _preempted(since: int) -> list[str]:
    """A controller that does not answer lists nothing, and is asked again in the next round."""
    listing = subprocess.run(
        ["squeue", "--me", "--states=PREEMPTED", "--noheader", "--format=%i|%V|%k|%Z"],
        env=os.environ | {"SLURM_TIME_FORMAT": "%s"},
        capture_output=True,
        text=True,
        check=False,
    )
    rows = [line.split("|", 3) for line in listing.stdout.splitlines()]
    # The plugin starts the comment of each job with "rule_".
    return [
        job
        for job, submitted, comment, folder in rows
        if comment.startswith("rule_") and int(submitted) >= since and Path(folder).resolve() == Path.cwd()
    ]
