"""The console of a run, on a workflow whose jobs cost nothing."""

import os
import pty
import re
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import pytest

from emolet.pipeline import board
from emolet.pipeline.board import Entry
from emolet.pipeline.console import duration
from emolet.pipeline.time_left import Kind, Running, TimeLeft
from tests.pipeline.study import command, environment, full_log, run, write_study

SNAKEFILE = """import emolet
include: emolet.SNAKEFILE
rule greet:
    output: touch("greeted")
    message: "Greeting [you]"
    shell: "echo hello from my rule"
rule stumble:
    output: "never"
    shell: "exit 3"
"""
AUDIO, CELL = Kind("cache_features", "", 100), Kind("train_cell", "lfst", 10)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Snakefile").write_text(SNAKEFILE)
    write_study(tmp_path)
    return tmp_path


def test_a_users_rules_keep_snakemakes_messages(folder):
    output = run(folder, "greeted", "never", status=1)
    assert "Greeting [you]" in output and "hello from my rule" in output
    assert "Error in rule stumble" in output and "exit 3" in output
    assert "1 of 2 jobs done, 1 failed." in output
    assert "Job stats" not in output and "Job stats" in full_log(output)


@pytest.mark.parametrize("option", ["--verbose", "--printshellcmds", "--dry-run"])
def test_options_bring_back_snakemakes_own_output(option, folder):
    output = run(folder, "greeted", option)
    assert "Job stats" in output and "jobs done" not in output


def test_a_terminal_gets_a_table_that_leaves_no_trace(tmp_path):
    write_study(tmp_path, corpora={"demo": {}})
    (clips,) = set(re.findall(r"results/clips/\S+/done", run(tmp_path, "--dry-run")))
    screen, terminal = pty.openpty()
    variables = environment() | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30"}
    with subprocess.Popen(command(clips), cwd=tmp_path, env=variables, stdout=terminal, stderr=terminal):
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux tells the end of a terminal by an error.
            while more := os.read(screen, 1 << 16):
                shown += more
    os.close(screen)
    text = re.sub(r"\x1b\[[\d;]*m", "", shown.decode())
    assert re.search(
        r"decode_audio +━* +0/1.*demo audio +\d+ s.*1 running; about \d+ s left", text, re.DOTALL
    )
    last = text.rpartition("\x1b[2K")[2]
    assert "2 of 2 jobs done." in last and "decode_audio" not in last and "\x1b[?25l" not in last


@pytest.mark.parametrize(
    ("line", "doing", "share"),
    [
        ("my cell: epoch 3/12  loss 0.5", "epoch 3/12", 0.25),
        ("\rEncoding:  12%|#2    | 64/535 [00:03<00:20, 20.1 clips/s]", "encoding 64/535", 0.12),
        ("\r 50%|#####     | 20.3M/40.6M [00:01<00:01, 20MB/s]", "20.3M/40.6M", 0.5),
        ("my cell: resuming after epoch 2", "resuming after epoch 2", 0),
    ],
)
def test_a_jobs_log_tells_how_far_it_is(line, doing, share, tmp_path):
    (tmp_path / "log").write_text(f"process 7 on node\nwarning: 3/4 clips are loud\n{line}\n")
    entry = Entry("my cell", CELL, tmp_path / "log", is_emolets=True)
    entry.look()
    assert entry.doing == doing and [one for one, _ in entry.shares] == ([share] if share else [])
    assert entry.messages() == ["warning: 3/4 clips are loud", *([] if share else [line])]


def test_a_resumed_job_is_judged_by_its_pace_since_it_resumed(tmp_path, monkeypatch):
    entry = Entry("my cell", CELL, tmp_path / "log", is_emolets=True)
    for now, epoch, rest in [(500, 41, None), (510, 42, 80), (514, 42, 76)]:
        monkeypatch.setattr(board, "time", SimpleNamespace(monotonic=lambda now=now: now))
        entry.log.write_text(f"process 7 on node\nmy cell: epoch {epoch}/50\n")
        entry.look()
        assert entry.rest() == pytest.approx(rest)


def test_a_queued_job_is_not_taken_for_its_earlier_attempt(tmp_path):
    (log := tmp_path / "log").write_text("process 7 on node\nmy cell: epoch 3/12\n")
    entry = Entry("my cell", CELL, log, is_emolets=True, old_log=log.stat().st_mtime_ns)
    entry.look()
    assert not entry.started and not entry.doing


def test_the_time_left_follows_what_jobs_have_taken():
    slower = Kind("train_cell", "leaf", 20)
    left = TimeLeft([CELL] * 8 + [slower] * 4)
    assert left.seconds([], at_once=2) == (8 * 10 + 4 * 20) / 2
    left.taken[CELL].append(30)
    assert left.seconds([], at_once=2) == (8 * 30 + 4 * 60) / 2
    assert left.seconds([], at_once=100) == 60


def test_cells_wait_for_the_encoding_whose_own_pace_counts():
    assert TimeLeft([CELL] * 4).seconds([Running(AUDIO, 200, 600)], at_once=8) == 600 + 10


def test_durations():
    assert [*map(duration, (0.2, 59.6, 125, 12_010))] == ["1 s", "1 min", "2 min 5 s", "3 h 20 min"]
    assert [duration(seconds, roughly=True) for seconds in (1, 43, 200)] == ["5 s", "45 s", "3 min"]
