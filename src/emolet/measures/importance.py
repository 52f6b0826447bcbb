"""Permutation importance: the accuracy that the test set loses when features are dealt to other clips."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from emolet.config.measures import ImportanceSettings
from emolet.frontends.array import ArrayFrontend
from emolet.frontends.base import Maps
from emolet.measures.trained_cell import TrainedCell
from emolet.models.classifier import Classifier
from emolet.training.adaptation import centred, whole_arrays
from emolet.training.features import read_examples

_CLIPS_PER_BATCH = 256
_COLUMNS = ["level", "name", "family", "drop", "drop_std"]


@torch.no_grad()
def importance(cell: TrainedCell, settings: ImportanceSettings) -> pd.DataFrame:
    """A family moves as one, so that its features cannot stand in for each other."""
    model, frontend = cell.classifier.to(cell.device), cell.classifier.frontend
    assert isinstance(frontend, ArrayFrontend)
    names, families = frontend.feature_names() or [], frontend.feature_families() or []
    groups = []
    for family in dict.fromkeys(families):
        groups.append(("family", family, family, [at for at, own in enumerate(families) if own == family]))
    if len(names) <= settings.most_features:
        groups += [("feature", name, families[at] if families else "", [at]) for at, name in enumerate(names)]

    values, targets = _test_set(cell)
    random = np.random.default_rng(cell.seed)
    # The same for all groups, so that their drops differ by the features alone.
    orders = [torch.tensor(random.permutation(len(values))).to(cell.device) for _ in range(settings.repeats)]
    whole, shuffled, rows = _accuracy(model, values, targets), values.clone(), []
    for level, name, family, places in groups:
        kept, drops = values[:, :, places], []
        for order in orders:
            shuffled[:, :, places] = kept[order]
            drops.append(whole - _accuracy(model, shuffled, targets))
        shuffled[:, :, places] = kept
        rows.append((level, name, family, np.mean(drops), np.std(drops, ddof=1)))
    return pd.DataFrame(rows, columns=_COLUMNS)


def _test_set(cell: TrainedCell) -> tuple[Tensor, np.ndarray]:
    """Arrays and targets. A class that the model never saw has the target -1, and is always missed."""
    model, clips, device = cell.classifier, cell.clips, cell.device
    examples = read_examples(cell.card.system, clips, cell.features, model.frontend.hop, device)
    examples = examples.select(cell.tested)
    values = whole_arrays(model, examples)
    if examples.speakers is not None and cell.card.system.adapted:
        values = centred(model, values, examples.speakers)
    return values, pd.Index(cell.card.labels).get_indexer(clips.manifest["label"].iloc[cell.tested])


def _accuracy(model: Classifier, values: Tensor, targets: np.ndarray) -> float:
    logits = [
        model.classify(Maps(part, torch.full((len(part),), part.shape[-1])))
        for part in values.split(_CLIPS_PER_BATCH)
    ]
    return float(np.mean(torch.cat(logits).argmax(1).cpu().numpy() == targets))
