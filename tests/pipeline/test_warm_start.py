"""A job that is forked from the warm server behaves as one that Python starts afresh."""

import os
import signal
import socket
import subprocess
import sys

import psutil
import pytest

from emolet.pipeline.paths import SCRIPTS
from tests.pipeline.study import ROOT, environment

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs are forked on Linux alone")
WAITING = "import os, time; print(os.getpid(), flush=True); time.sleep(60)"


@pytest.fixture
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "1"))
        listener.listen()
        command = [sys.executable, "-m", "emolet.pipeline.warm_server", str(listener.fileno())]
        process = subprocess.Popen(
            [*command, "fractions", "no_such_module"],
            stdin=subprocess.PIPE,
            env=environment(),
            pass_fds=[listener.fileno()],
        )
    with process:
        yield process, folder


@pytest.fixture
def start(server, tmp_path):
    def started(code, *arguments, threads="1"):
        (tmp_path / "job.py").write_text(code)
        return subprocess.Popen(
            [
                sys.executable,
                "-IS",
                ROOT / "src/emolet/pipeline/warm_client.py",
                server[1],
                "job.py",
                *arguments,
            ],
            cwd=tmp_path,
            env=os.environ | {"OMP_NUM_THREADS": threads, "GREETING": "grüß"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return started


@pytest.mark.parametrize(("threads", "forked"), [("1", True), ("2", False)])
def test_a_job_gets_its_arguments_variables_and_folder(threads, forked, start, tmp_path):
    code = (
        "import os, sys; print('fractions' in sys.modules, sys.argv[1], os.environ['GREETING'], os.getcwd())"
    )
    job = start(code, "it's {a} $tudy", threads=threads)
    assert job.communicate()[0].startswith(f"{forked} it's {{a}} $tudy grüß {tmp_path}\n")
    assert job.returncode == 0


@pytest.mark.parametrize(
    ("code", "status", "last_line"),
    [
        ("raise SystemExit('error: no')", 1, "error: no"),
        ("raise SystemExit(3)", 3, ""),
        ("1 / 0", 1, "ZeroDivisionError: division by zero"),
        ("import os; os.kill(os.getpid(), 9)", 137, ""),
    ],
)
def test_a_failure_keeps_its_status_and_message(code, status, last_line, start):
    job = start(code)
    assert (job.communicate()[0].strip().rpartition("\n")[2], job.returncode) == (last_line, status)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_job_does_not_outlive_its_client(number, start):
    with start(WAITING) as client:
        job = psutil.Process(int(client.stdout.readline()))
        client.send_signal(number)
        job.wait(20)
    assert client.returncode in (128 + signal.SIGTERM, -signal.SIGKILL)


def test_the_server_leaves_nothing_behind_and_jobs_then_start_afresh(server, start):
    server[0].stdin.close()
    assert server[0].wait(20) == 0 and not server[1].exists()
    assert start("print('alone')").communicate()[0] == "alone\n"


def test_the_server_starts_neither_cuda_nor_threads_that_compute():
    """A fork could use neither afterwards."""
    code = """import sys, torch
from emolet.pipeline.warm_server import preload
from psutil import Process
def refuse(*_):
    raise SystemExit("CUDA was started")
torch._C._cuda_getDeviceCount = torch._C._cuda_init = refuse
preload(sys.argv[1:])
assert "emolet.training.cell" in sys.modules
before = Process().num_threads()
torch.ones(1 << 20).exp()
assert Process().num_threads() > before, "OpenMP's threads were running already"
"""
    needed = [*SCRIPTS.glob("*.py"), "torch._dynamo", "tensorboard.summary", "sklearn.svm"]
    variables = environment() | {"OMP_NUM_THREADS": "2", "MKL_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", code, *needed], env=variables, check=True)
