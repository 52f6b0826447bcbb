"""Whether pretrained weights have heard single clips, under whatever name or corpus."""

from collections.abc import Collection

from emolet.config.builtin.distilled import DistilledSettings, require_allowed, weights_path
from emolet.config.kinds import FrontendSettings
from emolet.encoders.weights import read_header
from emolet.store.heard_clips import among


def check_tested_clips(frontend: FrontendSettings, digests: Collection[str]) -> bool:
    """Whether the weights heard any of these test clips. That is an error, unless the study allows it."""
    if not isinstance(frontend, DistilledSettings):
        return False
    path = weights_path(frontend.weights)
    if heard := sum(among(digests, read_header(path)["heard_clips"])):
        require_allowed(frontend, f"{path} heard {heard} of the {len(digests)} test clips")
    return heard > 0
