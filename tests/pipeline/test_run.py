"""The workflow, run as users run it."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from itertools import pairwise

import pandas as pd
import pytest
import torch

from emolet.corpora.digests import SETTLING_NS
from emolet.store.model_file import read_contents
from tests.pipeline.study import (
    ROOT,
    TABLE,
    cell_times,
    command,
    environment,
    full_log,
    rules,
    run,
    write_study,
)

MODEL = "results/models/mine/lfst.safetensors"


@pytest.fixture(scope="module")
def first_run(small_corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("it's a $tudy")
    shutil.copytree(small_corpus.parent, folder / "my corpus")
    write_study(folder)
    return folder, run(folder)


@pytest.fixture
def folder(first_run, tmp_path):
    """A finished study, moved to another folder."""
    return shutil.copytree(first_run[0], tmp_path / "moved")


def test_a_run_writes_the_tables_and_models_and_prints_table_3(first_run):
    folder, output = first_run
    tables = folder / "results/tables"
    table, cells = pd.read_csv(folder / TABLE), pd.read_csv(tables / "cells.csv")
    assert list(table["system"]) == ["stft", "lfst"] and list(table["clips"]) == [60, 60]
    assert len(cells) == 4 and all((folder / model).is_file() for model in [*cells["model"], MODEL])
    tested = pd.read_parquet(tables / "splits.parquet").query("part == 'test'")
    assert len(tested.merge(pd.read_parquet(tables / "predictions.parquet"))) == 120
    assert "majority" in set(pd.read_csv(tables / "mcnemar.csv")["other"])
    assert output.rindex("Table 3.") > output.rindex("jobs done.")
    assert all("epoch 4/4" in log.read_text() for log in folder.glob("results/logs/cells/**/*.log"))


def test_the_console_has_a_line_for_each_job_and_no_fingerprints(first_run):
    output = first_run[1]
    jobs, lines = len(rules(output)), re.findall(r"^\[(\d+)/(\d+)] (.*) took \d", output, re.MULTILINE)
    assert [(int(place), int(total)) for place, total, _ in lines] == [(n + 1, jobs) for n in range(jobs)]
    assert "mine speaker lfst seed 1" in {title for *_, title in lines}
    assert output.count(" left\n") >= jobs - 1 and len(output.splitlines()) < jobs + 40
    assert not re.search(r"\b[0-9a-f]{12}\b|\x1b", output)


def test_every_job_leaves_a_log_and_a_benchmark(first_run):
    folder, output = first_run
    logs, benchmarks = (
        list(folder.glob(f"results/{name}")) for name in ("logs/**/*.log", "benchmarks/**/*.tsv")
    )
    assert len(logs) == len(benchmarks) == len(rules(output)) - 1
    # Snakemake itself sees only the small client of a forked job.
    cell = pd.read_csv(next(folder.glob("results/benchmarks/cells/**/*.tsv")), sep="\t").iloc[0]
    assert cell["max_rss"] > 200 and 0.1 < cell["cpu_time"] <= cell["s"] + 0.1


def test_the_rule_graph_shows_the_flow(folder):
    drawn = run(folder, "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', drawn))
    edges = {(names[one], names[other]) for one, other in re.findall(r"(\d+) -> (\d+)", drawn)}
    flow = ["decode_audio", "prepare_clips", "split_clips", "train_cell", "write_tables", "write_report"]
    assert {*pairwise(flow), ("decode_audio", "cache_features"), ("cache_features", "train_cell")} <= edges
    assert ("prepare_clips", "cache_features") not in edges


def test_a_script_runs_by_hand(folder):
    cell = next(folder.glob("results/cells/mine/speaker/lfst/seed0-*"))
    (folder / "lfst.json").write_text(json.dumps(json.loads((cell / "cell.json").read_text())["settings"]))
    inputs = {"audio": "audio/*/*", "clips": "clips/*/*", "split": "splits/*/speaker/seed0-*"}
    words = [f"--{name}={next(folder.glob(f'results/{pattern}'))}" for name, pattern in inputs.items()]
    script = [sys.executable, ROOT / "workflow_scripts/train_cell.py", "--seed=0", "--settings=lfst.json"]
    one_thread = environment() | {"OMP_NUM_THREADS": "1"}
    subprocess.run([*script, *words, "--device=cpu", "--output=mine"], cwd=folder, env=one_thread, check=True)
    assert (folder / "mine/predictions.parquet").read_bytes() == (cell / "predictions.parquet").read_bytes()


def test_finished_cells_never_run_again(folder):
    trained = cell_times(folder)
    assert "Nothing to be done" in run(folder)
    records = {file: file.read_bytes() for file in folder.glob("results/[lb]*/cells/**/*.*")}
    assert run(folder, TABLE, "--forceall").count("is there already") == 9
    assert records and all(file.read_bytes() == content for file, content in records.items())
    for file in [*folder.glob("results/[af]*/**/*"), *folder.glob("my corpus/*")]:
        os.utime(file)
    (folder / "my corpus").rename(folder / "moved")
    moved = {"corpora": {"mine": {"manifest": "moved/labels.csv"}}}
    write_study(folder, **moved)
    assert "train_cell" not in rules(run(folder, "--dry-run"))
    shutil.rmtree(folder / "results/features")
    shutil.rmtree(folder / "results/audio")
    assert not rules(run(folder, TABLE, "--dry-run"))
    write_study(folder, systems=["lfst"], seeds=3, **moved)
    run(folder, TABLE)
    assert len(cell_times(folder).items() - trained.items()) == 1
    assert list(pd.read_csv(folder / TABLE)["seeds"]) == [3]


def test_a_job_that_runs_again_hides_no_other(folder):
    write_study(folder, systems=["lfst"], seeds=3)
    run(folder, TABLE, "--forcerun", "decode_audio")
    assert list(pd.read_csv(folder / TABLE)["seeds"]) == [3]


def test_a_deleted_cell_is_trained_again(folder):
    shutil.rmtree(next(folder.glob("results/cells/mine/speaker/lfst/*")))
    next(folder.glob("results/cells/mine/speaker/stft/*/cell.json")).unlink()
    assert rules(run(folder, TABLE, "--dry-run")) == ["train_cell", "train_cell", "write_tables"]


def test_correcting_a_label_decodes_and_encodes_nothing(folder):
    table = folder / "my corpus/labels.csv"
    table.write_text(table.read_text().replace(",low,", ",high,", 1))
    write_study(folder, systems=["stft"], seeds=1)
    assert set(rules(run(folder, TABLE))) == {
        "prepare_clips",
        "split_clips",
        "train_cell",
        "list_cells",
        "write_tables",
    }
    clips = pd.concat(map(pd.read_parquet, folder.glob("results/clips/mine/*/manifest.parquet")))
    assert set(clips.query("clip_id == '0-0-0'")["label"]) == {"low", "high"}


def test_a_dry_run_writes_no_file(folder):
    def files():
        """Apart from Snakemake's own cache of a dry run."""
        found = (file for file in folder.rglob("*") if file.is_file() and "iocache" not in file.parts)
        return {file: file.stat().st_mtime_ns for file in found}

    time.sleep(SETTLING_NS / 1e9)
    run(folder, "--dry-run")  # The first look at a moved corpus remembers its digests.
    write_study(folder, seeds=3, cluster={"cells_per_job": 2})
    before = files()
    assert "train_cell" in rules(run(folder, "--dry-run")) and files() == before


