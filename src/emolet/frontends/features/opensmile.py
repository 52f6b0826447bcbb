"""The functionals of openSMILE's standard sets. Its licence forbids commercial use."""

import re
from importlib.util import find_spec

import numpy as np
from torch import Tensor

from emolet.config.builtin.references import OpenSMILESettings
from emolet.errors import InputError
from emolet.frontends.array import ArrayFrontend

_DEFAULT = OpenSMILESettings.python_defaults()

_SETS = {"compare": "ComParE_2016", "egemaps": "eGeMAPSv02"}
# openSMILE takes 16-bit samples, in which a peak of exactly 1 would wrap round to -1.
_HIGHEST_SAMPLE = 1 - 2**-15
# Its longest window is 60 ms, and it gives nothing for fewer than a few of those.
_LEAST_SECONDS = 0.2
# A name starts with its low-level descriptor, but for eGeMAPS's counts of segments and peaks.
_DESCRIPTOR = re.compile(r"(.+?)(?:\[\d+\]|(?<=mfcc)\d)?[UV]*_sma")


class OpenSMILE(ArrayFrontend):
    """ComParE 2016 has 6,373 features, and eGeMAPS 88. A feature's family is its low-level descriptor."""

    def __init__(
        self,
        sample_rate: int = _DEFAULT.sample_rate,
        feature_set: str = _DEFAULT.feature_set,
    ) -> None:
        if not find_spec("opensmile"):
            raise InputError(
                'openSMILE needs the extra `opensmile`: pip install ".[opensmile]" in the checkout. '
                "Its licence is non-commercial: it allows research, and no use in a product"
            )
        import opensmile

        smile = opensmile.Smile(opensmile.FeatureSet[_SETS[feature_set]], opensmile.FeatureLevel.Functionals)
        super().__init__(sample_rate, smile.num_features)
        self._smile = smile

    def summarise(self, wave: Tensor) -> np.ndarray:
        samples = wave.detach().float().cpu().numpy().clip(-1, _HIGHEST_SAMPLE)
        missing = max(0, round(_LEAST_SECONDS * self.sample_rate) - len(samples))
        features = self._smile(np.pad(samples, (0, missing)), self.sample_rate)[0]
        return np.nan_to_num(features, posinf=0, neginf=0)

    def feature_names(self) -> list[str]:
        return list(self._smile.feature_names)

    def feature_families(self) -> list[str]:
        matches = map(_DESCRIPTOR.match, self.feature_names())
        return [found[1] if found else "temporal" for found in matches]
