"""Speech Commands v0.01, which the K-transform paper used. It differs from v0.02 only in its download."""

from emolet.corpora.builtin.speech_commands import read

__all__ = ["read"]
