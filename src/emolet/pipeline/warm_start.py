"""Starting the servers that a local run's jobs are forked from."""

import atexit
import json
import os
import socket
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from emolet.pipeline.paths import SCRIPTS
from emolet.pipeline.workflow import StudyWorkflow

_CLIENT = Path(__file__).with_name("warm_client.py")
# Snakemake sets these for each job. Libraries read them as they load, so each value needs its own server.
_THREADS = (
    *(f"{library}_NUM_THREADS" for library in ("OMP", "GOTO", "OPENBLAS", "MKL", "NUMEXPR")),
    "VECLIB_MAXIMUM_THREADS",
)


def start_servers(study: StudyWorkflow, jobs: list[Any]) -> None:
    """Only on Linux is it safe to fork with these libraries, and a job's own environment has others."""
    if not study.cluster.warm_start or study.uses_conda or study.in_image or sys.platform != "linux":
        return
    needed: dict[int, set[str]] = defaultdict(set)
    for job in jobs:
        if script := study.script_of(job):
            needed[job.threads].add(str(SCRIPTS / script))
            if (planned := study.planned(job)) and planned.rule == "train_cell":
                needed[job.threads].update(_late_imports(planned.params["settings"]))
    if not needed:
        return
    folder = Path(tempfile.mkdtemp(prefix="emolet-"))  # Only its owner may enter it.
    for threads, names in needed.items():
        with socket.socket(socket.AF_UNIX) as listener:
            try:
                listener.bind(str(folder / str(threads)))
            except OSError:  # As where the folder's path is too long for a socket.
                continue
            # Jobs queue here while the server imports.
            listener.listen(socket.SOMAXCONN)
            command = [sys.executable, "-P", "-m", "emolet.pipeline.warm_server", str(listener.fileno())]
            variables = study.variables(sys.executable) | dict.fromkeys(_THREADS, str(threads))
            server = subprocess.Popen(
                [*command, *sorted(names)],
                stdin=subprocess.PIPE,
                env=os.environ | variables,
                pass_fds=[listener.fileno()],
            )
        atexit.register(server.communicate)  # Closing its input ends it.
    study.launcher = ["-IS", str(_CLIENT), str(folder)]


def _late_imports(settings: str) -> list[str]:
    """What a cell imports only as it starts to train. PyTorch's optimisers load its compiler."""
    solved = {"svm": ["sklearn.svm"], "probe": []}
    return solved.get(json.loads(settings)["model"]["kind"], ["torch._dynamo", "tensorboard.summary"])
