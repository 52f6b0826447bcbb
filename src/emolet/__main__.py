"""`emolet`, or `python -m emolet`: the command in a process of its own, which starts and ends quickly."""

import sys

from emolet.shutdown import exit_quickly
from emolet.startup import postpone_imports, without_collection


def program() -> None:
    if sys.argv[1:2] == ["predict"]:
        postpone_imports()
    with without_collection():
        from emolet.cli.main import main
    exit_quickly(main)


if __name__ == "__main__":
    program()
