"""A system: a front-end, a model and a way to train them, under one name."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self, get_args

from pydantic import SerializeAsAny, field_validator, model_validator

from emolet.config.builtin import FRONTENDS, MODELS
from emolet.config.builtin.custom import import_path
from emolet.config.kinds import FrontendSettings, ModelSettings
from emolet.config.settings import Settings, unknown
from emolet.config.sweep import PARTS, Sweep
from emolet.config.training import GANSettings, TrainingSettings
from emolet.errors import InputError

Recipe = Literal["default", "clean", "robust", "paper"]

_SUFFIXES = re.compile(
    rf"(.+?)(?:\+({'|'.join(get_args(Recipe))}))?(?:\+lr([0-9.]+(?:e-?[0-9]+)?))?", re.DOTALL
)
KINDS: dict[str, Mapping[str, type[Settings]]] = {"frontend": FRONTENDS, "model": MODELS}
_DEFAULT_MODEL = "stee"
# The recipe `default` is a model's recipe `clean` with these.
_DEGRADED = {"training": {"noise": 0.7, "narrowing": 0.25, "echo": 0.3}}
# The recipe `robust` is `default` with these, for recordings in loud noise.
_ROBUST = {"training": {"lowest_snr_db": -5, "clean_share": 0.3, "views": 8}}


class Variant(NamedTuple):
    base: str
    recipe: str | None
    rate: str | None


def variant(name: str) -> Variant:
    """A system's name may end in a recipe and a learning rate: `lfst+paper+lr0.001`."""
    parts = _SUFFIXES.fullmatch(name)
    return Variant(*parts.groups()) if parts else Variant(name, None, None)


def swept_rates(names: Iterable[str]) -> dict[str, tuple[str, float]]:
    """Names that differ only in `+lr…` are the points of a sweep. For each, that system and its own rate."""
    rates = {name: rate for name in names if (rate := variant(name).rate)}
    points = {name: (name.removesuffix(f"+lr{rate}"), float(rate)) for name, rate in rates.items()}
    counts = Counter(system for system, _ in points.values())
    return {name: point for name, point in points.items() if counts[point[0]] > 1}


class System(Settings):
    """Every setting, spelled out, as cells and model files store it."""

    frontend: SerializeAsAny[FrontendSettings]
    model: SerializeAsAny[ModelSettings]
    training: TrainingSettings
    gan: GANSettings = GANSettings()

    @field_validator("frontend", "model", mode="before")
    @classmethod
    def _of_its_kind(cls, given: Any, info: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return _settings_class(info.field_name, given.get("kind")).model_validate(given)

    @model_validator(mode="after")
    def _check_fit(self) -> Self:
        frontend, model = self.frontend, self.model
        if model.takes not in (None, frontend.gives):
            fitting = ", ".join(kind for kind, other in MODELS.items() if other.takes == frontend.gives)
            raise ValueError(
                f"the front-end '{frontend.kind}' does not fit the model '{model.kind}'; it fits {fitting}"
            )
        if self.gan.method != "none" and self.reads_waveforms:
            raise ValueError(
                f"gan works on cached features, and '{frontend.kind}' under '{model.kind}' trains on "
                "waveforms; switch it on in the definitions of systems with fixed front-ends"
            )
        return self

    @property
    def cached(self) -> FrontendSettings | None:
        """The fixed front-end whose values training reads from a cache."""
        return self.model.cached(self.frontend)

    @property
    def reads_waveforms(self) -> bool:
        return self.model.reads_waveforms(self.frontend)

    @property
    def import_paths(self) -> list[str]:
        """The user's classes that building this system imports."""
        return [path for part in (self.frontend, self.model) if (path := import_path(part))]

    @property
    def adapted(self) -> bool:
        """Whether a study lets it hear unlabelled clips of each test speaker."""
        return getattr(self.model, "adapt", False)

    @property
    def needs_speakers(self) -> bool:
        return self.adapted or bool(getattr(self.model, "centring", 0))


class Choices(Settings):
    """What a study, or one system of it, says about its settings."""

    recipe: Recipe | None = None
    """How to train. `default` if not set."""
    size: Literal["cpu", "paper", "demo"] | None = None
    """The resolution of front-ends and the width of models: `cpu` if not set, or `demo` for the demo."""
    frontend: dict[str, Any] = {}
    """Settings for each front-end that has them."""
    model: dict[str, Any] = {}
    """Settings for each model that has them."""
    training: dict[str, Any] = {}
    """Settings of training."""
    gan: dict[str, Any] = {}
    """Settings of generated examples."""
    sweep: Sweep = {}
    """Lists of values to try, as in `{training.weight_decay: [0.01, 0.2]}`. Each fold chooses on
    validation."""


class Definition(Choices):
    """The system `base`, changed. One without a base names its `frontend.kind`."""

    base: str | None = None
    """The system to start from."""


def compose(
    study: Choices, definitions: Sequence[Choices], default_size: str, speech: bool = True
) -> dict[str, Any]:
    """The settings of a system. Later layers win: recipe, size, the study's keys, then the definitions.

    A telephone line would ruin sounds that are not `speech`, so only the recipe `robust` degrades those.
    """
    chosen = [study, *definitions]
    recipe = next((layer.recipe for layer in reversed(chosen) if layer.recipe), "default")
    size = next((layer.size for layer in reversed(chosen) if layer.size), default_size)
    own = [{"model": {"kind": _DEFAULT_MODEL}}, *(definition.model_dump() for definition in definitions)]
    # For each part with kinds, the last layer that chooses one.
    choosing = {
        part: max((number for number, layer in enumerate(own) if "kind" in layer.get(part, {})), default=0)
        for part in KINDS
    }
    classes = {part: _settings_class(part, own[choosing[part]].get(part, {}).get("kind")) for part in KINDS}
    # A front-end of the user's own says in its settings what it gives.
    outputs = [layer.get("frontend", {}).get("output") for layer in (study.model_dump(), *own)]
    gives = classes["frontend"].gives
    shape = gives if isinstance(gives, str) else next(filter(None, reversed(outputs)), "maps")
    model = classes["model"].trained_like(shape)
    recipes = [model.recipes.get("paper" if recipe == "paper" else "clean", {})]
    if recipe == "robust" or (recipe == "default" and speech):
        recipes += [_DEGRADED, _ROBUST if recipe == "robust" else {}, model.when_degraded]
    shared = [*recipes, model.sizes.get(size, {}), study.model_dump()]
    settings: dict[str, dict[str, Any]] = {part: {} for part in PARTS}
    for number, layer in enumerate([*shared, *own], -len(shared)):
        for part in PARTS:
            # Keys from before the kind was chosen count if it has them: `orders` means nothing to the STFT.
            lenient = part in KINDS and number < choosing[part]
            settings[part] |= {
                key: value
                for key, value in layer.get(part, {}).items()
                if not lenient or key in classes[part].model_fields
            }
    return settings


def _settings_class(part: str, kind: Any) -> Any:
    if not isinstance(kind, str) or kind not in KINDS[part]:
        raise InputError(unknown(f"{part}.kind", kind, KINDS[part]))
    return KINDS[part][kind]
