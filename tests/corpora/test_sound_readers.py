"""The corpora of the K-transform paper, on small copies in their official layouts."""

import h5py
import numpy as np
import pytest

from emolet.corpora.catalogue import customary_folds
from emolet.corpora.digests import corpus_contents
from emolet.corpora.listing import list_recordings
from emolet.corpora.splits import make_split
from emolet.errors import InputError
from tests.corpora.listing import listed


def peak_hz(clips, row):
    offset, samples = clips.manifest.loc[row, ["offset", "samples"]]
    return np.abs(np.fft.rfft(clips.audio[offset : offset + samples])).argmax() * clips.sample_rate / samples


def test_fsdd_tests_on_its_first_five_takes(record, local):
    for name in ("0_theo_4", "0_theo_5", "9_lucas_40"):
        record(f"fsdd-1.0.10/recordings/{name}.wav")
    assert listed(local("fsdd"), "label", "speaker", "part") == [
        ("0_theo_4", "0", "theo", "test"),
        ("0_theo_5", "0", "theo", "train"),
        ("9_lucas_40", "9", "lucas", "train"),
    ]


def test_audiomnist_has_its_authors_splits(record, local, checked):
    for speaker in range(1, 61):
        record(f"AudioMNIST-master/data/{speaker:02}/{speaker % 2}_{speaker:02}_0.wav", seconds=0.02)
    clips = checked(local("audiomnist")).clips

    def speakers(protocol, seed, part):
        split = make_split(clips, protocol, customary_folds(local("audiomnist"), protocol), seed)
        return set(split.loc[split["part"] == part, "speaker"].astype(int))

    first = {26, 52, 60, 18, 32, 42, 5, 13, 22, 33, 45, 51}
    last = {12, 47, 59, 15, 27, 41, 4, 11, 21, 31, 44, 50}
    assert speakers("official", 3, "test") == speakers("speaker", 0, "test") == first
    assert speakers("official", 3, "validation") == speakers("speaker", 4, "test") == last
    assert speakers("speaker", 1, "test") == {28, 56, 7, 19, 35, 1, 6, 16, 23, 34, 46, 53}


def test_speech_commands_follows_its_lists_in_any_format_and_either_version(tmp_path, record, local):
    for name in ("no/aa_nohash_0.flac", "yes/aa_nohash_0.wav", "yes/aa_nohash_0.flac", "yes/bb_nohash_0.wav"):
        record(name)
    record("yes/cc_nohash_1.wav")
    record("_background_noise_/white_noise.wav")
    (tmp_path / "testing_list.txt").write_bytes(b"no/aa_nohash_0.wav\r\nyes/aa_nohash_0.wav\r\n")
    (tmp_path / "validation_list.txt").write_text("yes/bb_nohash_0.wav\nup/absent_nohash_0.wav\n")
    settings = local("speech_commands")
    assert listed(settings, "label", "speaker", "part") == [
        ("bb_nohash_0", "yes", "bb", "validation"),
        ("cc_nohash_1", "yes", "cc", "train"),
        ("no/aa_nohash_0", "no", "aa", "test"),
        ("yes/aa_nohash_0", "yes", "aa", "test"),
    ]
    assert "64,721" in list_recordings(settings, tmp_path).warnings[0]
    record("visual/aa_nohash_0.wav")
    assert "105,829" in list_recordings(settings, tmp_path).warnings[0]
    (tmp_path / "testing_list.txt").write_text("no/aa_nohash_0.wav\nyes\\aa_nohash_0.wav\n")
    with pytest.raises(InputError, match=r"testing_list\.txt, line 2"):
        listed(settings)


def test_fsdkaggle_takes_the_scoring_clips_and_names_missing_ones(tmp_path, record, local, checked):
    for name in ("train/0000000a.wav", "train/0000000b.flac", "test/0000000c.wav", "test/0000000d.wav"):
        record(f"FSDKaggle2018.audio_{name}", rate=44100)
    (meta := tmp_path / "FSDKaggle2018.meta").mkdir()
    train, test = meta / "train_post_competition.csv", meta / "test_post_competition_scoring_clips.csv"
    train.write_text(
        "fname,label,manually_verified,freesound_id,license\n"
        "0000000a.wav,Hi-hat,0,1,Attribution\n0000000b.wav,Bark,1,2,Creative Commons 0\n"
    )
    test.write_text("fname,label,usage,freesound_id,license\n0000000c.wav,Bark,Private,3,Attribution\n")
    assert listed(local("fsdkaggle2018"), "label", "part") == [
        ("0000000a", "Hi-hat", "train"),
        ("0000000b", "Bark", "train"),
        ("0000000c", "Bark", "test"),
    ]
    with pytest.raises(InputError, match=r"protocols: \[official\]"):
        make_split(checked(local("fsdkaggle2018")).clips, "speaker", 3, 0)
    next(tmp_path.rglob("0000000a.wav")).unlink()
    assert "audio_train/0000000a.wav does not exist" in checked(local("fsdkaggle2018")).problems()
    test.write_text("label,fname\nBark,0000000c.wav\n")
    with pytest.raises(InputError, match="columns fname and label"):
        listed(local("fsdkaggle2018"))


