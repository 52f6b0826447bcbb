"""A front-end from its settings."""

from pkgutil import resolve_name

from emolet.config.frontend import FrontendSettings
from emolet.frontends.base import Frontend


def build_frontend(settings: FrontendSettings, sample_rate: int) -> Frontend:
    hop = max(1, round(settings.hop_ms * sample_rate / 1000))
    arguments = settings.model_dump(exclude={"kind", "hop_ms"})
    # Loaded by name, so that a cell's fingerprint holds the code of its own front-end and no other's.
    return resolve_name(settings.implementation)(sample_rate=sample_rate, hop=hop, **arguments)
