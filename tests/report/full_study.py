"""Studies on disk with every small file that training and the measures leave."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd

from emolet.store.cells import FORMAT_VERSION
from tests.evaluation.study import corpus, write_study

BANDS, RATE = 12, 16_000
CENTRES = np.geomspace(60, 7600, BANDS)
HOME = "/home/some one"
# Training raises the centres of a learned front-end by this share.
SHIFT = 0.05


def write_full_study(root, accuracies, manifest=None, *, settings=None, epochs=4, **options):
    """As `write_study`. Systems named lfst and leaf learn; `settings` replace those of the named systems."""
    manifest = corpus() if manifest is None else manifest
    files = f"{HOME}/corpus/" + manifest["clip_id"] + ".wav"
    entries = write_study(
        root, accuracies, manifest.assign(file=files, offset=0, samples=2 * RATE), **options
    )
    (root / "clips.json").write_text(json.dumps({"preprocessing": {"sample_rate": RATE}}))
    (root / "check.txt").write_text(f"duplicates: {files.iloc[0]}, /mnt/other/b.wav\nWarnings: 1.\n")
    return [_complete(entry, (settings or {}).get(entry.system, {}), epochs) for entry in entries]


def _complete(entry, settings, epochs):
    record = json.loads((entry.folder / "cell.json").read_text())
    usual = {
        "frontend": {"kind": entry.system, "bands": BANDS},
        "model": {"kind": "stee"},
        "training": {"epochs": epochs},
    }
    origin = {"commit": "0123456789ab", "hardware": "a CPU", "finished": "2027-01-01T12:00:00+00:00"}
    record |= {"format_version": FORMAT_VERSION, "training_seconds": 10 + entry.seed}
    record |= {"provenance": origin, "settings": usual | settings}
    (entry.folder / "cell.json").write_text(json.dumps(record))
    epoch = np.arange(1, epochs + 1)
    history = {
        "epoch": epoch,
        "train_loss": 1 / epoch,
        "validation_loss": 2 / epoch,
        "validation_uar": 1 - 1 / epoch,
    }
    pd.DataFrame(history).to_csv(entry.folder / "history.csv", index=False)

    tables = dict.fromkeys(["robustness", "cost", "example"], pd.DataFrame())
    if record["status"] == "finished":
        (entry.folder / "model.safetensors").write_bytes(b"weights")
        _frontend(entry.system in ("lfst", "leaf")).to_csv(entry.folder / "frontend.csv", index=False)
        tables = _measures(entry)
    attachments = {}
    for name in tables if entry.seed == 0 else ["robustness"]:
        attachments[name] = entry.folder / f"{name}-0a1b2c.parquet"
        tables[name].to_parquet(attachments[name])
    return replace(entry, attachments=attachments)


def _frontend(learns):
    before = pd.DataFrame({"stage": "before", "band": range(BANDS), "frequency": CENTRES, "base_cycles": 3.0})
    before = before.assign(weight_1=0.5, weight_2=0.5)
    moved = {"frequency": CENTRES * (1 + SHIFT), "weight_1": 0.4, "weight_2": 0.6} if learns else {}
    return pd.concat([before, before.assign(stage="after", **moved)])


def _measures(entry):
    clean = pd.read_parquet(entry.folder / "predictions.parquet")[
        ["clip_id", "speaker", "label", "predicted"]
    ]
    clean = clean.assign(condition="clean", snr_db=np.nan, other_dataset="")
    generator, deaf = np.random.default_rng(len(entry.system)), clean["label"].min()
    conditions = [
        clean,
        clean.assign(condition="noise", snr_db=0.0, predicted=deaf),
        clean.assign(
            condition="noise",
            snr_db=10.0,
            predicted=clean["predicted"].mask(generator.random(len(clean)) < 0.3, deaf),
        ),
        clean.assign(condition="telephone"),
        clean.assign(condition="other", other_dataset="demo", clip_id="other-" + clean["clip_id"]),
    ]
    size = len(entry.system)
    cost = {
        "parameters": 1000 * size**3,
        "frontend_parameters": 0,
        "multiplications": 2e6 * size,
        "latency_ms": size,
    }
    example = {"clip_id": "00-000", "label": deaf, "sample_rate": RATE, "hop": 320, "frequencies": CENTRES}
    return {
        "robustness": pd.concat(conditions, ignore_index=True),
        "cost": pd.DataFrame([cost | {"peak_memory_mb": 5.0, "hardware": "a CPU"}]),
        "example": pd.DataFrame([example | {"values": generator.random((2, BANDS, 100)).tolist()}]),
    }
