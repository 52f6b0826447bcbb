import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.metrics import accuracy_score, confusion_matrix, recall_score

from emolet.cli.main import main
from emolet.store.heard_clips import among, pack_digests
from emolet.store.model_file import read_contents, write_contents
from tests.small_corpus import COLUMNS, RATE, buzz


@pytest.fixture
def table(small_corpus):
    rows = pd.read_csv(small_corpus)
    return rows.assign(file=[str(small_corpus.parent / file) for file in rows["file"]])


@pytest.fixture
def tested(model):
    return pd.read_parquet(model.with_name("predictions.parquet"))


@pytest.fixture
def evaluate(model, tmp_path, capsys):
    """Returns all that was printed. The files are in out/."""

    def run(rows, *options, model=model, status=0):
        rows.to_csv(tmp_path / "labels.csv", index=False)
        words = [model, tmp_path / "labels.csv", "-o", tmp_path / "out", *options]
        assert main(["evaluate", *map(str, words)]) == status
        return "".join(capsys.readouterr())

    return run


def edited(model, path, **changes):
    contents = read_contents(model)
    write_contents(path, contents._replace(header=contents.header | changes))
    return path


def test_the_test_set_gets_the_cells_predictions_and_their_scores(evaluate, table, tested, tmp_path):
    rows = table[table["speaker"].isin(tested["speaker"])].copy()
    rows.iloc[0, 1] = "high"
    assert "warning" not in evaluate(rows[::-1])
    found = pd.read_csv(tmp_path / "out/predictions.csv")
    np.testing.assert_allclose(found[COLUMNS], tested[COLUMNS], atol=1e-4)
    (scores,) = pd.read_csv(tmp_path / "out/scores.csv").to_dict("records")
    pair = rows["label"], tested["predicted"]
    assert scores["accuracy"] == pytest.approx(accuracy_score(*pair)) and scores["resampled"] == "speakers"
    assert scores["uar"] == pytest.approx(recall_score(*pair, average="macro"))
    assert (pd.read_csv(tmp_path / "out/confusion.csv", index_col=0) == confusion_matrix(*pair)).all(
        axis=None
    )
    assert set(pd.read_csv(tmp_path / "out/speakers.csv")["speaker"]) == set(tested["speaker"])


def test_a_renamed_copy_of_a_training_clip_gives_away_its_speaker(evaluate, table, tested, tmp_path):
    is_new = table["speaker"].isin(tested["speaker"])
    soundfile.write(tmp_path / "copy.flac", *soundfile.read(table["file"][~is_new].iloc[0], dtype="int16"))
    soundfile.write(tmp_path / "later.wav", buzz(110, 0.5, np.random.default_rng(1)), RATE)
    more = pd.DataFrame({"file": ["copy.flac", "later.wav"], "label": "low", "speaker": "Ann"})
    output = evaluate(pd.concat([table[is_new], more]))
    assert "trained on 1 of these" in output and "copy.flac" in output and "score lower: Ann\n" in output
    scores = pd.read_csv(tmp_path / "out/scores.csv", index_col="subset")["clips"] - is_new.sum()
    assert scores.to_dict() == {"all": 2, "not trained on": 1, "of new speakers": 0}
    assert "trained on 1 of these" in (tmp_path / "out/scores.md").read_text()


def test_speakers_are_known_by_name_only_from_the_record_beside_the_model(
    evaluate, table, tested, model, tmp_path
):
    rows = table[table["speaker"].isin(tested["speaker"])]
    final = edited(model, tmp_path / "final.safetensors", provenance={"fingerprint": "this"})
    for fingerprint in ("this", "another"):
        record = {"fingerprint": fingerprint, "speakers": [rows["speaker"].iloc[0].upper()]}
        final.with_suffix(".json").write_text(json.dumps(record))
        assert ("speakers of the same names" in evaluate(rows, model=final)) == (fingerprint == "this")


def test_an_older_file_cannot_tell(evaluate, table, model, tmp_path):
    older = edited(model, tmp_path / "old.safetensors", heard_clips=None)
    assert "cannot tell whether it trained" in evaluate(table[:4], model=older)  # Of one class, too.


def test_labels_match_by_the_vocabulary_and_the_rest_is_named(evaluate, table, model, tmp_path):
    renamed = edited(model, tmp_path / "renamed.safetensors", labels=["angry", "Sadness", "=calm"])
    rows = table[:24].replace({"high": "Anger", "low": "sad", "middle": "bored"})
    output = evaluate(rows, model=renamed)
    assert (
        "Anger is angry, sad is Sadness" in output
        and "8 clips with labels that the model lacks: bored (8)" in output
    )
    assert pd.read_csv(tmp_path / "out/scores.csv")["clips"][0] == 16
    assert "'=calm" in (tmp_path / "out/confusion.csv").read_text()
    assert "Not scored" not in evaluate(rows, "--merge", "bored==calm", model=renamed)
    assert "has none of the labels" in evaluate(rows, status=1)


def test_clips_without_speech_are_named(evaluate, table, model, tmp_path):
    steps = read_contents(model).header["preprocessing"] | {"speech": True}
    strict = edited(model, tmp_path / "strict.safetensors", needs_speech=True, preprocessing=steps)
    soundfile.write(tmp_path / "tone.wav", 0.3 * np.sin(np.arange(RATE)), RATE)
    output = evaluate(table[:1].assign(file="tone.wav"), model=strict, status=1)
    assert "1 clip in which the model found no speech: row 2 (tone.wav)" in output


def test_spans_channels_and_folders(evaluate, table, tested, model, tmp_path, capsys):
    clip = table[table["speaker"].isin(tested["speaker"])].iloc[0]
    wave = soundfile.read(clip["file"])[0]
    call = np.pad(wave, RATE)
    soundfile.write(
        tmp_path / "call.wav", np.c_[buzz(330, len(call) / RATE, np.random.default_rng(0)), call], RATE
    )
    span = {"Audio": ["call.wav"], "Emotion": clip["label"], "start": 1, "end": 1 + len(wave) / RATE}
    evaluate(pd.DataFrame(span), "--channel", "right", "--column", "file=Audio")
    found = pd.read_csv(tmp_path / "out/predictions.csv")
    np.testing.assert_allclose(found[COLUMNS], tested[COLUMNS][:1], atol=1e-4)
    for row in table[:12].itertuples():
        (tmp_path / "classes" / row.label).mkdir(parents=True, exist_ok=True)
        shutil.copy(row.file, tmp_path / "classes" / row.label)
    assert main(["evaluate", str(model), str(tmp_path / "classes")]) == 0
    assert "say nothing of other speakers" in capsys.readouterr().out


def test_bad_input_is_refused(evaluate, table, model, tmp_path, capsys):
    assert "row 3" in evaluate(table[:2].assign(file=[table["file"][0], "gone.wav"]), status=1)
    assert "clusters" in evaluate(table, "--clusters", "2", status=1)
    assert "needs a folder" in evaluate(table, "-o", tmp_path / "labels.csv", status=1)
    table.to_csv(own := tmp_path / "predictions.csv")
    assert main(["evaluate", str(model), str(own), "-o", str(tmp_path)]) == 1
    assert "would overwrite" in capsys.readouterr().err


def test_the_record_of_clips_is_small_and_exact():
    digests = [np.random.default_rng(seed).bytes(32).hex() for seed in range(8000)]
    packed = pack_digests(digests[:7000])
    assert len(packed) == 56_000 and among(digests, packed) == [True] * 7000 + [False] * 1000
