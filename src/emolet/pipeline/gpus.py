"""Sharing out the GPUs of one machine. Snakemake counts them, but tells no job which is its own."""

import fcntl
import os
import tempfile
import time
from itertools import product, takewhile
from pathlib import Path

# The GPUs of a local run. A cluster gives each job its own, and leaves this unset.
POOL_VARIABLE = "EMOLET_GPUS"


def visible_gpus(count: int) -> list[str]:
    """Their names for CUDA_VISIBLE_DEVICES. `count` is PyTorch's, and serves where that is not set."""
    if "CUDA_VISIBLE_DEVICES" not in os.environ:
        return [str(number) for number in range(count)]
    names = map(str.strip, os.environ["CUDA_VISIBLE_DEVICES"].split(","))
    # CUDA too reads the list up to its first invalid entry.
    return list(takewhile(lambda name: name and not name.startswith("-"), names))


def claim_gpu(jobs_per_gpu: int) -> None:
    """Hide all GPUs but one that has a free slot, waiting for it if need be. Call before CUDA starts.

    A slot is a lock that the system lifts when the process ends, however it ends. All runs of one user
    on a machine, or within one allocation of SLURM, use the same locks.
    """
    if not (pool := os.environ.get(POOL_VARIABLE)):
        return
    # Two allocations on one node may each know their own GPU as number 0.
    allocation = os.environ.get("SLURM_JOB_ID", "local")
    folder = Path(tempfile.gettempdir(), f"emolet-gpus-{os.getuid()}-{allocation}")
    folder.mkdir(mode=0o700, exist_ok=True)
    slots = list(product(range(jobs_per_gpu), pool.split(",")))
    if not _claim_any(folder, slots):
        print("waiting for a GPU that another run is using", flush=True)
        while not _claim_any(folder, slots):
            time.sleep(1)
    print(f"on GPU {os.environ['CUDA_VISIBLE_DEVICES']}", flush=True)


def _claim_any(folder: Path, slots: list[tuple[int, str]]) -> bool:
    for slot, gpu in slots:
        lock = os.open(folder / f"{gpu.replace('/', '-')}.{slot}", os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(lock)
        else:
            os.environ["CUDA_VISIBLE_DEVICES"] = gpu
            return True
    return False