def test_short_cells_take_turns_in_snakemakes_groups(folder):
    write_study(folder, systems=["leaf"], seeds=5, cluster={"cells_per_job": 3})
    planned = run(folder, TABLE, "--dry-run", "--profile", "config/profiles/gpus")
    groups = planned.split("Group job mine-speaker-leaf")[1:]
    assert sorted(rules(group).count("train_cell") for group in groups) == [2, 3]


def test_more_folds_than_speakers_are_refused_before_any_job(folder):
    write_study(folder, folds=6)
    output = run(folder, status=1)
    assert "dataset mine: 6 folds cannot be made of 5 separate speakers" in output and not rules(output)


def test_damaged_caches_are_made_again(folder):
    def damage(pattern):
        """Keeps the size, so that only the content shows it."""
        for file in folder.glob(pattern):
            file.write_bytes(bytes(file.stat().st_size))

    caches = [*folder.glob("results/audio/*/*/audio.f32"), *folder.glob("results/features/*/*/*/*.parquet")]
    contents = [file.read_bytes() for file in caches]
    os.truncate(caches[0], 1000)
    for pattern in (
        "results/features/*/*/*/views.parquet",
        "results/splits/*/*/*/*.json",
        ".snakemake/emolet/**/*.json",
    ):
        damage(pattern)
    trained = cell_times(folder)
    write_study(folder, systems=["stft"], seeds=3)
    run(folder, TABLE)
    assert [file.read_bytes() for file in caches] == contents
    assert len(cell_times(folder).items() - trained.items()) == 1