def test_birdvox_keeps_its_high_calls_and_tests_on_whole_units(tmp_path, local, built, checked):
    time = np.arange(12_000) / 24_000
    for unit in (1, 2, 10):
        with h5py.File(tmp_path / f"BirdVox-70k_unit{unit:02}.hdf5", "w") as content:
            for label, hertz in enumerate((500 + 2 * unit, 10_000 + 2 * unit)):
                # Far below what counts as silence in an audio file.
                wave = 1e-6 * np.sin(2 * np.pi * hertz * time, dtype=np.float32)
                content[f"waveforms/unit{unit:02}_00000{label}000_{hertz:05}_{label}"] = wave
    clips = built(local("birdvox"))
    assert clips.manifest["label"].tolist() == ["no_call", "call"] * 3
    assert [peak_hz(clips, row) for row in range(6)] == [502, 10_002, 504, 10_004, 520, 10_020]
    assert clips.manifest["original"].is_unique
    assert set(make_split(clips.manifest, "speaker", 3, 0).groupby("speaker")["part"].nunique()) == {1}

    with h5py.File(tmp_path / "BirdVox-70k_unit01.hdf5", "a") as content:
        content["waveforms/unit01_9_9_1"] = [0.0, np.nan]
        content["waveforms/unit01_8_8_1"] = "text"
        content["waveforms/readme"] = [1.0]
    errors = "\n".join(checked(local("birdvox")).errors)
    assert errors.count("is not one row of finite numbers") == 2
    assert "'readme', whose name ends in neither" in errors
    (tmp_path / "BirdVox-70k_unit02.hdf5").write_text("a login page")
    with pytest.raises(InputError, match=r"unit02\.hdf5 is not an HDF5 file"):
        listed(local("birdvox"))


@pytest.fixture
def docc10(tmp_path, local):
    """Row r is a tone of (r + 1) times 25 kHz, and the ids are in another order than the rows."""
    (folder := tmp_path / "DOCC10_train").mkdir()
    tones = np.sin(2 * np.pi * np.outer([25e3, 50e3, 75e3], np.arange(8192) / 200e3))
    np.save(folder / "DOCC10_Xtrain.npy", tones)
    (folder / "DOCC10_Xtrain_IDS.csv").write_text("20962,0\n20960,1\n20961,2\n")
    (folder / "DOCC10_Ytrain.csv").write_text("ID,TARGET\n20960,GG\n20961,PM\n20962,ZC\n")
    return local("docc10")


def test_docc10_finds_each_row_by_its_id_at_200_khz(tmp_path, docc10, built):
    clips = built(docc10)
    assert clips.manifest["label"].tolist() == ["GG", "PM", "ZC"]
    assert [peak_hz(clips, row) for row in range(3)] == [50e3, 75e3, 25e3]

    ids, before = next(tmp_path.rglob("*IDS.csv")), corpus_contents(docc10, docc10.path, tmp_path / ".cache")
    np.savetxt(ids, [(20962, 0), (20960, 1), (20961, 2)], delimiter=",")
    assert corpus_contents(docc10, docc10.path, tmp_path / ".cache") == before
    ids.write_text("20962,1\n20960,0\n20961,2\n")
    assert corpus_contents(docc10, docc10.path, tmp_path / ".cache") != before


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ("20960,0\n20961,1\n", "line 4: .* gives no row for the id 20962"),
        ("20960,0\n20961,-1\n", "line 2: '-1' is not a whole number"),
        ("20960;0\n", "line 1: .* is not as in the published file"),
        ("20960,0\n20961,7\n20962,8\n", r"clip 20961\) cannot be read"),
    ],
)
def test_docc10_names_a_bad_id(tmp_path, docc10, built, ids, message):
    next(tmp_path.rglob("*IDS.csv")).write_text(ids)
    with pytest.raises(InputError, match=message):
        built(docc10)


def test_docc10_loads_no_pickle(tmp_path, docc10, built):
    np.save(next(tmp_path.rglob("*.npy")), np.array([[1.0], [], None], dtype=object))
    with pytest.raises(InputError, match="Python objects"):
        built(docc10)
