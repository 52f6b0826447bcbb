"""Whisper's encoder and the wav2vec2 family, each from a waveform to the states of all layers."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn

from emolet.encoders.source import read_config, read_preprocessor, weight_files
from emolet.encoders.whisper import WhisperEncoder, WhisperSettings
from emolet.errors import InputError
from emolet.startup import finish_imports

# Only pretraining uses it, and tuned models often come without.
_UNUSED_WEIGHTS = {"masked_spec_embed"}


class Network(nn.Module):
    """A frozen encoder, which takes up to `longest` samples at `sample_rate`."""

    sample_rate: int
    longest: int

    def states(
        self, waveforms: Tensor, depth: int, halve_after: int | None = None
    ) -> Iterable[tuple[Tensor, Tensor]]:
        """For each of the first `depth` layers, its output and the units inside its feed-forward block.

        Each is `[B, T, units]`, of equally long `waveforms[B, N]`. Only Whisper knows `halve_after`.
        """
        raise NotImplementedError

    def batch_outputs(self, waveforms: np.ndarray, depth: int) -> Sequence[Tensor]:
        """The outputs alone."""
        return [output for output, _ in self.states(torch.from_numpy(waveforms), depth)]


class Whisper(Network):
    """On the clip's true length, and not padded to 30 s."""

    def __init__(self, model: WhisperEncoder, settings: WhisperSettings) -> None:
        super().__init__()
        self.model, self.sample_rate = model, settings.sampling_rate
        positions = 2 * settings.hop_length * settings.max_source_positions
        self.longest = min(settings.chunk_length * self.sample_rate, positions)

    def states(
        self, waveforms: Tensor, depth: int, halve_after: int | None = None
    ) -> Iterable[tuple[Tensor, Tensor]]:
        return islice(self.model.states(waveforms.to(self.model.conv1.weight.device), halve_after), depth)


class Wav2Vec2(Network):
    """Any of that family, as transformers runs it."""

    def __init__(self, model: Any, extractor: Any) -> None:
        super().__init__()
        self.model, self.extractor, self.sample_rate = model, extractor, extractor.sampling_rate
        self.longest = 30 * self.sample_rate

    def states(
        self, waveforms: Tensor, depth: int, halve_after: int | None = None
    ) -> Iterable[tuple[Tensor, Tensor]]:
        inputs = self.extractor(
            waveforms.numpy(), sampling_rate=self.sample_rate, padding=False, return_tensors="pt"
        )[self.extractor.model_input_names[0]]
        inner: list[Tensor] = []
        with ExitStack() as hooks:
            for layer in self.model.encoder.layers[:depth]:
                # A conformer's layer has two feed-forward blocks, and this is the second.
                reader = (layer.ffn2 if hasattr(layer, "ffn2") else layer.feed_forward).output_dense
                hooks.enter_context(reader.register_forward_pre_hook(lambda _, given: inner.append(given[0])))
            outputs = self.model(inputs.to(self.model.device), output_hidden_states=True).hidden_states
        return zip(outputs[1 : depth + 1], inner, strict=True)


@lru_cache(maxsize=2)
def load_network(folder: Path, digest: str, device: torch.device, depth: int | None = None) -> Network:
    """`digest` only keys the cache. Of Whisper, only the first `depth` layers are loaded."""
    config, preprocessor = read_config(folder), read_preprocessor(folder)
    # The random start is thrown away, so it must not move the caller's generator.
    with torch.inference_mode(False), torch.random.fork_rng(devices=[]):
        try:
            if config["model_type"] == "whisper":
                network: Network = _whisper(preprocessor | config, folder, depth)
            else:
                network = _wav2vec2(config, preprocessor, folder)
        except SafetensorError as error:
            raise InputError(f"the weights in {folder} are damaged ({error})") from None
        return network.to(device).eval().requires_grad_(False)


def _weights(folder: Path) -> dict[str, Tensor]:
    """Whisper's decoder stays on disk."""
    weights: dict[str, Tensor] = {}
    for path in weight_files(folder):
        with safe_open(path, "pt") as file:
            weights |= {name: file.get_tensor(name) for name in file.keys() if "decoder." not in name}  # noqa: SIM118
    return weights


def _whisper(config: dict[str, Any], folder: Path, depth: int | None) -> Whisper:
    given = WhisperSettings._field_defaults | config
    for key in WhisperSettings._fields:
        if key != "activation_function" and not (isinstance(given.get(key), int) and given[key] > 0):
            raise InputError(f"the settings in {folder} need a positive whole number under '{key}'")
    settings = WhisperSettings(*(given[key] for key in WhisperSettings._fields))
    model = WhisperEncoder(settings, depth or settings.encoder_layers)
    weights = {name.split("encoder.")[-1]: weight for name, weight in _weights(folder).items()}
    shapes = {name: weight.shape for name, weight in model.state_dict().items()}
    _refuse({name for name in shapes if name not in weights or weights[name].shape != shapes[name]}, folder)
    model.load_state_dict({name: weights[name].float() for name in shapes}, assign=True)
    return Whisper(model, settings)


def _wav2vec2(config: dict[str, Any], preprocessor: dict[str, Any], folder: Path) -> Wav2Vec2:
    """transformers gets tensors and vetted settings, and opens no file."""
    finish_imports()
    import transformers
    from transformers.utils import logging

    settings = transformers.AutoConfig.for_model(**config)
    # It would list the unused head of a recogniser. What is missing is reported below.
    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        network: Any = transformers.MODEL_MAPPING[type(settings)]
        model, report = network.from_pretrained(
            None,
            config=settings,
            state_dict=_weights(folder),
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
    on_spectra = config["model_type"] == "wav2vec2-bert"
    kind = "SeamlessM4TFeatureExtractor" if on_spectra else "Wav2Vec2FeatureExtractor"
    return Wav2Vec2(model, getattr(transformers, kind)(**preprocessor | {"dither": 0.0}))


def _refuse(wrong: set[str], folder: Path) -> None:
    if wrong:
        raise InputError(f"the weights in {folder} do not fit its config: see {min(wrong)}, for one")
