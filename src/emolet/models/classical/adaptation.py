"""Speaker adaptation for a probe: the offset of one speaker's arrays, from clips without labels.

A speaker's mean array is their voice plus their mix of classes. Taking all of it away would turn someone
who is angry throughout into someone of every emotion, so the mix is estimated, and stays.
"""

from collections.abc import Callable

import torch
from torch import Tensor

# A shorter clip counts by its length. A longer one is still one sample of the speaker's emotions.
_WHOLE_CLIP_SECONDS = 1.5
# So many clips get half of their offset, and keep all of their predicted mix.
_FEW_CLIPS = 2
# The skew of a mix is 0 if it is even, and 1 if it has one class. A voice alone can skew the predictions up
# to the first of these; from the second, they are taken as they are.
_SKEWS = (0.25, 0.6)
# The range of a class mean's logits while classes are counted. A temperature can rest on a single speaker.
_LOGIT_RANGE = 36
_ROUNDS = 5
_CLIPS_PER_BATCH = 128


@torch.no_grad()
def speaker_offset(
    probe: Callable[[Tensor], Tensor], class_means: Tensor, values: Tensor, seconds: Tensor
) -> Tensor:
    """What to subtract from each of one speaker's `values[B, 1, features, layers]`, which last `seconds[B]`.

    `probe` gives the logits of such arrays, and `class_means[classes, 1, features, layers]` are those of its
    training set. `values` may be mapped from a file.
    """
    weights = (seconds / _WHOLE_CLIP_SECONDS).clamp(max=1).to(class_means)
    amount = float(weights.sum())

    def average(of: Callable[[Tensor], Tensor]) -> Tensor:
        batches = zip(values.split(_CLIPS_PER_BATCH), (weights / amount).split(_CLIPS_PER_BATCH), strict=True)
        return torch.stack([torch.tensordot(own, of(batch.to(own)), 1) for batch, own in batches]).sum(0)

    # As in the probe, a value that is not finite counts as usual.
    mean = average(lambda batch: batch.where(batch.isfinite(), class_means.mean(0)))
    lowest, highest = probe(class_means).aminmax(dim=1)
    sharpness = _LOGIT_RANGE / (float((highest - lowest).mean()) or 1)
    offset = torch.zeros_like(mean)

    def probabilities(batch: Tensor) -> Tensor:
        return (sharpness * probe(batch - offset)).softmax(1)

    for _ in range(_ROUNDS):
        mix = _likely_mix(average(probabilities), amount)
        offset = (mean - torch.tensordot(mix, class_means, 1)) * amount / (amount + _FEW_CLIPS)
    return offset


def _likely_mix(predicted: Tensor, clips: float) -> Tensor:
    """A slight skew among many clips is put down to the voice, and a strong one to the emotions."""
    even = 1 / len(predicted)
    skew = float((predicted - even).norm()) / (1 - even) ** 0.5
    low, high = _SKEWS
    trust = min(1, max((skew - low) / (high - low), _FEW_CLIPS / clips))
    return even + trust * (predicted - even)
