"""A system's settings, as an earlier format version stored them, in the form of the present one."""

from typing import Any

# For each version, the keys that it brought, with what was done before it.
_NEW_KEYS: dict[int, dict[str, dict[str, Any]]] = {
    2: {
        "model": {"kind": "stee", "stem": "separable", "activated_projection": False},
        "training": {"label_smoothing": 0, "repeat_short_clips": False, "stretch": 0, "mixup": 0},
    },
    3: {"training": {"noise": 0, "narrowing": 0}},
    4: {"training": {"echo": 0, "views": 4, "clean_share": 0.5, "lowest_snr_db": 10}},
    6: {"training": {"optimiser": "adamw"}},
}
# The same for the keys of one kind of front-end or model.
_NEW_OF_KINDS: dict[int, dict[str, dict[str, Any]]] = {
    5: {
        "pretrained": {"last_layer": None},
        "probe": {"emphasis": 1, "centring": 0, "adapt": False},
        "fused": {"last_layer": None, "emphasis": 1},
    },
    6: {
        "stee": {"band_stride": 1},
        "pretrained": {"halve_after": None},
        "fused": {"band_stride": 1, "halve_after": None},
    },
    7: {"distilled": {"skipped_share": 0}},
}
# Before version 4, these trained on clean audio whatever their settings said.
_NEVER_DEGRADED = ("dual_stream", "mlp", "cnn_lstm", "svm", "probe")


def current_settings(stored: dict[str, Any], version: int) -> dict[str, Any]:
    for later, parts in _NEW_KEYS.items():
        if version < later:
            stored = stored | {part: missing | stored[part] for part, missing in parts.items()}
    if version < 3 and stored["frontend"].get("kind") == "lfst":
        stored = stored | {"frontend": {"gradient_points": None} | stored["frontend"]}
    if version < 4 and stored["model"]["kind"] in _NEVER_DEGRADED:
        stored = stored | {"training": stored["training"] | {"noise": 0, "narrowing": 0}}
    if version < 4 and stored["training"]["noise"]:
        stored = stored | {"training": stored["training"] | {"lowest_snr_db": 5}}
    for later, kinds in _NEW_OF_KINDS.items():
        for part in ("frontend", "model") if version < later else ():
            stored = stored | {part: kinds.get(stored[part].get("kind"), {}) | stored[part]}
    return stored
