"""Score the final model of config/starter.yaml on RAVDESS, and put it into the package with its card.

python -m benchmarks.starter RESULTS_FOLDER RAVDESS_FOLDER
"""

import argparse
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from emolet.config.corpus import CorpusSettings
from emolet.corpora.builtin import CORPORA, ravdess
from emolet.corpora.catalogue import resolve_corpus
from emolet.inference.assessment import assess
from emolet.inference.predictor import load
from emolet.report.assessment_tables import assessment_tables
from emolet.store.model_file import read_contents, write_contents
from emolet.store.ready_models import READY_MODELS

_SCORES = ["uar", "uar_low", "uar_high", "accuracy", "clips"]


def ravdess_scores(model: Path, root: Path, telephone: bool, adapted: bool) -> dict[str, Any]:
    """As `emolet evaluate` gives them, over the model's classes."""
    predictor = load(model)
    line = predictor.card.preprocessing.model_copy(update={"telephone": telephone})
    predictor.card = predictor.card.model_copy(update={"preprocessing": line})
    others = tuple(label for label in ravdess.EMOTIONS if label not in predictor.labels)
    corpus = resolve_corpus("ravdess", CorpusSettings(path=root, drop_labels=others))
    clips = assess(predictor, model, corpus, root, adapt=adapted).clips
    assert not clips["heard_speaker"].any()
    tables = {table.name: table for table in assessment_tables(clips, f"{telephone=}, {adapted=}")}
    print(*(tables[name].render("txt") for name in ("scores", "confusion", "calibration")), sep="\n")
    scores = tables["scores"].rows[_SCORES].round(4).to_dict("records")[0]
    return {"corpus": "ravdess", "telephone": telephone, "adapted": adapted, **scores}


def main(results: Path, root: Path) -> None:
    model = results / "models/pooled/starter.safetensors"
    contents = read_contents(model)
    card = contents.header["provenance"]
    for heard in card["trained_on"]:
        facts = CORPORA[heard["reader"]]
        heard |= {key: getattr(facts, key) for key in ("title", "language", "credit", "licence")}
    # These are of models that were trained in the same way on the other corpora.
    left_out = pd.read_csv(results / "tables/table3.csv").query("system == 'starter'")
    card["left_out_scores"] = left_out[["dataset", *_SCORES]].round(4).to_dict("records")
    card["scores"] = [ravdess_scores(model, root, *case) for case in product((False, True), repeat=2)]
    write_contents(READY_MODELS["starter"], contents)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.starter", description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("root", type=Path, metavar="ravdess")
    main(**vars(parser.parse_args()))
