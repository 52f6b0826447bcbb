"""The file of pretrained weights: safetensors, with a card as JSON in its header. Reading it runs no code."""

import json
from pathlib import Path
from typing import Any

from emolet.errors import InputError

SHIPPED_WEIGHTS = Path(__file__).with_name("lfst_pretrained.safetensors")
WEIGHTS_FILE = "weights.safetensors"
HEADER_KEY = "emolet_weights"
FORMAT_VERSION = 1


def read_header(path: Path) -> dict[str, Any]:
    """`card`, `heard_clips`, `settings` and `provenance`. The library's reader would import numpy."""
    try:
        with path.open("rb") as file:
            size = min(int.from_bytes(file.read(8), "little"), path.stat().st_size)
            header = json.loads(json.loads(file.read(size))["__metadata__"][HEADER_KEY])
        version = int(header["format_version"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} holds no weights from the rule `pretrain` ({error!r})") from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this emolet reads up to {FORMAT_VERSION}; upgrade it"
        )
    return header
