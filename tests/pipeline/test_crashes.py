"""Whenever a job is killed or its disk fills up, a rerun trusts nothing that is half-written."""

import errno
import os
import resource
import shutil
import signal
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
import safetensors.torch

from emolet import atomic
from emolet.pipeline.attempts import last_attempt
from emolet.pipeline.graph import missing
from tests.pipeline import forked

STUDY = {"gan": {"method": "gan", "steps": 3, "width": 8}, "measures": ["example"]}


def contents():
    """All results, without the times that they took."""
    found = {}
    for file in Path("results").rglob("[!.]*.*"):
        if file.suffix == ".safetensors":
            found[file] = {
                name: values.tolist() for name, values in safetensors.torch.load_file(file).items()
            }
        elif file.name == "history.csv":
            found[file] = pd.read_csv(file).drop(columns="seconds").to_csv()
        elif file.is_file() and file.parts[1] != "logs":
            found[file] = None if file.name == "cell.json" else file.read_bytes()
    return found


@pytest.fixture(scope="module")
def undisturbed(small_corpus, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("undisturbed"))
        forked.run_all(forked.graph_of(small_corpus, **STUDY))
        return contents()


def kill_in_write(number):
    """Die with the file of that write cut in half."""
    writes = count()

    def fsync(descriptor):
        if next(writes) == number:
            os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
            os.kill(os.getpid(), signal.SIGKILL)

    os.fsync = fsync


def fill_the_disk(number):
    """Every writer, in whichever library, fails at this size. It grows from one attempt to the next."""
    resource.setrlimit(resource.RLIMIT_FSIZE, (100 * 5**number,) * 2)


@pytest.mark.parametrize("mishap", [kill_in_write, fill_the_disk])
def test_reruns_give_what_an_undisturbed_run_gives(mishap, undisturbed, small_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = forked.graph_of(small_corpus, **STUDY)
    for job in missing(graph.targets()):
        failures = 0
        # Like Snakemake after it was killed too, this goes by the declared file alone.
        while not job.file.exists():
            failures += bool(forked.run(graph, job, lambda number=failures: mishap(number)))
            assert failures < 20
        assert failures, job.title
    assert contents() == undisturbed


def test_sigterm_saves_a_checkpoint_and_names_itself(small_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = forked.graph_of(small_corpus, training={"epochs": 10_000, "patience": 10_000})
    *before, cell = missing(graph.targets())
    assert not any(forked.run(graph, job) for job in before)
    process = forked.start(graph, cell)
    while not cell.file.with_name("checkpoint.pt").exists():
        process.join(0.01)
        assert process.is_alive()
    assert last_attempt(cell.file).cause is None
    process.terminate()
    process.terminate()
    process.join()
    assert process.exitcode == 1 and not cell.file.exists()
    assert "SIGTERM" in last_attempt(cell.file).cause and "saved in epoch" in last_attempt(cell.file).cause


def test_a_full_disk_is_named_whatever_the_writer_says(tmp_path, monkeypatch):
    (tmp_path / "model").write_text("old")
    monkeypatch.setattr(atomic.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(OSError, match="model") as raised, atomic.atomic_path(tmp_path / "model") as partial:
        partial.write_text("ne")
        raise RuntimeError("unexpected pos 64 vs 0")
    assert raised.value.errno == errno.ENOSPC
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_only_the_job_that_reads_a_corpus_minds_its_change(small_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = Path(shutil.copytree(small_corpus.parent, "corpus"), "labels.csv")
    graph = forked.graph_of(table)
    clips, split, *_ = missing(graph.targets())
    assert forked.run(graph, clips) == 0
    table.write_text(table.read_text().replace(",low,", ",high,", 1))
    assert forked.run(graph, split) == 0
    assert forked.run(graph, clips) == 1 and "changed after" in last_attempt(clips.file).cause
