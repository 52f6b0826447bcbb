"""The study's keys `reference` and `names`."""

import pandas as pd
import pytest

from emolet.config.builtin import SYSTEMS
from emolet.config.presentation import Presentation
from emolet.config.study import PROTOCOLS, Study
from emolet.errors import InputError
from emolet.evaluation.comparisons import read_comparisons
from emolet.evaluation.names import PROTOCOL_NAMES, system_name
from emolet.pipeline.plan import plan_study
from emolet.report.result_tables import write_tables
from emolet.report.sections import differences
from emolet.store.published import with_published_names
from tests.evaluation.study import write_study


def test_all_that_is_built_in_has_a_display_name_of_its_own():
    names = {system_name(system, {}) for system in SYSTEMS}
    assert len(names) == len(SYSTEMS) and not names & set(SYSTEMS) and set(PROTOCOLS) <= set(PROTOCOL_NAMES)
    assert system_name("lfst+paper+lr0.001", {"lfst": "LFST (ours)"}) == "LFST (ours, paper recipe, LR 0.001)"


def test_tables_show_the_names_and_csv_files_keep_the_keys(tmp_path):
    cells = write_study(tmp_path, {"stft": 0.5, "lfst": 0.9, "a": 0.5, "b": 0.5}, dataset="emodb", seeds=2)
    names = {"lfst": "LFST (ours)", "a": "Twin", "b": "Twin", "speaker": "SI"}
    text = write_tables(cells, tmp_path, Presentation(names=names))
    rows = [line.split("  ")[0] for line in text.splitlines() if "] " in line]
    assert (
        rows == ["STFT", "LFST (ours)", "Twin (a)", "Twin (b)"]
        and "EMO-DB" in text
        and "Protocol: SI" in text
    )
    assert pd.read_csv(tmp_path / "table3.csv")["system"].tolist() == ["stft", "lfst", "a", "b"]


def test_the_reference_is_chosen_also_among_the_variants_of_a_large_study(tmp_path):
    systems = {"lfst": 0.9, "lfst+paper": 0.5, **{f"own{number}": 0.5 for number in range(9)}}
    cells = write_study(tmp_path / "a", systems, seeds=2)
    cells += write_study(tmp_path / "b", {"stft": 0.2, "lfst": 0.9}, dataset="without", seeds=2)
    found = differences.sections(read_comparisons(cells, Presentation(reference="lfst+paper")))
    assert [set(section.items[1].rows["other"]) for section in found] == [{"lfst+paper"}, {"lfst"}]
    assert found[1].items[1].shown["Δ accuracy"][0].startswith("\N{MINUS SIGN}")
    with pytest.raises(InputError, match=r"reference.*did you mean 'lfst'"):
        read_comparisons(cells, Presentation(reference="lsft"))


def test_names_and_the_reference_retrain_nothing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plain, named = (
        plan_study(Study()),
        plan_study(Study(reference="stft", names={"lfst": "Ours", "demo": "Toy"})),
    )
    assert list(plain.jobs) == list(named.jobs) and plain.cell_list() == named.cell_list()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"reference": "whisper"}, "reference: it must be a system of the study"),
        ({"names": {"lsft": "Ours"}}, "names: unknown .* 'lsft'; did you mean 'lfst'"),
        ({"names": {"lfst": " "}}, "names.lfst"),
    ],
)
def test_a_mistake_shows_before_any_work(keys, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        plan_study(Study.parse(keys))


def test_a_study_overrides_the_names_of_published_cells(tmp_path):
    (tmp_path / "names.json").write_text('{"reference": "a", "names": {"a": "A", "b": "B"}}')
    shown = with_published_names(Presentation(names={"b": "Mine"}), tmp_path)
    assert shown == Presentation(reference="a", names={"a": "A", "b": "Mine"})
    (tmp_path / "names.json").write_text("names: [")
    with pytest.raises(InputError, match=r"names\.json"):
        with_published_names(Presentation(), tmp_path)
