"""The model file: safetensors, with everything else as JSON in its header. Loading it runs no code."""

import json
from pathlib import Path
from typing import Any

import torch
from pydantic import Field, PositiveFloat, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from emolet.atomic import atomic_path
from emolet.config.builtin.custom import import_path
from emolet.config.migrations import current_settings
from emolet.config.settings import Settings
from emolet.config.system import System
from emolet.corpora.audio import Preprocessing
from emolet.errors import InputError
from emolet.models.classifier import Classifier, build_classifier

FORMAT_VERSION = 3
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


def read_model(
    path: Path, frontend: str | None = None, encoder: str | Path | None = None
) -> tuple[Classifier, ModelCard]:
    """`frontend` allows that import path, and `encoder` says where the pretrained encoder is now."""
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
        system = current_settings(header["system"], version)
        card = ModelCard.model_validate(header | {"system": _with_encoder(system, encoder, path)})
        _check_permission(import_path(card.system.frontend), frontend, path)
        # The random start is thrown away, so it must not move the caller's generator.
        with torch.random.fork_rng(devices=[]):
            model = build_classifier(card.system, card.preprocessing.sample_rate, len(card.labels))
        model.load_state_dict(weights)
    except (ValidationError, RuntimeError, KeyError, TypeError) as error:
        cause = f", or {frontend} has changed since it was trained" if frontend else ""
        raise InputError(f"{path} is damaged{cause}: {error}") from None
    return model.eval().requires_grad_(False), card


def _check_permission(wanted: str | None, allowed: str | None, path: Path) -> None:
    """Importing a module runs it, so the file alone must never decide what is imported."""
    if wanted is None and allowed is not None:
        raise InputError(f"{path} has a built-in front-end; leave out the front-end {allowed}")
    if wanted != allowed:
        raise InputError(
            f"{path} needs the front-end {wanted}, and importing that runs its code. If you trust it, pass "
            f"--frontend {wanted} to `emolet predict` or `emolet export`, --allow to `emolet transform`, "
            "or frontend= to `emolet.load`"
        )


def _with_encoder(system: dict[str, Any], encoder: str | Path | None, path: Path) -> dict[str, Any]:
    if encoder is None:
        return system
    for part in ("frontend", "model"):
        if "encoder" in system[part]:
            return system | {part: system[part] | {"encoder": str(encoder), "revision": None}}
    raise InputError(f"{path} uses no pretrained encoder; leave out the encoder {encoder}")
