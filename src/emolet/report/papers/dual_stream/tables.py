"""Tables 3 to 10 of the dual-stream paper, with its reported numbers beside the measured ones.

`main` is the system that stands for the paper's. A function returns None if the study lacks its systems.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from emolet.evaluation.bootstrap import UPPER_QUANTILE, Interval, verdict
from emolet.evaluation.classes import class_scores, confusion
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import MetricIntervals, difference_of, estimate, score_of
from emolet.report.caveats import caveats, corpus_caveats, pair_notes
from emolet.report.papers.reported import reported
from emolet.report.sections.classes import class_table
from emolet.report.sections.corpora import corpus_row
from emolet.report.table import Table
from emolet.report.wording import (
    difference_text,
    formatted,
    item_name,
    marked,
    percent,
    score_text,
    score_texts,
)

_SIZES = {"clips": ",.0f", "speakers": ",.0f", "classes": ".0f", "hours": ",.1f"}
_CLUSTERS_NOTE = (
    "Clusters are fitted once, on clips that no fold uses, so a label means the same in all folds."
)
_SCORES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}
_MEANS_NOTE = "Precision, recall and F1 are means over classes. Brackets hold 95% intervals."


def class_score_table(comparison: Comparison, main: str) -> Table:
    """Table 3: scores by class."""
    table = class_table(item_name("dual_stream_table3", comparison), comparison, main, title="Table 3.")
    if not is_papers(comparison):
        return table
    claimed = reported("dual_stream_table3").set_index("label")
    return replace(
        table,
        rows=table.rows.join(claimed.add_prefix("reported_"), on="label"),
        shown=table.shown.assign(**{"Reported F1": table.shown["Class"].map(claimed["f1"]).map(percent)}),
    )


def fold_table(comparison: Comparison, main: str) -> Table | None:
    """Table 9: scores over the folds of the first repeat, so that each clip counts once."""
    tested = comparison.predictions_of(main)
    folds = pd.DataFrame(
        _four_scores(rows) for seed, rows in tested.groupby("seed") if seed < comparison.folds
    )
    if len(folds) < 2:
        return None
    mean, margin = folds.mean(), stdtrit(len(folds) - 1, UPPER_QUANTILE) * folds.sem()
    found = pd.DataFrame(
        {"mean": mean, "std": folds.std(), "low": (mean - margin).clip(0), "high": (mean + margin).clip(0, 1)}
    )
    shown = {"Metric": found.index.map(_SCORES), "Mean": _intervals(found), "Std": found["std"].map(percent)}
    if is_papers(comparison):
        claimed = reported("dual_stream_table9").set_index("metric").loc[found.index]
        shown |= {"Reported mean": _intervals(claimed), "Reported std": claimed["std"].map(percent)}
        found = found.join(claimed.add_prefix("reported_"))
    found = found.rename_axis("metric").reset_index()
    return Table(
        item_name("dual_stream_table9", comparison),
        f"Table 9. {marked(comparison, main)} over {len(folds)} folds of {comparison.title}, in %.",
        pd.DataFrame({**comparison.identity, "system": main, "folds": len(folds), **found}),
        pd.DataFrame(shown),
        [
            "Brackets hold Student's 95% interval over folds. Folds share training clips, and may share "
            "speakers, so the other tables' intervals are the ones to quote.",
            *caveats(comparison, [main]),
        ],
    )


def _intervals(rows: pd.DataFrame) -> list[str]:
    return [score_text(Interval(*row)) for row in rows[["mean", "low", "high"]].itertuples(index=False)]


def dual_streams(comparison: Comparison) -> list[str]:
    """The systems whose model is the dual-stream transformer."""
    return [
        name for name in comparison.systems if comparison.settings(name)["model"].get("kind") == "dual_stream"
    ]


def baseline_table(comparison: Comparison, main: str) -> Table | None:
    """Table 4: other models on the same front-end, and then the methods that only the paper has."""
    frontend, own = comparison.settings(main)["frontend"].get("kind"), dual_streams(comparison)
    others = [
        name
        for name in comparison.systems
        if name not in own and comparison.settings(name)["frontend"].get("kind") == frontend
    ]
    table = _against_main(4, "Baselines", comparison, main, others)
    if table is None or not is_papers(comparison):
        return table
    rest = reported("dual_stream_table4")
    rest = rest[~rest["system"].isin(table.rows["system"])]
    rows = pd.DataFrame(
        {**comparison.identity, "system": rest["method"], "reported_accuracy": rest["accuracy"]}
    )
    shown = pd.DataFrame(
        {"System": rest["method"] + " (not run)", "Reported accuracy": rest["accuracy"].map(percent)}
    )
    return replace(
        table,
        rows=pd.concat([table.rows.astype({"seeds": "Int64", "clips": "Int64"}), rows], ignore_index=True),
        shown=pd.concat([table.shown, shown], ignore_index=True).fillna(""),
        notes=[*table.notes, "The paper's SVM selects features by Fisher rate, and ours takes them all."],
    )


def component_table(comparison: Comparison, main: str) -> Table | None:
    """Table 7: variants of the model that have the same features."""
    others = [
        name for name in dual_streams(comparison) if _without(comparison, name) == _without(comparison, main)
    ]
    return _against_main(7, "Components", comparison, main, others)


def family_table(comparison: Comparison, main: str) -> Table | None:
    """Table 8: variants that lack a family of features."""
    others = [
        name for name in dual_streams(comparison) if _without(comparison, name) != _without(comparison, main)
    ]
    return _against_main(8, "Families of features removed", comparison, main, others)


def _without(comparison: Comparison, system: str) -> list[str]:
    return comparison.settings(system)["frontend"].get("without", [])


def _against_main(
    number: int, title: str, comparison: Comparison, main: str, others: Sequence[str]
) -> Table | None:
    systems = list(dict.fromkeys([main, *others]))
    if len(systems) < 2:
        return None
    claimed: Mapping[str, Any] = _claims(number, "system") if is_papers(comparison) else {}
    differences = {name: difference_of(comparison, name, main).accuracy for name in systems[1:]}
    rows = pd.DataFrame(
        {**comparison.identity, "system": name}
        | _score_columns(comparison.predictions_of(name), score_of(comparison, name), claimed.get(name, {}))
        for name in systems
    )
    paired = pd.DataFrame(
        [(name, main, *found, verdict(found)) for name, found in differences.items()],
        columns=["system", "against", "difference", "difference_low", "difference_high", "verdict"],
    )
    rows = rows.merge(paired, how="left", on="system")
    shown = {
        "System": [marked(comparison, name) for name in systems],
        **_measured_texts(rows),
        "Δ accuracy": ["", *map(difference_text, differences.values())],
        "Verdict": rows["verdict"].fillna(""),
        **_reported_texts(rows),
    }
    return Table(
        item_name(f"dual_stream_table{number}", comparison),
        f"Table {number}. {title}, on {comparison.title}, in %.",
        rows,
        pd.DataFrame(shown),
        [
            f"{_MEANS_NOTE} Δ is the difference from {main}, paired over the seeds that both finished.",
            *pair_notes(comparison, [(name, main) for name in differences]),
            *caveats(comparison, systems),
        ],
    )


def description_table(comparisons: Sequence[Comparison]) -> Table:
    """Table 5: the size of each corpus."""
    datasets = list({comparison.dataset: comparison for comparison in comparisons}.values())
    rows = pd.DataFrame(map(_description, datasets))
    shown: dict[str, Any] = {"Dataset": [comparison.dataset_title for comparison in datasets]}
    for column in [*_SIZES, *(f"reported_{size}" for size in _SIZES)]:
        if rows[column].notna().any():
            spec = _SIZES[column.removeprefix("reported_")]
            shown[column.replace("_", " ").capitalize()] = formatted(rows[column], spec)
    notes = [remark for comparison in datasets for remark in corpus_caveats(comparison)]
    caption = "Table 5. The corpora, as prepared for this study."
    return Table("dual_stream_table5", caption, rows, pd.DataFrame(shown), notes + _cluster_notes(datasets))


def score_table(main_systems: Mapping[Comparison, str]) -> Table:
    """Table 6: the scores of each comparison's main system."""
    rows = pd.DataFrame(
        {**comparison.identity, "system": main}
        | _score_columns(comparison.predictions_of(main), score_of(comparison, main), _claimed(6, comparison))
        for comparison, main in main_systems.items()
    )
    shown = {
        "Dataset": [comparison.dataset_title for comparison in main_systems],
        "Protocol": rows["protocol"],
        "System": [marked(comparison, main) for comparison, main in main_systems.items()],
        **_measured_texts(rows),
        **_reported_texts(rows),
    }
    notes = dict.fromkeys(
        note for comparison, main in main_systems.items() for note in caveats(comparison, [main])
    )
    return Table(
        "dual_stream_table6",
        "Table 6. Scores on each corpus, in %.",
        rows,
        pd.DataFrame(shown),
        [_MEANS_NOTE, *notes, *_cluster_notes(list(main_systems))],
    )


