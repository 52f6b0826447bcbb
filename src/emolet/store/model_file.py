"""The model file: safetensors, with everything else as JSON in its header. Loading it runs no code."""

import hashlib
import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from pydantic import Field, PositiveFloat, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from emolet.atomic import atomic_path
from emolet.audio.preprocessing import Preprocessing
from emolet.config.settings import Settings
from emolet.config.system import System
from emolet.corpora.builtin import CORPORA
from emolet.errors import InputError
from emolet.models.classifier import Classifier, build_classifier
from emolet.store.migrations import current_settings
from emolet.store.ready_models import READY_MODELS, model_path

FORMAT_VERSION = 7
_HEADER_KEY = "emolet"


class Contents(NamedTuple):
    header: dict[str, Any]
    weights: dict[str, torch.Tensor]


class Calibration(Settings):
    """The out-of-fold predictions whose `correction` is a factor of a final model's temperature."""

    protocol: str
    clips: int
    correction: PositiveFloat


class ModelCard(Settings):
    """What a model needs beside its weights. `bandwidth` is that of its training audio, in Hz.

    A model that `needs_speech` gives no label to audio in which the detector finds none. Without a
    `calibration`, the temperature comes from the validation set alone. `heard_clips` are the packed digests
    of its training, validation and pretraining clips, which files before version 5 lack.
    """

    labels: tuple[str, ...] = Field(min_length=2)
    system: System
    preprocessing: Preprocessing
    needs_speech: bool
    bandwidth: float
    temperature: PositiveFloat
    validation: dict[str, float]
    provenance: dict[str, Any]
    calibration: Calibration | None = None
    heard_clips: str | None = Field(None, pattern="^[A-Za-z0-9+/]*$", repr=False)


def write_model(path: Path, model: Classifier, card: ModelCard) -> None:
    header = {"format_version": FORMAT_VERSION, **card.model_dump(mode="json")}
    # Copies, since the format refuses weights that are tied to each other.
    weights = {name: tensor.cpu().contiguous().clone() for name, tensor in model.state_dict().items()}
    write_contents(path, Contents(header, weights))


def read_model(
    path: Path, allow: Sequence[str] = (), encoder: str | Path | None = None
) -> tuple[Classifier, ModelCard]:
    """`allow` has the import paths that it may use, and `encoder` is where the pretrained encoder is now."""
    header, weights = read_contents(model_path(path))
    version = header.pop("format_version")
    try:
        if version < 4:
            header |= _speech_keys(header)
        system = current_settings(header["system"], version)
        card = ModelCard.model_validate(header | {"system": _with_encoder(system, encoder, path)})
        _check_permission(card.system.import_paths, allow, path)
        # The random start is thrown away, so it must not move the caller's generator.
        with torch.random.fork_rng(devices=[]):
            model = build_classifier(card.system, card.preprocessing.sample_rate, len(card.labels))
        model.load_state_dict(weights)
    except (ValidationError, RuntimeError, KeyError, TypeError, AttributeError) as error:
        cause = f", or {' or '.join(allow)} has changed since it was trained" if allow else ""
        raise InputError(f"{path} is damaged{cause}: {error}") from None
    return model.eval().requires_grad_(False), card


def read_contents(path: Path) -> Contents:
    """A model file as it was stored, checked for damage."""
    if not path.is_file():
        raise InputError(f"there is no model file {path}; a ready model is {' or '.join(READY_MODELS)}")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[_HEADER_KEY])
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        version, checksum = int(header["format_version"]), header.pop("checksum", None)
    except (OSError, SafetensorError, KeyError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not an emolet model file, or is cut short ({error})") from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this emolet reads up to {FORMAT_VERSION}; upgrade it"
        )
    if (version >= 4 or checksum) and checksum != _checksum(header, weights):
        raise InputError(f"{path} is damaged: its content does not match its checksum; copy it again")
    if not all(weight.isfinite().all() for weight in weights.values()):
        raise InputError(f"{path} is damaged: some of its weights are not finite numbers")
    return Contents(header | {"format_version": version}, weights)


def write_contents(path: Path, contents: Contents) -> None:
    text = json.dumps(contents.header | {"checksum": _checksum(*contents)})
    with atomic_path(path) as partial:
        partial.write_bytes(save(contents.weights, {_HEADER_KEY: text}))


def _checksum(header: dict[str, Any], weights: dict[str, torch.Tensor]) -> str:
    """Of the values, not of the file's bytes, whose order the library chooses."""
    layout = {name: [str(weight.dtype), *weight.shape] for name, weight in weights.items()}
    digest = hashlib.sha256(json.dumps([header, layout], sort_keys=True).encode())
    for name in sorted(weights):
        digest.update(weights[name].flatten().view(torch.uint8).numpy().data)
    return f"sha256:{digest.hexdigest()}"


def _speech_keys(header: dict[str, Any]) -> dict[str, Any]:
    """Before version 4, a model trained on whole clips, and only its dataset's name tells what they held."""
    provenance, preprocessing = header["provenance"], header["preprocessing"]
    name = str(provenance.get("dataset")).removesuffix("_telephone")
    corpus = CORPORA.get(name)
    # Trimming leaves breaths and hum. Of an unknown corpus, a pause that stays would do more harm than a cut.
    loosely_cut = preprocessing.get("trim_silence") or (corpus is not None and name not in ("emodb", "fsdd"))
    may_be_speech = not provenance.get("synthetic") and (
        corpus is None or corpus.defaults.get("speech", True)
    )
    return {
        "preprocessing": preprocessing
        | ({"usual_pause": 1.2 if loosely_cut else 0.45} if may_be_speech else {}),
        "needs_speech": may_be_speech and corpus is not None,
    }


def _check_permission(wanted: Sequence[str], allowed: Sequence[str], path: Path) -> None:
    """Importing a module runs it, so the file alone must never decide what is imported."""
    if allowed and not wanted:
        raise InputError(f"{path} has a built-in front-end and model; leave out {' and '.join(allowed)}")
    if not set(wanted) <= set(allowed):
        options = shlex.join(word for one in wanted for word in ("--allow", one))
        raise InputError(
            f"{path} needs {' and '.join(wanted)}, and importing a module runs its code. If you trust it, "
            f"pass {options} to the command, or allow={list(wanted)} to `emolet.load`"
        )


def _with_encoder(system: dict[str, Any], encoder: str | Path | None, path: Path) -> dict[str, Any]:
    if encoder is None:
        return system
    for part in ("frontend", "model"):
        if "encoder" in system[part]:
            return system | {part: system[part] | {"encoder": str(encoder), "revision": None}}
    raise InputError(f"{path} uses no pretrained encoder; leave out the encoder {encoder}")