def test_damage_that_keeps_size_and_time_is_named_and_then_mended(folder):
    file = next(folder.glob("results/features/*/*/*/features.parquet"))
    status = file.stat()
    file.write_bytes(bytes(status.st_size))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))
    write_study(folder, systems=["stft"], seeds=3)
    assert "is damaged; the next run makes it again" in run(folder, TABLE, status=1)
    assert "cache_features" in rules(run(folder, TABLE, "--dry-run"))


@pytest.mark.parametrize("with_metadata", [True, False])
def test_the_tables_follow_the_active_study_there_and_back(folder, with_metadata):
    for systems in (["lfst"], ["stft", "lfst"]):
        if not with_metadata:
            shutil.rmtree(folder / ".snakemake")
        write_study(folder, systems=systems)
        assert "train_cell" not in rules(run(folder, TABLE))
        assert list(pd.read_csv(folder / TABLE)["system"]) == systems
    assert "Nothing to be done" in run(folder, TABLE)


def test_so_does_a_final_model(folder):
    first = (folder / MODEL).read_bytes()
    write_study(folder, training={"epochs": 1})
    run(folder, MODEL)
    assert (folder / MODEL).read_bytes() != first
    write_study(folder)
    assert "train_cell" not in rules(run(folder, MODEL))
    assert (folder / MODEL).read_bytes() == first


def test_the_console_names_the_best_model_by_validation(first_run):
    folder, output = first_run
    means = pd.read_csv(folder / "results/tables/cells.csv").groupby("system")["validation_accuracy"].mean()
    (named,) = re.findall(
        r"2 systems by validation accuracy: results/models/mine/(\w+).safetensors\n", output
    )
    assert means[named] == means.max()


def test_a_final_model_follows_the_studys_folds_without_training_again(folder):
    def card():
        return read_contents(folder / MODEL).header

    first, trained = card(), cell_times(folder)
    (final,) = folder.glob("results/cells/mine/final/lfst/*/model.safetensors")
    alone = read_contents(final).header["temperature"]
    assert first["temperature"] == alone * first["calibration"]["correction"] != alone
    assert "s0" in json.loads((folder / MODEL).with_suffix(".json").read_text())["speakers"]
    assert '"s0"' not in json.dumps(first) and len(first["heard_clips"]) == 8 * 60

    shutil.rmtree(folder / ".snakemake")
    write_study(folder, seeds=3)
    assert rules(run(folder, MODEL)) == ["collect_model", "split_clips", "train_cell"]
    assert card()["temperature"] != first["temperature"] and trained.items() < cell_times(folder).items()

    shutil.rmtree(folder / ".snakemake")
    write_study(folder, seeds=4, calibrate_on="validation")
    assert rules(run(folder, MODEL)) == ["collect_model"]
    assert (card()["temperature"], card()["calibration"]) == (alone, None)


def test_a_missing_encoder_stops_the_run_before_any_job(folder):
    write_study(folder, systems=["whisper"])
    output = run(folder, status=1, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(folder / "hub"))
    assert "frontend: {encoder: FOLDER}" in output and not rules(output) and (folder / TABLE).exists()


def test_no_other_file_counts_as_the_final_model(folder):
    whole = (folder / MODEL).read_bytes()
    os.truncate(folder / MODEL, 1000)
    assert rules(run(folder, MODEL)) == ["collect_model"] and (folder / MODEL).read_bytes() == whole
    write_study(folder, systems=["stft"])
    assert "the active study has no system 'lfst' on 'mine'" in run(folder, MODEL, status=1)
    # Its top frequency lies above Nyquist, which only the job can know.
    write_study(folder, frontend={"f_max": 5000})
    run(folder, MODEL, status=1)
    assert not list(folder.glob("results/models/mine/lfst.*"))


def test_a_killed_run_resumes_but_a_changed_one_starts_afresh(folder):
    settings = {"systems": ["stft"], "seeds": 1, "training": {"epochs": 40, "patience": 40}}
    write_study(folder, **settings)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        command(TABLE), cwd=folder, env=environment(), start_new_session=True, **quiet
    ) as process:
        while not list(folder.glob("results/cells/**/checkpoint.pt")):
            assert process.poll() is None
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    run(folder, "--unlock")
    write_study(folder, **settings | {"training": {"epochs": 2}})
    assert "resuming" not in run(folder, TABLE)
    write_study(folder, **settings)
    damaged = shutil.copytree(folder, folder.with_name("damaged"))
    assert "resuming after epoch" in run(folder, TABLE)
    os.truncate(next(damaged.glob("results/cells/**/checkpoint.pt")), 1000)
    assert "the checkpoint is damaged" in run(damaged, TABLE)
    assert (damaged / TABLE).read_text() == (folder / TABLE).read_text()


