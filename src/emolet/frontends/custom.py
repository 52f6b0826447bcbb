"""A user's own front-end: importing it, and trying it on a few waveforms so that a mistake shows early."""

from typing import Any

import torch
from torch import Tensor

from emolet.config.kinds import Shape
from emolet.errors import InputError
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import Frontend, Maps, frame_count
from emolet.frontends.user_code import (
    blamed_on,
    check_gradients,
    differs,
    import_class,
    named_arguments,
    trial_copy,
)

_SECONDS = (0.53, 0.31)


def custom_frontend(
    sample_rate: int,
    import_path: str,
    options: dict[str, Any],
    output: Shape,
    trainable: bool,
    **offered: Any,
) -> Frontend:
    """`offered` are the settings that all front-ends share. The class gets those that it names."""
    with blamed_on("front-end", import_path):
        kind = import_class(import_path, Frontend, "emolet.Frontend")
        arguments = named_arguments(kind, offered)
        # A fixed one must be the same in the cache and in every cell, even if its kernels are random.
        with torch.random.fork_rng(devices=[], enabled=not trainable):
            if not trainable:
                torch.default_generator.manual_seed(0)
            frontend = kind(**{"sample_rate": sample_rate} | arguments | options)
        check_contract(frontend, sample_rate, output, trainable)
    return frontend


def check_contract(frontend: Frontend, sample_rate: int, output: Shape, trainable: bool) -> None:
    if frontend.sample_rate != sample_rate:
        raise InputError(f"it works at {frontend.sample_rate} Hz, and the clips are at {sample_rate} Hz")
    gives = "array" if isinstance(frontend, ArrayFrontend) else "maps"
    if gives != output:
        raise InputError(f"it gives {gives}; set `output: {gives}`")
    if any(weight.requires_grad for weight in frontend.parameters()) != trainable:
        raise InputError(
            "it has no parameter to learn; set `trainable: false`"
            if trainable
            else "it has parameters to learn; set `trainable: true`, or call requires_grad_(False) on them"
        )
    with trial_copy(frontend) as trial:
        _check_description(trial)
        _check_values(trial, trainable)


def _check_description(frontend: Frontend) -> None:
    shapes: dict[str, tuple[int, ...]]
    if isinstance(frontend, ArrayFrontend):
        names, families = frontend.feature_names(), frontend.feature_families()
        if names is not None and len({*names} - {"clip_id", "frames", "label"}) != len(names):
            raise InputError("feature_names() must all differ, and none may be clip_id, frames or label")
        lists = {"feature_names()": names, "feature_families()": families}
        shapes = {name: (len(values),) for name, values in lists.items() if values is not None}
    else:
        if type(frontend).frequencies is Frontend.frequencies:
            raise InputError("it needs a method frequencies(), with the centre of each band in Hz")
        shapes = {"frequencies()": tuple(frontend.frequencies().shape)}
    shapes |= {f"describe()['{name}']": tuple(values.shape) for name, values in frontend.describe().items()}
    for name, shape in shapes.items():
        if shape != (frontend.bands,):
            raise InputError(f"{name} must have {frontend.bands} values, not {list(shape)}")


def _check_values(frontend: Frontend, trainable: bool) -> None:
    long, short = (round(seconds * frontend.sample_rate) + 1 for seconds in _SECONDS)
    waveforms = 2 * torch.rand(3, long) - 1
    # The second clip is quieter and shorter than the first, and the third is silent.
    waveforms *= torch.tensor([1.0, 0.3, 0.0])[:, None]
    alone = _values(frontend, waveforms[1:2, :short], None)[0]
    values = _values(frontend, waveforms, torch.tensor([long, short, long]))
    if not values.isfinite().all():
        where = "silence" if values[0].isfinite().all() else "noise"
        raise InputError(
            f"its values for {where} are not finite; add a small number under roots and logarithms"
        )
    if not frontend.compressed and values[:, 0].min() < 0:
        raise InputError("channel 0 is negative, so no magnitude; set `compressed = True` in the class")
    if differs(values[1, ..., : alone.shape[-1]], alone):
        raise InputError(
            "a clip's values change with its batch or its padding, or at random; "
            "pad with zeros only, up to whole frames, and take statistics over each clip's own `lengths`"
        )
    if trainable:
        check_gradients(frontend, values)


def _values(frontend: Frontend, waveforms: Tensor, lengths: Tensor | None) -> Tensor:
    maps = frontend(waveforms, lengths)
    if not isinstance(maps, Maps):
        raise InputError(
            f"forward must return emolet.Maps, not {type(maps).__name__}; write `transform` only"
        )
    if isinstance(frontend, ArrayFrontend):
        found, wanted = maps.values.shape[2:], (frontend.bands, frontend.segments)
        rule = "summarise must give [features, segments]"
    else:
        frames = frame_count(waveforms.shape[1], frontend.hop)
        found, wanted = maps.values.shape, (len(waveforms), frontend.channels, frontend.bands, frames)  # type: ignore[assignment]
        shape = "[clips, channels, bands, ceil(samples / hop)]"
        rule = f"for {waveforms.shape[1]} samples, transform must give {shape}"
    if found != wanted:
        raise InputError(f"{rule}, which is {list(wanted)}, not {list(found)}")
    if maps.values.dtype != torch.float32:
        raise InputError(f"its values must be float32, not {maps.values.dtype}")
    return maps.values
