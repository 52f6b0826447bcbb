"""A frozen pretrained speech encoder, summed up over time layer by layer."""

from typing import Any

import numpy as np
import soxr
import torch
from torch import Tensor

from emolet.config.builtin.references import PretrainedSettings
from emolet.encoders.networks import Network, load_network
from emolet.encoders.source import encoder_digest, encoder_folder, read_sizes
from emolet.errors import InputError
from emolet.frontends.array import ArrayFrontend

_DEFAULT = PretrainedSettings.python_defaults()

# More than any encoder needs for two frames.
LEAST_SECONDS = 0.1


class PretrainedEncoder(ArrayFrontend):
    """The mean and deviation over time of each layer's output and, with `feed_forward`, of its inner units.

    A segment is a layer: `encoder_layers` of them at even distances, up to `last_layer` or else the last. The
    weights are no part of this module. They are loaded when the first waveform arrives, and its state holds
    only their `digest`.
    """

    digest: Tensor

    def __init__(
        self,
        sample_rate: int = _DEFAULT.sample_rate,
        encoder: str = _DEFAULT.encoder,
        revision: str | None = _DEFAULT.revision,
        encoder_layers: int = _DEFAULT.encoder_layers,
        feed_forward: bool = _DEFAULT.feed_forward,
        last_layer: int | None = _DEFAULT.last_layer,
    ) -> None:
        folder = encoder_folder(encoder, revision)
        digest = encoder_digest(folder, encoder)
        depth, width, inner_width = read_sizes(folder)
        if last_layer and last_layer > depth:
            raise InputError(f"last_layer is {last_layer}, and the encoder {encoder} has {depth} layers")
        depth = last_layer or depth
        count = min(encoder_layers, depth)
        super().__init__(sample_rate, 2 * (width + inner_width * feed_forward), count)
        self.encoder, self.feed_forward = encoder, feed_forward
        self.layers = [(number + 1) * depth // count - 1 for number in range(count)]
        self._folder, self._digest = folder, digest
        self.register_buffer("digest", torch.tensor(list(bytes.fromhex(digest)), dtype=torch.uint8))
        self.register_load_state_dict_pre_hook(_refuse_another_encoder)

    def network(self, device: torch.device) -> Network:
        return load_network(self._folder, self._digest, device)

    @torch.no_grad()
    def summarise(self, wave: Tensor) -> Tensor:
        network, samples = self.network(wave.device), wave.detach().float().cpu().numpy()
        samples = np.pad(samples, (0, max(0, round(LEAST_SECONDS * self.sample_rate) - len(samples))))
        if network.sample_rate != self.sample_rate:
            samples = soxr.resample(samples, self.sample_rate, network.sample_rate)
        # A long clip goes through in equal pieces, of which only the moments are kept.
        pieces, frames = [], []
        for piece in np.array_split(samples, -(-len(samples) // network.longest)):
            with torch.autocast(wave.device.type, enabled=False):
                states = network(piece, self.layers, self.feed_forward)
            pieces.append(moments(states))
            frames.append(states.shape[1])
        return pooled(torch.stack(pieces, -1), states.new_tensor(frames) / sum(frames))


def moments(states: Tensor) -> Tensor:
    """`[2, layers, width]`: mean and variance over time of `states[layers, T, width]`, which it changes."""
    mean = states.mean(1, keepdim=True)
    return torch.stack([mean[:, 0], states.sub_(mean).square_().mean(1)])


def pooled(pieces: Tensor, shares: Tensor) -> Tensor:
    """`[2 * width, layers]`, from the moments `pieces[2, layers, width, P]` and their `shares[P]` of time."""
    means, variances = pieces
    mean = (means * shares).sum(-1)
    variance = ((variances + (means - mean[..., None]).square()) * shares).sum(-1)
    return torch.cat([mean, variance.sqrt()], 1).T


def _refuse_another_encoder(
    frontend: PretrainedEncoder, state: dict[str, Tensor], prefix: str, *_: Any
) -> None:
    if state[f"{prefix}digest"].tolist() != frontend.digest.tolist():
        raise InputError(
            f"the files of {frontend.encoder} are not those of the encoder that this model was trained with; "
            "name a folder that holds those with --encoder, or with encoder= of `emolet.load`"
        )