@pytest.fixture
def checkout(tmp_path):
    for name in ("src", "rules", "workflow_scripts", "config", "profiles", "envs"):
        shutil.copytree(ROOT / name, tmp_path / "checkout" / name, copy_function=shutil.copy)
    shutil.copy(ROOT / "Snakefile", tmp_path / "checkout")
    return tmp_path / "checkout"


def append(checkout, module, code):
    with (checkout / f"src/emolet/{module}.py").open("a") as file:
        file.write(f"\n{code}\n")


def test_a_fresh_checkout_reruns_only_what_its_changes_touch(folder, checkout):
    append(checkout, "report/figures/maps", "X = 1")
    append(checkout, "models/stee/encoder", "# A comment.")
    append(checkout, "frontends/superlets/lfst", "LFST.reentrant = False")
    planned = run(folder, TABLE, "--dry-run", paths=[checkout / "src"])
    assert set(rules(planned)) == {"train_cell", "list_cells", "write_tables"}
    assert re.findall(r"system=(\w+)", planned) == ["lfst", "lfst"]


def test_later_code_publishes_the_cells_of_earlier_code(folder, checkout):
    append(checkout, "frontends/superlets/lfst", "LFST.reentrant = False")
    output = run(folder, "publish", paths=[checkout / "src"])
    assert "earlier code" in output and "Cells: 4 added" in output


def test_a_job_refuses_code_that_changed_after_it_was_planned(folder, checkout):
    (folder / "Snakefile").write_text(f"""import emolet
include: emolet.SNAKEFILE
rule edit:
    priority: 9
    output: touch("edited")
    shell: "echo 'LFST.reentrant = False' >> {checkout}/src/emolet/frontends/superlets/lfst.py"
""")
    write_study(folder, systems=["lfst"], seeds=3)
    output = run(folder, "edited", TABLE, "--cores=1", paths=[checkout / "src"], status=1)
    assert "lfst.py has changed since this run was planned" in output


OWN_RULE = """
rule all:
    default_target: True
    input: "results/greeting.txt"
rule greet:
    input: "results/tables/table3.csv"
    output: "results/greeting.txt"
    params: greeting=config["greeting"]
    shell: "echo {params.greeting} > {output}; head -1 {input} >> {output}"
"""
OWN_WORKFLOWS = {
    "include": "import emolet\ninclude: emolet.SNAKEFILE",
    "module": """import emolet
module speech:
    snakefile: emolet.SNAKEFILE
    config: config
use rule * from speech as speech_*
onstart:
    speech.onstart()""",
}


@pytest.mark.parametrize("way", OWN_WORKFLOWS)
def test_a_user_adds_a_rule_and_keys_and_gets_snakemakes_reruns(way, folder):
    (folder / "Snakefile").write_text(OWN_WORKFLOWS[way] + OWN_RULE)
    write_study(folder, greeting="hello", seeds=3, systems=["lfst"])
    assert "rule greet:\n    input: results/tables/table3.csv" in run(folder)
    assert (folder / "results/greeting.txt").read_text().startswith("hello\ndataset,protocol")
    write_study(folder, greeting="hallo", seeds=3, systems=["lfst"])
    assert rules(run(folder)) == ["all", "greet"]
    write_study(folder, greeting="hallo", sytems=["lfst"])
    assert "did you mean 'systems'" in run(folder, status=1)


def test_a_failed_cell_stops_no_other_and_leaves_no_table(folder):
    # Its top frequency lies above Nyquist, which only the job can know.
    doomed = {"doomed": {"base": "lfst", "frontend": {"f_max": 5000}}}
    write_study(folder, systems=["doomed", "leaf", "stft"], seeds=1, definitions=doomed)
    output = run(folder, TABLE, "--cores", "1", status=1)
    assert "1 of 3 cells are missing" in output and "Table 3." not in output
    log = re.search(r"\nfailed: mine speaker doomed seed 0\n  error: .*f_max.*\n  log: (.*)", output)
    assert (folder / log[1]).is_file() and output.count("f_max") == 1 and "workflow_scripts" not in output
    assert list(folder.glob("results/cells/mine/speaker/leaf/*/cell.json"))
    assert not list(folder.glob("results/tables/*.csv"))
    status = subprocess.run(
        [sys.executable, "-m", "emolet", "status"],
        cwd=folder,
        env=environment(),
        capture_output=True,
        text=True,
    )
    cause, log = status.stdout.partition("failed: mine speaker doomed seed 0")[2].splitlines()[1:3]
    assert status.returncode == 1 and "f_max" in cause and cause.strip() in (folder / log.strip()).read_text()


