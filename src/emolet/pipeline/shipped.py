"""The workflow's own files, wherever emolet is installed."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the workflow inside the package; a checkout has it at its root.
ROOT = _PACKAGE / "workflow" if (_PACKAGE / "workflow").is_dir() else _PACKAGE.parents[1]
BASE_CONFIG = Path("config/config.yaml")


def here_or_shipped(name: str) -> str:
    """A study or profile under `config/` that this folder lacks is taken from the package."""
    path = Path(name)
    # Whoever names the base config means a file of their own, and must not get the demo in its place.
    shipped = path.parts[:1] == ("config",) and path != BASE_CONFIG and (ROOT / path).exists()
    return str(ROOT / path) if shipped and not path.exists() else name
