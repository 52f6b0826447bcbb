"""Reference systems: openSMILE, probes on pretrained encoders, and the SVM that they share."""

from typing import Any, Literal

from pydantic import Field, PositiveFloat

from emolet.config.frontend import FrontendSettings
from emolet.config.model import ModelSettings


class SVMSettings(ModelSettings):
    """`costs` are the values of C to try. They and `gamma` apply to arrays scaled to a mean length of 1."""

    implementation = "emolet.models.svm:SVM"
    takes = "array"

    kind: str = "svm"
    kernel: Literal["linear", "rbf"] = "linear"
    costs: tuple[PositiveFloat, ...] = Field((0.3, 1, 3, 10, 30, 100), min_length=1)
    gamma: PositiveFloat = 1.0
    exact_clips: int = Field(6000, ge=2)


FRONTENDS: dict[str, type[FrontendSettings]] = {}
MODELS: dict[str, type[ModelSettings]] = {"svm": SVMSettings}
SYSTEMS: dict[str, dict[str, Any]] = {}
