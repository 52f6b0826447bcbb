"""A trained cell on audio unlike its training: pauses, clicks, noise, echo, a telephone and other corpora."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from emolet.audio.preprocessing import Preprocessing, prepare
from emolet.config.measures import RobustnessSettings
from emolet.corpora.clips import Clips
from emolet.corpora.pool import own_names
from emolet.corpora.vocabulary import common_name, fold_case
from emolet.errors import InputError
from emolet.measures import disturbances
from emolet.measures.trained_cell import TrainedCell
from emolet.training.adaptation import adapted_logits, speakers_of, whole_arrays
from emolet.training.examples import Examples, Store
from emolet.training.features import read_examples
from emolet.training.loop import predict_logits

_CLIPS_IN_MEMORY = 256
_COLUMNS = ["condition", "snr_db", "other_dataset", "clip_id", "speaker", "label", "predicted"]

# From a clip's waveform and id to the disturbed waveform.
Change = Callable[[np.ndarray, str], np.ndarray]


def robustness(cell: TrainedCell, settings: RobustnessSettings) -> pd.DataFrame:
    # First, so that a corpus without shared classes fails before the long work.
    foreign = {name: _foreign_clips(cell, name, settings) for name in cell.others}
    cell.classifier.to(cell.device)
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        tables = [
            *_own_conditions(cell, settings),
            *(_other_corpus(cell, name, *found) for name, found in foreign.items()),
        ]
    return pd.concat(tables, ignore_index=True)


def _own_conditions(cell: TrainedCell, settings: RobustnessSettings) -> Iterator[pd.DataFrame]:
    clips, model, rate = cell.clips, cell.classifier, cell.clips.sample_rate
    rows = clips.manifest.iloc[cell.tested]
    examples = read_examples(cell.card.system, clips, cell.features, model.frontend.hop, cell.device)
    yield _table(cell, rows, predict_logits(model, examples.select(cell.tested)), "clean")

    # The clips have passed any telephone line already.
    again = clips.preprocessing.model_copy(update={"telephone": False})
    for condition, snr_db, change in _disturbances(settings, rate):
        yield _table(cell, rows, _logits(cell, clips, rows, again, change), condition, snr_db)
    if settings.telephone and not clips.preprocessing.telephone:
        line = clips.preprocessing.model_copy(update={"telephone": True})
        yield _table(cell, rows, _logits(cell, clips, rows, line), "telephone")


def _disturbances(settings: RobustnessSettings, rate: int) -> Iterator[tuple[str, float, Change]]:
    for snr_db in dict.fromkeys(settings.snrs):
        yield "noise", snr_db, partial(disturbances.with_noise, snr_db=snr_db)
    if settings.real_noise:
        noises = disturbances.read_noises(settings.real_noise, rate)
        for snr_db in dict.fromkeys(settings.real_noise_snrs):
            yield "real_noise", snr_db, partial(disturbances.with_real_noise, snr_db=snr_db, noises=noises)
    if settings.pauses:
        yield "silent_pauses", np.nan, partial(disturbances.with_pauses, rate=rate, noisy=False)
        yield "noisy_pauses", np.nan, partial(disturbances.with_pauses, rate=rate, noisy=True)
    if settings.click:
        yield "click", np.nan, partial(disturbances.with_click, rate=rate)
    if settings.quiet:
        yield "quiet", np.nan, disturbances.quiet
    if settings.echo:
        yield "echo", np.nan, partial(disturbances.with_echo, rate=rate)


def _foreign_clips(
    cell: TrainedCell, name: str, settings: RobustnessSettings
) -> tuple[pd.DataFrame, set[str]]:
    """This cell's share of another corpus, under the model's labels, and the classes that both have."""
    rows, labels = cell.others[name].manifest, cell.card.labels
    matches = shared_classes(labels, rows["label"].unique(), settings.same_labels)
    if len(set(matches.values())) < 2:
        raise InputError(
            f"measuring.robustness.datasets: {name} has the classes {sorted(rows['label'].unique())}, and "
            f"fewer than two of them are among {list(labels)}; pair them in measuring.robustness.same_labels"
        )
    rows = rows.assign(label=rows["label"].map(matches)).dropna(subset="label")
    # The other dataset may be this corpus again, prepared in another way: then only the test set counts.
    own, keys = cell.clips.manifest, ["clip_id", "speaker", "label"]
    own_keys = pd.MultiIndex.from_frame(own[keys].assign(**{key: own_names(own, key) for key in keys[:2]}))
    row_keys = pd.MultiIndex.from_frame(rows[keys])
    # The rest is dealt out to the folds, so that a repeat predicts each clip once, as in the cell's own test.
    folds = cell.card.provenance.get("folds", 1)
    dealt = rows[~row_keys.isin(own_keys)].sort_values(["label", "clip_id"])[cell.seed % folds :: folds]
    return pd.concat([rows[row_keys.isin(own_keys[cell.tested])], dealt]), set(matches.values())


def _other_corpus(cell: TrainedCell, name: str, rows: pd.DataFrame, shared: set[str]) -> pd.DataFrame:
    clips, own = cell.others[name], cell.card.preprocessing
    missing = own.model_copy(update={"telephone": own.telephone and not clips.preprocessing.telephone})
    logits = _logits(cell, clips, rows, missing)
    logits[:, [label not in shared for label in cell.card.labels]] = -torch.inf
    return _table(cell, rows, logits, "other", other_dataset=name)


def _logits(
    cell: TrainedCell,
    clips: Clips,
    rows: pd.DataFrame,
    preprocessing: Preprocessing,
    change: Change = lambda wave, _: wave,
) -> Tensor:
    """Each clip is changed, and then prepared as a recording is for a prediction.

    An adapted system hears each speaker's clips among `rows`, all under the same change.
    """
    if rows.empty:
        return torch.empty(0, len(cell.card.labels))
    model, groups = cell.classifier, _changed(cell, clips, rows, preprocessing, change)
    if cell.card.system.adapted:
        speakers = speakers_of(rows, clips.sample_rate)
        return adapted_logits(model, torch.cat([whole_arrays(model, group) for group in groups]), speakers)
    return torch.cat([predict_logits(model, group) for group in groups])


def _changed(
    cell: TrainedCell, clips: Clips, rows: pd.DataFrame, preprocessing: Preprocessing, change: Change
) -> Iterator[Examples]:
    for first in range(0, len(rows), _CLIPS_IN_MEMORY):
        group = rows[["clip_id", "offset", "samples"]][first : first + _CLIPS_IN_MEMORY].to_numpy()
        waveforms = [
            prepare(change(clips.audio[start : start + size], clip_id), clips.sample_rate, preprocessing)
            for clip_id, start, size in group
        ]
        sizes = np.array([len(wave) for wave in waveforms])
        store = Store.of(np.concatenate(waveforms), sizes, cell.device, cell.classifier.frontend.hop)
        yield Examples(cell.device, store)


def _table(
    cell: TrainedCell,
    rows: pd.DataFrame,
    logits: Tensor,
    condition: str,
    snr_db: float = np.nan,
    other_dataset: str = "",
) -> pd.DataFrame:
    predicted = np.array(cell.card.labels)[logits.argmax(1).numpy()]
    table = rows.assign(
        condition=condition, snr_db=float(snr_db), other_dataset=other_dataset, predicted=predicted
    )
    return table[_COLUMNS]


def shared_classes(known: Iterable[str], foreign: Iterable[str], same: Mapping[str, str]) -> dict[str, str]:
    """For each `foreign` label that has one, its `known` label. Pairs in `same` hold in both directions."""
    known = list(known)
    by_meaning = {common_name(label): label for label in known} | {fold_case(label): label for label in known}
    pairs = [(common_name(one), common_name(other)) for one, other in same.items()]
    pairs += [(other, one) for one, other in pairs]
    matches = {}
    for label in foreign:
        meaning = common_name(label)
        names = [fold_case(label), meaning, *(other for one, other in pairs if one == meaning)]
        if found := [by_meaning[name] for name in names if name in by_meaning]:
            matches[label] = found[0]
    return matches
