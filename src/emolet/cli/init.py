"""Check a corpus of your own, and write a commented study file for it."""

import argparse
import re
import shlex
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from emolet.atomic import write_text
from emolet.cli import check
from emolet.config.builtin.references import EncoderKeys
from emolet.config.corpus import CorpusSettings
from emolet.encoders.source import local_folder
from emolet.errors import InputError
from emolet.pipeline.paths import final_model

if TYPE_CHECKING:
    import pandas as pd

MOST_FOLDS = 5
SYSTEM = "whisper_fast"

_TEMPLATE = """\
# A study of emotion recognition. Run it from the folder in which it was made, where its paths start:
#   {command}

datasets: {datasets}

corpora:
{corpus}
    # merge_labels: {{excited: happy}}
    # drop_labels: [other]
    # sample_rate: 8000      # the default is 16 kHz, unless the audio is narrower
    # speech: false          # for other sounds than speech: keep each clip whole
    # telephone: true        # simulate a telephone line

# `{system}` is a probe on a pretrained encoder: usually among the most accurate, and quick to train.
# `whisper` reads all of that encoder, in about three times as long.
# `lfst_pretrained` is a probe on a small encoder that comes with emolet, and needs no download.
# To compare them with networks that train from scratch, add logmel or lfst.
# Others are stft, morlet, superlet, leaf, ktransform, dual_stream and svm.
systems: [{system}]
# frontend: {{encoder: whisper-base}}   # without a network: a folder with a copy of the encoder

# `default` adds noise, echo and telephone lines in training. For loud noise, take `robust`.
recipe: default

{protocol_comment}
protocols: [{protocol}]

# Each seed trains every system once. Where there are folds, as many seeds as folds test every clip once.
folds: {folds}
seeds: {folds}

device: auto                 # or cpu, cuda
# training: {{epochs: 50}}     # overrides every recipe
"""
_PROTOCOL_COMMENTS = {
    "speaker": "`speaker` tests on voices that training never heard. `random` mixes them, and scores higher.",
    "official": "`official` uses the corpus's own split. The corpus has too few known speakers to hold any "
    "out, so the score may overstate the accuracy on new speakers.",
    "random": "The corpus has too few known speakers to hold any out. Under `random`, one voice may be in "
    "both the training and the test set, so the score overstates the accuracy on new speakers.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    check.add_arguments(parser)
    parser.add_argument("-o", "--output", type=Path, default=Path("study.yaml"), help="default: study.yaml")
    parser.add_argument("--name", help="the dataset's name in results (default: that of the table or folder)")


def run(arguments: argparse.Namespace) -> int:
    """Print the check and, if it found no errors, write the study file."""
    from emolet.corpora.check import check_corpus

    output = arguments.output
    if output.exists():
        raise InputError(f"{output} exists already and is left as it is; choose another name with --output")
    report = check_corpus(*check.open_source(arguments))
    print(report.text(arguments.all))
    if report.errors:
        raise InputError(f"{output} was not written; correct the errors above first")

    name = _dataset_name(arguments.name or arguments.source.resolve().stem)
    command = shlex.join(["emolet", "run", "--cores", "2", "--configfile", str(output)])
    _write_new(output, _study(name, check.given_settings(arguments), report.clips, command))
    print(f"\nWrote {output}, for the dataset '{name}'. Run it with:\n  {command}")
    encoder = EncoderKeys()
    if not local_folder(encoder.encoder, encoder.revision):
        print(f"Its first run downloads the encoder {encoder.encoder} from the Hugging Face hub.")
    model = final_model(name, SYSTEM)
    print(f"The final model to take is then {model}:\n  emolet predict {model} AUDIO...")
    return 0


def _dataset_name(text: str) -> str:
    """A name that is safe in paths and in Snakemake's wildcards."""
    return re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_") or "corpus"


def _study(name: str, settings: CorpusSettings, clips: pd.DataFrame, command: str) -> str:
    protocol, folds = _choose_protocol(clips, settings)
    corpus = settings.model_dump(mode="json", exclude_defaults=True)
    return _TEMPLATE.format(
        command=" ".join(command.splitlines()),
        datasets=_yaml([name], inline=True),
        corpus=textwrap.indent(_yaml({name: corpus}), "  "),
        protocol_comment=textwrap.indent(textwrap.fill(_PROTOCOL_COMMENTS[protocol], 100), "# "),
        protocol=protocol,
        folds=folds,
        system=SYSTEM,
    )


def _choose_protocol(clips: pd.DataFrame, settings: CorpusSettings) -> tuple[str, int]:
    """The strictest protocol that the corpus supports, and its folds."""
    from emolet.corpora.catalogue import customary_folds
    from emolet.corpora.folds import FEWEST_UNITS
    from emolet.corpora.splits import make_split

    if (groups := clips["group"].nunique()) >= FEWEST_UNITS:
        protocol, folds = "speaker", min(groups, customary_folds(settings, "speaker") or MOST_FOLDS)
    elif {"train", "test"} <= set(clips["part"]):
        protocol, folds = "official", MOST_FOLDS
    else:
        protocol, folds = "random", min(clips["original"].nunique(), MOST_FOLDS)
    make_split(clips, protocol, folds, seed=0)  # a corpus that cannot be split is refused now, not in the run
    return protocol, folds


def _yaml(content: Any, inline: bool = False) -> str:
    import yaml

    text = yaml.safe_dump(content, default_flow_style=inline, sort_keys=False, allow_unicode=True)
    return text.rstrip("\n")


def _write_new(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(exist_ok=False)  # claims the name, which may have been taken during the check
        write_text(path, text)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}") from None
