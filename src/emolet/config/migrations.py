"""A system's settings, as an earlier format version stored them, in the form of the present one."""

from typing import Any

# What version 1 did where it had no key.
_BEFORE_VERSION_2: dict[str, dict[str, Any]] = {
    "model": {"kind": "stee", "stem": "separable", "activated_projection": False},
    "training": {"label_smoothing": 0, "repeat_short_clips": False, "stretch": 0, "mixup": 0},
}


def current_settings(stored: dict[str, Any], version: int) -> dict[str, Any]:
    if version < 2:
        return stored | {part: missing | stored[part] for part, missing in _BEFORE_VERSION_2.items()}
    return stored
