"""Whether pretrained weights have heard single clips, under whatever name or corpus."""

from collections.abc import Collection

from emolet.config.builtin.distilled import DistilledSettings, require_allowed, weights_path
from emolet.config.kinds import FrontendSettings
from emolet.encoders.weights import read_header
from emolet.store.heard_clips import among


def pretraining_clips(frontend: FrontendSettings) -> str:
    """The packed digests of the clips that its weights heard. Those of other front-ends are not known."""
    if not isinstance(frontend, DistilledSettings):
        return ""
    return read_header(weights_path(frontend.weights))["heard_clips"]


def check_test_clips(frontend: FrontendSettings, digests: Collection[str]) -> dict[str, bool]:
    """What a cell's provenance says if the weights heard any of these. The study must allow that."""
    if not (heard := sum(among(digests, pretraining_clips(frontend)))):
        return {}
    require_allowed(frontend, f"the weights heard {heard} of the {len(digests)} test clips")
    return {"heard_in_pretraining": True}
