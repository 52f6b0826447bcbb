"""What adaptation gains or loses on few clips and on skewed emotions, for the finished probes of a study.

In the study's folder: python -m benchmarks.adaptation STUDY.yaml
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd
import torch

from emolet.corpora import SPLIT_FILE
from emolet.corpora.pool import open_clips
from emolet.models.classical.probe import ProbeClassifier
from emolet.pipeline.config_files import parse_study, read_config
from emolet.pipeline.paths import result_of
from emolet.pipeline.plan import Job, plan_study
from emolet.store.cells import MODEL_FILE
from emolet.store.model_file import read_model
from emolet.training.adaptation import speakers_of, whole_arrays
from emolet.training.features import cache_files, read_examples


def sessions(targets: np.ndarray, random: np.random.Generator) -> Iterator[tuple[str, np.ndarray]]:
    """Kinds of conversation, each with its rows among one speaker's clips."""
    yield "all clips", np.arange(len(targets))
    for size in (10, 3, 1):
        for _ in range(4):
            yield f"{size} at random", random.permutation(len(targets))[:size]
    for target in np.unique(targets):
        own, others = np.flatnonzero(targets == target), random.permutation(np.flatnonzero(targets != target))
        if len(others):
            yield "two emotions", np.r_[own, np.flatnonzero(targets == targets[others[0]])]
            yield "80% one emotion", np.r_[own, others[: max(1, round(len(own) / 4))]]
        yield "one emotion", own


@torch.no_grad()
def predictions(cell: Job) -> Iterator[pd.DataFrame]:
    model, card = read_model(cell.result / MODEL_FILE)
    if not isinstance(model, ProbeClassifier):
        return
    folders = {name: list(map(result_of, markers)) for name, markers in cell.inputs.items()}
    split = pd.read_parquet(folders["split"][0] / SPLIT_FILE)
    clips = open_clips(folders["audio"], folders["clips"][0], split, "test")
    rows = np.flatnonzero(clips.manifest["clip_id"].isin(split["clip_id"][split["part"] == "test"]))
    features = cache_files(folders["features"], folders["clips"][0])
    examples = read_examples(card.system, clips, features, 1, torch.device("cpu")).select(rows)
    tested, values = clips.manifest.iloc[rows], whole_arrays(model, examples)
    targets = pd.Index(card.labels).get_indexer(tested["label"])
    seconds = torch.tensor(speakers_of(tested, clips.sample_rate)["seconds"].to_numpy())
    random, offset_of, centre = (
        np.random.default_rng(0),
        model.adaptation(),
        model.probe.class_means().mean(0),
    )
    for own in tested.groupby("speaker").indices.values():
        for session, chosen in sessions(targets[own], random):
            heard = values[own[chosen]]
            offsets = {"plain": 0, "centred": heard.mean(0) - centre}
            offsets["adapted"] = offset_of(heard, seconds[own[chosen]])
            found = {name: model.probe(heard - offset).argmax(1).numpy() for name, offset in offsets.items()}
            right = {name: predicted == targets[own[chosen]] for name, predicted in found.items()}
            names = {key: cell.wildcards[key] for key in ("dataset", "protocol", "system")}
            yield pd.DataFrame(names | {"session": session, "target": targets[own[chosen]]} | right)


if __name__ == "__main__":
    plan = plan_study(parse_study(read_config(sys.argv[1:]), None))
    table = pd.concat(rows for cell in plan.cells for rows in predictions(plan.jobs[cell]))
    keys = ["dataset", "protocol", "system", "session"]
    recalls = table.groupby([*keys, "target"], sort=False).mean()
    print((100 * recalls.groupby(keys, sort=False).mean()).round(1).to_string())
