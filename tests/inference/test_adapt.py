"""An adapted system from its cell to `predict --adapt`."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch

import emolet
from emolet.cli.main import main
from emolet.config.measures import ImportanceSettings, RobustnessSettings
from emolet.config.study import Study
from emolet.corpora.splits import make_split
from emolet.errors import InputError
from emolet.measures.importance import importance
from emolet.measures.robustness import robustness
from emolet.measures.trained_cell import TrainedCell
from emolet.pipeline.plan import plan_study
from emolet.pipeline.rehearsal import rehearse
from emolet.pipeline.usage import Size
from emolet.store.model_file import read_contents, read_model, write_contents
from tests.small_corpus import COLUMNS, RATE, assert_same_weights, clips_of, tiny_system, train, write_corpus
from tests.tiny_encoders import save_whisper


@pytest.fixture(scope="module", params=["whisper_adapted", "own"])
def system(request, tmp_path_factory):
    """On Whisper, and on another front-end that gives arrays."""
    folder = tmp_path_factory.mktemp("encoder")
    save_whisper(folder)
    own = {"frontend": {"kind": "descriptors"}, "model": {"kind": "probe", "centring": 0.6, "adapt": True}}
    study = Study.parse({"frontend": {"encoder": str(folder)}, "definitions": {"own": own}})
    return study.model_copy(update={"training": {"views": 1}}).system(request.param)


@pytest.fixture(scope="module")
def cell(system, clips, tmp_path_factory):
    return train(system, clips, tmp_path_factory.mktemp("cell"))


def stored(cell):
    return pd.read_parquet(cell / "predictions.parquet").set_index("clip_id")


def one_speaker(cell, clips):
    """The files of a test speaker, and the probabilities that the cell stored for them."""
    own = stored(cell).query("speaker == speaker.iloc[0]")
    return clips.manifest.set_index("clip_id")["file"][own.index].tolist(), own[COLUMNS].to_numpy()


def predict(capsys, *arguments):
    assert main(["predict", *map(str, arguments)]) == 0
    printed = capsys.readouterr()
    return pd.read_csv(io.StringIO(printed.out)), printed.err


def test_adapting_to_a_speakers_files_gives_the_cells_predictions_and_only_when_asked(cell, clips, capsys):
    (files, expected), model = one_speaker(cell, clips), cell / "model.safetensors"
    np.testing.assert_allclose(predict(capsys, model, *files, "--adapt")[0][COLUMNS], expected, atol=1e-4)
    backwards = emolet.load(model).predict_files(files[::-1], adapt=True)
    np.testing.assert_allclose(backwards[COLUMNS][::-1], expected, atol=1e-4)

    plain, warning = predict(capsys, model, *files)
    assert "only with --adapt" in warning and not np.allclose(plain[COLUMNS], expected, atol=1e-4)
    np.testing.assert_allclose(
        emolet.load(model).predict_file(files[0])[COLUMNS], plain[COLUMNS][:1], atol=1e-5
    )


def test_each_channel_has_its_own_speaker_and_silence_has_no_say(cell, clips):
    model, files = emolet.load(cell / "model.safetensors"), one_speaker(cell, clips)[0]
    left = np.concatenate([soundfile.read(file, 2000)[0] for file in files])
    right = np.r_[np.random.default_rng(0).normal(0, 0.1, len(left) - 4000), np.zeros(4000)]
    both = model.predict(np.stack([left, right], 1), RATE, channel="each", window=0.25, adapt=True)
    for channel, wave in enumerate([left, right[:-4000]]):
        alone = model.predict(wave, RATE, window=0.25, adapt=True)
        np.testing.assert_allclose(
            both[both["channel"] == channel].dropna()[COLUMNS], alone[COLUMNS], atol=1e-5
        )


def test_a_bad_file_does_not_stop_the_others(cell, clips, tmp_path, capsys):
    files, expected = one_speaker(cell, clips)
    assert (
        main(["predict", str(cell / "model.safetensors"), str(tmp_path / "no.wav"), *files, "--adapt"]) == 1
    )
    printed = capsys.readouterr()
    assert "no.wav" in printed.err
    np.testing.assert_allclose(pd.read_csv(io.StringIO(printed.out))[COLUMNS], expected, atol=1e-4)


def test_a_speakers_predictions_owe_nothing_to_test_labels_or_other_test_speakers(
    system, cell, clips, tmp_path
):
    before, split = stored(cell), make_split(clips.manifest, "speaker", 3, 0)
    own, other = before["speaker"].unique()
    table = write_corpus(tmp_path / "corpus")
    rows = pd.read_csv(table)
    for number, file in enumerate(rows["file"][rows["speaker"] == other]):
        soundfile.write(table.parent / file, np.random.default_rng(number).normal(0, 0.1, 3000), RATE)
    rows.loc[rows["speaker"] == own, "label"] = "low"
    rows.to_csv(table, index=False)
    changed = train(system, clips_of(table, tmp_path / "clips"), tmp_path / "cell", split)
    assert_same_weights(cell, changed)
    kept = before.index[before["speaker"] == own]
    np.testing.assert_allclose(stored(changed).loc[kept, COLUMNS], before.loc[kept, COLUMNS], atol=1e-6)


def test_measures_adapt_as_the_cell_does(cell, clips):
    split, cpu = make_split(clips.manifest, "speaker", 3, 0), torch.device("cpu")
    trained = TrainedCell(
        *read_model(cell / "model.safetensors"), 0, clips, split, cell / "features.parquet", {}, cpu
    )
    off = dict.fromkeys(("pauses", "click", "echo", "telephone"), False)
    # The level is normalised, so a quiet clip is the same clip, but it does not come from the cache.
    rows = robustness(trained, RobustnessSettings(snrs=(), **off)).set_index(["condition", "clip_id"])
    for condition in ("clean", "quiet"):
        assert rows["predicted"][condition].to_dict() == stored(cell)["predicted"].to_dict()
    if ImportanceSettings().applies(trained.card.system):
        assert len(importance(replace(trained, seed=1), ImportanceSettings(most_features=0)))


def test_evaluate_adapts_to_each_speaker(cell, small_corpus, tmp_path, capsys):
    assert (
        main(["evaluate", str(cell / "model.safetensors"), str(small_corpus), "--adapt", "-o", str(tmp_path)])
        == 0
    )
    assert "model (adapted) on" in capsys.readouterr().out
    found, expected = pd.read_csv(tmp_path / "predictions.csv").set_index("clip_id"), stored(cell)
    np.testing.assert_allclose(found.loc[expected.index, COLUMNS], expected[COLUMNS], atol=1e-4)


def test_the_rehearsal_runs_it(system):
    assert rehearse(system, {}, Size(100, 30, RATE), "cpu", 1).cell.megabytes > 0


def test_a_file_from_before_adaptation_predicts_and_refuses_to_adapt(cell, clips, tmp_path):
    header, weights = contents = read_contents(cell / "model.safetensors")
    header["format_version"] = 4
    del header["system"]["model"]["adapt"], header["system"]["model"]["centring"]
    for name in [name for name in weights if name.endswith("class_means")]:
        del weights[name]
    write_contents(tmp_path / "old.safetensors", contents)
    old, file = emolet.load(tmp_path / "old.safetensors"), clips.manifest["file"][0]
    assert old.predict_file(file).equals(emolet.load(cell / "model.safetensors").predict_file(file))
    with pytest.raises(InputError, match="train it again"):
        old.predict_file(file, adapt=True)


def test_another_model_refuses_before_any_output(clips, tmp_path, capsys):
    model = train(tiny_system("stft", "clean", training={"epochs": 1}), clips, tmp_path) / "model.safetensors"
    assert main(["predict", str(model), clips.manifest["file"][0], "--adapt"]) != 0
    printed = capsys.readouterr()
    assert not printed.out and "'stee' cannot adapt" in printed.err


def test_a_corpus_without_speakers_is_refused(system, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = write_corpus(tmp_path / "corpus")
    pd.read_csv(table).drop(columns="speaker").to_csv(table, index=False)
    study = {"corpora": {"mine": {"manifest": table}}, "protocols": "random", "systems": "whisper_adapted"}
    with pytest.raises(InputError, match="mine names no speakers"):
        plan_study(Study.parse(study))
    clips = clips_of(table, tmp_path / "clips")
    with pytest.raises(InputError, match="has no speaker"):
        train(system, clips, tmp_path / "cell", make_split(clips.manifest, "random", 3, 0))
