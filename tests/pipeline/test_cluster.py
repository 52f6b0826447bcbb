"""What jobs ask of a cluster, how they share GPUs, and the files that ship for both."""

import json
import multiprocessing
import os
import re
import tempfile

import pytest
import yaml

from emolet.cli.study_options import graph_of, read_config
from emolet.config.builtin import references
from emolet.config.builtin.ablations import ABLATIONS, STEPS
from emolet.config.measures import MEASURES
from emolet.config.study import Study
from emolet.errors import InputError
from emolet.pipeline.demands import demand
from emolet.pipeline.gpus import POOL_VARIABLE, claim_gpu, visible_gpus
from emolet.pipeline.graph import Graph
from emolet.pipeline.resources import Requests, placement
from emolet.pipeline.shipped import ROOT
from emolet.pipeline.sizes import encoder_size, expected_size
from emolet.pipeline.stages import Cell, Dataset, Download, Features, Generated, Measure


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def placed(kind, device="auto", **cluster):
    resources = placement(Study.parse({"device": device, "cluster": cluster}), kind)
    return {name: value for name, value in resources.items() if name != "slurm_extra"}


def test_only_training_asks_for_a_gpu():
    assert placed(Cell) == placed(Generated) == {"slurm_partition": "gpu", "gpu": 1}
    assert placed(Dataset) == placed(Measure) == placed(Download) == placed(Cell, "cpu") == {}
    site = {"gpu_partition": "big", "cpu_partition": "small", "account": 123, "gpu_option": "gres"}
    assert placed(Dataset, **site) == {"slurm_partition": "small", "slurm_account": "123"}
    assert placed(Cell, **site, gpu_model="a100") == {
        "slurm_partition": "big",
        "slurm_account": "123",
        "gres": "gpu:a100:1",
    }


def asked(attempt=1, **config):
    graph = Graph(Study.parse({"datasets": ["emodb"], "systems": ["lfst"], "measures": []} | config))
    requests = Requests(graph.study)
    return requests.minutes(graph.cells[0], attempt), requests.megabytes(graph.cells[0], attempt)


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
        cell = Graph(Study.parse(config)).cells[0]
        return demand(cell, expected_size(cell.split.dataset), on_gpu=True).seconds

    step_ms = 1000 * (seconds(2) - seconds(1)) / (535 / 16)
    assert 1.5 < step_ms / h100_ms < 4


def megabytes_with(encoder, system="whisper", dataset="emodb", recipe="clean"):
    part = "frontend" if system == "whisper" else "model"
    own = {"own": {"base": system, "recipe": recipe, part: {"encoder": str(encoder)}}}
    graph = Graph(Study.parse({"datasets": [dataset], "systems": ["own"], "definitions": own, "seeds": 1}))
    return {type(job): Requests(graph.study).megabytes(job) for job in graph.jobs.values()}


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
        assert more[Features] - less[Features] > 2500 and more[Measure] - less[Measure] > 2500
        assert more[Cell] - less[Cell] < 300 and more[Dataset] == less[Dataset]


@pytest.mark.parametrize(("recipe", "views"), [("clean", 1), ("default", 3)])
def test_a_cell_asks_for_the_cache_of_its_encoder(recipe, views):
    less, more = (
        megabytes_with(name, "whisper", "audiomnist", recipe)
        for name in ("a/whisper-tiny", "a/whisper-small")
    )
    assert more[Cell] - less[Cell] == pytest.approx(views * 30_000 * 4e-6 * (46_080 - 15_360), abs=100)


def test_a_copy_from_the_hub_tells_more_than_its_name(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    write_encoder(tmp_path / "models--a--misnamed-tiny/snapshots/v1", 30, 1000)
    assert (
        encoder_size("a/misnamed-tiny", "v1").depth == 30 and encoder_size("a/misnamed-tiny", "v2").depth == 4
    )
    assert encoder_size("no such/folder/here", None) == encoder_size("a/whisper-large", None)


def test_groups_hold_each_cell_once_though_grids_overlap():
    grids = {"few": {"seeds": 2}, "many": {"seeds": 7, "systems": ["stft"]}}
    graph = Graph(Study.parse({"grids": grids, "systems": ["stft", "lfst"], "cluster": {"cells_per_job": 3}}))
    assert [len(group.cells) for group in graph.groups] == [3, 3, 1, 2]
    assert sorted(cell.file for group in graph.groups for cell in group.cells) == sorted(
        cell.file for cell in graph.cells
    )


def test_a_job_finds_itself_in_its_narrow_graph_without_listing_the_corpus(small_corpus, monkeypatch):
    config = {"corpora": {"mine": {"manifest": small_corpus}}, "datasets": ["mine", "emodb"], "seeds": 2}
    config |= {"systems": ["stft", "dual_stream"], "cluster": {"cells_per_job": 2}, "measures": ["cost"]}
    graph = Graph(Study.parse(config))
    monkeypatch.delattr("emolet.corpora.catalogue.source_identity")
    for file, job in graph.jobs.items():
        assert Graph(graph.study, graph.sources, file).jobs[file] == job
    assert len(Graph(graph.study, graph.sources, graph.cells[0].file).cells) == 2


@pytest.mark.parametrize(("each", "taken"), [(1, ["a", "b"]), (2, ["a", "b", "a", "b"])])
def test_a_job_waits_for_a_free_slot_and_a_killed_one_frees_its_own(each, taken, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv(POOL_VARIABLE, "a,b")
    context = multiprocessing.get_context("fork")
    answers, jobs = context.Pipe()

    def job():
        claim_gpu(each)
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
        claim_gpu(1)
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
        graph_of(read_config([f"config/{name}.yaml"]))
    advice = re.search(r"--config '(without=\[(.*)\])'", str(raised.value))
    assert set(advice[2].split(",")) == lacking
    graph = graph_of(read_config([f"config/{name}.yaml"], [advice[1]]))
    assert downloaded <= {cell.split.dataset.name for cell in graph.cells}


@pytest.mark.parametrize(("name", "from_conda"), [("cuda", ()), ("cpu", ("torch",))])
def test_conda_environments_have_the_pinned_versions(name, from_conda):
    pinned, for_tests = (
        {line for line in (ROOT / "envs" / file).read_text().splitlines() if "==" in line}
        for file in ("requirements.txt", "requirements-dev.txt")
    )
    listed = set(yaml.safe_load((ROOT / f"envs/{name}.yaml").read_text())["dependencies"][-1]["pip"])
    needed = {pin for pin in pinned if not pin.startswith(("snakemake", *from_conda))}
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
