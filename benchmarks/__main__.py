"""Run the benchmarks: `python -m benchmarks FOLDER_OF_SPEECH`. Keep the machine quiet meanwhile."""

import argparse
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from benchmarks import check_speed, command_speed, interval_speed, lfst_speed, peer_speed, stee_speed
from emolet.training.device import select_device
from emolet.training.provenance import hardware

BENCHMARKS = {
    "lfst": lfst_speed.main,
    "peers": peer_speed.main,
    "stee": stee_speed.main,
    "commands": command_speed.main,
    "check": lambda *_: check_speed.main(),
    "intervals": lambda *_: interval_speed.main(),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder of real speech, such as EMO-DB")
    parser.add_argument("--only", nargs="+", choices=BENCHMARKS, default=list(BENCHMARKS))
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()
    torch.set_num_threads(arguments.threads)
    machine = hardware(select_device(arguments.device))
    print(f"{machine}, {arguments.threads} thread(s), torch {torch.__version__}")
    with threadpool_limits(arguments.threads):
        for name in arguments.only:
            BENCHMARKS[name](arguments.corpus, arguments.device)
