import os

import pytest

from emolet.corpora.builtin import CORPORA
from emolet.corpora.catalogue import customary_folds
from emolet.corpora.listing import list_recordings
from emolet.corpora.splits import make_split
from emolet.errors import InputError
from tests.corpora.listing import listed


def labelled(settings):
    return listed(settings, "speaker", "label")


def test_emodb_has_german_letters_and_no_laryngograms(record, local):
    for name in ("wav/03a01Aa.wav", "wav/08b10Wb.flac", "lar/03a01Aa.wav", "lar/09a01Na.wav"):
        record(f"emodb/{name}")
    assert labelled(local("emodb")) == [("03a01Aa", "03", "fear"), ("08b10Wb", "08", "anger")]
    listing = list_recordings(local("emodb"), local("emodb").path)
    assert listing.recordings[0].file.parent.name == "wav"
    assert "2 clips where the published corpus has 535" in listing.warnings[0]


def test_ravdess_takes_speech_once(record, local):
    speech, song, video = "03-01-05-01-01-01-12", "03-02-05-01-01-01-12", "01-01-05-01-01-01-12"
    for name in (speech, song, video):
        record(f"Actor_12/{name}.wav")
    record(f"copy/Actor_12/{speech}.wav")
    assert labelled(local("ravdess")) == [(speech, "12", "angry")]
    record(f"copy/Actor_12/{speech}.wav", seconds=0.3)
    with pytest.raises(InputError, match="two versions of one file"):
        labelled(local("ravdess"))


def test_six_folds_of_ravdess_are_those_of_emobox(record, local, built):
    for actor in range(1, 25):
        for emotion in (1, 2):
            record(f"03-01-0{emotion}-01-01-01-{actor:02}.wav")
    manifest = built(local("ravdess")).manifest
    assert customary_folds(local("ravdess"), "random") is None
    folds = customary_folds(local("ravdess"), "speaker")
    splits = [make_split(manifest, "speaker", folds, seed) for seed in range(7)]
    tested = [" ".join(sorted(set(split.query("part == 'test'")["speaker"]))) for split in splits]
    emobox = ["01 11 20 21", "04 10 12 14", "08 09 19 23", "03 05 07 24", "02 15 16 18", "06 13 17 22"]
    assert tested[:6] == emobox
    assert tested[6] not in emobox


def test_iemocap_has_four_classes_and_sessions_as_folds(tmp_path, record, local, built):
    turns = {
        "F_impro01_M000": "exc",
        "F_script01_1_F000": "hap",
        "M_impro05a_F001": "ang",
        "M_impro02_M003": "fru",
    }
    for session in range(1, 6):
        labels = tmp_path / f"Session{session}/dialog/EmoEvaluation"
        (labels / "Categorical").mkdir(parents=True)
        for rest, label in turns.items():
            turn = f"Ses0{session}{rest}"
            dialog = turn.rpartition("_")[0]
            text = (
                "% [START_TIME - END_TIME] TURN_NAME EMOTION [V, A, D]\r\n\r\n"
                f"[6.2901 - 8.2357]\t{turn}\t{label}\t[2.5000, 2.5000, 2.5000]\r\n"
                "C-E2:\tNeutral;\t()\r\nA-E3:\tval 3; act 2; dom  2;\t(blasé)\r\n"
            )
            for name in (f"{dialog}.txt", f"._{dialog}.txt", f"Categorical/{dialog}_e2_cat.txt"):
                (labels / name).write_bytes(text.encode("cp1252"))
            record(f"Session{session}/sentences/wav/{dialog}/{turn}.wav")

    settings = local("iemocap")
    assert labelled(settings)[:3] == [
        ("Ses01F_impro01_M000", "Ses01M", "happy"),
        ("Ses01F_script01_1_F000", "Ses01F", "happy"),
        ("Ses01M_impro05a_F001", "Ses01F", "angry"),
    ]
    manifest = built(settings).manifest
    splits = [make_split(manifest, "speaker", settings.folds, seed) for seed in range(5)]
    tested = sorted(sorted(set(split.query("part == 'test'")["speaker"])) for split in splits)
    assert tested == [[f"Ses0{session}F", f"Ses0{session}M"] for session in range(1, 6)]

    next(tmp_path.rglob("Ses02F_impro01_M000.wav")).unlink()
    with pytest.raises(InputError, match="labels Ses02F_impro01_M000, whose audio is not"):
        built(settings)


