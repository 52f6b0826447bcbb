"""A front-end from its settings."""

from pkgutil import resolve_name

from emolet.config.frontend import FrontendSettings
from emolet.frontends.base import Frontend


def build_frontend(settings: FrontendSettings, sample_rate: int) -> Frontend:
    # Loaded by name, so that a cell's fingerprint holds the code of its own front-end and no other's.
    return resolve_name(settings.implementation)(**settings.arguments(sample_rate))
