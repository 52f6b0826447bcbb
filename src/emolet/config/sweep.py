"""A sweep: a grid over settings. Each point trains as a system of its own, such as `lfst+dropout=0.2`."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator, JsonValue

from emolet.config.settings import unknown

PARTS = ("frontend", "model", "training", "gan")
# These are keys of a definition by themselves. All others are within one of the `PARTS`.
WHOLE_KEYS = ("recipe", "size")
LEARNING_RATE = "training.learning_rate"
# Their values would give systems that no table may put into one row.
_NOT_SWEPT = ("frontend.kind", "model.kind", "model.adapt")
_PLAIN_VALUE = re.compile(r"[A-Za-z0-9_.-]{1,24}")

# One value for each key of a sweep.
type Point = dict[str, Any]


def _flat(given: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in given.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _checked(given: Any) -> Any:
    """Keys may be dotted or nested."""
    if not isinstance(given, Mapping):
        return given
    sweep = {}
    for key, values in _flat(given):
        part, *inner = key.split(".")
        if key not in WHOLE_KEYS and not re.fullmatch(r"\w+\.(options\.)?\w+", key):
            raise ValueError(f"write '{key}' as in training.weight_decay, or model.options.hidden")
        if inner and part not in PARTS:
            raise ValueError(f"{key}: {unknown('part', part, PARTS)}")
        if key in _NOT_SWEPT:
            raise ValueError(f"{key} cannot be swept; define a system for each of its values")
        if not (isinstance(values, list | tuple) and values):
            raise ValueError(f"{key} needs a list of the values to try, not {values!r}")
        if key in sweep:
            raise ValueError(f"{key} is given twice")
        sweep[key] = list(values)
    return sweep


Sweep = Annotated[dict[str, list[JsonValue]], BeforeValidator(_checked)]


def holder_of(settings: dict[str, Any], key: str) -> tuple[dict[str, Any], str]:
    """The inner mapping of `settings` that a dotted key leads into, and the key's last word."""
    *outer, last = key.split(".")
    for name in outer:
        settings[name] = dict(settings.get(name) or {})
        settings = settings[name]
    return settings, last


def point_name(system: str, point: Point) -> str:
    """It names a folder, so a value such as a path or a list stands there as a digest."""
    words = [key.rpartition(".")[2] for key in point]
    names = words if len(set(words)) == len(words) else point
    return system + "".join(
        f"+{name}={_in_a_name(value)}" for name, value in zip(names, point.values(), strict=True)
    )


def swept_system(name: str) -> str:
    """The system that a point belongs to. Any other name stands for itself."""
    return re.sub(r"\+[\w.]+=.*", "", name)


def value_text(value: Any) -> str:
    """As a config would give it."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _in_a_name(value: Any) -> str:
    text = value_text(value)
    return text if _PLAIN_VALUE.fullmatch(text) else hashlib.sha256(text.encode()).hexdigest()[:8]
