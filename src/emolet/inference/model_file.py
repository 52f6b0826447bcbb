"""The model file: safetensors, with everything else as JSON in its header. Loading it runs no code."""

import json
from pathlib import Path
from typing import Any

import torch
from pydantic import Field, PositiveFloat, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from emolet.atomic import atomic_path
from emolet.config.migrations import current_settings
from emolet.config.settings import Settings
from emolet.config.system import System
from emolet.corpora.audio import Preprocessing
from emolet.errors import InputError
from emolet.models.classifier import Classifier, build_classifier

FORMAT_VERSION = 2
_HEADER_KEY = "emolet"


class ModelCard(Settings):
    """What a model needs beside its weights. `bandwidth` is that of its training audio, in Hz."""

    labels: tuple[str, ...] = Field(min_length=2)
    system: System
    preprocessing: Preprocessing
    bandwidth: float
    temperature: PositiveFloat
    validation: dict[str, float]
    provenance: dict[str, Any]


def write_model(path: Path, model: Classifier, card: ModelCard) -> None:
    header = {"format_version": FORMAT_VERSION, **card.model_dump(mode="json")}
    weights = {name: tensor.cpu().contiguous() for name, tensor in model.state_dict().items()}
    with atomic_path(path) as partial:
        partial.write_bytes(save(weights, {_HEADER_KEY: json.dumps(header)}))


def read_model(path: Path) -> tuple[Classifier, ModelCard]:
    if not path.is_file():
        raise InputError(f"there is no model file {path}")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[_HEADER_KEY])
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version = int(header.pop("format_version"))
    except (OSError, SafetensorError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not an emolet model file, or is cut short ({error})") from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this emolet reads up to {FORMAT_VERSION}; upgrade it"
        )
    try:
        card = ModelCard.model_validate(header | {"system": current_settings(header["system"], version)})
        # The random start is thrown away, so it must not move the caller's generator.
        with torch.random.fork_rng(devices=[]):
            model = build_classifier(card.system, card.preprocessing.sample_rate, len(card.labels))
        model.load_state_dict(weights)
    except (ValidationError, RuntimeError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    return model.eval().requires_grad_(False), card
