"""Folders whose top level may be something other than classes."""

import itertools

import pytest

from emolet.corpora.listing import list_recordings
from emolet.errors import InputError

EMOTIONS = ["angry", "sad", "neutral"]
PEOPLE = ["Xiu", "Ngozi", "Tariq"]


@pytest.fixture
def listed(tmp_path, local):
    """List a tree with every combination of the names at each of its `levels`."""

    def read(*levels, files=("1.wav", "2.wav"), **settings):
        for path in itertools.product(*levels, files):
            file = tmp_path.joinpath(*path)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        return list_recordings(local("mine", **settings), tmp_path)

    return read


def test_a_video_beside_its_extracted_sound_is_no_second_clip(listed):
    listing = listed(EMOTIONS, files=("1.wav", "1.mp4", "2.mp4"))
    assert [clip.file.name for clip in listing.recordings] == ["1.wav", "2.mp4"] * 3
    assert len(listing.warnings) == 3 and all("1.mp4 is left out" in one for one in listing.warnings)


@pytest.mark.parametrize(
    ("levels", "layout"),
    [
        ((PEOPLE, EMOTIONS), "speaker/label"),
        ((PEOPLE, ["ja", "nein"]), "speaker/label"),
        ((["s1", "s2"], EMOTIONS), "speaker/label"),
        ((["train", "test"], EMOTIONS), "split/label"),
        ((["train", "test"], EMOTIONS, ["F01", "M02"]), "split/label/speaker"),
        ((["wav"], EMOTIONS), "any/label"),
    ],
)
def test_the_layout_that_an_error_names_reads_the_folders(tmp_path, listed, levels, layout):
    with pytest.raises(InputError, match=f"If so, say so with --layout {layout} "):
        listed(*levels)
    listing = listed(*levels, layout=layout)
    assert (listing.errors, listing.warnings) == ([], [])
    for clip in listing.recordings:
        said = {"label": clip.label, "speaker": clip.speaker, "split": clip.part, "any": "wav"}
        assert tmp_path.joinpath(*map(said.get, layout.split("/"))) == clip.file.parent


@pytest.mark.parametrize(
    ("folders", "files"),
    [
        (["Actor_01", "Actor_02"], ["1.wav"]),
        (["03", "08", "09"], ["1.wav"]),
        (["S1", "S2"], ["1.wav"]),
        (["01_F", "02_M"], ["1.wav"]),
        (["01_anna", "02_ben"], ["1.wav"]),
        (["0", "1", "2"], ["angry_1.wav", "sad_1.wav"]),
        (["anna", "ben", "Ngozi"], ["1.wav"]),
        (PEOPLE, ["angry_1.wav", "sad_1.wav"]),
    ],
)
def test_speakers_are_no_classes_unless_the_user_says_so(listed, folders, files):
    with pytest.raises(InputError, match=r"seem to be speakers, not classes.*--layout label "):
        listed(folders, files=files)
    assert {clip.label for clip in listed(folders, files=files, layout="label").recordings} == set(folders)


def test_parts_are_no_classes(listed):
    with pytest.raises(InputError, match="training and test sets, not classes"):
        listed(["train", "test"])


@pytest.mark.parametrize(
    ("levels", "warning"),
    [
        ((EMOTIONS,), ""),
        ((["1_angry", "2_sad"],), ""),
        ((["cat", "dog"],), "are read as classes"),
        ((["class0", "class1"],), "are read as classes"),
        ((["0", "1", "2"],), "are read as classes"),
        ((["Q1", "Q2", "Q3"],), "are read as classes"),
        ((["01_low", "02_mid", "03_high"],), "are read as classes"),
        ((["low", "mid", "max"],), "are read as classes"),
        ((["cat", "dog"], ["0", "1", "2"]), "--layout label/speaker"),
        ((EMOTIONS, PEOPLE), "--layout label/speaker"),
        ((["cat", "dog"], ["s1", "s2"]), "--layout label/speaker"),
    ],
)
def test_classes_at_the_top_need_no_layout(listed, levels, warning):
    listing = listed(*levels)
    assert {clip.label for clip in listing.recordings} == set(levels[0])
    assert [warning in text for text in listing.warnings] == ([True] if warning else [])


def test_a_layout_passes_over_no_file_and_no_unknown_speaker(listed):
    listed(["train"], layout="label", files=["stray.wav"])
    listed(["spare"], ["ann"], ["sad"], layout="label", files=["1.wav"])
    errors = listed(
        ["test"], ["ann", "unknown"], ["sad"], files=["1.wav"], layout="split/speaker/label"
    ).errors
    faults = ["too few folders", "'spare', which is not train", "no speaker, only the placeholder 'unknown'"]
    assert [sum(fault in error for error in errors) for fault in faults] == [1, 1, 1]
