"""Every front-end, model and system that a config can name.

Each module may have the tables `FRONTENDS` and `MODELS`, from a kind to its settings, and `SYSTEMS`,
whose entries are written as those of a config's `definitions` are.
"""

from typing import Any

from emolet.config.builtin import (
    ablations,
    custom,
    descriptors,
    dual_stream,
    filter_banks,
    ktransform,
    references,
    stee,
)
from emolet.config.frontend import FrontendSettings
from emolet.config.model import ModelSettings

_MODULES = (filter_banks, stee, ablations, ktransform, descriptors, dual_stream, references, custom)


def _merged(table: str) -> dict[str, Any]:
    return {name: entry for module in _MODULES for name, entry in getattr(module, table, {}).items()}


FRONTENDS: dict[str, type[FrontendSettings]] = _merged("FRONTENDS")
MODELS: dict[str, type[ModelSettings]] = _merged("MODELS")
SYSTEMS: dict[str, dict[str, Any]] = _merged("SYSTEMS")
