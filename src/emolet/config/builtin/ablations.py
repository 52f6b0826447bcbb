"""The LFST paper's system with one thing changed, and the steps from the recipe `paper` to `default`."""

from typing import Any

from emolet.config.builtin.stee import RECIPES
from emolet.config.kinds import Overrides
from emolet.config.training import NO_AUGMENTATION

_WITHOUT: dict[str, tuple[str, Overrides]] = {
    "lfst_no_kappa": ("no κ", {"model": {"kappa": False}}),
    "lfst_no_laht": ("no LAHT", {"model": {"laht": False}}),
    "lfst_no_film": ("no FiLM gate", {"model": {"film": False}}),
    "lfst_frozen_grid": ("frozen frequency grid", {"frontend": {"frozen": ["endpoints", "grid"]}}),
    "lfst_frozen_orders": ("frozen order weights", {"frontend": {"frozen": ["orders"]}}),
    "lfst_frozen": (
        "wholly frozen front-end",
        {"frontend": {"frozen": ["endpoints", "grid", "cycles", "orders"]}},
    ),
}
# After a first step that takes over the way of training, each step gives up some more of the paper's keys.
_LADDER = {
    "lfst_step1_training": ("crops, learning rates, loss and weight averaging", ()),
    "lfst_step2_logarithm": ("logarithm and standardisation", ("compression", "standardise")),
    "lfst_step3_bands": (
        "band embedding, and bands projected instead of averaged",
        ("band_embedding", "frequency_pooling", "activated_projection"),
    ),
    "lfst_step4_blocks": (
        "full stem, other blocks and stride",
        ("stem", "spectral_blocks", "hybrid_blocks", "time_stride", "dropout"),
    ),
    "lfst_step5_cycles": ("more base cycles", ("base_cycles",)),
}


def _steps() -> dict[str, Overrides]:
    kept = RECIPES["paper"] | {"training": NO_AUGMENTATION}
    steps = {}
    for name, (_, given_up) in _LADDER.items():
        kept = {part: {key: keys[key] for key in keys if key not in given_up} for part, keys in kept.items()}
        steps[name] = kept
    return steps


ABLATIONS = {name: description for name, (description, _) in _WITHOUT.items()}
STEPS = {
    "lfst+paper": "as the paper has it",
    **{name: description for name, (description, _) in _LADDER.items()},
    "lfst": "augmentation",
}
# An ablation follows the study's recipe, as `lfst` does. The ladder is defined by its recipes.
SYSTEMS: dict[str, dict[str, Any]] = {
    **{name: {"base": "lfst", **changes} for name, (_, changes) in _WITHOUT.items()},
    **{name: {"base": "lfst", "recipe": "clean", **changes} for name, changes in _steps().items()},
}
