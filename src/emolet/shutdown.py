"""Ending a process quickly."""

import atexit
import gc


def spare_last_collection() -> None:
    """On its way out, Python would search all of torch's objects for garbage, for up to a second."""
    atexit.register(gc.freeze)
