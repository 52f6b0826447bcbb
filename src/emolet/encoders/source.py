"""Where a pretrained encoder comes from, a folder or the Hugging Face hub, and its settings there."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from emolet.encoders.files import (
    CONFIG_FILE,
    PREPROCESSOR_FILE,
    PROCESSOR_FILE,
    SHARDS,
    WEIGHTS_FILE,
    weight_files,
)
from emolet.errors import InputError

FAMILIES = (
    "whisper",
    "wav2vec2",
    "hubert",
    "wavlm",
    "data2vec-audio",
    "unispeech",
    "unispeech-sat",
    "wav2vec2-conformer",
    "wav2vec2-bert",
)
_SIZES = ("num_hidden_layers", "hidden_size", "intermediate_size")
_WHISPER_SIZES = ("encoder_layers", "d_model", "encoder_ffn_dim")
# With these keys, a config could make transformers fetch code or read other files.
_UNSAFE_KEYS = ("_", "auto_map", "attn_", "experts_", "quantization", "transformers_weights", "custom_")


def encoder_folder(name: str, revision: str | None) -> Path:
    """The folder `name`, or else the local copy of that model of the hub, which is made if it is missing."""
    if not find_spec("transformers"):
        raise InputError(
            'pretrained encoders need the extra `pretrained`: pip install ".[pretrained]" in the checkout'
        )
    # A copy is never updated: the encoder must not change between a study's cache and its cells.
    if folder := local_folder(name, revision):
        return folder
    from huggingface_hub import snapshot_download

    wanted = [CONFIG_FILE, PREPROCESSOR_FILE, PROCESSOR_FILE, WEIGHTS_FILE, SHARDS]
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
    except Exception as error:  # The hub's client raises those of several libraries.
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"the encoder '{name}' is no folder, and the Hugging Face hub did not give it ({reason}). "
            "If a model's encoder has moved, name its folder with --encoder"
        ) from None


def local_folder(name: str, revision: str | None) -> Path | None:
    """The folder `name`, or a complete copy of that model of the hub. It needs no network."""
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    try:
        from huggingface_hub import try_to_load_from_cache

        config = try_to_load_from_cache(name, CONFIG_FILE, revision=revision)
        return Path(config).parent if isinstance(config, str) and _is_complete(Path(config).parent) else None
    except ImportError, OSError, ValueError:  # Such as a name that the hub would not accept.
        return None


def read_config(folder: Path) -> dict[str, Any]:
    config = _read(folder / CONFIG_FILE)
    if config.get("model_type") not in FAMILIES:
        raise InputError(
            f"{folder / CONFIG_FILE} has the model_type {config.get('model_type')!r}; "
            f"an encoder must be one of {', '.join(FAMILIES)}"
        )
    return {key: value for key, value in config.items() if not key.startswith(_UNSAFE_KEYS)}


def read_sizes(folder: Path) -> tuple[int, int, int]:
    """The number of layers, their width, and the width inside their feed-forward blocks."""
    config = read_config(folder)
    keys = _WHISPER_SIZES if config["model_type"] == "whisper" else _SIZES
    for key in keys:
        if not isinstance(config.get(key), int) or config[key] < 1:
            raise InputError(f"{folder / CONFIG_FILE} needs a positive whole number under '{key}'")
    depth, width, inner_width = (config[key] for key in keys)
    return depth, width, inner_width


def read_preprocessor(folder: Path) -> dict[str, Any]:
    """The settings of the feature extractor. A model that was saved alone has none, and gets the defaults."""
    if (folder / PREPROCESSOR_FILE).is_file():
        return _read(folder / PREPROCESSOR_FILE)
    if (folder / PROCESSOR_FILE).is_file():
        return _read(folder / PROCESSOR_FILE).get("feature_extractor", {})
    return {}


def _is_complete(folder: Path) -> bool:
    """A download may have been interrupted. The name of a shard ends in their number."""
    weights = weight_files(folder)
    shards = weights[0].stem.partition("-of-")[2] if weights else ""
    return len(weights) == int(shards or 1) and bool(read_preprocessor(folder))


def _read(file: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"{file} cannot be read as the settings of an encoder ({error})") from None
