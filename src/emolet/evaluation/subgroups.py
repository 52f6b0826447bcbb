"""Scores by subgroup: by gender, by a range of ages, or by any other attribute with a few values."""

from functools import lru_cache
from itertools import islice

import numpy as np
import pandas as pd

from emolet.corpora.builtin import CORPORA
from emolet.corpora.vocabulary import NUMBER, class_key, is_placeholder, tidy, words
from emolet.evaluation.comparisons import KINDS, PREDICTION_COLUMNS, Comparison
from emolet.evaluation.estimates import estimate
from emolet.evaluation.metrics import METRICS
from emolet.store.cell_files import read_clips

_MOST_SUBGROUPS = 12
# A table may hold hundreds of measured features.
_MOST_ATTRIBUTES = 20
# A column with more different numbers than this is cut into ranges.
_MOST_NUMBERS = 5
_RANGES = 3
_FEWEST_CLIPS_A_VALUE = 5
_LEAST_FILLED = 0.25
_MOST_WORDS = 4
_ID_WORDS = {"id", "ids", "uid", "uuid", "guid", "idx", "index", "key", "hash", "no", "nr", "row"}
_TEXT_WORDS = {"text", "transcript", "transcription", "note", "notes", "comment", "comments", "remarks"}
_GENDER_WORDS = (["gender"], ["sex"])
_GENDERS = dict.fromkeys(("m", "male", "man"), "male") | dict.fromkeys(
    ("f", "female", "woman", "w"), "female"
)
_COLUMNS = [
    *("system", "attribute", "value", "speakers"),
    *(metric + end for metric in METRICS for end in ("", "_low", "_high")),
    *("seeds", "clips", "resampled", "units", "rare_class"),
]
_REMEMBERED = 256


@lru_cache(_REMEMBERED)
def attributes(comparison: Comparison) -> pd.DataFrame:
    """What the corpus says of the comparison's own clips beside their labels: text, indexed by clip_id."""
    clips, first = comparison.own_clips, comparison.first
    prefix = f"{comparison.dataset}/" if comparison.pool else ""
    found = pd.DataFrame(index=clips.index)
    if first.attributes:
        listed = read_clips(first.attributes, []).to_pandas()
        found = listed.set_index(prefix + listed.pop("clip_id")).reindex(clips.index)
    if first.reader in CORPORA:
        genders = clips["speaker"].str.removeprefix(prefix).map(CORPORA[first.reader].genders)
        # With any other speaker, the dataset has only borrowed the corpus's layout.
        if genders.notna().all():
            found["gender"] = genders
    if "language" in clips:
        found = found.rename(columns={"language": "language (table)"}).assign(language=clips["language"])
    found = found.astype(str).fillna("")
    return found.loc[:, (found != "").any()]


def with_attributes(comparison: Comparison) -> pd.DataFrame:
    """The predictions with the `attributes`, of which none can pass for a column of emolet's own."""
    own = {*PREDICTION_COLUMNS, *KINDS, "dataset", "protocol", "shared_classes", "other"}
    own |= {"adapted", "pretrained", "heard_in_pretraining"}
    named = attributes(comparison).rename(
        columns=lambda name: f"table_{name}" if name in own or name.startswith("p_") else name
    )
    return comparison.predictions.join(named.loc[:, ~named.columns.duplicated()], on="clip_id")


@lru_cache(_REMEMBERED)
def subgroups(comparison: Comparison) -> dict[str, pd.Series]:
    """For each attribute that has a few subgroups, that of each clip, as a category. Unknown is missing."""
    columns, clips = attributes(comparison).items(), comparison.own_clips
    found = ((str(name), _categories(str(name), values, clips)) for name, values in columns)
    return dict(islice(((name, values) for name, values in found if values is not None), _MOST_ATTRIBUTES))


def speakers_by_gender(comparison: Comparison) -> dict[str, float]:
    """The numbers of `male` and of `female` speakers, or NaN if the corpus does not say."""
    typed = [
        values for name, values in attributes(comparison).items() if words(str(name))[-1:] in _GENDER_WORDS
    ]
    speakers = comparison.own_clips["speaker"]
    genders = typed[0].map(class_key).map(_GENDERS)[speakers != ""].dropna() if typed else pd.Series()
    counts = speakers.groupby(genders).nunique()
    return {gender: counts.get(gender, 0 if len(counts) else np.nan) for gender in ("male", "female")}


