"""The shipped profile on a real SLURM, whose jobs are preempted, timed out and killed.

`make test-slurm` runs the short form, and `make test-slurm FORMS=` all. They need root on Debian or Ubuntu.
"""

import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import pytest
import yaml

from tests.small_corpus import TINY

ROOT = Path(__file__).parents[2]
SANDBOX = Path(__file__).with_name("slurm-sandbox")
# Beside SLURM's clients, the plugin makes every start of Snakemake look for a controller. So it lies apart.
PLUGIN = os.environ.get("EMOLET_SLURM_PLUGIN")
pytestmark = pytest.mark.skipif(not PLUGIN, reason="`make test-slurm` runs this")

TABLE = "results/tables/table3.csv"
PREDICTIONS = "results/tables/predictions.parquet"
PATIENCE_SECONDS = 1500
EPOCHS = 24
FORMS = {
    "short": ("CANCEL", {"systems": ["balanced", "lfst"], "seeds": 1, "cluster": {"gpu_option": "gres"}}),
    "grouped": ("REQUEUE", {"systems": ["stft"], "seeds": 2, "cluster": {"cells_per_job": 2}}),
    "full": ("REQUEUE", {"systems": ["balanced", "lfst", "logmel"], "seeds": 4}),
}


class Cluster:
    def __init__(self, folder, preemption):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            # Even, since the system hands out odd ports, and the sandbox takes two.
            port = free.getsockname()[1] // 2 * 2
        settings = {"SANDBOX_PORT": str(port), "SANDBOX_PREEMPT": preemption}
        subprocess.run([SANDBOX, "start", folder], env=os.environ | settings, check=True)
        self.environment = os.environ | {
            "SLURM_CONF": f"{folder}/slurm.conf",
            "PATH": f"{folder}/bin:{os.environ['PATH']}",
            "PYTHONPATH": f"{ROOT / 'src'}:{Path(PLUGIN).absolute()}",
        }

    def ask(self, command):
        return subprocess.run(
            shlex.split(command), env=self.environment, capture_output=True, text=True
        ).stdout

    def jobs(self):
        columns = {"id": "%i", "state": "%T", "partition": "%P", "limit": "%l", "memory": "%m", "what": "%k"}
        lines = self.ask(f"squeue --states=all --noheader --format={'|'.join(columns.values())}").splitlines()
        return pd.DataFrame([line.split("|") for line in lines], columns=list(columns)).set_index("id")

    def hurry(self):
        """SLURM holds a requeued job back for two minutes."""
        for line in self.ask("squeue --states=PENDING --noheader --format=%i,%r").splitlines():
            if line.endswith("BeginTime"):
                self.ask(f"scontrol update JobId={line.partition(',')[0]} StartTime=now")


@pytest.fixture
def cluster(form):
    # Not pytest's own folder, whose path is too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        try:
            yield Cluster(folder, FORMS[form][0])
        finally:
            subprocess.run([SANDBOX, "stop", folder], check=True)


class Run:
    """Snakemake at work on the cluster. Each disturbance waits for an event, never for a time."""

    def __init__(self, cluster, folder, process):
        self.cluster, self.folder, self.process = cluster, folder, process
        self.deadline, self.hurried = time.monotonic() + PATIENCE_SECONDS, 0
        self.attempts, self.frozen = {}, {}

    def until(self, event):
        while True:
            ended = self.process.poll() is not None
            for log in self.folder.glob("results/logs/cells/*/*/*/*.log"):
                with suppress(FileNotFoundError):
                    text = log.read_text()
                    if start := re.match(r"process (\d+) on \S+, SLURM job (\d+)", text):
                        cause = "".join(re.findall("stopped by .*", text))
                        attempt = {"pid": int(start[1]), "slurm_job": start[2], "cause": cause, "log": log}
                        self.attempts[attempt["pid"]] = attempt
            if found := event():
                return found
            assert not ended and time.monotonic() < self.deadline, (self.folder / "output").read_text()
            if time.monotonic() > self.hurried + 1:
                self.cluster.hurry()
                self.hurried = time.monotonic()
            time.sleep(0.02)

    def freeze_a_cell(self):
        """Stop a job that has a checkpoint, so that it cannot finish first. SLURM's signals wake it."""
        attempt = self.until(self._training)
        os.kill(attempt["pid"], signal.SIGSTOP)
        self.frozen[attempt["pid"]] = attempt["log"]
        return attempt["slurm_job"], attempt["pid"]

    def _training(self):
        latest = {attempt["log"]: attempt for attempt in self.attempts.values()}
        for log, attempt in latest.items():
            with suppress(FileNotFoundError):
                epochs = re.findall(r": epoch (\d+)/", log.read_text())
                fresh = not attempt["cause"] and attempt["pid"] not in self.frozen
                # A checkpoint follows the first epoch's line, so the second line vouches for one.
                if fresh and len(epochs) > 1 and int(epochs[-1]) < EPOCHS - 4:
                    return attempt
        return None


