"""Ending a process quickly."""

import atexit
import gc
import sys


def spare_last_collection() -> None:
    """On its way out, Python would search all of torch's objects for garbage, for up to a second."""
    atexit.register(_freeze)


def _freeze() -> None:
    # Triton, which transformers loads, prints pages about leaks if its objects are not collected.
    if "triton" not in sys.modules:
        gc.freeze()
