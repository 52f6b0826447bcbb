"""The models that come with the package, which a name stands for wherever a model file is asked for."""

from pathlib import Path

READY_MODELS = {"starter": Path(__file__).parents[1] / "ready" / "starter.safetensors"}


def model_path(given: Path) -> Path:
    """A user's own file of the same name comes first."""
    return given if given.is_file() else READY_MODELS.get(str(given), given)
