"""What jobs ask of a cluster, how they share GPUs, and the files that ship for both."""

import json
import multiprocessing
import os
import re
import tempfile

import pytest
import yaml

from emolet.config.builtin import references
from emolet.config.builtin.ablations import ABLATIONS, STEPS
from emolet.config.measures import MEASURES
from emolet.config.study import Study
from emolet.errors import InputError
from emolet.pipeline.config_files import read_config
from emolet.pipeline.gpus import POOL_VARIABLE, claim_gpu, visible_gpus
from emolet.pipeline.paths import ROOT
from emolet.pipeline.plan import plan_study
from emolet.pipeline.resources import Requests, placement
from emolet.pipeline.usage import encoder_size


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def placed(kind, device="auto", **cluster):
    resources = placement(Study.parse({"device": device, "cluster": cluster}), kind)
    return {name: value for name, value in resources.items() if name != "slurm_extra"}


def test_only_training_asks_for_a_gpu():
    assert placed("train_cell") == placed("generate_examples") == {"slurm_partition": "gpu", "gpu": 1}
    assert (
        placed("decode_audio")
        == placed("measure_cell")
        == placed("download_corpus")
        == placed("train_cell", "cpu")
        == {}
    )
    site = {"gpu_partition": "big", "cpu_partition": "small", "account": 123, "gpu_option": "gres"}
    assert placed("decode_audio", **site) == {"slurm_partition": "small", "slurm_account": "123"}
    assert placed("train_cell", **site, gpu_model="a100") == {
        "slurm_partition": "big",
        "slurm_account": "123",
        "gres": "gpu:a100:1",
    }


def requests_of(config):
    """The requests of a study, and its first cell."""
    study = Study.parse(config)
    plan = plan_study(study)
    return Requests(study, plan), plan.jobs[plan.cells[0]]


def asked(attempt=1, **config):
    requests, cell = requests_of({"datasets": ["emodb"], "systems": ["lfst"], "measures": []} | config)
    return requests.minutes(cell, attempt), requests.megabytes(cell, attempt)


def test_time_and_memory_follow_corpus_system_and_attempt():
    usual = asked()
    larger = [
        asked(2),
        asked(datasets=["speech_commands"]),
        asked(cluster={"time_factor": 2, "memory_factor": 2}),
    ]
    assert all(minutes > usual[0] and megabytes > usual[1] for minutes, megabytes in larger)
    assert asked(size="paper")[0] > usual[0] > asked(training={"epochs": 2})[0]
    assert asked(30, cluster={"max_minutes": 240, "max_memory_gb": 32}) == (240, 32_000)


@pytest.mark.parametrize(
    ("system", "size", "h100_ms"), [("stft", "cpu", 2.7), ("lfst", "cpu", 7.6), ("lfst", "paper", 17)]
)
def test_the_rule_of_thumb_for_a_step_allows_for_a_slower_gpu_than_an_h100(system, size, h100_ms):
    def seconds(epochs):
        config = {"datasets": ["emodb"], "systems": [system], "size": size, "training": {"epochs": epochs}}
        requests, cell = requests_of(config)
        return requests.usage(cell).seconds

    step_ms = 1000 * (seconds(2) - seconds(1)) / (535 / 16)
    assert 1.5 < step_ms / h100_ms < 4


def megabytes_with(encoder, system="whisper", dataset="emodb", recipe="clean"):
    part = "frontend" if system == "whisper" else "model"
    own = {"own": {"base": system, "recipe": recipe, part: {"encoder": str(encoder)}}}
    requests, _ = requests_of({"datasets": [dataset], "systems": ["own"], "definitions": own, "seeds": 1})
    return {
        job.rule: requests.megabytes(job) for job in requests.plan.jobs.values() if job.rule != "split_clips"
    }


def write_encoder(folder, depth, width):
    sizes = {"encoder_layers": depth, "d_model": width, "encoder_ffn_dim": 4 * width}
    folder.mkdir(parents=True)
    (folder / "config.json").write_text(json.dumps({"model_type": "whisper", **sizes}))
    (folder / "preprocessor_config.json").write_text('{"feature_size": 80}')
    (folder / "model.safetensors").touch()
    return folder


@pytest.mark.parametrize("system", ["whisper", "lfst_whisper"])
def test_every_job_that_loads_an_encoder_asks_for_its_memory(system, tmp_path):
    small, large = (write_encoder(tmp_path / str(size), *size) for size in [(4, 384), (32, 1280)])
    for names in [(small, large), ("a/whisper-tiny", "a/whisper-large-v3"), ("a/whisper-tiny", "a/unknown")]:
        less, more = (megabytes_with(name, system) for name in names)
        # The larger has 630 million weights of four bytes.
        assert (
            more["cache_features"] - less["cache_features"] > 2500
            and more["measure_cell"] - less["measure_cell"] > 2500
        )
        assert more["train_cell"] - less["train_cell"] < 300 and more["decode_audio"] == less["decode_audio"]


@pytest.mark.parametrize(("recipe", "views"), [("clean", 1), ("default", 3)])
def test_a_cell_asks_for_the_cache_of_its_encoder(recipe, views):
    less, more = (
        megabytes_with(name, "whisper", "audiomnist", recipe)
        for name in ("a/whisper-tiny", "a/whisper-small")
    )
    assert more["train_cell"] - less["train_cell"] == pytest.approx(
        views * 30_000 * 4e-6 * (46_080 - 15_360), abs=100
    )


