"""One cell: train a system on a split, test it once, and write what the tables and users need."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch

from emolet.atomic import atomic_path, write_json, write_text
from emolet.config.system import System
from emolet.corpora.clips import Clips
from emolet.errors import InputError
from emolet.evaluation.calibration import rival_temperature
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
from emolet.store.heard_clips import pack_digests
from emolet.store.model_file import ModelCard, write_model
from emolet.training.adaptation import centre_labelled
from emolet.training.checkpoint import CHECKPOINT_FILE
from emolet.training.curves import SCORES
from emolet.training.examples import Batch
from emolet.training.features import Caches, read_examples, read_features
from emolet.training.loop import LabelledExamples, Trainer, predict_logits, validate
from emolet.training.pretraining.heard import check_test_clips, pretraining_clips
from emolet.training.provenance import provenance

_MOST_WITHOUT_SPEECH = 0.2


def train_cell(
    system: System,
    seed: int,
    clips: Clips,
    split: pd.DataFrame,
    features: Caches | None,
    generated: Path | None,
    device: torch.device,
    folder: Path,
    origin: dict[str, Any],
    report: Callable[[str], None],
) -> None:
    """Train `system` on the training set of `split`, and write the cell's files into `folder`.

    It resumes from a checkpoint in `folder`. The record comes last, and marks the cell as finished.

    Args:
        features: the cache of a fixed front-end.
        generated: more training examples, laid out as that cache is.
        origin: which cell this is, for its provenance.
        report: takes a line of progress.
    """
    manifest = clips.manifest
    part = manifest["clip_id"].map(split.set_index("clip_id")["part"]).to_numpy()
    # The classes are those of the training set: not even a label's name comes from the test set.
    labels = sorted(manifest["label"][part == "train"].unique())
    targets = pd.Index(labels).get_indexer(manifest["label"])
    train_rows = np.flatnonzero(part == "train")
    validation_rows = np.flatnonzero((part == "validation") & (targets >= 0))
    test_rows = np.flatnonzero(part == "test")
    if len(labels) < 2 or not len(validation_rows):
        raise InputError(
            f"this split trains on the classes {labels} and has {len(validation_rows)} validation clips of "
            "them; it needs two classes and one such clip. Add speakers to the corpus, or use more folds"
        )

    origin = origin | check_test_clips(system.frontend, manifest["digest"].iloc[test_rows])

    torch.manual_seed(seed)
    model = build_classifier(system, clips.sample_rate, len(labels)).to(device)
    examples = read_examples(system, clips, features, model.frontend.hop, device, system.training.degradation)
    train = LabelledExamples(examples.select(train_rows), torch.tensor(targets[train_rows]))
    validation = LabelledExamples(examples.select(validation_rows), torch.tensor(targets[validation_rows]))
    if generated:
        train = _with_generated(train, generated, labels)
    folder.mkdir(parents=True, exist_ok=True)
    fit = _fit(model, system, train, validation, seed, folder / CHECKPOINT_FILE, report)

    history = pd.DataFrame(fit.history)
    renamed = history.rename(columns={name: f"validation_{name}" for name in SCORES})
    write_text(folder / HISTORY_FILE, renamed.to_csv(index=False))
    record: dict[str, Any] = {
        "format_version": FORMAT_VERSION,
        "status": DIVERGED if fit.diverged else FINISHED,
        "epochs": len(history),
        "best_epoch": fit.best_epoch,
        "training_seconds": float(history["seconds"].sum()),
        "parameters": sum(weight.numel() for weight in model.parameters() if weight.requires_grad),
        "provenance": origin | provenance(device),
        "settings": system.model_dump(mode="json"),
    }
    if fit.diverged:
        report("diverged: the loss is not finite")
    else:
        record["validation"] = {name: fit.history[fit.best_epoch - 1][name] for name in SCORES}
        card = ModelCard(
            labels=tuple(labels),
            system=system,
            preprocessing=clips.preprocessing,
            needs_speech=clips.preprocessing.speech and _is_all_speech(manifest.iloc[train_rows]),
            bandwidth=clips.bandwidth,
            temperature=_temperature(model, validation),
            validation=record["validation"],
            provenance=record["provenance"],
            heard_clips=pack_digests(manifest["digest"].iloc[np.r_[train_rows, validation_rows]])
            + pretraining_clips(system.frontend),
        )
        if model.refits:
            model.refit(*_both_arrays(model, train, validation, clean=False))
        write_model(folder / MODEL_FILE, model, card)
        stages = {"before": fit.frontend_before, "after": _frontend_parameters(model)}
        write_text(folder / FRONTEND_FILE, pd.concat(stages, names=["stage", "band"]).to_csv())
        if len(test_rows):
            started = time.perf_counter()
            logits = predict_logits(model, examples.select(test_rows))
            _write_predictions(folder / PREDICTIONS_FILE, manifest.iloc[test_rows], logits, card)
            record["testing_seconds"] = time.perf_counter() - started
    write_json(folder / RECORD_FILE, record)
    (folder / CHECKPOINT_FILE).unlink(missing_ok=True)


class _Fit(NamedTuple):
    history: list[dict[str, float]]
    best_epoch: int
    diverged: bool
    frontend_before: pd.DataFrame


def _fit(
    model: Classifier,
    system: System,
    train: LabelledExamples,
    validation: LabelledExamples,
    seed: int,
    checkpoint: Path,
    report: Callable[[str], None],
) -> _Fit:
    """Solve what can be solved in one go, and train the rest by epochs."""
    if isinstance(model, SolvedClassifier):
        before, row = _frontend_parameters(model), _solve(model, train, validation)
        return _Fit([row], 1, not np.isfinite(row["loss"]), before)
    if model.solves_cache:
        model.solve(*_both_arrays(model, train, validation))
    trainer = Trainer(model, system.training, train, validation, seed)
    before = _frontend_parameters(model)
    finished = trainer.run(checkpoint, report)
    return _Fit(trainer.state.history, trainer.state.best_epoch, not finished, before)


def _temperature(model: Classifier, validation: LabelledExamples) -> float:
    logits = predict_logits(model, validation.examples)
    if model.has_wide_margins:
        return rival_temperature(logits.numpy(), validation.targets.numpy())
    return fit_temperature(logits, validation.targets)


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


def _both_arrays(
    model: Classifier, train: LabelledExamples, validation: LabelledExamples, clean: bool = True
) -> tuple[Maps, torch.Tensor, Maps, torch.Tensor]:
    """The arguments of `solve` and `refit`. `clean` leaves out the views of the validation set."""
    both = _arrays(model, train), _arrays(model, validation, clean)
    if train.examples.speakers is not None and (share := model.settings.centring):
        values, classes = both[0][0].values, both[0][1]
        means = torch.stack([values[classes == own].nanmean(0) for own in range(int(classes.max()) + 1)])
        for (maps, targets), part in zip(both, (train, validation), strict=True):
            assert part.examples.speakers is not None
            names = np.array([*part.examples.speakers["speaker"], *[""] * part.generated])
            centre_labelled(maps.values, targets, np.resize(names, len(targets)), means, share)
    return *both[0], *both[1]


@torch.no_grad()
def _arrays(model: Classifier, part: LabelledExamples, clean: bool = False) -> tuple[Maps, torch.Tensor]:
    """A model that is solved in one go learns from all views of each clip at once."""
    examples = replace(part.examples, waveforms=None)
    count = 1 if clean or examples.views is None else 1 + examples.views.settings.views
    views, rows = np.indices((count, len(examples))).reshape(2, -1)
    batch = Batch(rows, np.zeros_like(rows), examples.frames[rows], views=views)
    return model.maps(examples.inputs(batch)), part.targets[rows.tolist()]


def _solve(
    model: SolvedClassifier, train: LabelledExamples, validation: LabelledExamples
) -> dict[str, float]:
    """Fit a model without epochs, and return the one row of its history."""
    started = time.perf_counter()
    model.solve(*_both_arrays(model, train, validation))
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