def language_table(comparison: Comparison, main: str) -> Table | None:
    """Table 10: scores by language."""
    if "language" not in comparison.manifest:
        return None
    tested = comparison.predictions_of(main).join(comparison.manifest["language"], on="clip_id")
    languages = {str(name): rows for name, rows in tested.groupby("language") if name}
    if len(languages) < 2:
        return None
    claimed = _claims(10, "language") if is_papers(comparison, "css10") else {}
    rows = pd.DataFrame(
        {**comparison.identity, "system": main, "language": name}
        | _score_columns(own, estimate(comparison.manifest, own), claimed.get(name, {}))
        for name, own in languages.items()
    )
    shown = {"Language": rows["language"], "Clips": rows["clips"].map("{:,}".format)}
    notes = [f"{_MEANS_NOTE} For a language with one speaker, they resample clips."]
    if claimed:
        notes.append("The paper also reports English, which CSS10 does not have.")
    return Table(
        item_name("dual_stream_table10", comparison),
        f"Table 10. {marked(comparison, main)} by language on {comparison.title}, in %.",
        rows,
        pd.DataFrame(shown | _measured_texts(rows) | _reported_texts(rows)),
        [*notes, *caveats(comparison, [main]), *_cluster_notes([comparison])],
    )


def _description(comparison: Comparison) -> dict[str, Any]:
    row, claimed = corpus_row(comparison), _claimed(5, comparison)
    return {
        **{key: value for key, value in comparison.identity.items() if key != "protocol"},
        **{size: row[size] for size in ("clips", "speakers", "classes")},
        "hours": row["minutes"] / 60,
        **{f"reported_{size}": claimed.get(size, np.nan) for size in _SIZES},
    }