def test_cremad_leaves_out_its_soundless_clip_and_knows_lfs_pointers(record, local):
    first = record("AudioWAV/1001_DFA_ANG_XX.wav")
    for name in (
        "AudioWAV/1040_ITH_SAD_X.wav",
        "AudioWAV/1076_MTI_SAD_XX.wav",
        "AudioMP3/1001_DFA_ANG_XX.mp3",
    ):
        record(name)
    assert labelled(local("cremad")) == [
        ("1001_DFA_ANG_XX", "1001", "anger"),
        ("1040_ITH_SAD_X", "1040", "sad"),
    ]
    first.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 72862\n")
    with pytest.raises(InputError, match="git lfs pull"):
        labelled(local("cremad"))


def test_banglaser_has_five_emotions_in_mixed_formats_and_with_duplicates(record, local, checked):
    record("03-01-01-01-01-01-17.wav", rate=44100, like="duplicate")
    record("03-01-01-01-01-03-17.wav", rate=44100, like="duplicate")
    record("03-01-02-01-02-01-01.wav", rate=48000, channels=2)
    record("03-01-03-02-03-02-34.wav", rate=44100, channels=2)
    record("01-01-04-02-03-01-15.wav", rate=48000)
    record("03-01-05-01-01-01-20.flac")
    record("03-01-08-01-01-01-20.wav")  # of RAVDESS
    assert labelled(local("banglaser")) == [
        ("01-01-04-02-03-01-15", "15", "surprised"),
        ("03-01-01-01-01-01-17", "17", "happy"),
        ("03-01-01-01-01-03-17", "17", "happy"),
        ("03-01-02-01-02-01-01", "01", "sad"),
        ("03-01-03-02-03-02-34", "34", "angry"),
        ("03-01-05-01-01-01-20", "20", "neutral"),
    ]
    report = checked(local("banglaser"))
    assert not report.errors
    assert "duplicates" in report.problems()


def test_banglaser_gives_its_misnamed_file_to_the_actor_of_its_folder(record, local):
    record("BanglaSER/Actor 03/03-01-05-01-01-03-03.wav")
    record("BanglaSER/Actor 19/03-01-05-01-01-03-03.wav", seconds=0.3)
    assert labelled(local("banglaser")) == [
        ("03-01-05-01-01-03-03", "03", "neutral"),
        ("03-01-05-01-01-03-19", "19", "neutral"),
    ]


@pytest.mark.parametrize("name", [*(name for name in CORPORA if name != "demo"), "mine"])
def test_a_wrong_folder_is_named(tmp_path, local, name):
    with pytest.raises(InputError, match=tmp_path.name):
        labelled(local(name))


def test_folders_are_classes(tmp_path, record, local):
    for name in ("angry/1.wav", "angry/._1.wav", "sad/deep/1.WAV", "sad/2.mp3", "__MACOSX/sad/3.wav"):
        record(name)
    (tmp_path / "sad/loop").symlink_to(tmp_path)
    assert labelled(local("mine")) == [("2", "", "sad"), ("angry/1", "", "angry"), ("sad/deep/1", "", "sad")]


def test_folders_pass_over_no_audio_in_silence(tmp_path, record, local, checked):
    for name in ("angry/1.wav", "sad/2.wav", "stray.wav"):
        record(name)
    for name in ("sad/memo.m4a", "sad/notes.txt", os.fsdecode(b"sad/m\xfcde.wav")):
        (tmp_path / name).write_text("not for libsndfile")
    problems = checked(local("mine")).problems()
    for problem in (
        "stray.wav has no label",
        "memo.m4a is not audio",
        "notes.txt is left out",
        "not valid text",
    ):
        assert problem in problems


def test_the_sets_of_a_split_are_no_classes(record, local):
    record("train/sad/1.wav")
    record("test/sad/2.wav")
    with pytest.raises(InputError, match="training and test sets, not classes"):
        labelled(local("mine"))
