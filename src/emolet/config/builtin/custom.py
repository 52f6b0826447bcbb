"""A front-end of the user's own."""

from typing import Any

from emolet.config.frontend import FrontendSettings
from emolet.config.model import ModelSettings

FRONTENDS: dict[str, type[FrontendSettings]] = {}
MODELS: dict[str, type[ModelSettings]] = {}
SYSTEMS: dict[str, dict[str, Any]] = {}
