"""Ending a process quickly."""

import atexit
import gc
import os
import sys
from collections.abc import Callable
from typing import NoReturn


def exit_quickly(main: Callable[[], int]) -> NoReturn:
    """Exit with the status of `main`, after its exit handlers but before PyTorch is taken apart."""
    status = None

    @atexit.register  # Handlers run in reverse order.
    def leave() -> None:
        if status is not None:
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(status)

    sys.exit(status := main())


def spare_last_collection() -> None:
    """On its way out, Python would search all of torch's objects for garbage, for up to a second."""
    atexit.register(_freeze)


def _freeze() -> None:
    # Triton, which transformers loads, prints pages about leaks if its objects are not collected.
    if "triton" in sys.modules:
        gc.unfreeze()
    else:
        gc.freeze()
