"""One cell: train a system on a split, test it once, and write what the tables and users need."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from emolet.atomic import atomic_path, write_json, write_text
from emolet.config.system import System
from emolet.corpora.clips import Clips
from emolet.errors import InputError
from emolet.frontends.base import Maps
from emolet.models.calibration import fit_temperature
from emolet.models.classifier import Classifier, SolvedClassifier, build_classifier
from emolet.store.cells import (
    DIVERGED,
    FINISHED,
    FORMAT_VERSION,
    FRONTEND_FILE,
    HISTORY_FILE,
    MODEL_FILE,
    PREDICTIONS_FILE,
    RECORD_FILE,
)
from emolet.store.model_file import ModelCard, write_model
from emolet.training.checkpoint import CHECKPOINT_FILE
from emolet.training.examples import Batch
from emolet.training.features import read_examples, read_features
from emolet.training.loop import LabelledExamples, Trainer, predict_logits, validate
from emolet.training.provenance import provenance

_MOST_WITHOUT_SPEECH = 0.2


def train_cell(
    system: System,
    seed: int,
    clips: Clips,
    split: pd.DataFrame,
    features: Path | None,
    generated: Path | None,
    device: torch.device,
    folder: Path,
    origin: dict[str, Any],
    report: Callable[[str], None],
) -> None:
    """Fill `folder`, resuming from its checkpoint. `origin` says which cell this is."""
    manifest = clips.manifest
    part = manifest["clip_id"].map(split.set_index("clip_id")["part"])
    # The classes are those of the training part: not even a label's name comes from the test part.
    labels = sorted(manifest["label"][part == "train"].unique())
    targets = torch.tensor(pd.Index(labels).get_indexer(manifest["label"]))
    train, validation = (
        np.flatnonzero((part == name).to_numpy() & (targets >= 0).numpy()) for name in ("train", "validation")
    )
    if len(labels) < 2 or not len(validation):
        raise InputError(
            f"this split trains on the classes {labels} and has {len(validation)} validation clips of them; "
            "it needs two classes and one such clip. Add speakers to the corpus, or use more folds"
        )

    torch.manual_seed(seed)
    model = build_classifier(system, clips.sample_rate, len(labels)).to(device)
    examples = read_examples(system, clips, features, model.frontend.hop, device, system.training.degradation)
    parts = [LabelledExamples(examples.select(rows), targets[rows.tolist()]) for rows in (train, validation)]
    if generated:
        parts[0] = _with_generated(parts[0], generated, labels)
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(model, SolvedClassifier):
        before = _frontend_parameters(model)
        rows, best_epoch = [_solve(model, *parts)], 1
        finished = bool(np.isfinite(rows[0]["loss"]))
    else:
        if model.solves_cache:
            model.solve(*_arrays(model, parts[0]), *_arrays(model, parts[1], clean=True))
        trainer = Trainer(model, system.training, parts[0], parts[1], seed)
        before = _frontend_parameters(model)
        finished = trainer.run(folder / CHECKPOINT_FILE, report)
        rows, best_epoch = trainer.state.history, trainer.state.best_epoch

    history = pd.DataFrame(rows)
    validation_names = {name: f"validation_{name}" for name in ("loss", "accuracy", "macro_f1", "uar")}
    write_text(folder / HISTORY_FILE, history.rename(columns=validation_names).to_csv(index=False))
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "status": FINISHED if finished else DIVERGED,
        "epochs": len(history),
        "best_epoch": best_epoch,
        "training_seconds": float(history["seconds"].sum()),
        "parameters": sum(weight.numel() for weight in model.parameters() if weight.requires_grad),
        "provenance": origin | provenance(device),
        "settings": system.model_dump(mode="json"),
    }
    if finished:
        best = rows[best_epoch - 1]
        record["validation"] = {name: best[name] for name in validation_names}
        card = ModelCard(
            labels=tuple(labels),
            system=system,
            preprocessing=clips.preprocessing,
            needs_speech=clips.preprocessing.speech and _is_all_speech(manifest.iloc[train]),
            bandwidth=clips.bandwidth,
            temperature=fit_temperature(predict_logits(model, parts[1].examples), parts[1].targets),
            validation=record["validation"],
            provenance=record["provenance"],
        )
        if model.refits:
            model.refit(*_arrays(model, parts[0]), *_arrays(model, parts[1]))
        write_model(folder / MODEL_FILE, model, card)
        stages = pd.concat({"before": before, "after": _frontend_parameters(model)}, names=["stage", "band"])
        write_text(folder / FRONTEND_FILE, stages.to_csv())
        test = np.flatnonzero(part == "test")
        if len(test):
            started = time.perf_counter()
            _write_predictions(
                folder / PREDICTIONS_FILE,
                manifest.iloc[test],
                predict_logits(model, examples.select(test)),
                card,
            )
            record["testing_seconds"] = time.perf_counter() - started
    else:
        report("diverged: the loss is not finite")
    write_json(folder / RECORD_FILE, record)
    (folder / CHECKPOINT_FILE).unlink(missing_ok=True)


def _is_all_speech(clips: pd.DataFrame) -> bool:
    """A class such as laughter or crying could never be predicted if only speech got a label."""
    return bool(clips.groupby("label")["lacks_speech"].mean().max() <= _MOST_WITHOUT_SPEECH)


def _with_generated(part: LabelledExamples, path: Path, labels: list[str]) -> LabelledExamples:
    targets = torch.tensor(pd.Index(labels).get_indexer(pd.read_parquet(path, columns=["label"])["label"]))
    if not len(targets):
        return part
    examples, added = part.examples, read_features(path, torch.device("cpu"))
    assert examples.cached is not None
    return LabelledExamples(
        replace(examples, cached=examples.cached.followed_by(added)),
        torch.cat([part.targets, targets]),
        generated=len(targets),
    )


@torch.no_grad()
def _arrays(model: Classifier, part: LabelledExamples, clean: bool = False) -> tuple[Maps, torch.Tensor]:
    """A model that is solved in one go learns from all views of each clip at once."""
    examples = replace(part.examples, waves=None)
    count = 1 if clean or examples.views is None else 1 + examples.views.settings.views
    views, rows = np.indices((count, len(examples))).reshape(2, -1)
    batch = Batch(rows, np.zeros_like(rows), examples.frames[rows], views=views)
    return model.maps(examples.inputs(batch)), part.targets[rows.tolist()]


def _solve(
    model: SolvedClassifier, train: LabelledExamples, validation: LabelledExamples
) -> dict[str, float]:
    """Fit a model without epochs, and return the one row of its history."""
    started = time.perf_counter()
    model.solve(*_arrays(model, train), *_arrays(model, validation, clean=True))
    scores = validate(model, validation, torch.ones(int(train.targets.max()) + 1), gamma=0)
    return {"epoch": 1, "train_loss": np.nan, **scores, "seconds": time.perf_counter() - started}


@torch.no_grad()
def _frontend_parameters(model: Classifier) -> pd.DataFrame:
    return pd.DataFrame({name: values.cpu().numpy() for name, values in model.describe().items()})


def _write_predictions(path: Path, clips: pd.DataFrame, logits: torch.Tensor, card: ModelCard) -> None:
    probabilities = (logits / card.temperature).softmax(1).numpy()
    columns = {f"p_{label}": column for label, column in zip(card.labels, probabilities.T, strict=True)}
    predicted = [card.labels[index] for index in probabilities.argmax(1)]
    with atomic_path(path) as partial:
        clips[["clip_id", "speaker", "label"]].assign(predicted=predicted, **columns).to_parquet(
            partial, index=False
        )
