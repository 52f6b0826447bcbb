import io
import json
import shutil

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from safetensors.torch import load_file

import emolet
from emolet.audio.bandwidth import resample
from emolet.cli.main import main
from emolet.config.corpus import CorpusSettings
from emolet.config.pretraining import PretrainingSettings
from emolet.config.study import Study
from emolet.corpora.catalogue import resolve_corpus
from emolet.corpora.clips import Clips, decode_audio
from emolet.device import make_reproducible
from emolet.encoders.weights import WEIGHTS_FILE, read_header
from emolet.errors import InputError
from emolet.frontends.base import build_frontend
from emolet.inference.onnx_export import export_onnx
from emolet.pipeline.datasets import Dataset
from emolet.pipeline.heard import weights_card
from emolet.training import loop
from emolet.training.examples import Batch
from emolet.training.interruption import Interrupted
from emolet.training.optimiser import Muon
from emolet.training.pretraining import targets as teaching
from emolet.training.pretraining.distillation import pretrain
from emolet.training.pretraining.pieces import Pieces, write_pieces
from tests.small_corpus import RATE, clips_of, leave_at, train, utterance
from tests.tiny_encoders import save_wav2vec2, save_whisper

CPU = torch.device("cpu")
TINY = {
    "datasets": {"calls": {"speeds": [1, 1.25]}},
    "frontend": {"bands": 12},
    "width": 64,
    "blocks": 2,
    "steps_per_epoch": 4,
    "training": {"epochs": 2, "batch_size": 4, "crop_seconds": 0.4, "views": 2},
}


def unlabelled(folder, **keys):
    return resolve_corpus("calls", CorpusSettings(reader="unlabelled", path=folder, **keys))


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    """A folder with recordings, a teacher, pieces and targets."""
    root = tmp_path_factory.mktemp("pretraining")
    (root / "calls").mkdir()
    for number, style in enumerate(["angry", "sad", "happy", "neutral"]):
        wave = np.concatenate([utterance(style, 9 * number + take) for take in range(1 + number)])
        soundfile.write(root / f"calls/{number}.wav", wave, RATE)
    save_whisper(root / "teacher")
    decode_audio(unlabelled(root / "calls"), None, root / "audio")
    settings = settings_of(root)
    write_pieces(settings.pieces(), {"calls": Clips(root / "audio")}, root)
    teaching.write_targets(settings.teacher, Pieces(root), CPU, root, print)
    return root


def settings_of(root, **changes):
    teacher = {"encoder": str(root / "teacher"), "layers": [1, 2], "components": 8}
    return PretrainingSettings.parse(TINY | {"teacher": teacher} | changes)


def run(root, folder, device=CPU, earlier=None, report=print, **changes):
    settings = settings_of(root, **changes)
    card = weights_card(settings, {"calls": Dataset("calls", unlabelled(root / "calls"), None)})
    pretrain(settings, card, Pieces(root), root, device, folder, report, earlier)
    return folder / WEIGHTS_FILE


@pytest.fixture(scope="module")
def weights(prepared):
    return run(prepared, prepared / "run")


def system_on(weights, model="probe", training=None, **keys):
    frontend = {"kind": "distilled", "weights": str(weights), **keys}
    own = {"frontend": frontend, "model": {"kind": model}, "training": training or {}}
    return Study.parse({"definitions": {"own": own}}).system("own")


def test_long_recordings_are_cut_and_their_silence_is_left_out(tmp_path):
    speech = utterance("angry", 0)
    soundfile.write(tmp_path / "long.flac", np.concatenate([speech, np.zeros(150 * RATE), speech]), RATE)
    decode_audio(unlabelled(tmp_path), None, tmp_path / ".audio")
    clips = Clips(tmp_path / ".audio")
    assert len(clips.manifest) == 2 and clips.sample_rate == 16_000
    assert clips.manifest["samples"].to_numpy() == pytest.approx(2 * len(speech), rel=0.25)

    (tmp_path / "broken.wav").write_text("no audio")
    with pytest.raises(InputError, match=r"broken\.wav"):
        decode_audio(unlabelled(tmp_path), None, tmp_path / ".audio")
    decode_audio(unlabelled(tmp_path, max_unusable=0.5), None, tmp_path / ".audio")


def test_pieces_hold_each_clip_at_each_speed_with_its_views(prepared):
    pieces, clips = Pieces(prepared), Clips(prepared / "audio")
    seconds = pieces.table.groupby("speed")["frames"].sum() * 0.04
    assert seconds.tolist() == pytest.approx(len(clips.audio) / 16_000 / np.array([1, 1.25]), rel=0.02)
    assert pieces.frames.max() <= 150 < clips.manifest["samples"].max() / 640

    rows = np.zeros(3, int)
    views = pieces.store(CPU).cut(Batch(rows, rows, pieces.frames[rows], views=np.arange(3)))[0].flatten(1)
    assert views[0].numpy() == pytest.approx(clips.audio[: views.shape[1]], abs=1e-3)
    assert len(views.unique(dim=0)) == 3


