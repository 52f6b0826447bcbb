"""Recipes and sizes: what each changes in the default settings of front-end, model and training."""

from typing import Any

Overrides = dict[str, dict[str, Any]]

RECIPES: dict[str, Overrides] = {
    "default": {},
    "paper": {
        "frontend": {"base_cycles": 1.5},
        "model": {
            "compression": "none",
            "standardise": False,
            "band_embedding": False,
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
            "stop_on": "loss",
            "patience": 10,
            "crop_seconds": None,
            "band_shift": 0,
            "equalisation": 0,
            "masks": 0,
        },
    },
}

SIZES: dict[str, Overrides] = {
    "cpu": {},
    "paper": {"frontend": {"bands": 96, "hop_ms": 10}, "model": {"channels": 128, "width": 128}},
    # For the synthetic corpus alone, where the point is to finish quickly.
    "demo": {
        "frontend": {"bands": 24},
        "model": {"channels": 16, "width": 32},
        "training": {"epochs": 12, "crop_seconds": 0.6},
    },
}
