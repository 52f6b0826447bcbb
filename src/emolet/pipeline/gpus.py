"""Sharing out the GPUs of one machine. Snakemake counts them, but tells no job which is its own."""

import fcntl
import os
import tempfile
import time
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from emolet.training.interruption import listen

if TYPE_CHECKING:
    import torch

# The GPUs of a local run, each once for every job that it takes. A cluster gives each job its own, and
# leaves this unset.
POOL_VARIABLE = "EMOLET_GPUS"


def visible_gpus(count: int) -> list[str]:
    """Their names for CUDA_VISIBLE_DEVICES. `count` is PyTorch's, and serves where that is not set."""
    if "CUDA_VISIBLE_DEVICES" not in os.environ:
        return [str(number) for number in range(count)]
    names = map(str.strip, os.environ["CUDA_VISIBLE_DEVICES"].split(","))
    # CUDA too reads the list up to its first invalid entry.
    return list(takewhile(lambda name: name and not name.startswith("-"), names))


def claim_gpu() -> None:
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
    gpus = pool.split(",")
    slots = [(gpus[:place].count(gpu), gpu) for place, gpu in enumerate(gpus)]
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


def training_device(name: str) -> torch.device:
    """From here on the job has a checkpoint to save, so SIGTERM waits for the end of a step."""
    from emolet.device import make_reproducible, select_device

    claim_gpu()
    device = make_reproducible(select_device(name))
    listen()
    return device


def usable_gpus(device: str) -> list[str]:
    """Their names for CUDA_VISIBLE_DEVICES. It is an error if `device` needs one and there is none."""
    import torch

    from emolet.device import find_gpus, select_device

    select_device(device)
    names, (usable, problem) = visible_gpus(torch.cuda.device_count()), find_gpus()
    return [names[number] for number in usable] if problem else names
