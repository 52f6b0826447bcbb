"""A system: a front-end, a model and a way to train them, under one name."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import SerializeAsAny, field_validator

from emolet.config.frontend import FRONTENDS, FrontendSettings
from emolet.config.model import STEESettings
from emolet.config.recipes import RECIPES, SIZES
from emolet.config.settings import Settings, unknown
from emolet.config.training import TrainingSettings

_PARTS = ("frontend", "model", "training")


class System(Settings):
    """Every setting, spelled out, as cells and model files store it."""

    frontend: SerializeAsAny[FrontendSettings]
    model: STEESettings
    training: TrainingSettings

    @field_validator("frontend", mode="before")
    @classmethod
    def _of_its_kind(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        if given.get("kind") not in FRONTENDS:
            raise ValueError(unknown("front-end", given.get("kind"), FRONTENDS))
        return FRONTENDS[given["kind"]].model_validate(given)


class Choices(Settings):
    """What a study, or one system of it, says about its settings."""

    recipe: Literal["default", "paper"] | None = None
    size: Literal["cpu", "paper", "demo"] | None = None
    frontend: dict[str, Any] = {}
    model: dict[str, Any] = {}
    training: dict[str, Any] = {}


class Definition(Choices):
    """A system of the user's: the system `base`, changed."""

    base: str


def compose(kind: str, study: Choices, definitions: Sequence[Choices], default_size: str) -> dict[str, Any]:
    """The settings of a system. Later layers win: recipe, size, the study's keys, then the definitions."""
    chosen = [study, *definitions]
    recipe = next((layer.recipe for layer in reversed(chosen) if layer.recipe), "default")
    size = next((layer.size for layer in reversed(chosen) if layer.size), default_size)
    shared = [RECIPES[recipe], SIZES[size], study.model_dump()]
    own = [definition.model_dump() for definition in definitions] + [{"frontend": {"kind": kind}}]
    layers = [layer | {"frontend": _keys_of(kind, layer.get("frontend", {}))} for layer in shared] + own
    return {
        part: {key: value for layer in layers for key, value in layer.get(part, {}).items()}
        for part in _PARTS
    }


def _keys_of(kind: str, frontend: dict[str, Any]) -> dict[str, Any]:
    """Of keys for all front-ends, those that this one has: `orders` means nothing to the STFT."""
    return {key: value for key, value in frontend.items() if key in FRONTENDS[kind].model_fields}
