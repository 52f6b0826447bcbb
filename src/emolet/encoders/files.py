"""The files of a pretrained encoder that count, and their digest."""

import hashlib
from functools import cache
from pathlib import Path

from emolet.errors import InputError

CONFIG_FILE = "config.json"
PREPROCESSOR_FILE = "preprocessor_config.json"
# transformers 5 saves a whole processor, feature extractor and tokeniser, in this one.
PROCESSOR_FILE = "processor_config.json"
WEIGHTS_FILE = "model.safetensors"
SHARDS = "model-*-of-*.safetensors"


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
