"""A front-end and encoder that emolet has pretrained, and the systems that build on their weights."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Self

from pydantic import Field, SerializeAsAny, field_validator, model_validator

from emolet.config.builtin.custom import import_path
from emolet.config.builtin.references import ProbeKeys, Shrinkages
from emolet.config.kinds import FrontendSettings, ModelSettings
from emolet.config.settings import Settings, unknown
from emolet.config.training import NO_AUGMENTATION
from emolet.encoders.weights import SHIPPED_WEIGHTS, read_header
from emolet.errors import InputError

# The student hears this rate. Its front-end has a frame every hop, and its encoder one every four hops.
RATE, HOP_MS, FRAME_SAMPLES = 16_000, 10, 640
_BANDS = {"bands": 80, "f_min": 80, "hop_ms": HOP_MS}
_LFST = {"orders": 3, "base_cycles": 6, "gradient_points": 4}


class StudentSettings(Settings):
    """A time-frequency front-end, and the size of the encoder on it."""

    frontend: SerializeAsAny[FrontendSettings] = Field(default_factory=dict, validate_default=True)  # type: ignore[assignment]
    """Any time-frequency front-end with a `hop_ms` of 10."""
    width: int = Field(256, ge=64, multiple_of=64)
    """Of the encoder; a multiple of 64."""
    blocks: int = Field(8, ge=1)
    """Of the encoder."""

    @field_validator("frontend", mode="before")
    @classmethod
    def _of_its_kind(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        # By name, since that table lists this module.
        kinds, kind = resolve_name("emolet.config.builtin:FRONTENDS"), given.get("kind", "lfst")
        if not isinstance(kind, str) or kind not in kinds:
            raise ValueError(unknown("kind", kind, kinds))
        defaults = {"kind": kind} | _BANDS | (_LFST if kind == "lfst" else {})
        fitting = {key: value for key, value in defaults.items() if key in kinds[kind].model_fields}
        frontend = kinds[kind].model_validate(fitting | dict(given))
        if frontend.gives != "maps" or getattr(frontend, "hop_ms", None) != HOP_MS:
            raise ValueError(f"pretraining needs time-frequency features with a `hop_ms` of {HOP_MS}")
        return frontend


class HeardCorpus(Settings):
    """`audio` is the digest of a local corpus's files. A built-in `reader` has a credit and a licence."""

    dataset: str
    reader: str
    audio: str = ""
    credit: str = ""
    licence: str = ""


class WeightsCard(StudentSettings):
    """The network that the weights are for, who taught it, and every corpus that it heard."""

    teacher: str
    heard: tuple[HeardCorpus, ...]


class DistilledSettings(FrontendSettings):
    """`weights` is a name under the study's `pretraining`, or a file. None is the file that emolet ships.

    `card` and `digest` are filled in from the file, so that cells and model files do not need it later.
    """

    implementation = "emolet.frontends.features.distilled:DistilledEncoder"
    gives = "array"

    weights: str | None = Field(None, min_length=1)
    """A file, or a name under `pretraining`. Null is the file that emolet ships."""
    skipped_share: float = Field(0.5, ge=0, lt=1)
    """The share of early blocks that the probe does not read. They say least about the classes."""
    allow_heard: bool = False
    """Allows testing on a corpus that the weights heard. Tables then say so."""
    import_path: str | None = None
    """Allows the import of your own front-end, if the weights were pretrained with one."""
    card: WeightsCard | None = None
    """Filled in from the file: its network, teacher and corpora."""
    digest: str | None = None
    """Filled in from the file: its SHA-256."""

    @model_validator(mode="before")
    @classmethod
    def _read_the_file(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or given.get("card"):
            return given
        path = weights_path(given.get("weights") and str(given["weights"]))
        if not path.is_file():
            return given
        digest = hashlib.sha256(path.read_bytes()).hexdigest()
        return {**given, "card": read_header(path).get("card", {}), "digest": digest}

    @model_validator(mode="after")
    def _check_permission(self) -> Self:
        """Importing a module runs it, so a file of weights alone must never decide what is imported."""
        if self.card and (wanted := import_path(self.card.frontend)) != self.import_path:
            raise ValueError(
                f"the weights need the front-end {wanted}, and importing that runs its code. If you trust "
                "it, name it with `import_path`"
                if wanted
                else "the weights have a built-in front-end; leave out `import_path`"
            )
        return self

    def required_card(self) -> WeightsCard:
        if self.card is None:
            raise InputError(
                f"there are no weights in {weights_path(self.weights)}; name a file from the rule "
                "`pretrain`, or an entry under `pretraining`"
            )
        return self.card

    def arguments(self, sample_rate: int) -> dict[str, Any]:
        card = self.required_card()
        skipped = int(self.skipped_share * card.blocks)
        file = {"path": weights_path(self.weights), "digest": self.digest}
        return {"sample_rate": sample_rate, "student": card, "skipped": skipped, **file}


def weights_path(weights: str | None) -> Path:
    return Path(weights).expanduser() if weights else SHIPPED_WEIGHTS


def require_allowed(frontend: FrontendSettings, finding: str) -> None:
    """Refuse to test on audio that the weights have heard, unless the study asks for that."""
    if not getattr(frontend, "allow_heard", True):
        raise InputError(
            f"{finding} in pretraining, so scores there do not hold for new speakers. Leave that out, or "
            "set `frontend: {allow_heard: true}`, and the tables will say so"
        )


class FineTunedSettings(ModelSettings):
    """`shrinkages` are those of the probe from which training starts."""

    implementation = "emolet.models.fine_tuning:FineTunedClassifier"
    takes = "array"
    recipes = {
        "clean": {
            "training": {
                "epochs": 10,
                "learning_rate": 1e-4,
                "frontend_learning_rate": 1e-4,
                "focal_gamma": 0,
                "label_smoothing": 0.1,
                "crop_seconds": 2.0,
                "repeat_short_clips": True,
                **NO_AUGMENTATION,
            }
        }
    }
    when_degraded = {"training": {"views": 2}}

    shrinkages: Shrinkages = ProbeKeys().shrinkages
    """Those of the probe from which training starts."""

    def cached(self, frontend: FrontendSettings) -> FrontendSettings:
        if not isinstance(frontend, DistilledSettings):
            raise InputError(
                f"the model '{self.kind}' needs the front-end 'distilled', not '{frontend.kind}'"
            )
        return frontend

    def reads_waveforms(self, frontend: FrontendSettings) -> bool:
        return True


SYSTEMS: dict[str, dict[str, Any]] = {
    "lfst_pretrained": {"frontend": {"kind": "distilled"}, "model": {"kind": "probe"}},
    "lfst_finetuned": {"base": "lfst_pretrained", "model": {"kind": "finetuned"}},
}
