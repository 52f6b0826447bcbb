"""The settings of generated training examples."""

from typing import Literal

from emolet.config.settings import Settings


class GANSettings(Settings):
    method: Literal["none", "gan", "oversample"] = "none"
