"""A system's settings, as an earlier format version stored them, in the form of the present one."""

from typing import Any

# What version 1 did where it had no key.
_BEFORE_VERSION_2: dict[str, dict[str, Any]] = {"model": {"kind": "stee"}, "training": {}}


def current_settings(stored: dict[str, Any], version: int) -> dict[str, Any]:
    if version < 2:
        return stored | {part: missing | stored[part] for part, missing in _BEFORE_VERSION_2.items()}
    return stored
