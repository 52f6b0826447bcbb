"""The STEE encoder: its settings, recipes and sizes, and the systems of the LFST paper."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from emolet.config.builtin.filter_banks import FILTER_BANKS, PAPER_CYCLES
from emolet.config.kinds import COARSE_RESOLUTION, DEMO_RESOLUTION, PAPER_RESOLUTION, ModelSettings, Overrides
from emolet.config.training import NO_AUGMENTATION

RECIPES: dict[str, Overrides] = {
    "clean": {
        "frontend": {"pcen": False, "gradient_points": 16},
        "training": {
            "epochs": 50,
            "learning_rate": 1.5e-3,
            "weight_decay": 0.2,
            "focal_gamma": 0,
            "stop_on": "last",
            "crop_seconds": 2.0,
            "repeat_short_clips": True,
            "band_shift": 0.045,
            "equalisation": 0.08,
            "masks": 0,
        },
    },
    "paper": {
        "frontend": PAPER_CYCLES,
        "model": {
            "compression": "none",
            "standardise": False,
            "stem": "separable",
            "band_embedding": False,
            "activated_projection": False,
            "spectral_blocks": 3,
            "hybrid_blocks": 1,
            "time_stride": 8,
            "frequency_pooling": "mean",
            "dropout": 0.1,
        },
        "training": {
            "epochs": 50,
            "learning_rate": 1e-3,
            "frontend_learning_rate": 1e-3,
            "weight_decay": 1e-4,
            "warmup": 0,
            "weight_averaging": 0,
            "patience": 10,
            "crop_seconds": None,
            **NO_AUGMENTATION,
        },
    },
}

SIZES: dict[str, Overrides] = {
    "cpu": {"frontend": COARSE_RESOLUTION | {"orders": 4}},
    "paper": {"frontend": PAPER_RESOLUTION, "model": {"channels": 128, "width": 128}},
    # For the synthetic corpus alone, where the point is to finish quickly.
    "demo": {
        "frontend": DEMO_RESOLUTION | {"orders": 4},
        "model": {"channels": 16, "width": 32},
        "training": {"epochs": 12, "learning_rate": 3e-3, "crop_seconds": 0.6},
        "gan": {"steps": 40, "width": 16},
    },
}


class STEESettings(ModelSettings):
    """The defaults are the recipe `clean` at the size `cpu`."""

    implementation = "emolet.models.stee.classifier:STEEClassifier"
    recipes = RECIPES
    # Degraded views take the place of some weight decay. Muon fits them in half the epochs that AdamW needs.
    when_degraded = {
        "model": {"band_stride": 2},
        "training": {"optimiser": "muon", "epochs": 25, "learning_rate": 5e-3, "weight_decay": 0.1},
    }
    sizes = SIZES

    kappa: bool = True
    """False puts zeros in the place of κ."""
    laht: bool = True
    """Whether the learned threshold applies."""
    compression: Literal["log", "none"] = "log"
    """Of the magnitudes."""
    standardise: bool = True
    """Whether each band is standardised on the training set."""
    band_embedding: bool = True
    """Whether the stem adds a learned vector for each band."""
    stem: Literal["separable", "full"] = "full"
    """`full` has a filter in time for each channel; `separable` one for S and one for κ."""
    band_stride: PositiveInt = 1
    """The stem joins so many neighbouring bands, which divides the cost of later layers."""
    activated_projection: bool = True
    """Whether batch norm, GELU and dropout follow the pooling of the bands."""
    channels: PositiveInt = 32
    """Of the convolutions."""
    time_kernel: PositiveInt = 9
    """The taps of a convolution along time."""
    frequency_kernel: PositiveInt = 5
    """The taps of a convolution along frequency."""
    spectral_blocks: NonNegativeInt = 1
    """Blocks that filter along frequency."""
    hybrid_blocks: PositiveInt = 2
    """Blocks that filter along both axes. Squeeze-excitation follows the first."""
    film: bool = True
    """Whether the adaptive FiLM gate applies."""
    time_stride: PositiveInt = 2
    """Before attention."""
    frequency_pooling: Literal["project", "mean"] = "project"
    """Whether the bands are projected or averaged."""
    width: PositiveInt = 48
    """Of the projection and of the embedding."""
    heads: PositiveInt = 4
    """Of attention."""
    attention_window: PositiveInt = 128
    """Attention works within windows of so many steps."""
    dropout: float = Field(0.1, ge=0, le=0.9)
    """The rate of dropout."""

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.time_kernel % 2 == 0 or self.frequency_kernel % 2 == 0:
            raise ValueError("time_kernel and frequency_kernel must be odd")
        attended = "width" if self.frequency_pooling == "project" else "channels"
        if getattr(self, attended) % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide {attended} ({getattr(self, attended)})")
        return self


SYSTEMS: dict[str, dict[str, Any]] = {kind: {"frontend": {"kind": kind}} for kind in FILTER_BANKS}
