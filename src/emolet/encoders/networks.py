"""Whisper's encoder and the wav2vec2 family, each from a waveform to the states of all layers."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from emolet.encoders.source import read_config, read_preprocessor, weight_files
from emolet.encoders.whisper import WhisperEncoder
from emolet.errors import InputError

# Only pretraining uses it, and tuned models often come without.
_UNUSED_WEIGHTS = {"masked_spec_embed"}


class Network(nn.Module):
    """One of the wav2vec2 family. It takes up to `longest` samples at `sample_rate`."""

    def __init__(self, model: Any, extractor: Any) -> None:
        super().__init__()
        self.model, self.extractor = model, extractor
        self.sample_rate: int = extractor.sampling_rate
        self.longest = 30 * self.sample_rate

    def forward(self, wave: np.ndarray, layers: list[int], feed_forward: bool) -> Tensor:
        """`[layers, T, width]`: their outputs and, with `feed_forward`, the units inside that block too."""
        inputs = self.extractor(wave, sampling_rate=self.sample_rate, padding=False, return_tensors="pt")
        inputs = inputs[self.extractor.model_input_names[0]].to(next(self.parameters()).device)
        return self.states(inputs, layers, feed_forward)

    def states(self, inputs: Tensor, layers: list[int], feed_forward: bool) -> Tensor:
        """The same from what the feature extractor gives."""
        inner: list[Tensor] = []
        with ExitStack() as hooks:
            for layer in layers if feed_forward else []:
                reader = self.after_inner_units(layer)
                hooks.enter_context(reader.register_forward_pre_hook(lambda _, given: inner.append(given[0])))
            outputs = self.outputs(inputs, max(layers) + 1)
        states = torch.cat([outputs[layer] for layer in layers])
        return torch.cat([states, torch.cat(inner)], -1) if feed_forward else states

    def batch_outputs(self, waveforms: np.ndarray, depth: int) -> Sequence[Tensor]:
        """Each layer's `[B, T, width]`, of equally long `waveforms[B, N]`."""
        inputs = self.extractor(waveforms, sampling_rate=self.sample_rate, padding=False, return_tensors="pt")
        device = next(self.parameters()).device
        return self.outputs(inputs[self.extractor.model_input_names[0]].to(device), depth)

    def outputs(self, inputs: Tensor, depth: int) -> Sequence[Tensor]:
        """Of at least the first `depth` layers."""
        return self.model(inputs, output_hidden_states=True).hidden_states[1:]

    def after_inner_units(self, layer: int) -> nn.Module:
        """A conformer's layer has two feed-forward blocks, and this is of the second."""
        own = self.model.encoder.layers[layer]
        return (own.ffn2 if hasattr(own, "ffn2") else own.feed_forward).output_dense


class Whisper(Network):
    """On the clip's true length, and not padded to 30 s."""

    def __init__(self, model: Any, extractor: Any) -> None:
        super().__init__(model, extractor)
        self.longest = min(extractor.n_samples, 2 * extractor.hop_length * model.max_source_positions)

    def outputs(self, inputs: Tensor, depth: int | None = None) -> Sequence[Tensor]:
        return self.model(inputs, depth)

    def after_inner_units(self, layer: int) -> nn.Module:
        return self.model.layers[layer].fc2


@lru_cache(maxsize=2)
def load_network(folder: Path, digest: str, device: torch.device) -> Network:
    """`digest` only keys the cache. transformers gets tensors and vetted settings, and opens no file."""
    import transformers

    config, preprocessor = read_config(folder), read_preprocessor(folder) | {"dither": 0.0}
    family = config.pop("model_type")
    try:
        settings = transformers.AutoConfig.for_model(family, **config)
        if family == "whisper":
            extractor = transformers.WhisperFeatureExtractor(
                **{"feature_size": settings.num_mel_bins} | preprocessor
            )
            network: Network = Whisper(_whisper(settings, folder), extractor)
        else:
            on_spectra = family == "wav2vec2-bert"
            kind = "SeamlessM4TFeatureExtractor" if on_spectra else "Wav2Vec2FeatureExtractor"
            model = _model(transformers.MODEL_MAPPING[type(settings)], settings, folder)
            network = Network(model, getattr(transformers, kind)(**preprocessor))
    except SafetensorError as error:
        raise InputError(f"the weights in {folder} are damaged ({error})") from None
    with torch.inference_mode(False):
        return network.to(device).eval().requires_grad_(False)


def _weights(folder: Path) -> dict[str, Tensor]:
    """Whisper's decoder stays on disk."""
    weights: dict[str, Tensor] = {}
    for path in weight_files(folder):
        with safe_open(path, "pt") as file:
            weights |= {name: file.get_tensor(name) for name in file.keys() if "decoder." not in name}  # noqa: SIM118
    return weights


@torch.inference_mode(False)
def _whisper(settings: Any, folder: Path) -> WhisperEncoder:
    weights = {name.split("encoder.")[-1]: weight for name, weight in _weights(folder).items()}
    with torch.random.fork_rng(devices=[]):  # The caller's generator must not move.
        model = WhisperEncoder(settings)
    shapes = {name: weight.shape for name, weight in model.state_dict().items()}
    _refuse({name for name in shapes if name not in weights or weights[name].shape != shapes[name]}, folder)
    model.load_state_dict({name: weights[name].float() for name in shapes}, assign=True)
    return model


def _model(kind: Any, settings: Any, folder: Path) -> Any:
    from transformers.utils import logging

    # The random start is thrown away, so it must not move the caller's generator.
    with torch.inference_mode(False), torch.random.fork_rng(devices=[]):
        weights = _weights(folder)
        # It would list the unused head of a recogniser. What is missing is reported below.
        verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
        logging.set_verbosity_error()
        logging.disable_progress_bar()
        try:
            model, report = kind.from_pretrained(
                None,
                config=settings,
                state_dict=weights,
                dtype=torch.float32,
                output_loading_info=True,
                ignore_mismatched_sizes=True,
            )
        finally:
            logging.set_verbosity(verbosity)
            if bars:
                logging.enable_progress_bar()
    wrong = {*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])}
    _refuse(wrong - _UNUSED_WEIGHTS, folder)
    return model


def _refuse(wrong: set[str], folder: Path) -> None:
    if wrong:
        raise InputError(f"the weights in {folder} do not fit its config: see {min(wrong)}, for one")
