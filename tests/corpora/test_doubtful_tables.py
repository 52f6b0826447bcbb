"""Tables that could be read as a wrong corpus give the right one, or an error whose advice settles it."""

import csv
import datetime
import re
import shlex
import zipfile
from dataclasses import replace

import openpyxl
import pandas as pd
import pytest

from emolet.audio.decoding import probe_audio
from emolet.cli import check
from emolet.config.corpus import CorpusSettings
from emolet.corpora.listing import list_recordings
from emolet.errors import InputError

ROWS = range(24)
FILES = [f"clip{n}.wav" for n in ROWS]
LABELS = ["angry", "sad", "neutral"] * 8
SPEAKERS = [str(3 + n // 6) for n in ROWS]
CALLS = [f"c{n // 3}" for n in ROWS]


@pytest.fixture
def listed(tmp_path):
    """List a table of FILES and LABELS with further `columns`, of which short ones repeat."""

    def read(columns, /, **settings):
        for name, cells in (("file", FILES), ("label", LABELS)):
            columns = columns | {name: columns.get(name, cells)}
        with (tmp_path / "labels.csv").open("w", encoding="utf-8", newline="") as stream:
            rows = [[cells[n % len(cells)] for cells in columns.values()] for n in ROWS]
            csv.writer(stream).writerows([columns, *rows])
        return from_file(tmp_path / "labels.csv", **settings)

    return read


def for_training(listing):
    """Further columns become attributes, which only the tables read."""
    return [replace(recording, attributes={}) for recording in listing.recordings]


def from_file(path, **settings):
    listing = list_recordings(CorpusSettings(reader="table", manifest=path, **settings), path.parent)
    listing.recordings.sort(key=lambda recording: recording.row)
    return listing


def values(listing, key):
    assert listing.errors == []
    return [getattr(recording, key) for recording in listing.recordings]


def spans(listing):
    return list(zip(values(listing, "start"), values(listing, "end"), strict=True))


PLACEHOLDERS = [
    "",
    "Unknown",
    "UNK",
    "NA",
    "N/A",
    "n.a.",
    "nan",
    "NULL",
    "-",
    "—",
    "?",
    "#N/A",
    "<NA>",
    "#REF!",
]


@pytest.mark.parametrize("role", ["label", "speaker", "group"])
@pytest.mark.parametrize("placeholder", PLACEHOLDERS)
def test_a_placeholder_is_an_empty_cell(listed, role, placeholder):
    columns = {role: [placeholder, *LABELS[1:]]}
    (error,) = listed(columns).errors
    assert error.startswith(f"row 2 (clip0.wav) has no {role}") and "--drop-incomplete" in error
    assert values(listed(columns, drop_incomplete=True), role) == LABELS[1:]


def test_a_placeholder_can_be_a_real_name_in_one_role(listed):
    columns = {"label": ["Unknown", "None"], "speaker": ["unknown", *SPEAKERS[1:]]}
    (error,) = listed(columns, real_labels=["unknown"]).errors
    assert "no speaker" in error and "--real-speaker='unknown'" in error
    both = listed(columns, real_labels=["unknown"], real_speakers=["unknown"])
    assert (values(both, "label")[:2], values(both, "speaker")[0]) == (["Unknown", "None"], "unknown")


def test_a_placeholder_can_be_dropped_or_merged(listed):
    columns = {"label": ["NA", "sad"], "speaker": ["?", "ann"]}
    assert values(listed(columns, drop_labels=["na"]), "speaker") == ["ann"] * 12
    assert set(values(listed({"label": ["NA", "sad"]}, merge_labels={"NA": "unknown"}), "label")) == {
        "unknown",
        "sad",
    }


def test_a_column_of_placeholders_is_no_column(listed):
    assert set(values(listed({"speaker": ["Unknown", "None", "-1", ""]}), "speaker")) == {""}


@pytest.mark.parametrize("role", ["label", "speaker", "group"])
def test_a_number_has_one_spelling(listed, role):
    assert values(listed({role: ["1", "1.0", "1,00", "2", "2", "2.0"]}), role)[:6] == list("111222")


def test_other_numbers_stay_as_typed(listed):
    names = ["1.1", "1.10", "03", "3", "4.0", "40"]
    assert values(listed({"speaker": names}), "speaker")[:6] == names


@pytest.mark.parametrize(
    "labels",
    [
        ["1.0", "2.75", "4.5"],
        ["1,5", "2", "NA"],
        list("12345"),
        ["-2", "0", "2"],
        ["0", "35", "80"],
        ["3/5", "4/5"],
    ],
)
def test_ratings_are_no_classes_unless_the_user_says_so(listed, labels):
    with pytest.raises(InputError, match=r"ratings, not classes.*--numeric-labels"):
        listed({"label": labels})
    said = listed({"label": labels}, numeric_labels=True, drop_incomplete=True)
    assert set(values(said, "label")) == set(labels) - {"NA"}


def test_ratings_can_be_sorted_into_classes(listed):
    merged = {"1": "low", "2": "low", "4": "high", "5": "high"}
    listing = listed({"label": ["1.0", "2", "3", "4", "5"]}, merge_labels=merged, drop_labels=["3"])
    assert values(listing, "label")[:4] == ["low", "low", "high", "high"]


@pytest.mark.parametrize(
    ("labels", "warnings"), [("0123456", 1), (["01", "02", "05", "08"], 1), ("123", 1), ("01", 0)]
)
def test_codes_are_classes(listed, labels, warnings):
    listing = listed({"label": labels})
    assert (set(values(listing, "label")), len(listing.warnings)) == (set(labels), warnings)


def test_a_header_tells_codes_from_ratings(listed):
    assert set(values(listed({"class_id": "12345"}, columns={"label": "class_id"}), "label")) == set("12345")
    with pytest.raises(InputError, match="ratings"):
        listed({"arousal": "01234"}, columns={"label": "arousal"})


@pytest.mark.parametrize(
    "label",
    [
        '[{"start": 0.1, "labels": ["sad"]}]',
        "['sad']",
        "{'sad': 1}",
        "('sad', 'angry')",
        "[0.1 0.9]",
        "sad;angry",
        "3;4;2",
    ],
)
def test_lists_are_no_classes(listed, label):
    with pytest.raises(InputError, match=r"lists or JSON.*row 2 \(clip0.wav\).*--real-label"):
        listed({"label": [label, *LABELS[1:]]})
    assert values(listed({"label": [label, *LABELS[1:]]}, real_labels=[label]), "label")[0] == label


def test_punctuation_alone_makes_no_list(listed):
    labels = ["[laughter]", "tired, flat", "happy/excited", "sad (mild)", ":)"]
    assert values(listed({"label": labels}), "label")[:5] == labels


NAMES = [["anna", "ben", "Xiu", "Ngozi"][n // 6] for n in ROWS]
SURNAMES = [["Okafor", "Schmidt", "Nguyen", "Rossi"][n // 6] for n in ROWS]
CODES = [f"F0{speaker}" for speaker in SPEAKERS]


@pytest.mark.parametrize("others", [{}, {"call": CALLS}, {"speaker": [""]}])
@pytest.mark.parametrize(
    ("name", "cells"),
    [
        *(
            (name, SPEAKERS)
            for name in ("SpkrID", "talker", "actor_no", "Agent", "source speaker", "Sprecher")
        ),
        *((name, SPEAKERS) for name in ("client_id", "col3", "PID")),
        *((name, SURNAMES) for name in ("Speakers", "actors", "Speaker (anonymised)", "speaker_hash")),
        *((name, SURNAMES) for name in ("speaker_uuid", "voice_talent", "spoken_by", "Surname", "voice")),
        ("Mitarbeiter", NAMES),
        ("Kennung", CODES),
    ],
)
def test_a_column_of_speakers_is_not_passed_over(listed, name, cells, others):
    columns = {name: cells} | others
    with pytest.raises(InputError, match=f"'{re.escape(name)}' may name the speakers"):
        listed(columns)
    assert values(listed(columns, columns={"speaker": name}), "speaker") == cells
    assert set(values(listed(columns, columns={"speaker": ""}), "speaker")) == {""}


def test_files_that_are_named_after_a_column_show_its_speakers(listed):
    files = [f"wav/0{speaker}a{n}.wav" for n, speaker in enumerate(SPEAKERS)]
    with pytest.raises(InputError, match="'Kennung' may name the speakers"):
        listed({"file": files, "Kennung": SPEAKERS})


def test_speakers_within_one_file_are_not_passed_over(listed):
    turns = {"file": ["call.wav"], "start": list(ROWS), "duration": [1], "talker": ["A", "B"]}
    with pytest.raises(InputError, match="'talker' may name the speakers"):
        listed(turns)


def test_a_second_column_of_speakers_matters_if_it_links_the_first(listed):
    with pytest.raises(InputError, match=r"'actor' may name.*if not, with --column speaker=speaker"):
        listed({"speaker": CALLS, "actor": SPEAKERS})
    assert values(listed({"speaker": SPEAKERS, "speaker_name": NAMES}), "speaker") == SPEAKERS


HARMLESS = {
    "": [str(n % 8) for n in ROWS],
    "id": [str(n) for n in ROWS],
    "gender": ["f", "m", "d"],
    "speaker_age": ["23", "31", "45", "52"],
    "year": ["2021", "2022", "2023", "2024"],
    "transcript": ["Yes", "No", "Well, I do not know", "Hello"],
    "duration": ["1.5", "2", "3", "4"],
    "notes": ["", "noisy", "ok", "ask Anna"],
    "date": ["2024-01-01", "2024-01-02", "2024-02-01", "2024-03-01"],
    "time": ["14:32", "09:10", "11:11", "12:00"],
    "annotator": ["anna", "ben", "tom", "eve"],
    "sentence id": ["a01", "a02", "a04", "b01"],
    "label_id": ["0", "1", "2"],
    "r2": ["sad", "sad", "angry", "happy"],
    "noise": ["low", "mid", "high", "none"],
    "quality": ["1", "2", "3", "4"],
    "jitter": ["0.01", "0.02"],
    "shimmer": ["0.1", "0.2"],
    "f0_min": ["80", "90"],
    "f0_max": ["200", "300"],
    "from": ["4930111", "4930999"],
    "to": ["4930555"],
    "age range": ["20-30", "30-40"],
}


@pytest.mark.parametrize("voices", [{}, {"speaker": SPEAKERS}, {"call": CALLS}])
def test_harmless_columns_change_nothing(listed, voices):
    plain = listed(voices).recordings
    assert len(plain) == 24
    assert for_training(listed(HARMLESS | voices)) == plain


@pytest.fixture
def audio(record):
    """FILES, each of 2 s."""
    return [record(file, seconds=2) for file in FILES]


@pytest.mark.parametrize("voices", [{}, {"speaker": SPEAKERS}])
@pytest.mark.parametrize(
    "columns",
    [
        HARMLESS,
        *({name: ["60", "75"], "Duration": ["2"]} for name in ("Size in KB", "words in clip", "cm from mic")),
        {"length in samples": ["32000"], "duration": ["2"]},
        {"start_length": ["1"]},
        {"quality": ["1", "2"], "n_samples": ["32000"]},
        {"recorded": ["10:05", "10:20"], "uploaded": ["14:05"]},
        {"call_start": ["10:05:00"], "call_end": ["10:05:40"]},
        *({a: ["1", "2"], b: ["3", "4", "5"]} for a, b in (("A", "V"), ("p1", "p2"), ("min", "max"))),
        *({a: ["0.1"], b: ["0.8"]} for a, b in (("p1", "p2"), ("min", "max"))),
        {"native speaker": ["yes", "no"], "second speaker": ["Y", "N"], "num_speakers": ["1", "2"]},
        {"tone of voice": ["warm", "flat"], "voice": ["modal", "breathy", "creaky", "modal"]},
    ],
)
def test_harmless_columns_change_nothing_beside_audio(listed, audio, columns, voices):
    assert for_training(listed(columns | voices)) == listed(voices).recordings


@pytest.mark.parametrize(
    ("start", "end", "per_second"),
    [
        *((*pair.split("/"), 1) for pair in ("t_on/t_off", "utt_on/utt_off", "seg_s/seg_e", "cut_a/cut_b")),
        *((*pair.split("/"), 1) for pair in ("turn_st/turn_ed", "inicio/final", "min/max")),
        *(("first_sample", "last_sample", per_second) for per_second in (1, 16_000)),
        ("cut_a", "cut_b", 1000),
    ],
)
@pytest.mark.parametrize("last", [1.3, 9])
def test_rising_numbers_that_fit_their_files_may_be_spans(listed, audio, start, end, per_second, last):
    ends = [1 + n / 100 for n in ROWS[:-1]] + [last]
    columns = {start: [f"{0.2 * per_second:g}"], end: [f"{time * per_second:g}" for time in ends]}
    with pytest.raises(InputError, match=f"may give spans.*--column start={start} --column end={end} "):
        listed(columns)
    assert set(spans(listed(columns, columns={"start": "", "end": ""}))) == {(None, None)}


def test_few_files_are_opened_and_only_for_rising_numbers(listed, audio, monkeypatch):
    opened = []
    monkeypatch.setattr("emolet.audio.decoding.probe_audio", lambda f: opened.append(f) or probe_audio(f))
    listed({"A": ["1", "5"], "V": ["3"]})
    assert not opened
    listed({"A": ["1", "2"], "V": ["3"]})
    assert len(opened) == 5


@pytest.mark.parametrize(
    ("columns", "span"),
    [
        ({"Start (mm:ss)": "0:00.2", "End (mm:ss)": "0:01.2"}, (0.2, 1.2)),
        ({"onset": "0.2", "offset": "1.2"}, (0.2, 1.2)),
        ({"begin_ms": "200", "end_ms": "1200"}, (0.2, 1.2)),
        ({"StartTimeMs": "200", "DurationMs": "1000"}, (0.2, 1.2)),
        ({"start": "0.2", "duration": "1"}, (0.2, 1.2)),
        ({"offset": "0.2", "duration": "1"}, (0.2, 1.2)),
        ({"start": "0.2", "end": "1.2", "duration": "60"}, (0.2, 1.2)),
        ({"start": "P0DT0H0M0.2S", "end": "P0DT0H1M1.5S"}, (0.2, 61.5)),
        ({"start": "0 days 23:59:59", "end": "1 day, 0:00:01"}, (86_399, 86_401)),
        ({"start": "0 days", "end": "NaT"}, (None, None)),
        ({"start": "0.5", "end": "NaT"}, (0.5, None)),
        ({"start": "NA", "end": "NA"}, (None, None)),
    ],
)
def test_spans_are_read(listed, columns, span):
    assert set(spans(listed({name: [cell] for name, cell in columns.items()}))) == {span}


@pytest.mark.parametrize(
    "columns",
    [
        {"t0": "0.2", "t1": "1.2"},
        {"tmin": "0,2", "tmax": "1,2"},
        {"In": "00:00:00.200", "Out": "00:00:01.200"},
        {"utt_start_ms": "200", "utt_end_ms": "1200"},
        {"segstart": "0.2", "length": "1"},
        {"a": "0.2", "b": "1.2"},
        {"alku": "0:00.2", "loppu": "0:01.2"},
    ],
)
def test_columns_of_spans_are_not_passed_over(listed, columns):
    columns = {name: [cell] for name, cell in columns.items()}
    with pytest.raises(InputError, match="may give spans") as refusal:
        listed(columns)
    advised = dict(re.findall(r"--column (\w+)=(\w+)", str(refusal.value)))
    assert set(spans(listed(columns, columns=advised))) == {(0.2, 1.2)}
    assert set(spans(listed(columns, columns={"start": "", "end": ""}))) == {(None, None)}


@pytest.mark.parametrize(
    "columns", [{"TC In": ["00:00:00:05"], "TC Out": ["00:00:01:05"]}, {"when": ["0:01 - 0:03"]}]
)
def test_spans_that_cannot_be_read_are_not_passed_over_either(listed, columns):
    with pytest.raises(InputError, match="may give spans"):
        listed(columns)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("index", [["file", "start", "end"], None])
def test_spans_are_read_as_audformat_and_pandas_write_them(tmp_path, suffix, index):
    starts, ends = (pd.to_timedelta(times, "s") for times in ([0.2, 0, 61.5], [1.2, None, None]))
    frame = pd.DataFrame({"file": FILES[:3], "start": starts, "end": ends, "emotion": LABELS[:3]})
    frame = frame.set_index(index) if index else frame
    path = tmp_path / f"labels.{suffix}"
    (frame.to_csv if suffix == "csv" else frame.to_excel)(path)
    assert spans(from_file(path)) == [(0.2, 1.2), (None, None), (61.5, None)]


def workbook(path, *rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path)
    return path


def test_excel_durations_are_read(tmp_path):
    row = ["a.wav", "sad", datetime.timedelta(seconds=0.25), datetime.timedelta(hours=25)]
    path = workbook(tmp_path / "labels.xlsx", ["file", "label", "start", "end"], row)
    assert spans(from_file(path)) == [(0.25, 90_000)]


def store(path, value):
    """Give each formula a stored value, which openpyxl cannot."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, re.sub(r"</f><v ?(/>|></v>)", f"</f><v>{value}</v>", text))


@pytest.mark.parametrize("role", ["speaker", "call", "start", "channel"])
@pytest.mark.parametrize("stored", ["", "0"])
def test_a_formula_without_a_value_is_not_an_empty_cell(tmp_path, role, stored):
    others = ["end"] if role == "start" else []
    path = workbook(tmp_path / "labels.xlsx", ["file", "label", role, *others], ["a.wav", "sad", "=LEN(A2)"])
    store(path, stored)
    (error,) = from_file(path).errors
    assert error.startswith("row 2: a formula with no stored value")


def test_a_formula_with_a_value_or_without_a_role_is_fine(tmp_path, listed):
    path = workbook(tmp_path / "labels.xlsx", ["file", "label", "speaker"], ["a.wav", "sad", "=LEN(A2)"])
    store(path, 5)
    assert values(from_file(path), "speaker") == ["5"]
    workbook(path, ["file", "label", "letters"], ["a.wav", "sad", "=LEN(A2)"])
    assert values(from_file(path), "label") == ["sad"]


def test_a_formula_in_a_text_table_is_no_speaker(listed):
    (error,) = listed({"speaker": ["=LEFT(A2,2)", *SPEAKERS[1:]]}).errors
    assert error.startswith("row 2: a formula with no stored value")


def test_the_advice_can_be_pasted_and_the_workflow_refuses_the_same(corpus, built, command, capsys):
    settings = corpus(list(zip(FILES, LABELS, SPEAKERS, strict=True)), "file,label,Who's voice")
    with pytest.raises(InputError, match="may name the speakers") as refusal:
        built(settings)
    advice = re.search("say so with (.*?) or the", str(refusal.value))[1]
    assert command(check, settings.manifest, *shlex.split(advice)) == 0
    assert "Speakers: 4." in capsys.readouterr().out
