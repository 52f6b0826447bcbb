"""Whether a corpus can be cut into folds. A study asks this before any work, so it imports nothing heavy."""

import math
from typing import NoReturn

from emolet.config.study import SPEAKER_PROTOCOLS
from emolet.errors import InputError

FEWEST_UNITS = 3


def check_folds(units: int, protocol: str, folds: int) -> None:
    """`units` is the number of linked groups, or under the protocol `random` that of different recordings."""
    kind = "separate speakers or groups" if protocol in SPEAKER_PROTOCOLS else "different recordings"
    if units < FEWEST_UNITS:
        raise InputError(
            f"the `{protocol}` protocol needs {FEWEST_UNITS} {kind}, to train, validate and test on; "
            f"this corpus has {units}"
        )
    if protocol == "loso" and folds != units:
        raise InputError(
            f"the `loso` protocol planned {folds} folds, but {units} {kind} are left after the check; "
            f"for the same folds, set `protocols: [speaker]` and `folds: {units}`"
        )
    if not 2 <= folds <= units or units - math.ceil(units / folds) < 2:
        raise InputError(f"{folds} folds cannot be made of {units} {kind}; set `folds: {min(units, 10)}`")


def refuse_unknown_speakers(protocol: str, has_test_set: bool) -> NoReturn:
    other = "official" if has_test_set else "random"
    raise InputError(
        f"the `{protocol}` protocol needs to know who speaks, and this corpus names no speaker or group. "
        f"Add a `speaker` or `group` column, or set `protocols: [{other}]`; a voice can then be in both "
        "training and test, and the score overstates the accuracy on new speakers"
    )
