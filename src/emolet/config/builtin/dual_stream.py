"""The dual-stream paper: its descriptors, its transformer, its baselines and its ablations."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from emolet.config.kinds import FrontendSettings, ModelSettings, Overrides
from emolet.config.settings import unknown
from emolet.config.training import NO_AUGMENTATION
from emolet.errors import InputError

FAMILIES = ("wavelet", "mfcc", "lpc", "formant", "pitch", "vad", "energy", "zcr", "spectral", "chroma")
# Band shifts and SpecAugment's masks mean nothing to features of different kinds.
_PLAIN = NO_AUGMENTATION | {"focal_gamma": 0, "stop_on": "last"}
_TRAINING = _PLAIN | {"epochs": 32, "batch_size": 128, "weight_decay": 0.1, "label_smoothing": 0.4}
_PAPER: Overrides = {
    "model": {"dropout": 0.1, "whitening": 0, "course_weight": 1, "input_noise": 0},
    "training": {
        **_PLAIN,
        "epochs": 50,
        "batch_size": 32,
        "learning_rate": 5e-4,  # The paper names none.
        "weight_decay": 0,
        "warmup": 0,
        "class_balance": False,
        "weight_averaging": 0,
    },
}
_AS_WRITTEN = {
    "own_projections": False,
    "branch_scale": None,
    "cross_attention_rate": 1,
    "reward": "accuracy",
    "on_convergence": "stop",
}
_FEW_EXTRA = {"extra": 0.02}
_DEMO: Overrides = {
    "model": {"width": 32, "layers": 1},
    "training": {"epochs": 12, "batch_size": 32},
    "gan": {"extra": 0.25, "steps": 60, "width": 16},
}


def known_families(without: Collection[str]) -> tuple[str, ...]:
    """The families to leave out, in one order, so that the same choice has the same fingerprint."""
    for family in without:
        if family not in FAMILIES:
            raise InputError(unknown("family", family, FAMILIES))
    if set(without) == set(FAMILIES):
        raise InputError("`without` must leave at least one family")
    return tuple(family for family in FAMILIES if family in without)


class DescriptorSettings(FrontendSettings):
    implementation = "emolet.frontends.features.descriptors:Descriptors"
    gives = "array"

    segments: int = Field(4, ge=1, le=256)
    """Equal parts of the speech, each with its own statistics."""
    without: Annotated[tuple[str, ...], AfterValidator(known_families)] = ()
    """Families of features to leave out."""

    def complete(self) -> Self:
        """With every family. `Descriptors.select` takes this front-end's values from that one's."""
        return self.model_copy(update={"without": ()})


class ArrayNetworkSettings(ModelSettings):
    """The defaults are the recipe `clean` at the size `cpu`."""

    takes = "array"
    recipes = {"clean": {"training": _TRAINING}, "paper": _PAPER}
    # With whitening, degraded views cost three points of accuracy on clean audio.
    when_degraded = {"model": {"whitening": 0}, "training": {"epochs": 40}}
    sizes = {"demo": _DEMO}

    width: int = Field(256, ge=2)
    """Of the hidden layers."""
    layers: PositiveInt = 1
    """Of each encoder."""
    dropout: float = Field(0.0, ge=0, le=0.9)
    """The rate of dropout."""
    whitening: NonNegativeFloat = 1.0
    """Damps the directions in which many features vary together."""
    course_weight: float = Field(0.5, ge=0, le=1)
    """Scales each segment's departure from the clip's mean."""
    input_noise: NonNegativeFloat = 0.3
    """Noise on the training arrays, in standard deviations."""

    def cached(self, frontend: FrontendSettings) -> FrontendSettings | None:
        """Systems that leave out a family of descriptors share one cache, and so one GAN."""
        return frontend.complete() if isinstance(frontend, DescriptorSettings) else super().cached(frontend)


class CNNLSTMSettings(ArrayNetworkSettings):
    implementation = "emolet.models.dual_stream.baselines:CNNLSTM"
    recipes = {"clean": {"training": _TRAINING | {"learning_rate": 4e-3}}, "paper": _PAPER}

    width: int = Field(128, ge=2)


class DualStreamSettings(ArrayNetworkSettings):
    implementation = "emolet.models.dual_stream.transformer:DualStream"
    recipes = {
        "clean": {"training": _TRAINING, "gan": _FEW_EXTRA},
        "paper": _PAPER | {"model": _PAPER["model"] | _AS_WRITTEN, "gan": _FEW_EXTRA},
    }
    sizes = {
        "demo": _DEMO,
        "paper": {
            "model": {"layers": 4},
            "gan": {"steps": 1500, "batch_size": 128},
        },
    }

    streams: Literal["both", "temporal", "spectral"] = "both"
    """With one stream, there is no cross-attention and no policy."""
    heads: PositiveInt = 8
    """Of attention."""
    features_per_token: PositiveInt = 43
    """In the spectral stream: 171 descriptors make four tokens."""
    own_projections: bool = True
    """Whether each token has its own projection, with a ReLU."""
    branch_scale: PositiveFloat | None = 0.02
    """The weight of all residual branches together. Null leaves them unscaled."""
    cross_attention_rate: PositiveFloat = 0.05
    """The cross-attention's learning rate, as a share of the others'."""

    policy: bool = True
    """Whether a policy scales the heads of the cross-attention."""
    head_scale: PositiveFloat = 1.25
    """The λ of the paper's equation 24."""
    reward: Literal["likelihood", "accuracy"] = "likelihood"
    """`likelihood` is the probability of the true class."""
    reward_smoothing: float = Field(0.5, ge=0, lt=1)
    """The share of the running mean reward in each return."""
    entropy_weight: NonNegativeFloat = 0.01
    """The β of equation 28."""
    policy_weight: NonNegativeFloat = 0.1
    """The λ of equation 29."""
    policy_learning_rate: PositiveFloat = 0.01
    """Of the actor and the critic."""
    convergence_change: NonNegativeFloat = 1e-3
    """The reward has converged if it changes by less than this."""
    convergence_epochs: PositiveInt = 5
    """It must do so for so many epochs in a row."""
    on_convergence: Literal["freeze", "stop"] = "freeze"
    """`freeze` ends the policy's loss alone, and `stop` ends training."""

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"heads ({self.heads}) must divide width ({self.width})")
        return self


MODEL_KINDS = ("dual_stream", "mlp", "cnn_lstm")
_DESCRIPTORS = {"kind": "descriptors"}
_ABLATIONS: dict[str, Overrides] = {
    "temporal": {"model": {"streams": "temporal"}},
    "spectral": {"model": {"streams": "spectral"}},
    "no_rl": {"model": {"policy": False}},
    "no_gan": {"gan": {"method": "none"}},
    "oversampled": {"gan": {"method": "oversample"}},
    **{f"no_{family}": {"frontend": {"without": [family]}} for family in FAMILIES},
}
SYSTEMS: dict[str, dict[str, Any]] = {
    "dual_stream": {"frontend": _DESCRIPTORS, "model": {"kind": "dual_stream"}, "gan": {"method": "gan"}},
    **{f"dual_stream_{name}": {"base": "dual_stream", **changes} for name, changes in _ABLATIONS.items()},
    "svm": {"frontend": _DESCRIPTORS, "model": {"kind": "svm", "kernel": "rbf"}},
    "mlp": {"frontend": _DESCRIPTORS, "model": {"kind": "mlp"}},
    "cnn_lstm": {"frontend": _DESCRIPTORS, "model": {"kind": "cnn_lstm"}},
}
