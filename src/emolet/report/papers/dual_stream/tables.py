"""Tables 3 to 10 of the dual-stream paper, with its reported numbers beside the measured ones.

`main` is the system that stands for the paper's.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from emolet.evaluation.bootstrap import UPPER_QUANTILE, verdict
from emolet.evaluation.classes import class_scores, confusion
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import MetricIntervals, difference_of, estimate, score_of
from emolet.report.caveats import caveats, corpus_caveats, pair_notes
from emolet.report.papers.reported import reported
from emolet.report.sections.classes import class_table
from emolet.report.sections.corpora import corpus_row, gender_ratios, one_per_dataset
from emolet.report.table import Table
from emolet.report.wording import difference_text, formatted, item_name, marked, percent, score_texts

_SIZES = {"clips": ",.0f", "speakers": ",.0f", "classes": ".0f", "hours": ",.1f"}
_CLUSTERS_NOTE = (
    "Clusters are fitted once, on clips that no fold uses, so a label means the same in all folds."
)
_SCORES = {"accuracy": "Accuracy", "precision": "Precision", "recall": "Recall", "f1": "F1"}
_FOLDS_NOTE = (
    "Brackets hold Student's 95% interval over folds. Folds share training clips, and may share speakers, "
    "so the other tables' intervals are the ones to quote."
)
_MEANS_NOTE = "Precision, recall and F1 are means over classes. Brackets hold 95% intervals."


def comparison_tables(comparison: Comparison, main: str) -> list[Table]:
    """Those of Tables 3, 4 and 7 to 10 for which the comparison has systems, folds and languages."""
    tables = [_class_table(comparison, main), *_variant_tables(comparison, main)]
    return [*tables, *_fold_table(comparison, main), *_language_table(comparison, main)]


def _class_table(comparison: Comparison, main: str) -> Table:
    table = class_table(item_name("dual_stream_table3", comparison), comparison, main, title="Table 3.")
    if not is_papers(comparison):
        return table
    claimed = reported("dual_stream_table3").set_index("label")
    shown = table.shown.assign(**{"Reported F1": table.shown["Class"].map(claimed["f1"]).map(percent)})
    return replace(table, rows=table.rows.join(claimed.add_prefix("reported_"), on="label"), shown=shown)


def _fold_table(comparison: Comparison, main: str) -> Iterator[Table]:
    """The first repeat alone, so that each clip counts once."""
    cells = comparison.predictions_of(main).groupby("seed")
    folds = pd.DataFrame(_four_scores(tested) for seed, tested in cells if seed < comparison.folds)
    if len(folds) < 2:
        return
    mean, margin = folds.mean(), stdtrit(len(folds) - 1, UPPER_QUANTILE) * folds.sem()
    low, high = (mean - margin).clip(0), (mean + margin).clip(0, 1)
    found = pd.DataFrame({"mean": mean, "std": folds.std(), "low": low, "high": high})
    shown = {"Metric": found.index.map(_SCORES), "Mean": _intervals(found), "Std": found["std"].map(percent)}
    if is_papers(comparison):
        claimed = reported("dual_stream_table9").set_index("metric").loc[found.index]
        shown |= {"Reported mean": _intervals(claimed), "Reported std": claimed["std"].map(percent)}
        found = found.join(claimed.add_prefix("reported_"))
    found = found.rename_axis("metric").reset_index()
    rows = pd.DataFrame({**comparison.identity, "system": main, "folds": len(folds), **found})
    caption = f"Table 9. {marked(comparison, main)} over {len(folds)} folds of {comparison.title}, in %."
    notes = [_FOLDS_NOTE, *caveats(comparison, [main])]
    yield Table(item_name("dual_stream_table9", comparison), caption, rows, pd.DataFrame(shown), notes)


def _intervals(rows: pd.DataFrame) -> list[str]:
    return score_texts(rows.rename(columns={"low": "mean_low", "high": "mean_high"}), "mean")


def dual_streams(comparison: Comparison) -> list[str]:
    """The systems whose model is the dual-stream transformer."""
    return [name for name in comparison.systems if comparison.kind(name, "model") == "dual_stream"]


def _variant_tables(comparison: Comparison, main: str) -> Iterator[Table]:
    """Tables 4, 7 and 8: other models on the same front-end, and variants with the same or fewer features."""
    variants, frontend = dual_streams(comparison), comparison.kind(main, "frontend")
    without = {name: comparison.settings(name)["frontend"].get("without", []) for name in variants}
    alike = [name for name in comparison.systems if comparison.kind(name, "frontend") == frontend]
    if baselines := [name for name in alike if name not in variants]:
        table = _against_main(4, "Baselines", comparison, [main, *baselines])
        yield _with_methods_not_run(table, comparison) if is_papers(comparison) else table
    if components := [name for name in variants if name != main and without[name] == without[main]]:
        yield _against_main(7, "Components", comparison, [main, *components])
    if families := [name for name in variants if without[name] != without[main]]:
        yield _against_main(8, "Families of features removed", comparison, [main, *families])


def _with_methods_not_run(table: Table, comparison: Comparison) -> Table:
    rest = reported("dual_stream_table4")
    rest = rest[~rest["system"].isin(table.rows["system"])]
    rows = {**comparison.identity, "system": rest["method"], "reported_accuracy": rest["accuracy"]}
    shown = {"System": rest["method"] + " (not run)", "Reported accuracy": rest["accuracy"].map(percent)}
    measured = table.rows.astype({"seeds": "Int64", "clips": "Int64"})
    return replace(
        table,
        rows=pd.concat([measured, pd.DataFrame(rows)], ignore_index=True),
        shown=pd.concat([table.shown, pd.DataFrame(shown)], ignore_index=True).fillna(""),
        notes=[*table.notes, "The paper's SVM selects features by Fisher rate, and ours takes them all."],
    )


def _against_main(number: int, title: str, comparison: Comparison, systems: list[str]) -> Table:
    main, *others = systems
    claimed = _claims(number, "system") if is_papers(comparison) else {}
    differences = {name: difference_of(comparison, name, main).accuracy for name in others}
    rows = [_score_row(comparison, name, claimed.get(name, {})) for name in systems]
    for row, found in zip(rows[1:], differences.values(), strict=True):
        row |= {"against": main, **found.columns("difference"), "verdict": verdict(found)}
    paired = {
        "Δ accuracy": ["", *map(difference_text, differences.values())],
        "Verdict": ["", *map(verdict, differences.values())],
    }
    frame = pd.DataFrame(rows)
    shown = _shown({"System": [marked(comparison, name) for name in systems]}, frame, paired)
    caption = f"Table {number}. {title}, on {comparison.title}, in %."
    notes = [
        f"{_MEANS_NOTE} Δ is the difference from {comparison.name(main)}, paired over the seeds that "
        "both finished."
    ]
    notes += pair_notes(comparison, [(name, main) for name in others]) + caveats(comparison, systems)
    return Table(item_name(f"dual_stream_table{number}", comparison), caption, frame, shown, notes)


def description_table(comparisons: Sequence[Comparison]) -> Table:
    """Table 5: the size of each corpus."""
    datasets = one_per_dataset(comparisons)
    rows = pd.DataFrame(map(_description, datasets))
    shown: dict[str, Any] = {"Dataset": [comparison.dataset_title for comparison in datasets]}
    for column in [*_SIZES, *(f"reported_{size}" for size in _SIZES)]:
        if rows[column].notna().any():
            spec = _SIZES[column.removeprefix("reported_")]
            shown[column.replace("_", " ").capitalize()] = formatted(rows[column], spec)
        if column.endswith("speakers"):
            shown |= gender_ratios(rows, column.removesuffix("speakers"))
    notes = [remark for comparison in datasets for remark in corpus_caveats(comparison)]
    caption = "Table 5. The corpora, as prepared for this study."
    return Table("dual_stream_table5", caption, rows, pd.DataFrame(shown), notes + _cluster_notes(datasets))


def score_table(systems: Mapping[Comparison, str]) -> Table:
    """Table 6: the scores of each comparison's main system."""
    rows = pd.DataFrame(_score_row(own, main, _claimed(6, own)) for own, main in systems.items())
    names = {
        "Dataset": [comparison.dataset_title for comparison in systems],
        "Protocol": [comparison.protocol_title for comparison in systems],
        "System": [marked(comparison, main) for comparison, main in systems.items()],
    }
    remarks = (note for comparison, main in systems.items() for note in caveats(comparison, [main]))
    notes = [_MEANS_NOTE, *dict.fromkeys(remarks), *_cluster_notes(list(systems))]
    caption = "Table 6. Scores on each corpus, in %."
    return Table("dual_stream_table6", caption, rows, _shown(names, rows), notes)


