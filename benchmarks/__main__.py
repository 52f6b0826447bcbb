"""Run the benchmarks: `python -m benchmarks FOLDER_OF_SPEECH`. Keep the machine quiet meanwhile."""

import argparse
from importlib import import_module
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from emolet.device import select_device
from emolet.training.provenance import hardware

# Imported when they run, since some need a peer.
BENCHMARKS = {
    "lfst": "lfst_speed",
    "peers": "peer_speed",
    "stee": "stee_speed",
    "ktransform": "ktransform_speed",
    "descriptors": "descriptor_speed",
    "commands": "command_speed",
    "growth": "growth",
    "check": "check_speed",
    "intervals": "interval_speed",
    "steps": "step_speed",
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
            import_module(f"benchmarks.{BENCHMARKS[name]}").main(arguments.corpus, arguments.device)
