"""Which cells a change renames, and so reruns."""

import shutil
from pathlib import Path

import pytest
import soundfile

from emolet.config.study import Study
from emolet.pipeline import fingerprints
from emolet.pipeline.plan import plan_study
from tests.pipeline.study import ROOT

SYSTEMS = {"stft", "leaf", "lfst"}
CONFIG = {"corpora": {"mine": {"manifest": "corpus/labels.csv"}}, "systems": sorted(SYSTEMS), "seeds": 2}


@pytest.fixture
def new_jobs(small_corpus, tmp_path, monkeypatch):
    """Copies code and corpus, and gives a function that returns the jobs that are new since then."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(small_corpus.parent, "corpus")
    for name in ("src", "rules", "workflow_scripts"):
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__", "*.safetensors"))
    for name, folder in {"_SOURCE": "src", "SCRIPTS": "workflow_scripts", "ROOT": ""}.items():
        monkeypatch.setattr(fingerprints, name, tmp_path / folder)
    before = plan_study(Study.parse(CONFIG)).jobs
    return lambda **changes: [
        job for marker, job in plan_study(Study.parse(CONFIG | changes)).jobs.items() if marker not in before
    ]


@pytest.fixture
def changed(new_jobs):
    def cells(**changes):
        names = (job.wildcards for job in new_jobs(**changes) if job.rule == "train_cell")
        return {(one["system"], int(one["seed"])) for one in names if one["protocol"] == "speaker"}

    return cells


def of(*systems):
    return {(system, seed) for system in systems for seed in (0, 1)}


def edit(file, old, new):
    text = Path(file).read_text()
    assert old in text
    Path(file).write_text(text.replace(old, new, 1))


def test_settings(changed):
    assert changed(frontend={"orders": 5}) == of("lfst")
    assert changed(training={"epochs": 3}) == changed(folds=3) == of(*SYSTEMS)
    assert changed(seeds=3) == {(system, 2) for system in SYSTEMS}
    assert changed(threads=2, model={"film": True}, gan={"steps": 7}, cluster={"time_factor": 2}) == set()


@pytest.mark.parametrize("change", [(",low,", ",high,"), (",s0", ",s1")])
def test_a_label_or_a_speaker_leaves_audio_and_features_alone(change, new_jobs, changed):
    edit("corpus/labels.csv", *change)
    assert changed() == of(*SYSTEMS)
    assert not {job.rule for job in new_jobs()} & {"decode_audio", "cache_features"}


def test_so_does_merging_labels(new_jobs):
    merged = new_jobs(corpora={"mine": {"manifest": "corpus/labels.csv", "merge_labels": {"low": "middle"}}})
    assert {job.rule for job in merged} == {"prepare_clips", "split_clips", "train_cell", "measure_cell"}


def test_an_audio_file(new_jobs, changed):
    wave, rate = soundfile.read("corpus/0-0-0.wav")
    soundfile.write("corpus/0-0-0.wav", wave[::-1], rate)
    assert changed() == of(*SYSTEMS) and "cache_features" in {job.rule for job in new_jobs()}


def test_a_moved_corpus(changed):
    Path("corpus").rename("elsewhere")
    assert changed(corpora={"mine": {"manifest": "elsewhere/labels.csv"}}) == set()


def test_the_content_of_real_noise(small_corpus, tmp_path, monkeypatch):
    def measures():
        return plan_study(Study.parse(CONFIG | study)).measures

    monkeypatch.chdir(tmp_path)
    shutil.copytree(small_corpus.parent, "corpus")
    Path("noise").mkdir()
    study = {"measures": ["robustness"], "measuring": {"robustness": {"real_noise": "noise"}}}
    Path("noise/a.wav").write_bytes(b"one")
    before = measures()
    Path("noise/a.wav").write_bytes(b"two")
    assert not set(measures()) & set(before)


@pytest.mark.parametrize(
    ("file", "old", "new", "systems"),
    [
        ("workflow_scripts/train_cell.py", "        seed,", "        seed + 1,", SYSTEMS),
        ("rules/training.smk", "{wildcards.seed} --device {params.device:q} --origin", "7 --origin", SYSTEMS),
        ("src/emolet/training/cell.py", "manual_seed(seed)", "manual_seed(0)", SYSTEMS),
        (
            "src/emolet/config/system.py",
            "return self.model.reads_waveforms",
            "return not self.model.x",
            SYSTEMS,
        ),
        ("src/emolet/config/training.py", "self.noise or self.narrowing", "self.noise", SYSTEMS),
        ("src/emolet/config/kinds.py", "max(1, round(", "max(1, int(", SYSTEMS),
        ("src/emolet/config/builtin/filter_banks.py", "self.frozen)) < 4", "self.frozen)) <= 3", ["lfst"]),
        ("src/emolet/frontends/baselines/pcen.py", "class PCEN(", "@torch.compile\nclass PCEN(", ["leaf"]),
        (
            "src/emolet/frontends/engine/plan.py",
            "\n\n\ndef ",
            "\nprint = None\nsetup()\ndef ",
            ["leaf", "lfst"],
        ),
        ("src/emolet/audio/preprocessing.py", "SPEECH_LEVEL = 0.1", "SPEECH_LEVEL = 0.2", SYSTEMS),
    ],
)
def test_an_edit_of_what_is_computed(changed, file, old, new, systems):
    edit(file, old, new)
    assert changed() == of(*systems)


def test_edits_that_compute_nothing_else(new_jobs):
    for file, old, new in [
        ("training/cell.py", "it needs two classes and", "that takes {len(labels)} classes, and"),
        ("training/cell.py", "diverged: the loss is not finite", "diverged"),
        ("training/cell.py", "    origin: dict[str, Any],", "    origin: Mapping[str, object],"),
        ("training/cell.py", "import time\n", "import time\nfrom collections.abc import Mapping\n"),
        ("training/cell.py", "    manifest = clips", "    # A comment.\n    manifest: pd.DataFrame = clips"),
        ("training/cell.py", "The record comes last", "Its record is the last file"),
        ("training/loop.py", "\n\n\ndef ", "\n\n\ndef unused():\n    return 1\n\n\ndef "),
        ("device.py", "PyTorch finds no GPU.", "There is no GPU here."),
        ("corpora/readers/table.py", "def read(", "@cache\ndef read("),
        ("corpora/builtin/emodb.py", "Burkhardt, ", "F. Burkhardt, "),
        ("evaluation/bootstrap.py", "\n\n\ndef ", "\nsetup()\ndef "),
        ("store/cells.py", "FORMAT_VERSION = ", "FORMAT_VERSION = 1 + "),
        ("config/builtin/__init__.py", '    "stft":', '    "new": filter_banks.STFTSettings,\n    "stft":'),
        ("../../rules/training.smk", "# of a fixed front-end", "# if the front-end is fixed"),
        ("../../rules/training.smk", "runtime=study.minutes", "runtime=60"),
    ]:
        edit(f"src/emolet/{file}", old, new)
    assert not new_jobs()


def test_descriptors_enter_the_fingerprints_of_clustered_corpora_alone(new_jobs):
    def clips(**corpus):
        jobs = new_jobs(corpora={"emodb": corpus})
        return [job.marker for job in jobs if job.rule in ("decode_audio", "prepare_clips")]

    plain, clustered = clips(), clips(clusters=4)
    edit("src/emolet/descriptors/summary.py", "def describe_clip(", "@cache\ndef describe_clip(")
    assert clips() == plain and clips(clusters=4)[0] == plain[0] and clips(clusters=4)[1] != clustered[1]
