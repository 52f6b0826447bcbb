"""Speech emotion recognition with learnable time-frequency front-ends."""

from importlib import import_module
from typing import Any

__version__ = "0.2.0"

# Imported on first use, so that the command line and the Snakefile start without torch.
_MODULES = {
    "InputError": "emolet.errors",
    "SNAKEFILE": "emolet.pipeline.paths",
    "load": "emolet.inference.predictor",
    "BandwidthWarning": "emolet.inference.predictor",
    "draw_timeline": "emolet.report.figures.timeline",
    "Frontend": "emolet.frontends.base",
    "Maps": "emolet.frontends.base",
    "ArrayFrontend": "emolet.frontends.array",
    "Descriptors": "emolet.frontends.features.descriptors",
    "KTransform": "emolet.frontends.ktransform.transform",
    "LAHT": "emolet.frontends.superlets.laht",
    "LEAF": "emolet.frontends.baselines.leaf",
    "LFST": "emolet.frontends.superlets.lfst",
    "LogMel": "emolet.frontends.baselines.spectrogram",
    "STEE": "emolet.models.stee.standalone",
    "STFT": "emolet.frontends.baselines.spectrogram",
    "Morlet": "emolet.frontends.superlets.superlet",
    "SincNet": "emolet.frontends.baselines.sinc",
    "LearnableMorlet": "emolet.frontends.baselines.learnable_morlet",
    "Superlet": "emolet.frontends.superlets.superlet",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'emolet' has no attribute '{name}'")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
