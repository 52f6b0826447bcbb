"""What the settings of every kind of front-end and model share."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, PositiveFloat, create_model

from emolet.config.settings import Settings

# Time-frequency features (`maps`) have a frame every hop. An `array` has one shape for all clips.
Shape = Literal["maps", "array"]
# Keys under `frontend`, `model`, `training` and `gan`.
Overrides = dict[str, dict[str, Any]]

# Every default of `bands` and `hop_ms`. A model's `sizes` choose among these.
DEFAULT_RESOLUTION: dict[str, Any] = {"bands": 48, "hop_ms": 20.0}
PAPER_RESOLUTION = {"bands": 96, "hop_ms": 10}
COARSE_RESOLUTION = {"bands": 56, "hop_ms": 32}
DEMO_RESOLUTION = {"bands": 24}
# Of a front-end that is built in Python. In a study it has the rate of the corpus.
SAMPLE_RATE = 16000


class KindSettings(Settings):
    """The settings of one kind of front-end or model. `implementation` names its class as `module:Class`."""

    implementation: ClassVar[str]

    kind: str

    @classmethod
    def declare(cls, implementation: str, **defaults: Any) -> type[Self]:
        """A subclass for one more kind, short enough for a line of `FRONTENDS` or `MODELS`.

        Each keyword is a new setting with its default, or with a pair of its type and its default.
        One that names a class variable, such as `learns` or `takes`, sets that.

        Example:
            "gammatone": kinds.BandSettings.declare("emolet.frontends.gammatone:Gammatone", order=4),
        """
        variables = {key: defaults.pop(key) for key in cls.__class_vars__ & defaults.keys()}
        fields: dict[str, Any] = {
            key: value if isinstance(value, tuple) else (type(value), value)
            for key, value in defaults.items()
        }
        name = f"Declared{len(cls.__subclasses__())}"
        declared = create_model(name, __base__=cls, __module__=cls.__module__, **fields)
        # pickle finds a class by its name, so this one is kept as if it were nested in its base.
        declared.__qualname__ = f"{cls.__qualname__}.{name}"
        setattr(cls, name, declared)
        for key, value in {"implementation": implementation, **variables}.items():
            setattr(declared, key, value)
        return declared


class FrontendSettings(KindSettings):
    """`implementation` is a `Frontend`. `as_published` is where its paper differs from these defaults."""

    gives: ClassVar[Shape] = "maps"
    learns: ClassVar[bool] = False
    as_published: ClassVar[dict[str, Any]] = {}

    @property
    def learned(self) -> bool:
        """Whether training changes the front-end. If not, its values are computed once and cached."""
        return getattr(self, "learnable", self.learns)  # Some kinds leave it to a setting.

    @classmethod
    def python_defaults(cls) -> SimpleNamespace:
        """The default arguments of the public class: these settings at the size `paper`, as published."""
        size = PAPER_RESOLUTION if "bands" in cls.model_fields else {}
        return SimpleNamespace(cls.parse({"kind": ""} | size | cls.as_published).arguments(SAMPLE_RATE))

    def arguments(self, sample_rate: int) -> dict[str, Any]:
        """The keyword arguments of `implementation`."""
        return {"sample_rate": sample_rate, **self.model_dump(exclude={"kind"})}

    def outside_files(self) -> list[Path]:
        """The user's files that the front-end reads. Their content enters its fingerprint."""
        return []


class BandSettings(FrontendSettings):
    bands: int = Field(DEFAULT_RESOLUTION["bands"], ge=2, le=1024)
    """The number of frequency bands."""
    hop_ms: PositiveFloat = DEFAULT_RESOLUTION["hop_ms"]
    """The time from one frame to the next."""
    f_min: PositiveFloat = 60.0
    """The lowest band, in Hz."""
    f_max: PositiveFloat | None = None
    """The highest band, in Hz: by default 95% of the Nyquist frequency."""

    def arguments(self, sample_rate: int) -> dict[str, Any]:
        arguments = super().arguments(sample_rate)
        hop = max(1, round(arguments.pop("hop_ms") * sample_rate / 1000))
        return arguments | {"hop": hop}


class ModelSettings(KindSettings):
    """`implementation` is a `Classifier`.

    `recipes` and `sizes` hold what each changes in the default settings of a system with this model.
    `when_degraded` is what else the recipe `default` changes in `clean`, beside degrading the audio.
    """

    takes: ClassVar[Shape | None] = "maps"  # None takes both.
    recipes: ClassVar[dict[str, Overrides]] = {}
    when_degraded: ClassVar[Overrides] = {}
    sizes: ClassVar[dict[str, Overrides]] = {}

    @classmethod
    def trained_like(cls, shape: Shape) -> type[ModelSettings]:
        """The model whose recipes and sizes this one has, behind a front-end that gives `shape`."""
        return cls

    def cached(self, frontend: FrontendSettings) -> FrontendSettings | None:
        """The fixed front-end whose values training reads from a cache."""
        return None if frontend.learned else frontend

    def reads_waveforms(self, frontend: FrontendSettings) -> bool:
        return self.cached(frontend) is None
