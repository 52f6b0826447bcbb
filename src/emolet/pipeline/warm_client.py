"""`python warm_client.py FOLDER SCRIPT ARGUMENTS` runs a script in a fork of `warm_server.py`.

FOLDER has the socket of a server for each number of threads. If none answers, the script starts afresh.
This file imports nothing of emolet, since every job waits for it.
"""

import json
import os
import signal
import socket
import sys


def main(folder: str, *command: str) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("stopped by SIGTERM"))
    signal.signal(signal.SIGINT, lambda *_: sys.exit("stopped by Ctrl-C"))
    server = socket.socket(socket.AF_UNIX)
    answers = server.makefile("rb")
    try:
        server.connect(f"{folder}/{os.environ.get('OMP_NUM_THREADS')}")
        socket.send_fds(server, [b"."], [0, 1, 2])
        request = {"command": command, "folder": os.getcwd(), "variables": dict(os.environ)}  # noqa: PTH109
        server.sendall(json.dumps(request).encode() + b"\n")
        started = answers.readline()
    except OSError:
        started = b""
    if not started:
        os.execv(sys.executable, [sys.executable, *command])
    signal.signal(signal.SIGTERM, lambda number, _: server.send(bytes([number])))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the job itself.
    status, seconds, megabytes = json.loads(answers.readline() or "[1, 0, 0]")
    if status == 0:
        print(f"used {seconds:.2f} processor seconds and {megabytes:.0f} MB")
    sys.exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main(*sys.argv[1:])
