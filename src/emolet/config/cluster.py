"""How jobs use a cluster or a machine. Nothing here changes a result."""

from emolet.config.settings import Settings


class ClusterSettings(Settings):
    pass