def subgroup_rows(comparison: Comparison, systems: list[str] | None = None) -> pd.DataFrame:
    """A row for each attribute, each of `systems` or else of all, and each subgroup that it was tested on."""
    rows = [row for system in systems or comparison.systems for row in _system_rows(comparison, system)]
    return pd.DataFrame(rows, columns=_COLUMNS)


@lru_cache(_REMEMBERED)
def _system_rows(comparison: Comparison, system: str) -> list[dict[str, object]]:
    predictions, rows = comparison.predictions_of(system), []
    for name, categories in subgroups(comparison).items():
        for value, tested in predictions.groupby(categories.reindex(predictions["clip_id"]).array):
            intervals, support = estimate(comparison.manifest, tested)
            speakers = len(set(tested["speaker"].unique()) - {""})
            row = {"system": system, "attribute": name, "value": value, "speakers": speakers, **support}
            for metric, interval in intervals.items():
                row |= interval.columns(metric)
            rows.append(row)
    return rows


def _categories(name: str, typed: pd.Series, clips: pd.DataFrame) -> pd.Series | None:
    """None for free text, for ids, and for what merely repeats the speaker or the label."""
    known = {text: tidy(text) for text in typed.unique() if not is_placeholder(text, "label")}
    values = typed.map(known).dropna().astype(str)
    said = words(name)
    if len(values) < _LEAST_FILLED * len(clips) or _TEXT_WORDS & {*said} or _ID_WORDS & {*said[-1:]}:
        return None
    # `007` is a code, not a quantity.
    is_number = values.str.fullmatch(NUMBER) & ~values.str.match(r"0\d")
    if is_number.mean() >= 0.9 and values[is_number].nunique() > _MOST_NUMBERS:
        found = _ranges(values[is_number].str.replace(",", ".").astype(float), clips["speaker"])
    else:
        found = _words(values, clips["speaker"])
    if found is None or not 2 <= found.nunique() <= min(_MOST_SUBGROUPS, len(found) / _FEWEST_CLIPS_A_VALUE):
        return None
    return found if clips["label"].groupby(found).nunique().max() > 1 else None


def _words(values: pd.Series, speakers: pd.Series) -> pd.Series | None:
    """`Female` and `female` are one value, under the commoner spelling."""
    spellings = sorted(values.value_counts().items(), key=lambda pair: (pair[1], pair[0]))
    usual = {class_key(str(text)): text for text, _ in spellings}
    values = values.map({text: usual[class_key(str(text))] for text, _ in spellings})
    pairs = pd.DataFrame({"value": values, "speaker": speakers}).dropna().drop_duplicates()
    names_speakers = len(pairs) > 2 and pairs["speaker"].is_unique and pairs["value"].is_unique
    if names_speakers or np.mean([len(str(text).split()) for text in usual.values()]) > _MOST_WORDS:
        return None
    return values.astype("category")


def _ranges(numbers: pd.Series, speakers: pd.Series) -> pd.Series | None:
    """Thirds of the speakers if each has one number, and else of the clips. No score has a say in them."""
    if not (numbers % 1).any() and numbers.nunique() > 0.9 * len(numbers):
        return None  # Row numbers, and other counters.
    if numbers.min() in (-1, -9, -99, -999) and (numbers[numbers < 0] == numbers.min()).all():
        numbers = numbers[numbers >= 0]  # Programs write these for a value that they lack.
    by_speaker = numbers.groupby(speakers)
    sample = by_speaker.first() if (by_speaker.nunique() == 1).all() else numbers
    edges = np.unique(np.quantile(sample, np.arange(1, _RANGES) / _RANGES, method="inverted_cdf"))
    places = pd.Series(np.searchsorted(edges, numbers), numbers.index)
    spans = numbers.groupby(places).agg(["min", "max"]).itertuples()
    names = {at: f"{low:.12g}" if low == high else f"{low:.12g} to {high:.12g}" for at, low, high in spans}
    return places.astype("category").cat.rename_categories(names)
