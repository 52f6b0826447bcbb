import io
import sys

import numpy as np
import pytest
import soundfile

from emolet.cli import check
from emolet.cli.main import main
from emolet.corpora.splits import make_split
from emolet.errors import InputError


def crossed(speakers="abc", labels=("angry", "sad"), takes=2):
    return [
        (f"{s}{label}{take}.wav", label, s) for s in speakers for label in labels for take in range(takes)
    ]


def test_a_sound_corpus_is_counted_and_passes(corpus, command, capsys):
    assert command(check, corpus(crossed()[1:]).manifest) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"speaker angry sad (all)", "a 1 2 3", "(all) 5 6 11", "Sample rates: 16,000 Hz (11)"} <= set(
        lines
    )
    assert "Durations: 0.20 to 0.20 s, median 0.20 s, 0.0 min in all" in lines
    assert lines[-1] == "Errors: 0. Warnings: 0."


def test_all_bad_files_are_named_at_once_and_nothing_is_built(tmp_path, corpus, record, built, command):
    faults = {
        "missing": "does not exist",
        "empty": "is empty",
        "header": "is empty",
        "silent": "is silent",
        "cut": "is cut off",
        "text": "is not audio",
        "stereo": "has 2 channels that differ",
        "long": "gives a clip of 61.0 s, and the limit is 60 s",
    }
    settings = corpus([*((f"{name}.wav", "sad", "a") for name in faults), *crossed()])
    (tmp_path / "missing.wav").unlink()
    (tmp_path / "empty.wav").write_bytes(b"")
    record("header.wav", seconds=0)
    soundfile.write(tmp_path / "silent.wav", np.zeros(800), 8000, "ALAW")
    (tmp_path / "cut.wav").write_bytes((tmp_path / "cut.wav").read_bytes()[:1000])
    (tmp_path / "text.wav").write_text("<html>Not found</html>")
    record("stereo.wav", channels=2)
    record("long.wav", seconds=61, rate=8000)

    with pytest.raises(InputError) as refusal:
        built(settings)
    for row, (name, fault) in enumerate(faults.items(), start=2):
        assert f"row {row}: {tmp_path / name}.wav {fault}" in str(refusal.value)
    assert command(check, settings.manifest) == 1


def test_a_table_whose_files_are_all_missing_is_reported(table, command, capsys):
    assert command(check, table("file,label\na.wav,sad\nb.wav,angry").manifest) == 1
    assert capsys.readouterr().out.count("does not exist") == 2


def test_a_typo_is_reported_with_its_row_and_is_only_a_warning(corpus, command, capsys):
    settings = corpus([("1.wav", "Angry", "a"), ("2.wav", "angry ", "b"), ("3.wav", "angray", "c")])
    assert command(check, settings.manifest) == 0
    assert "the label 'angray' may be a typo for 'angry': row 4 (3.wav)" in capsys.readouterr().out


def test_similar_classes_of_similar_size_are_no_typos(corpus, checked):
    assert checked(corpus(crossed(labels=("happy", "unhappy")))).warnings == []


def test_one_class_is_an_error(corpus, checked):
    assert "needs two classes" in checked(corpus(crossed(labels=["sad"]))).errors[0]


def test_confounded_speakers_are_reported(corpus, checked):
    (warning,) = checked(corpus(crossed("ab", ["sad"]) + crossed("cd", ["angry"]))).warnings
    assert "speaker and label are confounded" in warning


def test_a_corpus_without_speakers_is_told_what_its_score_means(corpus, checked):
    (warning,) = checked(corpus([row[:2] for row in crossed()], header="file,label")).warnings
    assert "overstates the accuracy on new speakers" in warning


def test_speakers_stay_as_typed_and_their_spelling_cannot_leak(corpus, checked):
    rows = [(f"{n}.wav", "sad", speaker) for n, speaker in enumerate(["03", "3", "Anna", "anna"])]
    report = checked(corpus(rows))
    assert report.clips["speaker"].tolist() == ["03", "3", "Anna", "anna"]
    assert report.clips["group"].tolist() == ["03", "03", "Anna", "Anna"]
    assert "'03' and '3' are kept as typed" in report.problems()


def test_duplicates_are_reported_and_stay_on_one_side(corpus, record, checked):
    record("copy.flac", like="asad0.wav")
    report = checked(corpus([*crossed(), ("copy.flac", "angry", "a")]))
    (warning,) = report.warnings
    assert "row 4 (asad0.wav), row 14 (copy.flac), labelled sad and angry" in warning
    for seed in range(12):
        part = make_split(report.clips, "random", 4, seed).set_index("clip_id")["part"]
        assert part["copy"] == part["asad0"]


def test_duplicates_under_two_speakers_are_an_error(corpus, record, checked):
    record("copy.wav", like="asad0.wav")
    (error,) = checked(corpus([*crossed(), ("copy.wav", "sad", "b")])).errors
    assert "row 4 (asad0.wav) with speaker 'a' and row 14 (copy.wav) with speaker 'b'" in error