def test_targets_are_principal_components_of_the_teachers_frames(prepared):
    pieces, targets = Pieces(prepared), np.load(prepared / "targets.npy").astype(float)
    covariance = np.cov(targets.T, bias=True)
    assert len(targets) == pieces.frames.sum()
    assert np.trace(covariance) == pytest.approx(8, rel=0.02)
    assert covariance == pytest.approx(np.diag(np.sort(np.diag(covariance))[::-1]), abs=0.02)


def test_the_teacher_may_be_of_another_family_and_must_have_the_layers(prepared, tmp_path):
    save_wav2vec2(tmp_path / "teacher")
    teacher = settings_of(tmp_path).teacher
    teaching.write_targets(teacher, Pieces(prepared), CPU, tmp_path, print)
    assert np.load(tmp_path / "targets.npy").shape == np.load(prepared / "targets.npy").shape
    with pytest.raises(InputError, match="only 3 layers"):
        teaching.write_targets(
            teacher.model_copy(update={"layers": (4,)}), Pieces(prepared), CPU, tmp_path, print
        )


def test_targets_resume_exactly(prepared, tmp_path, monkeypatch):
    arguments, lines = (settings_of(prepared).teacher, Pieces(prepared), CPU, tmp_path), []
    leave_at(monkeypatch, teaching, 2)
    with pytest.raises(Interrupted):
        teaching.write_targets(*arguments, print)
    teaching.write_targets(*arguments, lines.append)
    assert lines == ["resuming after batch 2"]
    assert (tmp_path / "targets.npy").read_bytes() == (prepared / "targets.npy").read_bytes()


@pytest.mark.parametrize("frontend", [{"bands": 12}, {"kind": "logmel", "bands": 12}], ids=["lfst", "logmel"])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_pretraining_resumes_exactly(device, frontend, prepared, tmp_path, monkeypatch):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    options = {"device": make_reproducible(torch.device(device)), "frontend": frontend, "frontend_epochs": 1}
    whole = run(prepared, tmp_path / "whole", **options)
    leave_at(monkeypatch, loop, 6 if device == "cpu" else 1)
    with pytest.raises(Interrupted):
        run(prepared, tmp_path / "parts", **options)
    parts = run(prepared, tmp_path / "parts", **options)
    torch.testing.assert_close(load_file(whole), load_file(parts), atol=0, rtol=0)


def test_the_student_learns_and_lfst_only_when_asked(prepared, weights, tmp_path):
    start = build_frontend(settings_of(prepared).frontend, 16_000).state_dict()
    frozen = load_file(run(prepared, tmp_path, frontend_epochs=0, steps_per_epoch=20))
    for name, value in start.items():
        assert torch.equal(frozen[f"frontend.{name}"], value)
        assert not torch.equal(load_file(weights)[f"frontend.{name}"], value)
    first, last = pd.read_csv(tmp_path / "history.csv")["train_loss"]
    assert last < 0.95 * first


def test_pretraining_continues_from_weights_and_remembers_their_clips(prepared, weights, tmp_path):
    decode_audio(unlabelled(prepared / "calls", max_clips=2), None, tmp_path / "audio")
    settings = settings_of(prepared)
    write_pieces(settings.pieces(), {"calls": Clips(tmp_path / "audio")}, tmp_path)
    teaching.write_targets(settings.teacher, Pieces(tmp_path), CPU, tmp_path, print)
    assert Pieces(tmp_path).table["clip_id"].nunique() == 2
    shutil.copytree(prepared / "calls", tmp_path / "calls")

    changes = {"seed": 1, "frontend_epochs": 0, "training": TINY["training"] | {"learning_rate": 1e-5}}
    start = shutil.copyfile(weights, tmp_path / "start.safetensors")
    earlier = system_on(start).frontend
    # The file is gone after the first epoch.
    later = run(
        tmp_path, tmp_path / "later", CPU, earlier, lambda _: start.unlink(missing_ok=True), **changes
    )
    torch.testing.assert_close(load_file(later), load_file(weights), atol=2e-3, rtol=0)
    assert read_header(later)["heard_clips"] == read_header(weights)["heard_clips"]
    assert read_header(later)["start"]["settings"] == read_header(weights)["settings"]