def _language_table(comparison: Comparison, main: str) -> Iterator[Table]:
    tested = comparison.predictions_of(main)
    spoken = tested["clip_id"].map(comparison.manifest.get("language", {}))
    languages = {str(name): rows for name, rows in tested.groupby(spoken) if name}
    if len(languages) < 2:
        return
    claimed = _claims(10, "language") if is_papers(comparison, "css10") else {}
    rows = pd.DataFrame(
        {**comparison.identity, "system": main, "language": name}
        | _scores(own, estimate(comparison.manifest, own), claimed.get(name, {}))
        for name, own in languages.items()
    )
    shown = _shown({"Language": rows["language"], "Clips": formatted(rows["clips"], ",")}, rows)
    notes = [f"{_MEANS_NOTE} For a language with one speaker, they resample clips."]
    if claimed:
        notes.append("The paper also reports English, which CSS10 does not have.")
    notes += caveats(comparison, [main]) + _cluster_notes([comparison])
    caption = f"Table 10. {marked(comparison, main)} by language on {comparison.title}, in %."
    yield Table(item_name("dual_stream_table10", comparison), caption, rows, shown, notes)


def _description(comparison: Comparison) -> dict[str, Any]:
    row, claimed = corpus_row(comparison), _claimed(5, comparison)
    return {
        **{key: value for key, value in comparison.identity.items() if key != "protocol"},
        **{size: row[size] for size in ("clips", "speakers", "male", "female", "classes")},
        "hours": row["minutes"] / 60,
        **{f"reported_{size}": claimed.get(size, np.nan) for size in (*_SIZES, "male", "female")},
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


def _score_row(comparison: Comparison, system: str, claimed: Mapping[str, Any]) -> dict[str, Any]:
    scores = _scores(comparison.predictions_of(system), score_of(comparison, system), claimed)
    return {**comparison.identity, "system": system, **scores}


def _scores(tested: pd.DataFrame, found: MetricIntervals, claimed: Mapping[str, Any]) -> dict[str, Any]:
    row = {"seeds": found.support["seeds"], "clips": found.support["clips"], **_four_scores(tested)}
    row |= {"accuracy_low": found.accuracy.low, "accuracy_high": found.accuracy.high}
    return row | {f"reported_{name}": claimed.get(name, np.nan) for name in _SCORES}


def _shown(names: dict[str, Any], rows: pd.DataFrame, paired: Mapping[str, Any] = {}) -> pd.DataFrame:
    """The columns `names`, the measured scores of `rows`, the columns `paired`, and the reported accuracy."""
    shown = names | {title: rows[name].map(percent) for name, title in _SCORES.items()}
    shown |= {"Accuracy": score_texts(rows), **paired}
    if rows["reported_accuracy"].notna().any():
        shown["Reported accuracy"] = rows["reported_accuracy"].map(percent)
    return pd.DataFrame(shown)


def _claims(table: int, key: str) -> dict[Any, dict[Any, Any]]:
    """The rows of one of the paper's tables, by their value under `key`."""
    return {row[key]: row for row in reported(f"dual_stream_table{table}").to_dict("records")}


def is_papers(comparison: Comparison, reader: str = "ravdess") -> bool:
    """Whether the paper's numbers for a corpus belong beside this comparison's."""
    own_labels = comparison.identity["clustered"] == (reader != "ravdess")
    as_released = not (comparison.identity["simulated"] or comparison.pool)
    is_whole = comparison.identity["clustered"] or comparison.uses_all_clips
    return comparison.first.reader == reader and own_labels and as_released and is_whole
