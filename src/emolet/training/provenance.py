"""Where a result came from: versions, commit and hardware."""

import platform
import shutil
import subprocess
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch

import emolet

_PACKAGES = ("torch", "numpy", "soundfile", "av", "soxr", "silero-vad")


def provenance(device: torch.device) -> dict[str, Any]:
    return {
        "emolet": emolet.__version__,
        "commit": _commit(),
        "python": platform.python_version(),
        "packages": {name: version(name) for name in _PACKAGES},
        "device": device.type,
        "hardware": hardware(device),
        "threads": torch.get_num_threads(),
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
    }


def hardware(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    return f"{platform.machine()} CPU, {torch.backends.cpu.get_cpu_capability()}"


def _commit() -> str | None:
    """The checkout's commit; an installed package has none, even if it lies within some repository."""
    root = Path(emolet.__file__).parents[2]
    if not (root / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "--no-optional-locks", "-C", root, "describe", "--always", "--dirty", "--abbrev=12"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip() or None  # type: ignore[arg-type]