def snakemake(*arguments):
    return [sys.executable, "-m", "emolet", "run", TABLE, "--configfile", "study.yaml", *arguments]


@contextmanager
def started(command, folder, environment):
    """Its exit status must be 0."""
    with (folder / "output").open("w") as output:
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
    try:
        yield process
        assert process.wait() == 0, (folder / "output").read_text()
    finally:
        process.kill()
        process.wait()


def disturb(cluster, run):
    preempted, first = run.freeze_a_cell()
    # Jobs that wait in the queue must not notice this.
    (run.folder / "study.yaml").write_text("systems: [leaf]")
    cluster.ask("sbatch --partition=urgent --gpus=2 --output=/dev/null --wrap=true")
    run.until(lambda: run.attempts[first]["cause"])
    # By then the other job on a GPU has left too, and cannot be taken for the next victim.
    run.until(lambda: "COMPLETED" in cluster.ask("squeue --states=all --partition=urgent --format=%T"))

    timed_out, second = run.freeze_a_cell()
    cluster.ask(f"scontrol update JobId={timed_out} EndTime=now+1")
    killed, third = run.freeze_a_cell()
    os.kill(third, signal.SIGKILL)
    run.until(lambda: run.process.poll() is not None)

    assert all("saved in epoch" in run.attempts[pid]["cause"] for pid in (first, second))
    assert all("resuming after epoch" in log.read_text() for log in run.frozen.values())
    assert "Restarts=1" in cluster.ask(f"scontrol show job {preempted}")
    return timed_out, killed


@pytest.mark.parametrize("form", FORMS)
def test_a_disturbed_grid_gives_the_predictions_of_a_local_run(form, cluster, small_corpus, tmp_path):
    study = TINY | FORMS[form][1]
    study |= {
        "corpora": {"mine": {"manifest": str(small_corpus)}},
        "folds": 4,
        "training": TINY["training"] | {"epochs": EPOCHS, "patience": EPOCHS},
        "definitions": {"balanced": {"base": "stft", "gan": {"method": "gan", "steps": 20, "width": 16}}},
    }
    local, remote = tmp_path / "local", tmp_path / "remote"
    for folder in (local, remote):
        folder.mkdir()
        (folder / "study.yaml").write_text(yaml.safe_dump(study))
    command = snakemake("--profile", "config/profiles/slurm", "--config", "model={film: true}")
    command += ["--slurm-init-seconds-before-status-checks", "1", "--seconds-between-status-checks", "1"]

    with started(snakemake("--cores", "2"), local, os.environ | {"PYTHONPATH": str(ROOT / "src")}) as plain:
        if form != "full":  # The short forms leave the stages before training to the local run.
            while len(list(local.glob("results/[fs]*/*/*/*/done"))) < 1 + study["seeds"]:
                assert plain.poll() is None, (local / "output").read_text()
                time.sleep(0.1)
            for stage in ("audio", "clips", "splits", "features"):
                shutil.copytree(local / "results" / stage, remote / "results" / stage)
        with started(command, remote, cluster.environment) as process:
            timed_out, killed = disturb(cluster, Run(cluster, remote, process))

    predictions = [pd.read_parquet(folder / PREDICTIONS) for folder in (local, remote)]
    pd.testing.assert_frame_equal(*predictions, check_exact=True)
    jobs = cluster.jobs()
    print(jobs.to_string())
    # SLURM looks at limits twice a minute, so the early warning may come a round before the limit itself.
    assert jobs["state"][timed_out] in ("TIMEOUT", "FAILED") and jobs["state"][killed] == "FAILED"
    retry = max(jobs.index[jobs["what"] == jobs["what"][killed]], key=int)
    assert jobs["limit"][retry] != jobs["limit"][killed]
    assert int(jobs["memory"][retry][:-1]) > int(jobs["memory"][killed][:-1])
    rules = jobs["what"].str.extract("rule_(.+?)(?:_wildcards|$)")[0]
    on_gpu = {"train_cell", "generate_examples"}
    if form == "grouped":
        assert len(rules[jobs["partition"] == "gpu"]) == 3 and set(rules.dropna()) == {
            "mine-speaker-stft_train_cell"
        }
        return
    on_cpu = {"decode_audio", "prepare_clips", "cache_features"} if form == "full" else set()
    assert [set(rules[jobs["partition"] == name]) for name in ("gpu", "cpu")] == [on_gpu, on_cpu]
