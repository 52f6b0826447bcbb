"""Reference systems: openSMILE with an SVM, a probe on a pretrained encoder, and that fused with LFST."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from emolet.config.builtin.stee import STEESettings
from emolet.config.kinds import FrontendSettings, ModelSettings
from emolet.config.settings import Settings
from emolet.encoders.source import encoder_files
from emolet.errors import InputError

Shrinkages = Annotated[tuple[Annotated[float, Field(ge=1e-3)], ...], Field(min_length=1)]


class OpenSMILESettings(FrontendSettings):
    implementation = "emolet.frontends.features.opensmile:OpenSMILE"
    gives = "array"

    feature_set: Literal["compare", "egemaps"] = "compare"
    """The 6,373 features of ComParE 2016, or the 88 of eGeMAPS v02."""


class EncoderKeys(Settings):
    """`encoder` is a folder, or else a name on the Hugging Face hub, which `revision` may pin."""

    encoder: str = Field("openai/whisper-base", min_length=1)
    """A folder that `save_pretrained` wrote, or else a name on the Hugging Face hub."""
    revision: str | None = None
    """A commit or tag on the hub."""
    encoder_layers: PositiveInt = 6
    """How many layers are read, at even distances up to `last_layer`."""
    last_layer: PositiveInt | None = None
    """Counted from 1. Whisper stops there, which saves time."""
    halve_after: PositiveInt | None = None
    """Whisper's frames are averaged in pairs after this layer, so that later layers cost half."""
    feed_forward: bool = True
    """Whether to read the units inside each layer's feed-forward block too."""


class PretrainedSettings(EncoderKeys, FrontendSettings):
    implementation = "emolet.frontends.features.pretrained:PretrainedEncoder"
    gives = "array"

    def outside_files(self) -> list[Path]:
        folder = Path(self.encoder).expanduser()
        return encoder_files(folder, self.encoder) if folder.is_dir() else []


class SolvedSettings(ModelSettings):
    takes = "array"

    def cached(self, frontend: FrontendSettings) -> FrontendSettings:
        if frontend.learned:
            raise InputError(f"the model '{self.kind}' is fitted in one go, so it cannot train a front-end")
        return frontend


class SVMSettings(SolvedSettings):
    """`costs` are the values of C to try. They and `gamma` apply to arrays scaled to a mean length of 1."""

    implementation = "emolet.models.classical.svm:SVM"

    kernel: Literal["linear", "rbf"] = "linear"
    """With `rbf`, the model file holds the features of some training clips."""
    costs: tuple[PositiveFloat, ...] = Field((0.3, 1, 3, 10, 30, 100), min_length=1)
    """The values of C to try. Validation loss chooses one."""
    gamma: PositiveFloat = 1.0
    """Of the RBF kernel. 1 equals scikit-learn's `scale`."""
    exact_clips: int = Field(6000, ge=2)
    """With more training clips, gradient descent takes the place of the exact solution."""


class ProbeKeys(Settings):
    """`shrinkages` are the values to try for what is added to the scatter of arrays of length 1.

    A feature is weighted by the spread of its class means, to the power `emphasis`.
    """

    shrinkages: Shrinkages = (0.15, 0.5, 1.5, 5)
    """What may be added to the scatter within classes. Validation loss chooses one."""
    refit: bool = True
    """Whether to solve again on the training and validation sets together, before the test."""
    emphasis: float = Field(1.0, ge=0, le=4)
    """A feature is weighted by the spread of its class means, to this power."""


class ProbeSettings(ProbeKeys, SolvedSettings):
    """Training removes the share `centring` of each speaker's offset. With `adapt`, the test adapts too."""

    implementation = "emolet.models.classical.probe:ProbeClassifier"
    # Each view takes a pass through the encoder, which was itself trained on noisy audio.
    when_degraded = {"training": {"views": 2}}

    centring: float = Field(0.0, ge=0, le=1)
    """The share of each training speaker's offset that is removed."""
    adapt: bool = False
    """Whether validation, test and measures adapt to each speaker."""


class FusedSettings(EncoderKeys, ProbeKeys, STEESettings):
    implementation = "emolet.models.stee.fused:FusedClassifier"

    probe_share: float = Field(0.7, ge=0, le=1)
    """The probe's weight in the mean of both logits."""

    def cached(self, frontend: FrontendSettings) -> PretrainedSettings:
        return PretrainedSettings(kind="pretrained", **self.model_dump(include=set(EncoderKeys.model_fields)))

    def reads_waveforms(self, frontend: FrontendSettings) -> bool:
        return True


SYSTEMS: dict[str, dict[str, Any]] = {
    "opensmile": {"frontend": {"kind": "opensmile"}, "model": {"kind": "svm"}},
    "whisper": {"frontend": {"kind": "pretrained"}, "model": {"kind": "probe"}},
    "whisper_fast": {
        "base": "whisper",
        "frontend": {"last_layer": 3, "halve_after": 1},
        "training": {"views": 1},
    },
    "whisper_adapted": {"base": "whisper", "model": {"centring": 0.6, "adapt": True}},
    "lfst_whisper": {"base": "lfst", "model": {"kind": "fused"}},
}
