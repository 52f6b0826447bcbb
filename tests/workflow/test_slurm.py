"""The shipped profile on a real SLURM, whose jobs are preempted, timed out and killed.

`make test-slurm` runs the short form, and `make test-slurm FORMS=` all. They need root on Debian or Ubuntu.
"""

import json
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
        self.deadline, self.hurried, self.victims = time.monotonic() + PATIENCE_SECONDS, 0, {}

    def until(self, event):
        while True:
            ended = self.process.poll() is not None
            if found := event():
                return found
            assert not ended and time.monotonic() < self.deadline, (self.folder / "output").read_text()
            if time.monotonic() > self.hurried + 1:
                self.cluster.hurry()
                self.hurried = time.monotonic()
            time.sleep(0.01)

    def freeze_a_cell(self):
        """Stop a job that has trained an epoch, so that it cannot finish first. SLURM's signals wake it."""

        def training():
            for log in self.folder.glob("results/logs/cells/*/*/*/*.log"):
                try:
                    attempt = json.loads(log.with_suffix(".attempt").read_text())
                    epochs = re.findall(r": epoch (\d+)/", log.read_text())
                except FileNotFoundError:
                    continue
                fresh = not attempt["cause"] and attempt["pid"] not in self.victims
                # A checkpoint follows each epoch's line, so the second line vouches for one.
                if fresh and len(epochs) > 1 and int(epochs[-1]) < 20:
                    return attempt, log
            return None

        attempt, log = self.until(training)
        os.kill(attempt["pid"], signal.SIGSTOP)
        self.victims[attempt["pid"]] = log
        return attempt["slurm_job"], attempt["pid"], log.with_suffix(".attempt")

    def cause(self, attempt):
        return self.until(lambda: json.loads(attempt.read_text())["cause"])


def snakemake(*arguments):
    return [sys.executable, "-m", "emolet", "run", TABLE, "--configfile", "study.yaml", *arguments]


@pytest.mark.parametrize("form", FORMS)
def test_a_disturbed_grid_gives_the_predictions_of_a_local_run(form, cluster, small_corpus, tmp_path):
    study = TINY | FORMS[form][1]
    study |= {
        "corpora": {"mine": {"manifest": str(small_corpus)}},
        "folds": 4,
        "training": TINY["training"] | {"epochs": 24, "patience": 24},
        "definitions": {"balanced": {"base": "stft", "gan": {"method": "gan", "steps": 20, "width": 16}}},
    }
    local, remote = tmp_path / "local", tmp_path / "remote"
    for folder in (local, remote):
        folder.mkdir()
        (folder / "study.yaml").write_text(yaml.safe_dump(study))
    plain = os.environ | {"PYTHONPATH": str(ROOT / "src")}
    subprocess.run(snakemake("--cores", "2"), cwd=local, env=plain, check=True)
    if form != "full":
        for stage in ("clips", "splits", "features"):
            shutil.copytree(local / "results" / stage, remote / "results" / stage)

    command = snakemake(
        "--profile", "config/profiles/slurm", "--slurm-init-seconds-before-status-checks", "1"
    )
    command += [
        "--seconds-between-status-checks",
        "1",
        "--config",
        "final_models=false",
        "model={film: true}",
    ]
    with (remote / "output").open("w") as output:
        process = subprocess.Popen(command, cwd=remote, env=cluster.environment, stdout=output, stderr=output)
    try:
        run = Run(cluster, remote, process)
        preempted, _, attempt = run.freeze_a_cell()
        # Jobs that wait in the queue must not notice this.
        (remote / "study.yaml").write_text("systems: [leaf]")
        cluster.ask("sbatch --partition=urgent --gpus=2 --output=/dev/null --wrap=true")
        assert "saved in epoch" in run.cause(attempt)

        timed_out, _, late = run.freeze_a_cell()
        cluster.ask(f"scontrol update JobId={timed_out} EndTime=now+1")
        assert "saved in epoch" in run.cause(late)

        killed, pid, _ = run.freeze_a_cell()
        os.kill(pid, signal.SIGKILL)
        run.until(lambda: process.poll() is not None)
    finally:
        process.kill()
        process.wait()
    assert process.returncode == 0, (remote / "output").read_text()

    pd.testing.assert_frame_equal(
        *(pd.read_parquet(folder / PREDICTIONS) for folder in (local, remote)), check_exact=True
    )
    assert all("resuming after epoch" in log.read_text() for log in run.victims.values())
    assert "Restarts=1" in cluster.ask(f"scontrol show job {preempted}")
    jobs = cluster.jobs()
    print(jobs.to_string())
    # SLURM looks at limits twice a minute, so the early warning may come a round before the limit itself.
    assert jobs["state"][timed_out] in ("TIMEOUT", "FAILED") and jobs["state"][killed] == "FAILED"
    first, retry = (
        job for _, job in jobs[jobs["what"] == jobs["what"][killed]].sort_index(key=_numbers)[-2:].iterrows()
    )
    assert retry["limit"] != first["limit"] and int(retry["memory"][:-1]) > int(first["memory"][:-1])
    rules = jobs["what"].str.extract("rule_(.+?)_wildcards")[0]
    on_gpu = {"train_group"} if form == "grouped" else {"train_cell", "generate_examples"}
    assert set(rules[jobs["partition"] == "gpu"]) == on_gpu
    assert set(rules[jobs["partition"] == "cpu"]) == (
        {"prepare_clips", "cache_features"} if form == "full" else set()
    )


def _numbers(ids):
    return ids.astype(int)