def test_overlapping_spans_of_one_speaker_are_duplicates(corpus, record, checked):
    record("call.wav", seconds=5)
    spans = [("a", "0", "2"), ("a", "1", "3"), ("a", "3", "4"), ("b", "3.5", "5")]
    report = checked(corpus([("call.wav", "sad", *span) for span in spans], "file,label,speaker,start,end"))
    duplicates = dict(zip(report.clips["start"], report.clips["twin"], strict=True))
    assert duplicates == {0: "call@0-2", 1: "call@0-2", 3: "call@3-4", 3.5: "call@3.5-5"}


def test_neither_a_speaker_nor_a_call_is_on_two_sides(corpus, checked):
    pairs = [("ann", "c1"), ("bob", "c1"), ("bob", "c2"), ("cy", "c2"), ("di", "c3")]
    rows = [(f"{n}.wav", "sad", *pair) for n, pair in enumerate(pairs)]
    report = checked(corpus(rows, "file,label,speaker,Call ID"))
    assert report.clips["group"].tolist() == ["c1", "c1", "c1", "c1", "c3"]
    assert "shared groups link the 4 speakers" in report.problems()
    by_call = checked(corpus(rows, "file,label,speaker,Call ID", columns={"speaker": ""})).clips
    assert by_call["speaker"].tolist() == by_call["group"].tolist() == ["c1", "c1", "c2", "c2", "c3"]


def test_a_given_split_that_shares_speakers_is_reported(corpus, checked):
    rows = [(*row, "Test" if row[0] == "asad0.wav" else "training") for row in crossed()]
    (warning,) = checked(corpus(rows, "file,label,speaker,split")).warnings
    assert "speakers in more than one part (a)" in warning


@pytest.mark.parametrize("names", [("03", "3"), ("Spk_01", "spk 1"), ("3.5", "3,50")])
def test_names_that_look_alike_never_part(corpus, checked, names):
    rows = crossed([*names, "x", "y", "z"])
    rows = [(f"{n}.wav", label, f'"{speaker}"', f"c{n // 4}") for n, (_, label, speaker) in enumerate(rows)]
    clips = checked(corpus(rows, "file,label,speaker,call")).clips
    for seed in range(8):
        split = make_split(clips, "speaker", 4, seed)
        assert split.loc[split["speaker"].isin(names), "part"].tolist() in [
            [part] * 8 for part in ("train", "validation", "test")
        ]


def test_a_given_split_that_parts_two_spellings_of_a_speaker_is_reported(corpus, checked):
    rows = [(*row, "test" if row[2] == "03" else "train") for row in crossed(["03", "3", "4"])]
    assert "in more than one part (03, 3)" in checked(corpus(rows, "file,label,speaker,split")).problems()


def test_like_problems_are_summed_up(tmp_path, corpus, record, built, command, capsys):
    kinds = [
        "my clip {n} {word},sad,a,,",
        "it's {word} ({n}).wav,,a,,",
        "{n}.wav,sad,Unknown,,",
        "{n}.wav,sad,a,{word},1",
        "asad0.wav,sad,a,{n},99",
        "bsad0.wav,sad,b,,",
    ]
    words = ["one", "two", "three", "four", "five"] * 4
    rows = [kind.format(n=n, word=word) for kind in kinds for n, word in enumerate(words)]
    settings = corpus(crossed(), "file,label,speaker,start,end")
    settings.manifest.write_text("\n".join([settings.manifest.read_text(), *rows]))

    assert command(check, settings.manifest) == 1
    printed = capsys.readouterr().out
    assert printed.count("error: ") == 5
    assert printed.count("20 like this") == 6
    assert "row 14: " in printed and "also row 15, row 16, row 17, row 18, row 19 and 14 more" in printed
    assert "Errors: 100." in printed
    with pytest.raises(InputError) as refusal:
        built(settings)
    assert str(refusal.value).count("error: ") == 5
    command(check, settings.manifest, "--all")
    assert capsys.readouterr().out.count("error: ") == 100


def test_like_problems_of_folders_are_summed_up(tmp_path, record, local, checked):
    for name in ("a b", "c", "d (1)", "e's", "f"):
        record(f"sad/{name}.wav")
        record(f"angry/{name}.wav", like=f"sad/{name}.wav")
        record(f"{name}.wav")
        (tmp_path / f"sad/{name}.txt").touch()
    problems = checked(local("mine")).problems()
    assert problems.count("5 like this") == 3
    assert f"also {tmp_path}/c.wav, {tmp_path}/d (1).wav" in problems


def test_the_report_prints_on_an_ascii_terminal(corpus, monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", terminal)
    assert main(["check", str(corpus([("1.wav", "müde", "a"), ("2.wav", "wach", "b")]).manifest)]) == 0
    assert rb"m\xfcde" in terminal.buffer.getvalue()
