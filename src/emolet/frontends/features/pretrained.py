"""A frozen pretrained speech encoder, summed up over time layer by layer."""

from threading import Lock
from typing import Any

import numpy as np
import soxr
import torch
from torch import Tensor

from emolet.config.builtin.references import PretrainedSettings
from emolet.encoders.networks import Network, load_network
from emolet.encoders.source import encoder_digest, encoder_folder, read_config, read_sizes
from emolet.errors import InputError
from emolet.frontends.array import ArrayFrontend

_DEFAULT = PretrainedSettings.python_defaults()

# More than any encoder needs for two frames.
LEAST_SECONDS = 0.1
# Or each thread that gets a first waveform would load a network of its own.
_LOADING = Lock()


class PretrainedEncoder(ArrayFrontend):
    """The mean and deviation over time of each layer's output and, with `feed_forward`, of its inner units.

    A segment is a layer: `encoder_layers` of them at even distances, up to `last_layer` or else the last.
    After `halve_after` layers, Whisper goes on at half its frame rate. The weights are no part of this
    module. They are loaded when the first waveform arrives, and its state holds only their `digest`.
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
        halve_after: int | None = _DEFAULT.halve_after,
    ) -> None:
        folder = encoder_folder(encoder, revision)
        digest = encoder_digest(folder, encoder)
        depth, width, inner_width = read_sizes(folder)
        if last_layer and last_layer > depth:
            raise InputError(f"last_layer is {last_layer}, and the encoder {encoder} has {depth} layers")
        depth = last_layer or depth
        is_whisper = read_config(folder)["model_type"] == "whisper"
        if halve_after and not is_whisper:
            raise InputError(f"halve_after is only for Whisper; set it to null for the encoder {encoder}")
        if halve_after and halve_after > depth:
            raise InputError(f"halve_after is {halve_after}, and only {depth} layers of {encoder} are run")
        count = min(encoder_layers, depth)
        super().__init__(sample_rate, 2 * (width + inner_width * feed_forward), count)
        self.encoder, self.feed_forward, self.halve_after = encoder, feed_forward, halve_after
        self.reentrant = is_whisper  # The others are read through hooks, which threads would share.
        self.layers = [(number + 1) * depth // count - 1 for number in range(count)]
        self._folder, self._digest = folder, digest
        self.register_buffer("digest", torch.tensor(list(bytes.fromhex(digest)), dtype=torch.uint8))
        self.register_load_state_dict_pre_hook(_refuse_another_encoder)

    def network(self, device: torch.device) -> Network:
        with _LOADING:
            return load_network(self._folder, self._digest, device, self.layers[-1] + 1)

    @torch.no_grad()
    def summarise(self, wave: Tensor) -> Tensor:
        network, samples = self.network(wave.device), wave.detach().float().cpu().numpy()
        samples = np.pad(samples, (0, max(0, round(LEAST_SECONDS * self.sample_rate) - len(samples))))
        if network.sample_rate != self.sample_rate:
            samples = soxr.resample(samples, self.sample_rate, network.sample_rate)
        # A long clip goes through in equal pieces, of which only the moments are kept.
        pieces = torch.from_numpy(samples)[None].tensor_split(-(-len(samples) // network.longest), 1)
        with torch.autocast(wave.device.type, enabled=False):
            return pooled(torch.stack([self.moments(network, piece) for piece in pieces]))

    def moments(self, network: Network, piece: Tensor) -> Tensor:
        """`[2, units, layers]`: the mean and the variance over time of each unit, for `piece[1, N]`."""
        layers = [
            torch.cat([_moments(part[0]) for part in parts[: 1 + self.feed_forward]], 1)
            for number, parts in enumerate(network.states(piece, self.layers[-1] + 1, self.halve_after))
            if number in self.layers
        ]
        return torch.stack(layers, -1)


def _moments(states: Tensor) -> Tensor:
    """On a CPU, `torch.var_mean` takes several times as long over the first axis."""
    mean = states.mean(0)
    return torch.stack([mean, (states - mean).square_().mean(0)])


def pooled(pieces: Tensor) -> Tensor:
    """`[2 * units, layers]`: means and deviations, from the stacked moments of equally long `pieces`."""
    means, variances = pieces.unbind(1)
    mean = means.mean(0)
    return torch.cat([mean, (variances + (means - mean).square()).mean(0).sqrt()])


def _refuse_another_encoder(
    frontend: PretrainedEncoder, state: dict[str, Tensor], prefix: str, *_: Any
) -> None:
    if state[f"{prefix}digest"].tolist() != frontend.digest.tolist():
        raise InputError(
            f"the files of {frontend.encoder} are not those of the encoder that this model was trained with; "
            "name a folder that holds those with --encoder, or with encoder= of `emolet.load`"
        )