def _claimed(table: int, comparison: Comparison) -> dict[str, Any]:
    reader = comparison.first.reader
    return _claims(table, "reader").get(reader, {}) if is_papers(comparison, reader) else {}


def _cluster_notes(comparisons: Sequence[Comparison]) -> list[str]:
    return [_CLUSTERS_NOTE] if any(comparison.identity["clustered"] for comparison in comparisons) else []


def _four_scores(tested: pd.DataFrame) -> dict[str, float]:
    """As in all other tables, recall leaves out a class that is predicted but never true."""
    if not len(tested):
        return dict.fromkeys(_SCORES, float("nan"))
    by_class = class_scores(confusion(tested["label"], tested["predicted"]))
    return {
        "accuracy": float((tested["label"] == tested["predicted"]).mean()),
        "precision": by_class["precision"].mean(),
        "recall": by_class["recall"][by_class["support"] > 0].mean(),
        "f1": by_class["f1"].mean(),
    }


def _score_columns(
    tested: pd.DataFrame, found: MetricIntervals, claimed: Mapping[str, Any]
) -> dict[str, Any]:
    _, low, high = found.accuracy
    return (
        {"seeds": found.support["seeds"], "clips": found.support["clips"], **_four_scores(tested)}
        | {"accuracy_low": low, "accuracy_high": high}
        | {f"reported_{name}": claimed.get(name, float("nan")) for name in _SCORES}
    )


def _measured_texts(rows: pd.DataFrame) -> dict[str, Any]:
    """The measured columns of `_score_columns`, as text."""
    return {title: rows[name].map(percent) for name, title in _SCORES.items()} | {
        "Accuracy": score_texts(rows)
    }


def _reported_texts(rows: pd.DataFrame) -> dict[str, Any]:
    claimed = rows["reported_accuracy"]
    return {"Reported accuracy": claimed.map(percent)} if claimed.notna().any() else {}


def _claims(table: int, key: str) -> dict[Any, dict[Any, Any]]:
    """The rows of one of the paper's tables, by their value under `key`."""
    return {row[key]: row for row in reported(f"dual_stream_table{table}").to_dict("records")}


def is_papers(comparison: Comparison, reader: str = "ravdess") -> bool:
    """Whether the paper's numbers for a corpus belong beside this comparison's."""
    own_labels = comparison.identity["clustered"] == (reader != "ravdess")
    return comparison.first.reader == reader and own_labels and not comparison.identity["simulated"]
