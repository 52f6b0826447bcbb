"""The base of all settings, and its error messages."""

from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from types import NoneType
from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from emolet.errors import InputError


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Say that `name` is unknown, and which known name is nearest."""
    choices, typed = sorted(known), str(name).lower()
    nearest = get_close_matches(typed, choices, cutoff=0.5)
    # Of several near names, one that has the same letters in another order is the likeliest.
    nearest.sort(key=lambda choice: sorted(choice) != sorted(typed))
    advice = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}"
    return f"unknown {kind} '{name}'; {advice}"


class Settings(BaseModel):
    """Immutable settings that coerce strings, as `--config` delivers them, and refuse unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        if strangers := [key for key in given if key not in cls.model_fields]:
            raise ValueError(" Also: ".join(unknown("key", key, cls.model_fields) for key in strangers))
        return {key: None if cls._means_nothing(key, value) else value for key, value in given.items()}

    @classmethod
    def _means_nothing(cls, key: str, value: Any) -> bool:
        """`--config` delivers a nested null as text too. Where text is allowed, it stays text."""
        kinds = get_args(cls.model_fields[key].annotation)
        is_null = isinstance(value, str) and value in ("null", "None", "~")
        return is_null and NoneType in kinds and str not in kinds

    @classmethod
    def parse(cls, given: Any, where: str = "") -> Self:
        """Validate `given`, found under the key `where` of the config."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError("\n".join(_describe(problem, where) for problem in error.errors())) from None


def _describe(problem: Mapping[str, Any], where: str) -> str:
    key = ".".join(str(part) for part in (where, *problem["loc"]) if part != "")
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] not in ("value_error", "missing"):
        message += f", not {problem['input']!r}"
    return f"config{f' key {key}' if key else ''}: {message}"
