"""Write a front-end's time-frequency features of a recording, as a picture or an array."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from emolet.atomic import atomic_path
from emolet.cli.options import add_allow, add_channel, pair
from emolet.config.builtin import FRONTENDS, SYSTEMS
from emolet.config.study import Study
from emolet.errors import InputError

if TYPE_CHECKING:
    from emolet.audio.preprocessing import Preprocessing
    from emolet.frontends.base import Frontend

_FRONTENDS = [kind for kind, settings in FRONTENDS.items() if kind in SYSTEMS and settings.gives == "maps"]
_PICTURES = (".png", ".pdf", ".svg")
_ARRAYS = (".npy", ".npz")
_SUFFIXES = ", ".join(_PICTURES + _ARRAYS)
# Of the decoded audio, and of the features: 2 GB each.
_MOST_VALUES = 1 << 29


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", type=Path, help="an audio file")
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--frontend", choices=_FRONTENDS, default="lfst", help="as it starts (default: lfst)")
    source.add_argument("--model", type=Path, help="take the learned front-end of this model file")
    add_allow(parser, aliases=())
    parser.add_argument(
        "--set",
        type=pair,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="a setting of the front-end, such as bands=64 or hop_ms=5",
    )
    add_channel(parser)
    parser.add_argument("--start", type=float, default=0.0, metavar="SECONDS", help="default: 0")
    parser.add_argument("--end", type=float, metavar="SECONDS", help="default: the end of the file")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        help=f"ending in {_SUFFIXES} (default: a PNG in this folder)",
    )


def run(arguments: argparse.Namespace) -> int:
    import numpy as np

    from emolet.audio.decoding import probe_audio, read_audio
    from emolet.audio.preprocessing import prepare_clip

    name = arguments.model.stem if arguments.model else arguments.frontend
    output = arguments.output or Path(f"{arguments.audio.stem}-{name}.png")
    if output.suffix not in _PICTURES + _ARRAYS:
        raise InputError(f"the output's name must end in {_SUFFIXES}, and {output} does not")
    info = probe_audio(arguments.audio)
    frontend, preprocessing = _frontend(arguments, info.rate)
    start, end = arguments.start, info.seconds if arguments.end is None else arguments.end
    of_features = frontend.channels * frontend.bands * frontend.sample_rate / frontend.hop
    per_second = max(info.rate * info.channels, of_features)
    if not abs(end - start) * per_second <= _MOST_VALUES:
        raise InputError(
            f"at most {_MOST_VALUES / per_second:,.0f} s of {arguments.audio} fit in one such map; "
            "choose a span with --start and --end"
        )

    import torch

    wave, rate = read_audio(arguments.audio, arguments.channel, start, end)
    if preprocessing:
        wave = prepare_clip(wave, rate, preprocessing, whole=True).wave
    with torch.inference_mode():
        values = frontend(torch.from_numpy(wave)[None]).values[0].numpy()
        frequencies = frontend.frequencies().numpy()
    edges = start + np.arange(values.shape[-1] + 1) * frontend.hop / frontend.sample_rate
    with atomic_path(output) as partial:
        if output.suffix == ".npy":
            np.save(partial, values)
        elif output.suffix == ".npz":
            np.savez(partial, values=values, frequencies=frequencies, times=edges[:-1])
        else:
            from emolet.report.figures.maps import draw_maps

            # The picture is of magnitudes, and the signed K is a power.
            shown = np.sqrt(np.abs(values)) if getattr(frontend, "signed", False) else values
            title = f"{arguments.audio.name}: {name}"
            draw_maps(shown, frequencies, (start, edges[-1]), frontend.compressed, title, partial)
    print("Wrote {}: {} channel(s), {} bands, {} frames".format(output, *values.shape))
    return 0


def _frontend(arguments: argparse.Namespace, rate: int) -> tuple[Frontend, Preprocessing | None]:
    """A model's front-end sees the audio as the model does, but uncut, so that times are the file's."""
    from emolet.frontends.base import build_frontend
    from emolet.store.model_file import read_model

    if arguments.model is None:
        papers = Study(recipe="paper", size="paper").system(arguments.frontend).frontend
        return build_frontend(papers.parse(papers.model_dump() | dict(arguments.set), "frontend"), rate), None
    if arguments.set:
        raise InputError("--set goes with --frontend; a model's front-end has its own settings")
    classifier, card = read_model(arguments.model, arguments.allow)
    if card.system.frontend.gives == "array":
        raise InputError(f"{arguments.model} sums up a clip in one array, so it has no map to show")
    return classifier.frontend, card.preprocessing
