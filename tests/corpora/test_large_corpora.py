"""`max_clips` and `max_unusable`, which keep a large corpus in hand."""

import numpy as np
import soundfile

from emolet.corpora.listing import list_recordings


def test_a_sample_depends_on_names_alone_and_grows_by_adding(table):
    def sample(numbers, size):
        rows = "".join(f"{number}.wav,{'ab'[number % 2]}\n" for number in numbers)
        settings = table("file,label\n" + rows, max_clips=size)
        return {int(clip.clip_id) for clip in list_recordings(settings, settings.manifest.parent).recordings}

    small = sample(range(400), 100)
    assert len(small) == 100
    assert small == sample(reversed(range(400)), 100) < sample(range(400), 200)
    assert 35 < sum(number < 200 for number in small) < 65
    assert len(sample(range(50), 100)) == 50


def test_a_few_bad_clips_are_left_out_by_name_and_more_are_errors(tmp_path, corpus, record, built, checked):
    rows = [(f"{n}.wav", "ab"[n % 2], f"s{n}", "test" if n > 7 else "train", "German") for n in range(10)]
    soundfile.write(tmp_path / "1.wav", np.zeros(3200), 16000)
    record("3.wav", like="9.wav")

    def settings(share):
        return corpus(rows, "file,label,speaker,split,language", max_unusable=share)

    clips = built(settings(0.2))
    assert clips.manifest["clip_id"].tolist() == list("02456789")
    assert set(clips.manifest["language"]) == {"German"} and not clips.manifest["clustered"].any()
    for name, offset in zip(clips.manifest["clip_id"], clips.manifest["offset"], strict=True):
        original, _ = soundfile.read(tmp_path / f"{name}.wav")
        assert np.corrcoef(clips.audio[offset : offset + 3200], original)[0, 1] > 0.999
    problems = checked(settings(0.2)).problems()
    assert "1.wav is silent" in problems and "row 5 (3.wav) repeats row 11 (9.wav)" in problems
    assert "more clips are bad than `max_unusable: 0.1`" in checked(settings(0.1)).problems()
    assert [len(checked(settings(share)).errors) for share in (0.2, 0.1, None)] == [0, 2, 2]
