"""A process that imports the libraries of a run's scripts once, and forks a copy of itself for each job.

Importing PyTorch takes longer than a small job does. Jobs reach this process through `warm_client.py`.
"""

import ast
import gc
import json
import os
import runpy
import signal
import socket
import sys
import tempfile
import threading
import traceback
import warnings
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from select import select
from typing import NoReturn


def serve(listener: socket.socket, needed: list[str]) -> None:
    """Until standard input closes, as it does however Snakemake ends. `needed` are scripts and modules."""
    # These reach the whole process group, and are the jobs' to answer.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    preload(needed)
    # The one other thread is that of pyarrow's allocator, which is made to be forked.
    warnings.filterwarnings("ignore", "This process .* is multi-threaded", DeprecationWarning, "__main__")
    while sys.stdin not in select([sys.stdin, listener], [], [])[0]:
        with listener.accept()[0] as client:
            if not os.fork():
                try:
                    listener.close()
                    _supervise(client)
                finally:
                    os._exit(0)
        _reap(os.WNOHANG)
    with suppress(OSError):
        (address := Path(listener.getsockname())).unlink()
        address.parent.rmdir()  # By the last server of the run.
    listener.close()
    _reap(0)


def _reap(options: int) -> None:
    """So that `time` and a cluster's accounts see what the jobs have used."""
    with suppress(ChildProcessError):
        while os.waitpid(-1, options)[0]:
            pass


def preload(needed: list[str]) -> None:
    """Nothing here may start CUDA or compute on threads, since a fork inherits neither."""
    gc.disable()
    for name in needed:
        with suppress(Exception):  # The job meets the same error, and reports it.
            for module in _imports(Path(name)) if name.endswith(".py") else [name]:
                import_module(module)
    # No job then searches these objects for garbage, or copies their pages.
    gc.freeze()
    gc.enable()


def _imports(script: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(script.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield str(node.module)


def _supervise(client: socket.socket) -> None:
    """Start the client's job, pass its signals on, and tell it how the job ended."""
    streams = socket.recv_fds(client, 1, 3)[1]
    request = json.loads(client.makefile("rb").readline())
    client.sendall(b"starting\n")  # Fails if the client has left meanwhile.
    if not (job := os.fork()):
        client.close()
        _run_script(streams, **request)

    def pass_signals_on() -> None:
        with suppress(OSError):
            while number := client.recv(1):
                os.kill(job, number[0])
        with suppress(ProcessLookupError):
            os.kill(job, signal.SIGKILL)  # If it still runs, its client was killed.

    threading.Thread(target=pass_signals_on, daemon=True).start()
    _, status, usage = os.wait4(job, 0)
    ending = os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    client.sendall(json.dumps(ending).encode() + b"\n")


def _run_script(streams: list[int], command: list[str], folder: str, variables: dict[str, str]) -> NoReturn:
    """As `python SCRIPT ARGUMENTS` would, in the client's place."""
    status = 1
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        os.chdir(folder)
        os.environ.update(variables)
        sys.argv, tempfile.tempdir = command, None  # The job may have another TMPDIR.
        runpy.run_path(command[0], run_name="__main__")
        status = 0
    except SystemExit as end:
        if isinstance(end.code, str):
            print(end.code, file=sys.stderr)
        else:
            status = end.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(status)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
    os._exit(0)
