"""Every front-end, model and system that a config can name.

A new front-end or model is its own file and one line here; see `KindSettings.declare`. Settings that
need checks or methods are a class in the module of their paper. The tables name each implementation
as text, so that reading a config imports no torch.
"""

from typing import Any

from pydantic import Field

from emolet.config import kinds
from emolet.config.builtin import (
    ablations,
    custom,
    distilled,
    dual_stream,
    filter_banks,
    ktransform,
    references,
    stee,
)

FRONTENDS: dict[str, type[kinds.FrontendSettings]] = {
    "stft": filter_banks.STFTSettings,
    "logmel": filter_banks.WindowSettings.declare("emolet.frontends.baselines.spectrogram:LogMel"),
    "morlet": filter_banks.MorletSettings,
    "superlet": filter_banks.SuperletSettings,
    "leaf": filter_banks.LEAFSettings,
    "lfst": filter_banks.LFSTSettings,
    "ktransform": ktransform.KTransformSettings,
    "lmorlet": ktransform.LearnableMorletSettings,
    "sinc": ktransform.SincSettings,
    "power_spectrum": ktransform.PowerSpectrumSettings,
    "descriptors": dual_stream.DescriptorSettings,
    "opensmile": references.OpenSMILESettings,
    "pretrained": references.PretrainedSettings,
    "distilled": distilled.DistilledSettings,
    "custom": custom.CustomSettings,
}

MODELS: dict[str, type[kinds.ModelSettings]] = {
    "stee": stee.STEESettings,
    "linear_scattering": ktransform.AveragingSettings,
    "nonlinear_scattering": ktransform.NonlinearSettings,
    "joint_scattering": ktransform.JointSettings,
    "dual_stream": dual_stream.DualStreamSettings,
    "mlp": dual_stream.ArrayNetworkSettings.declare(
        "emolet.models.dual_stream.baselines:MLP", width=(int, Field(1024, ge=2))
    ),
    "cnn_lstm": dual_stream.CNNLSTMSettings,
    "svm": references.SVMSettings,
    "probe": references.ProbeSettings,
    "fused": references.FusedSettings,
    "finetuned": distilled.FineTunedSettings,
    "custom": custom.CustomModelSettings,
}

# Written as a config's `definitions` are, and in the order in which tables list them.
SYSTEMS: dict[str, dict[str, Any]] = (
    stee.SYSTEMS | ablations.SYSTEMS | ktransform.SYSTEMS | dual_stream.SYSTEMS | references.SYSTEMS
)
SYSTEMS |= distilled.SYSTEMS
# Any other front-end gets a system of its own name, except those that only serve the systems above.
SYSTEMS |= {
    kind: {"frontend": {"kind": kind}, "model": {"kind": "stee" if settings.gives == "maps" else "svm"}}
    for kind, settings in FRONTENDS.items()
    if kind not in (*SYSTEMS, "power_spectrum", "descriptors", "pretrained", "distilled", "custom")
}
