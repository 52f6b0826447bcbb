"""What tables and figures call the built-in systems, corpora and protocols. CSV files keep the keys."""

from collections.abc import Mapping

from emolet.config.system import variant
from emolet.corpora.builtin import CORPORA

PROTOCOL_NAMES = {
    "speaker": "unseen speakers",
    "loso": "leave-one-speaker-out",
    "random": "random split",
    "official": "official split",
    "cross_corpus": "cross-corpus",
    "single_corpus": "single training corpus",
}
_BANKS = {"morlet": "Morlet", "ktransform": "K-transform", "sinc": "SincNet", "lmorlet": "Learnable Morlet"}
_LEFT_OUT = {
    **{key: key.upper() for key in ("rl", "gan", "mfcc", "lpc", "vad", "zcr")},
    **{key: key for key in ("pitch", "energy", "chroma")},
    **{"wavelet": "wavelets", "formant": "formants", "spectral": "spectral shape"},
}
_STEPS = ("training", "logarithm", "bands", "blocks", "cycles")
_SYSTEM_NAMES = {
    "majority": "Majority class",
    "stft": "STFT",
    "logmel": "Log-mel",
    "superlet": "Fixed superlet",
    "leaf": "LEAF",
    "lfst": "LFST",
    "lfst_no_kappa": "LFST without κ",
    "lfst_no_laht": "LFST without LAHT",
    "lfst_no_film": "LFST without FiLM",
    "lfst_frozen_grid": "LFST with frozen grid",
    "lfst_frozen_orders": "LFST with frozen orders",
    "lfst_frozen": "Frozen LFST",
    **{f"lfst_step{n}_{step}": f"LFST step {n} ({step})" for n, step in enumerate(_STEPS, 1)},
    "lfst_pretrained": "LFST (pretrained)",
    "lfst_finetuned": "LFST (pretrained, fine-tuned)",
    "lfst_whisper": "LFST + Whisper",
    **_BANKS,
    "ktransform_frozen": "Frozen K-transform",
    **{
        f"{bank}_{head}": f"{name} ({head} head)"
        for bank, name in _BANKS.items()
        for head in ("linear", "nonlinear", "joint")
    },
    "dual_stream": "Dual-stream",
    "dual_stream_temporal": "Temporal stream only",
    "dual_stream_spectral": "Spectral stream only",
    "dual_stream_oversampled": "Dual-stream with oversampling",
    **{f"dual_stream_no_{key}": f"Dual-stream without {words}" for key, words in _LEFT_OUT.items()},
    "svm": "SVM",
    "mlp": "MLP",
    "cnn_lstm": "CNN-LSTM",
    "opensmile": "openSMILE",
    "whisper": "Whisper probe",
    "whisper_fast": "Fast Whisper probe",
    "whisper_adapted": "Whisper probe (adapted)",
}


def system_name(system: str, names: Mapping[str, str]) -> str:
    """Such as `LFST (paper recipe, LR 0.001)` for `lfst+paper+lr0.001`. The study's `names` come first."""
    if system in names:
        return names[system]
    if system.endswith("+sweep"):
        return with_remarks(system_name(system.removesuffix("+sweep"), names), "swept")
    base, recipe, rate = variant(system)
    if base not in names and base not in _SYSTEM_NAMES:
        return system
    remarks = [f"{recipe} recipe" if recipe else "", f"LR {rate}" if rate else ""]
    return with_remarks(names.get(base) or _SYSTEM_NAMES[base], *remarks)


def dataset_name(dataset: str, names: Mapping[str, str]) -> str:
    """Such as `EMO-DB` for `emodb`."""
    return names.get(dataset) or (CORPORA[dataset].title if dataset in CORPORA else dataset)


def protocol_name(protocol: str, names: Mapping[str, str]) -> str:
    """Such as `unseen speakers` for `speaker`."""
    return names.get(protocol) or PROTOCOL_NAMES.get(protocol, protocol)


def with_remarks(name: str, *remarks: str) -> str:
    """`name`, with those remarks that are not empty in one pair of brackets at its end."""
    if not (text := ", ".join(filter(None, remarks))):
        return name
    return f"{name[:-1]}, {text})" if name.endswith(")") and " (" in name else f"{name} ({text})"
