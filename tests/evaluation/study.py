"""Small studies on disk, as training would leave them."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from emolet.store.cells import CellEntry

CLASSES = ("angry", "happy", "sad")


def corpus(speakers=10, clips=18, classes=CLASSES):
    names = [f"{number:02}" for number in range(speakers)] if isinstance(speakers, int) else speakers
    rows = [(f"{s}-{i:03}", s, classes[i % len(classes)]) for s in names for i in range(clips)]
    return pd.DataFrame(rows, columns=["clip_id", "speaker", "label"])


def write_study(root, accuracies, manifest=None, *, seeds=5, diverged=(), **fields):
    """Cells of systems that are right with the given chances. `diverged` holds (system, seed) pairs."""
    manifest = corpus() if manifest is None else manifest
    fields = {"dataset": "corpus", "protocol": "speaker", "folds": 5} | fields
    base = CellEntry(system="", seed=0, folder=root, split=root, manifest=root / "clips.parquet", **fields)
    root.mkdir(parents=True, exist_ok=True)
    manifest.to_parquet(base.manifest)
    generator = np.random.default_rng(0)
    classes = sorted(set(manifest["label"]))
    unit = manifest.get("group", manifest["speaker"]) if base.protocol == "speaker" else manifest["clip_id"]
    entries = []
    for seed in range(seeds):
        parts = 3 if base.protocol == "official" else base.folds
        place = (pd.factorize(unit)[0] - seed % base.folds) % parts
        part = np.select([place == 0, place == 1], ["test", "validation"], "train")
        split = root / f"split{seed}.parquet"
        manifest[["clip_id", "speaker"]].assign(part=part).to_parquet(split)
        tested = manifest[part == "test"][["clip_id", "speaker", "label"]]
        for number, (system, accuracy) in enumerate(accuracies.items()):
            folder = root / f"system{number}" / str(seed)
            folder.mkdir(parents=True)
            status = "diverged" if (system, seed) in diverged else "finished"
            record = {"format_version": 1, "status": status, "epochs": 4, "parameters": 100}
            if status == "finished":
                record |= {"best_epoch": 3, "validation": {"loss": 1.0, "accuracy": 0.5, "uar": 0.4}}
                wrong = generator.random(len(tested)) >= accuracy
                index = (np.searchsorted(classes, tested["label"]) + wrong) % len(classes)
                chances = {f"p_{name}": (index == i).astype("float32") for i, name in enumerate(classes)}
                predictions = tested.assign(predicted=np.array(classes)[index], **chances)
                predictions.to_parquet(folder / "predictions.parquet")
            (folder / "cell.json").write_text(json.dumps(record))
            entries.append(replace(base, system=system, seed=seed, folder=folder, split=split))
    return entries
