"""The front-ends, heads and systems of the K-transform paper."""

from typing import Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from emolet.config.kinds import (
    DEMO_RESOLUTION,
    PAPER_RESOLUTION,
    BandSettings,
    FrontendSettings,
    ModelSettings,
    Overrides,
)
from emolet.config.training import NO_AUGMENTATION

PresetName = Literal["spectrogram", "mel", "scalogram", "scattering", "chirplet"]


class GainSettings(BandSettings):
    """A bank whose time averages follow from a clip's power spectrum and the front-end's `gains()`."""


class KTransformSettings(GainSettings):
    implementation = "emolet.frontends.ktransform.transform:KTransform.from_preset"
    as_published = {"points": 1, "signed": True}

    preset: PresetName = "mel"
    """The kernels at the start."""
    sigma_t_ms: PositiveFloat = 5.0
    """The σt of the presets `spectrogram` and `mel`."""
    interference_free: bool = False
    """Keeps every area at 1 or more, as in the paper's Appendix D."""
    max_area: float = Field(5.0, ge=2, le=32)
    """Areas from 1 / this to this can be learned."""
    learnable: bool = True
    """False keeps the preset."""
    points: PositiveInt = 2
    """A frame is the mean of K at so many points."""
    signed: bool = False
    """False gives the magnitude, the root of the size of K * `sample_rate`, which STEE needs."""


class LearnableMorletSettings(GainSettings):
    implementation = "emolet.frontends.baselines.learnable_morlet:LearnableMorlet"

    learnable: bool = True
    """False is the paper's fixed bank."""


class SincSettings(GainSettings):
    implementation = "emolet.frontends.baselines.sinc:SincNet"
    learns = True
    as_published = {"bands": 80}

    kernel_size: int = Field(251, ge=3)
    """The taps of each filter."""


class PowerSpectrumSettings(FrontendSettings):
    implementation = "emolet.frontends.ktransform.power_spectrum:PowerSpectrum"
    gives = "array"


_WHOLE_CLIPS = {
    **NO_AUGMENTATION,
    "epochs": 20,
    "batch_size": 32,
    "focal_gamma": 0,
    "mixed_precision": False,
    "crop_seconds": None,
}
_STEADY = _WHOLE_CLIPS | {"learning_rate": 5e-3, "frontend_learning_rate": 5e-3}
# Plain Adam on the cross-entropy of whole clips, which is all that the paper says of training.
_PLAIN = _WHOLE_CLIPS | {
    "learning_rate": 1e-3,
    "frontend_learning_rate": None,
    "weight_decay": 0,
    "warmup": 0,
    "clip_value": 1e9,
    "class_balance": False,
    "weight_averaging": 0,
}
# Crops of one length, whose steps a GPU can replay, and mild changes of voice, channel and tempo.
_AUGMENTED = {
    "crop_seconds": 1.6,
    "repeat_short_clips": True,
    "band_shift": 0.03,
    "equalisation": 0.2,
    "stretch": 0.15,
}
_AS_WRITTEN: Overrides = {
    "frontend": KTransformSettings.as_published,
    "model": {"floor_db": None, "standardise": False},
    "training": _PLAIN,
}


class ScatteringSettings(ModelSettings):
    """The defaults are the recipe `default`."""

    sizes = {
        "paper": {"frontend": PAPER_RESOLUTION},
        "demo": {"frontend": DEMO_RESOLUTION, "training": {"batch_size": 16}},
    }

    floor_db: float | None = Field(40.0, ge=0, le=100)
    """The logarithm's floor, below each band's mean. Null is the paper's log(K + 0.1)."""
    standardise: bool = True
    """Whether each band is standardised on the training set."""
    dropout: float = Field(0.1, ge=0, le=0.9)
    """Before the last layer."""


class AveragingSettings(ScatteringSettings):
    implementation = "emolet.models.scattering:LinearScattering"
    recipes = {"clean": {"training": _STEADY}, "paper": _AS_WRITTEN}

    spectra: bool = True
    """Whether each band's mean power comes from the clip's cached spectrum."""

    def uses_spectra(self, frontend: FrontendSettings) -> bool:
        return self.spectra and isinstance(frontend, GainSettings)

    def cached(self, frontend: FrontendSettings) -> FrontendSettings | None:
        if self.uses_spectra(frontend):
            return PowerSpectrumSettings(kind="power_spectrum")
        return super().cached(frontend)


class NonlinearSettings(AveragingSettings):
    implementation = "emolet.models.scattering:NonlinearScattering"

    hidden: PositiveInt = 256
    """The width of the hidden layer."""
    input_dropout: float = Field(0.3, ge=0, le=0.9)
    """Before the first layer."""


class JointSettings(ScatteringSettings):
    implementation = "emolet.models.scattering:JointScattering"
    recipes = {
        "clean": {"frontend": {"points": 1}, "training": _STEADY | _AUGMENTED},
        "paper": _AS_WRITTEN,
    }

    filters: PositiveInt = 64
    """Of the 2-D convolution."""
    kernel_bands: PositiveInt = 32
    """Its height."""
    kernel_frames: PositiveInt = 16
    """Its width."""


BANKS = ("ktransform", "lmorlet", "sinc")
# The columns of the paper's tables, in its order.
HEADS = ("linear", "nonlinear", "joint")
MODEL_KINDS = tuple(f"{head}_scattering" for head in HEADS)
COMPARED: dict[str, dict[str, Any]] = {
    "morlet": {"kind": "lmorlet", "learnable": False},
    "ktransform": {"kind": "ktransform"},
    "sinc": {"kind": "sinc"},
    "lmorlet": {"kind": "lmorlet"},
}
SYSTEMS: dict[str, dict[str, Any]] = {
    **{kind: {"frontend": {"kind": kind}} for kind in BANKS},
    "ktransform_frozen": {"base": "ktransform", "frontend": {"learnable": False}},
    **{
        f"{name}_{head}": {"frontend": frontend, "model": {"kind": f"{head}_scattering"}}
        for head in HEADS
        for name, frontend in COMPARED.items()
    },
}