def test_a_copy_from_the_hub_tells_more_than_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    write_encoder(tmp_path / "models--a--misnamed-tiny/snapshots/v1", 30, 1000)
    assert (
        encoder_size("a/misnamed-tiny", "v1").depth == 30 and encoder_size("a/misnamed-tiny", "v2").depth == 4
    )
    assert encoder_size("no such/folder/here", None) == encoder_size("a/whisper-large", None)


def test_only_short_cells_are_grouped_and_a_group_stays_within_the_time_limit():
    study = {"datasets": ["emodb"], "systems": ["lfst"], "cluster": {"cells_per_job": 10, "max_minutes": 300}}
    (short, cell), (long, slow) = requests_of(study), requests_of(study | {"training": {"epochs": 100_000}})
    assert short.is_grouped(cell) and short.minutes(cell, attempt=9) == 30
    assert not long.is_grouped(slow) and long.minutes(slow, attempt=9) == 300


def test_a_cell_counts_once_though_grids_overlap():
    grids = {"few": {"seeds": 2}, "many": {"seeds": 7, "systems": ["stft"]}}
    assert len(plan_study(Study.parse({"grids": grids, "systems": ["stft", "lfst"]})).cells) == 9


@pytest.mark.parametrize("taken", [["a", "b"], ["a", "b", "a", "b"]])
def test_a_job_waits_for_a_free_slot_and_a_killed_one_frees_its_own(taken, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv(POOL_VARIABLE, ",".join(taken))
    context = multiprocessing.get_context("fork")
    answers, jobs = context.Pipe()

    def job():
        claim_gpu()
        jobs.send(os.environ["CUDA_VISIBLE_DEVICES"])
        jobs.recv()

    processes = [context.Process(target=job, daemon=True) for _ in range(len(taken) + 1)]
    try:
        for process, gpu in zip(processes, taken, strict=False):
            process.start()
            assert answers.recv() == gpu
        processes[-1].start()
        assert not answers.poll(0.3)
        processes[1].kill()
        assert answers.recv() == "b"
    finally:
        for process in filter(lambda process: process.pid, processes):
            process.kill()


def test_two_allocations_on_a_node_each_have_their_gpu_0(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr("emolet.pipeline.gpus.time.sleep", lambda _: pytest.fail("it waits"))
    monkeypatch.setenv(POOL_VARIABLE, "0")
    for allocation in ("41", "42"):
        monkeypatch.setenv("SLURM_JOB_ID", allocation)
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
        claim_gpu()
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "0"


def test_the_users_choice_of_gpus_holds(monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert visible_gpus(2) == ["0", "1"]
    for chosen, names in [("3, GPU-ab", ["3", "GPU-ab"]), ("", []), ("-1", []), ("2,-1,0", ["2"])]:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", chosen)
        assert visible_gpus(4) == names


@pytest.mark.parametrize(
    ("name", "lacking", "downloaded"),
    [
        ("paper", {"nspl", "iemocap", "docc10", "tedlium", "css10"}, {"emodb", "ravdess", "birdvox"}),
        ("ktransform", {"docc10"}, {"audiomnist", "birdvox"}),
        ("dual_stream", {"tedlium", "css10"}, {"ravdess", "librispeech"}),
    ],
)
def test_a_papers_study_names_all_local_copies_and_its_advice_works(name, lacking, downloaded):
    with pytest.raises(InputError) as raised:
        plan_study(Study.parse(read_config([f"config/{name}.yaml"])))
    advice = re.search(r"--config '(without=\[(.*)\])'", str(raised.value))
    assert set(advice[2].split(",")) == lacking
    plan = plan_study(Study.parse(read_config([f"config/{name}.yaml"], [advice[1]])))
    assert downloaded <= {plan.jobs[cell].wildcards["dataset"] for cell in plan.cells}


@pytest.mark.parametrize("name", ["cuda", "cpu"])
def test_conda_environments_have_the_pinned_versions(name):
    pinned, for_tests = (
        {line for line in (ROOT / "envs" / file).read_text().splitlines() if "==" in line}
        for file in ("requirements.txt", "requirements-dev.txt")
    )
    listed = set(yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"][-1]["pip"])
    needed = {pin for pin in pinned if not pin.startswith("snakemake")}
    if name == "cpu":
        needed.add("--extra-index-url https://download.pytorch.org/whl/cpu")
    assert needed <= listed <= needed | for_tests


def test_the_papers_study_holds_the_study_of_each_paper():
    paper = Study.parse(read_config(["config/paper.yaml"]))
    entries = set(paper.entries())
    for name in ("ktransform", "dual_stream"):
        study = Study.parse(read_config([f"config/{name}.yaml"]))
        assert set(study.entries()) <= entries
        assert all(study.system(name) == paper.system(name) for name in study.definitions)
    assert {*ABLATIONS, *STEPS, *references.SYSTEMS} <= {entry.system for entry in entries}
    assert {measure for entry in entries for measure in entry.measures} == MEASURES.keys()