def test_jobs_take_turns_on_the_gpus(folder):
    write_study(folder, systems=["stft"], seeds=3, device="auto", training={"epochs": 1})
    output = run(
        folder, TABLE, "--profile", "config/profiles/gpus", "--cores", "3", CUDA_VISIBLE_DEVICES="88,89"
    )
    logs = "".join(log.read_text() for log in folder.glob("results/logs/cells/**/*.log"))
    assert "waiting for a GPU" not in logs and set(re.findall(r"on GPU (\d+)", logs)) == {"88", "89"}
    events = re.findall(r"rule train_cell:|Rule: train_cell", full_log(output))
    assert events[:3] == ["rule train_cell:", "rule train_cell:", "Rule: train_cell"]


def test_a_dry_run_imports_no_torch(folder, tmp_path):
    (tmp_path / "torch.py").write_text("raise SystemExit('torch was imported')")
    write_study(folder, seeds=3)
    assert "rule train_cell:" in run(folder, "--dry-run", paths=[tmp_path, ROOT / "src"])


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")
def test_a_job_forgets_the_kernels_of_shapes_met_long_ago(folder, monkeypatch):
    # `emolet.load`, in an earlier test, may have set these.
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        monkeypatch.delenv(name, raising=False)
    write_study(folder, seeds=3)
    line = re.search(r".*train_cell\.py", run(folder, "--dry-run", "--printshellcmds"))[0]
    convolutions = """import torch
for frames in [*range(10, 110), 10]:
    torch.nn.functional.conv2d(torch.ones(2, 8, 4, frames), torch.ones(8, 8, 3, 3))"""

    def last_lookup(**variables):
        logged = {**os.environ, **variables, "ONEDNN_VERBOSE": "profile_create"}
        log = subprocess.check_output([sys.executable, "-c", convolutions], env=logged, text=True)
        return re.findall(r"cache_(\w+),cpu,convolution", log)[-1]

    assert last_lookup() == "hit"
    assert last_lookup(**dict(re.findall(r"(\w+)=(\d+) ", line))) == "miss"


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_a_missing_gpu_is_refused_before_any_job(folder):
    write_study(folder, device="cuda")
    output = run(folder, status=1)
    assert "no CUDA device" in output and "train_cell" not in output


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without CUDA")
def test_an_unusable_gpu_is_named_on_the_console_before_any_job(folder, tmp_path):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho GPU 0: Tesla\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    write_study(folder, systems=["stft"], seeds=1, device="auto", training={"epochs": 1})
    output = run(folder, TABLE, PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert output.index("warning: running on the CPU") < output.index("train_cell")


def test_mistakes_are_named_before_any_training(folder):
    write_study(folder, sytems=["lfst"])
    assert "did you mean 'systems'" in run(folder, status=1)
    write_study(folder)
    (folder / "my corpus/0-0-0.wav").write_text("no audio")
    (folder / "my corpus/4-2-3.wav").unlink()
    output = run(folder, status=1)
    assert "0-0-0.wav" in output and "4-2-3.wav" in output and "epoch" not in output
    (folder / "study.yaml").unlink()
    assert "study.yaml" in run(folder, status=1)


def test_the_wheel_carries_the_workflow(folder, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    shutil.unpack_archive(next(tmp_path.glob("*.whl")), tmp_path / "installed", "zip")
    assert (tmp_path / "installed/emolet/store/starter.safetensors").is_file()
    write_study(folder, systems=["lfst"], seeds=3)
    output = run(folder, TABLE, "--printshellcmds", paths=[tmp_path / "installed"])
    assert "installed/emolet/workflow/workflow_scripts/train_cell.py" in output
    shipped = [
        "--profile",
        "config/profiles/gpus",
        "--configfile",
        "config/published/emodb.yaml",
        "--dry-run",
    ]
    assert "workflow/config/profiles/gpus" in run(folder, *shipped, paths=[tmp_path / "installed"])
    assert output.count("rule train_cell:") == 1 and list(pd.read_csv(folder / TABLE)["seeds"]) == [3]