def test_muon_follows_pytorchs():
    torch.manual_seed(0)
    start = torch.randn(24, 16)
    ours, theirs = (torch.nn.Parameter(start.clone()) for _ in range(2))
    optimisers = (
        Muon([{"params": [ours], "orthogonal": True}], lr=0.1, weight_decay=0.05),
        torch.optim.Muon([theirs], lr=0.1, weight_decay=0.05, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(4):
        ours.grad = theirs.grad = torch.randn(24, 16)
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - theirs).norm() < 0.05 * (theirs - start).norm()  # Theirs computes in bfloat16.


@pytest.mark.parametrize("kind", ["probe", "finetuned"])
def test_a_model_on_the_weights_needs_their_file_no_more(kind, weights, clips, small_corpus, tmp_path):
    copy = shutil.copy(weights, tmp_path / "copy.safetensors")
    folder = train(system_on(copy, kind, {"epochs": 2, "crop_seconds": 0.3}), clips, tmp_path)
    copy.unlink()
    tested, model = pd.read_parquet(folder / "predictions.parquet"), emolet.load(folder / "model.safetensors")
    again = model.predict_file(small_corpus.parent / f"{tested['clip_id'][0]}.wav")
    assert (tested["label"] == tested["predicted"]).mean() > 0.8
    assert again["p_low"][0] == pytest.approx(tested["p_low"][0], abs=1e-4)

    stored, pretrained = model.classifier.frontend.student.state_dict(), load_file(weights)
    changed = {name for name, value in pretrained.items() if not torch.equal(stored[name], value.float())}
    assert {name.partition(".")[0] for name in changed} == ({"encoder"} if kind == "finetuned" else set())
    record = json.loads((folder / "cell.json").read_bytes())
    assert record["settings"]["frontend"]["card"]["heard"][0]["dataset"] == "calls"


def test_a_model_at_8_khz_exports_and_adapts(weights, clips, small_corpus, tmp_path, capsys):
    model = emolet.load(train(system_on(weights), clips, tmp_path) / "model.safetensors")
    assert export_onnx(model.classifier, model.card, tmp_path / "model.onnx") < 1e-3

    files = [str(file) for file in sorted(small_corpus.parent.glob("0-*.wav"))]
    tables = []
    for options in ([], ["--adapt"]):
        capsys.readouterr()
        assert main(["predict", str(tmp_path / "model.safetensors"), *files, *options]) == 0
        tables.append(pd.read_csv(io.StringIO(capsys.readouterr().out)))
    plain, adapted = (table["p_low"] for table in tables)
    assert adapted.notna().all() and not adapted.equals(plain)


def test_clips_that_the_weights_heard_are_not_tested_under_other_names(
    prepared, weights, small_corpus, tmp_path
):
    corpus = shutil.copytree(small_corpus.parent, tmp_path / "corpus")
    for speaker in range(4):
        shutil.copy(prepared / f"calls/{speaker}.wav", corpus / f"{speaker}-0-0.wav")
    clips = clips_of(corpus / "labels.csv", tmp_path / "clips", speech=False)
    with pytest.raises(InputError, match=r"heard \d of the \d+ test clips"):
        train(system_on(weights), clips, tmp_path)
    record = json.loads(
        (train(system_on(weights, allow_heard=True), clips, tmp_path) / "cell.json").read_bytes()
    )
    assert record["provenance"]["heard_in_pretraining"]


def test_arrays_depend_on_neither_batch_nor_level_nor_rate(weights):
    settings, wave = system_on(weights).frontend, torch.from_numpy(utterance("sad", 0))
    narrow, wide = (build_frontend(settings, rate) for rate in (RATE, 16_000))
    alone = narrow(wave[None, :5000]).values[0]
    batch = narrow(torch.stack([wave / 30, wave, wave]), torch.tensor([5000, len(wave), 1])).values
    torch.testing.assert_close(batch[0], alone, atol=1e-3, rtol=0)
    assert batch.isfinite().all()
    upsampled = wide(torch.from_numpy(resample(wave.numpy(), RATE, 16_000))[None]).values[0]
    assert (upsampled - batch[1]).norm() < 0.05 * upsampled.norm()


def test_bad_weights_are_refused_by_name(weights, tmp_path):
    path = tmp_path / "weights.safetensors"
    with pytest.raises(InputError, match="there are no weights in"):
        build_frontend(system_on(path).frontend, RATE)
    path.write_text("not weights")
    with pytest.raises(InputError, match="holds no weights"):
        system_on(path)
    path.write_bytes(weights.read_bytes()[:-100])
    planned = system_on(path).frontend
    with pytest.raises(InputError, match="missing or damaged"):
        build_frontend(planned, RATE)(torch.ones(1, 800))
    path.write_bytes(weights.read_bytes())
    with pytest.raises(InputError, match="has changed"):
        build_frontend(planned, RATE)(torch.ones(1, 800))


def test_weights_alone_never_decide_what_is_imported(weights):
    card = read_header(weights)["card"]
    card["frontend"] = {"kind": "custom", "import_path": "mine:Bank", "hop_ms": 10}
    with pytest.raises(InputError, match="need the front-end mine:Bank"):
        system_on(weights, card=card)
    assert system_on(weights, card=card, import_path="mine:Bank").frontend.import_path == "mine:Bank"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"frontend": {"kind": "opensmile"}}, "time-frequency"),
        ({"frontend": {"hop_ms": 20}}, "hop_ms"),
        ({"frontend": {"kind": "logmell"}}, "did you mean 'logmel'"),
        ({"training": {"mixup": 0.2}}, "unknown key 'mixup'"),
        ({"training": {"epochs": 0}}, "epochs"),
        ({"datasets": []}, "datasets"),
    ],
)
def test_mistakes_in_the_settings_are_named(change, message):
    with pytest.raises(InputError, match=message):
        Study.parse({"pretraining": {"mine": TINY | change}})
