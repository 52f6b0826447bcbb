"""A pretrained encoder's files, in a folder or on the Hugging Face hub: their settings and their digest."""

import hashlib
import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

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
CONFIG_FILE = "config.json"
PREPROCESSOR_FILE = "preprocessor_config.json"
# transformers 5 saves a whole processor, feature extractor and tokeniser, in this one.
PROCESSOR_FILE = "processor_config.json"
WEIGHTS_FILE = "model.safetensors"
SHARDS = "model-*-of-*.safetensors"
_LONGEST_WAIT_SECONDS = 86_400


def encoder_folder(name: str, revision: str | None) -> Path:
    """The folder `name`, or else the local copy of that model of the hub, which is made if it is missing."""
    if not find_spec("transformers"):
        raise InputError("pretrained encoders need the package transformers; install emolet again to get it")
    # A copy is never updated: the encoder must not change between a study's cache and its cells.
    if folder := local_folder(name, revision):
        return folder
    from huggingface_hub import constants, snapshot_download

    # Behind a mirror this is often set to decades, which overflows the timer of the hub's client.
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, _LONGEST_WAIT_SECONDS)
    wanted = [CONFIG_FILE, PREPROCESSOR_FILE, PROCESSOR_FILE, WEIGHTS_FILE, SHARDS]
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=wanted))
    except Exception as error:  # The hub's client raises those of several libraries.
        reason = str(error).strip().partition("\n")[0]
        command = f"hf download {name}{f' --revision {revision}' if revision else ''} --local-dir encoder"
        raise InputError(
            f"the encoder '{name}' is no folder, and the Hugging Face hub did not give it ({reason}).\n"
            f"  Without a network, run `{command}` on a machine that has one, and copy that folder here.\n"
            "  A study names it with `frontend: {encoder: FOLDER}`, and a trained model with --encoder.\n"
            "  The systems logmel and lfst need no download: set `systems: [logmel, lfst]`."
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


def weight_files(folder: Path) -> list[Path]:
    whole = folder / WEIGHTS_FILE
    return [whole] if whole.is_file() else sorted(folder.glob(SHARDS))


def encoder_files(folder: Path, name: str) -> list[Path]:
    """Its settings and its weights."""
    if not (folder / CONFIG_FILE).is_file() or not weight_files(folder):
        raise InputError(
            f"the encoder {name} needs {CONFIG_FILE} and {WEIGHTS_FILE}, as `save_pretrained` writes them. "
            "Pickled weights such as pytorch_model.bin are never read, since they can run code"
        )
    settings = [folder / file for file in (CONFIG_FILE, PREPROCESSOR_FILE, PROCESSOR_FILE)]
    return [*filter(Path.is_file, settings), *weight_files(folder)]


def encoder_digest(folder: Path, name: str) -> str:
    """The same for a model of the hub and for any copy of its files."""
    whole = hashlib.sha256()
    for file in encoder_files(folder, name):
        status = file.stat()
        whole.update(_file_digest(file.resolve(), status.st_size, status.st_ctime_ns))
    return whole.hexdigest()


@cache
def _file_digest(file: Path, *stamp: int) -> bytes:
    """Weights are large, so a process reads them once, unless their `stamp` changes."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").digest()
