"""What the sections say, against numbers that are worked out here from the cells."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import cohen_kappa_score, precision_recall_fscore_support

from emolet.config.builtin.ablations import STEPS
from emolet.config.study import Study
from emolet.evaluation.comparisons import read_comparisons
from emolet.pipeline.publishing import publish
from emolet.report.figures.style import frequency_ticks
from emolet.report.figures.systems import styles_of
from emolet.report.papers import literature
from emolet.report.result_tables import write_tables
from emolet.report.sections import (
    ablations,
    answer,
    classes,
    corpora,
    cost,
    differences,
    learned,
    protocols,
    provenance,
    robustness,
    scores,
    speakers,
    utterance,
)
from emolet.report.table import Table
from emolet.store.privacy import Openness
from emolet.store.published import read_published
from tests.evaluation.study import corpus, write_study
from tests.report.full_study import SHIFT, write_full_study

pytestmark = pytest.mark.filterwarnings("error")

COMMITTED = Path(__file__).parents[2] / "results/published"


def tables(module, comparisons):
    found = (item for section in module.sections(comparisons) for item in section.items)
    return {item.name: item for item in found if isinstance(item, Table)}


def accuracy(comparison, system):
    own = comparison.predictions[comparison.predictions["system"] == system]
    return (own["label"] == own["predicted"]).mean()


def said(root, accuracies, **options):
    (section,) = answer.sections(read_comparisons(write_study(root, accuracies, **options)))
    (passage,) = section.items
    return " ".join([passage.heading, passage.text, *passage.notes])


@pytest.fixture(scope="module")
def comparisons(tmp_path_factory):
    root, steps = tmp_path_factory.mktemp("study"), list(STEPS)
    systems = {"stft": 0.5, "lfst": 0.9, "lfst_frozen": 0.5, steps[0]: 0.2, steps[2]: 0.88}
    manifest = corpus(classes=("angry", "angry", "happy", "sad"))
    shared = {"dataset": "berlin", "reader": "emodb"}
    cells = write_full_study(root / "speaker", systems, manifest, **shared)
    seen = {"stft": 0.8, "lfst": 0.9}
    cells += write_full_study(
        root / "random", seen, manifest, protocol="random", diverged=[("stft", 0)], **shared
    )
    return read_comparisons(cells)


def test_the_answer_calls_a_system_best_only_if_it_beats_all_others(tmp_path):
    clear = said(tmp_path / "clear", {"stft": 0.4, "mine": 0.95, "lfst": 0.4})
    assert "mine is best" in clear and "The reference, LFST" in clear and "worse than mine" in clear
    close = said(tmp_path / "close", {"a": 0.8, "b": 0.8, "c": 0.2})
    assert "not clearly best" in close and "better than c. The evidence cannot tell it from" in close


def test_the_answer_owns_up_to_thin_evidence(tmp_path):
    lucky = said(
        tmp_path / "a", {"a": 1, "b": 0.7}, diverged=[("a", seed) for seed in range(4)], synthetic=True
    )
    assert "b scores highest" in lucky and "ranked last: a" in lucky
    assert "a 4 of 5" in lucky and "is synthetic" in lucky
    assert "Run more seeds" in said(tmp_path / "b", {"a": 0.9, "b": 0.3}, seeds=1)
    assert "not shown to beat the commonest class" in said(tmp_path / "c", {"a": 0.33})
    assert "Every cell diverged" in said(tmp_path / "d", {"a": 0.9}, seeds=1, diverged=[("a", 0)])


def test_one_run_gives_no_verdicts_and_still_beats_the_commonest_class(tmp_path):
    text = said(tmp_path, {"a": 0.95, "b": 0.2}, seeds=1, protocol="official", folds=1)
    assert "Then come: b (" in text and "share speakers with training" in text
    assert "cannot tell it from" not in text and "not shown to beat" not in text


def test_no_test_score_picks_a_learning_rate_or_an_ablation_for_the_answer(tmp_path):
    systems = {"a+lr0.1": 1, "a+lr0.01": 0.7, "lfst_frozen": 1} | {f"own{n}": 0.2 for n in range(10)}
    cells = write_study(tmp_path, systems, seeds=2)
    for cell in cells:
        if cell.system == "a+lr0.01":
            record = json.loads((cell.folder / "cell.json").read_text())
            (cell.folder / "cell.json").write_text(json.dumps(record | {"validation": {"accuracy": 0.9}}))
    (passage,) = answer.sections(read_comparisons(cells))[0].items
    assert passage.text.startswith("a gets 70.8%") and "leaves out 1 variant" in " ".join(passage.notes)


def test_verdicts_say_how_many_pairs_they_come_from(tmp_path):
    systems = {"a": 0.9, "b": 0.2, "c": 0.2, "d": 0.2}
    cells = write_study(tmp_path / "a", systems)
    assert "come from 6 pairs, and are not corrected" in write_tables(cells, tmp_path)
    notes = tables(differences, read_comparisons(cells))["against_reference_corpus_speaker"].notes
    assert "come from 3 pairs" in " ".join(notes)
    assert "come from 5 pairs" in said(tmp_path / "b", dict(reversed(systems.items())))


def test_systems_that_learn_from_more_than_the_training_set_are_named(tmp_path):
    settings = {
        name: Study().system(name).model_dump(mode="json") for name in ("stft", "whisper", "lfst_whisper")
    }
    cells = write_full_study(tmp_path, dict.fromkeys(settings, 0.7), settings=settings, seeds=1)
    (passage,) = answer.sections(read_comparisons(cells))[0].items
    for text in (write_tables(cells, tmp_path), " ".join(passage.notes)):
        assert (
            "public corpus: Whisper probe and LFST + Whisper." in text
            and "together: Whisper probe and LFST + Whisper." in text
        )


def test_noise_in_an_earlier_study_is_noted_only_of_the_systems_that_heard_it(tmp_path):
    study = Study(recipe="clean", training={"noise": 0.5})
    settings = {name: study.system(name).model_dump(mode="json") for name in ("stft", "mlp")}
    cells = write_full_study(tmp_path, dict.fromkeys(settings, 0.7), settings=settings, seeds=1)
    assert "noise, echo or narrow channels: STFT and MLP." in write_tables(cells, tmp_path)
    for file in (cell.folder / "cell.json" for cell in cells):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 3}))
    assert "noise, echo or narrow channels: STFT." in write_tables(cells, tmp_path)


def test_a_system_keeps_its_style_where_others_are_missing(comparisons):
    all_three, alone = (
        styles_of(comparisons[0], shown) for shown in (["lfst_frozen", "stft", "lfst"], ["lfst"])
    )
    assert all_three["lfst"] == alone["lfst"] and len({style["color"] for style in all_three.values()}) == 3


def test_a_system_keeps_its_style_on_every_dataset(tmp_path):
    cells = write_study(tmp_path / "a", {"mine": 0.5, "yours": 0.6}, dataset="a", seeds=1)
    cells += write_study(tmp_path / "b", {"theirs": 0.5, "yours": 0.6}, dataset="b", seeds=1)
    first, second = (styles_of(one, one.systems) for one in read_comparisons(cells))
    assert first["yours"] == second["yours"] and first["mine"]["color"] != second["theirs"]["color"]


def test_a_system_that_lacks_a_measure_is_shown_as_not_measured(tmp_path):
    cells = write_full_study(tmp_path, {"stft": 0.5, "best": 0.95}, seeds=2)
    found = read_comparisons(
        [replace(cell, attachments={}) if cell.system == "best" else cell for cell in cells]
    )
    plot, table = robustness.sections(found)[0].items
    assert "Not measured: best." in plot.caption and set(table.shown["best"]) == {"not measured"}
    assert tables(cost, found)["cost_corpus_speaker"].shown["Latency (ms)"].tolist() == ["not measured", "4"]
    (passage,) = robustness.sections(read_comparisons([replace(one, attachments={}) for one in cells]))[
        0
    ].items
    assert passage.heading == "Not measured"


def test_times_from_different_hardware_share_no_axis(tmp_path):
    cells = write_full_study(tmp_path, {"cpu": 0.5, "gpu": 0.6, "both": 0.7}, seeds=2)
    for cell in cells:
        if cell.system == "gpu" or (cell.system, cell.seed) == ("both", 0):
            file = cell.folder / "cell.json"
            file.write_text(file.read_text().replace("a CPU", "a GPU"))
    plot, _ = cost.sections(read_comparisons(cells))[0].items
    panels = [axes for axes in plot.draw().axes if axes.get_xlabel().startswith("training time")]
    assert {axes.get_title(): len(axes.lines) for axes in panels} == {"a CPU": 1, "a GPU": 1}
    assert "Training time not measured on one kind of hardware: both." in plot.notes


def test_frequencies_are_marked_at_round_values_in_their_true_places():
    axis, centres = Figure().subplots().yaxis, np.geomspace(60, 7600, 48)
    frequency_ticks(axis, centres, 5)
    named = [int(label.get_text().replace(",", "")) for label in axis.get_ticklabels()]
    assert {100, 1000} < set(named) and all(len(str(hertz).rstrip("0")) == 1 for hertz in named)
    np.testing.assert_allclose(60 * (7600 / 60) ** (axis.get_ticklocs() / 47), named, rtol=0.01)


def test_table_1_agrees_with_scikit_learn(comparisons):
    table = tables(classes, comparisons)["table1_berlin_speaker"]
    for system, rows in table.rows.groupby("system"):
        tested = comparisons[0].predictions_of(system)
        pair = tested["label"], tested["predicted"]
        expected = precision_recall_fscore_support(*pair, average=None)
        np.testing.assert_allclose(rows[["precision", "recall", "f1", "support"]].T, expected)
        np.testing.assert_allclose(rows["kappa"], cohen_kappa_score(*pair))
    pair = comparisons[0].predictions_of("lfst")[["label", "predicted"]].T.to_numpy()
    for average in ("macro", "weighted"):
        expected = precision_recall_fscore_support(*pair, average=average)[:3]
        shown = table.shown.set_index("Class").loc[f"{average.title()} average"]
        assert shown.tolist()[:3] == [f"{100 * value:.1f}" for value in expected]


def test_the_majority_class_is_a_row_among_the_scores(comparisons):
    rows = tables(scores, comparisons)["scores_berlin_speaker"].rows.set_index("system")
    assert rows.loc["majority", ["accuracy", "uar"]].tolist() == pytest.approx([10 / 18, 1 / 3])
    assert rows["accuracy"].drop("majority").is_monotonic_decreasing


def test_differences_are_each_system_minus_the_reference(comparisons):
    rows = tables(differences, comparisons)["against_reference_berlin_speaker"].rows.query(
        "metric == 'accuracy'"
    )
    assert set(rows["other"]) == {"lfst"} and len(rows) == 4
    for row in rows.itertuples():
        assert row.difference == pytest.approx(
            accuracy(comparisons[0], row.system) - accuracy(comparisons[0], "lfst")
        )
        assert row.low < row.difference < row.high
    assert rows.set_index("system")["verdict"]["stft"] == "worse"


def test_a_step_is_compared_with_the_last_one_that_ran_and_names_all_changes_since(comparisons):
    found, steps = tables(ablations, comparisons), list(STEPS)
    assert found["ablations_berlin_speaker"].shown[["System", "Verdict on accuracy"]].values.tolist() == [
        ["Frozen LFST", "worse"]
    ]
    first, last = found["steps_berlin_speaker"].shown.to_dict("records")
    assert found["steps_berlin_speaker"].rows["other"].unique().tolist() == [steps[0], steps[2]]
    assert first["Verdict on accuracy"] == "better"
    assert first["Change"] == f"{STEPS[steps[1]]}; {STEPS[steps[2]]}"
    assert last["System"] == "LFST"


@pytest.mark.parametrize(("recipe", "top"), [("default", "lfst"), ("paper", "lfst_step5_cycles")])
def test_the_ladder_never_ends_on_the_recipe_that_it_starts_from(tmp_path, recipe, top):
    names, study = ("lfst+paper", "lfst_step5_cycles", "lfst"), Study(recipe=recipe)
    settings = {name: study.system(name).model_dump(mode="json") for name in names}
    cells = write_full_study(tmp_path, dict.fromkeys(names, 0.7), settings=settings)
    assert tables(ablations, read_comparisons(cells))["steps_corpus_speaker"].rows["system"].iloc[-1] == top


def test_the_protocols_stand_side_by_side(comparisons):
    table = tables(protocols, comparisons)["protocols_berlin"]
    gap = accuracy(comparisons[1], "stft") - accuracy(comparisons[0], "stft")
    assert table.shown.set_index("System")["Gap"]["STFT†"] == f"{100 * gap:+.1f}"
    assert any("STFT 1 of 5" in note for note in table.notes)


def test_speakers_come_hardest_first(comparisons):
    table = tables(speakers, comparisons)["speakers_berlin_speaker"]
    tested = comparisons[0].predictions
    right = (tested["label"] == tested["predicted"]).groupby(tested["speaker"]).mean()
    assert right[table.shown["Speaker"]].round(9).is_monotonic_increasing
    np.testing.assert_allclose(table.rows.groupby("speaker")["accuracy"].mean(), right)


def test_reported_numbers_stand_only_in_columns_that_say_so(comparisons):
    table = tables(literature, comparisons)["table2"]
    row = table.rows.query("system == 'lfst'").set_index("corpus")
    assert row["reported_accuracy"].to_dict() == {"EMO-DB": 0.914, "IEMOCAP": 0.875, "NSPL-CRISE": 0.769}
    measured = row["measured_accuracy_berlin_random"].dropna().to_dict()
    assert measured == {"EMO-DB": pytest.approx(accuracy(comparisons[1], "lfst"))}
    assert all("reported" in name or "measured" in name for name in table.shown.columns[2:])


def test_cost_does_without_the_measure_of_a_diverged_cell(comparisons):
    rows = tables(cost, comparisons)["cost_berlin_random"].rows.set_index("system")
    assert rows.loc["lfst", ["parameters", "latency_ms", "training_seconds"]].tolist() == [64_000, 4, 12]
    assert rows.loc["stft", "training_seconds"] == 12.5
    # A cell's own count is of trained weights alone, and would hide a pretrained encoder.
    assert rows.loc["stft", ["parameters", "latency_ms"]].isna().all()


def test_robustness_has_a_row_for_each_condition(comparisons):
    table = tables(robustness, comparisons)["robustness_berlin_speaker"]
    conditions = [
        "clean",
        "white noise, 10 dB SNR",
        "white noise, 0 dB SNR",
        "simulated telephone",
        "Demo (synthetic)",
    ]
    assert table.shown["Audio"].tolist() == conditions
    assert table.shown["Guessing"].tolist() == ["33.3"] * 5
    rows = table.rows.query("system == 'lfst'")
    assert rows.query("snr_db == 0")["uar"].item() == pytest.approx(1 / 3)
    assert rows.query("condition != 'noise'")["accuracy"].tolist() == pytest.approx(
        [accuracy(comparisons[0], "lfst")] * 3
    )


def test_learned_parameters_stand_beside_the_frozen_twin(comparisons):
    moved = tables(learned, comparisons)["learned_berlin_speaker"].rows.set_index(["system", "parameter"])
    expected = {"frequency": SHIFT, "base_cycles": 0, "order_weights": 0.2}
    assert moved["mean_relative_change"]["lfst"].to_dict() == pytest.approx(expected)
    assert not moved["mean_change"]["lfst_frozen"].any()


def test_the_corpus_is_described_and_the_cells_are_counted(comparisons):
    table = tables(corpora, comparisons)["table5"]
    assert table.shown.values.tolist() == [["berlin", "16", "180", "10", "6.0", "angry, happy and sad"]]
    assert "development corpus" in table.notes[1]
    assert "35 cells, of which 1 diverged" in provenance.sections(comparisons)[0].text


@pytest.mark.parametrize(
    ("clips", "known", "credited"),
    [
        ("all", None, True),
        ("other", None, False),
        ("some", None, False),
        ("some", Openness.AUDIO, True),
        ("other", Openness.PRIVATE, False),
    ],
)
def test_a_corpus_is_credited_for_its_clips_and_not_for_its_layout(tmp_path, clips, known, credited):
    emodb = pd.read_parquet(COMMITTED / "emodb/manifest.parquet", columns=["clip_id", "speaker", "label"])
    manifest = {"all": emodb, "some": emodb[::2], "other": corpus()}[clips]
    cells = write_full_study(tmp_path / "cells", {"lfst": 0.8}, manifest, reader="emodb", seeds=1)
    if known is not None:
        publish(cells, tmp_path / "published", {"corpus": known})
        cells = [cell.entry for cell in read_published(tmp_path / "published")]
    found = read_comparisons(cells)
    table = tables(corpora, found)["table5"]
    assert table.rows["licence"].item() == ("CC BY 4.0" if credited else "")
    assert ("CC BY 4.0" if credited else "not exactly its clips") in table.notes[0]
    captions = [plot.caption for section in utterance.sections(found) for plot in section.items]
    assert captions or known == Openness.PRIVATE
    assert all(("Burkhardt" in text) == credited for text in [" ".join(table.notes), *captions])
