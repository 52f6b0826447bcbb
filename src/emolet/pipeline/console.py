"""The console during a run: what is done, what is running and the time left.

It takes the place of Snakemake's handler for the console. Snakemake's log file still gets every record.
"""

import logging
import re
import threading
import time
from itertools import count
from typing import Any

from rich.console import Console as Terminal
from rich.console import Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text
from snakemake_interface_logger_plugins.common import LogEvent

from emolet.pipeline.board import Board, Entry
from emolet.pipeline.chatter import CONSOLE
from emolet.pipeline.progress import read_attempt
from emolet.pipeline.workflow import OUTLIVE_THE_SCRIPT

_REPLACED = (LogEvent.JOB_STARTED, LogEvent.GROUP_INFO, LogEvent.PROGRESS)
# Whoever reads a file of this output hears of running jobs this often: less so as the run goes on.
_SILENCE_SECONDS = (30, 600)
_SILENCE_SHARE = 0.05
_MOST_ERROR_LINES = 60
_MOST_NAMED_JOBS = 8
_BAR_WIDTH = 20


class Console(logging.Handler):
    """A terminal gets a table that is drawn in place, and a file a line for each job that ends.

    Args:
        plain: Snakemake's own handler, which still shows warnings and the jobs of a user's rules.
    """

    def __init__(self, board: Board, plain: Any) -> None:
        super().__init__()
        self.name, self.board, self.plain = CONSOLE, board, plain
        self.terminal = Terminal(file=plain.stream, no_color=plain.nocolor, highlight=False)
        self.has_table = plain.is_tty and self.terminal.is_interactive
        self.live: Live | None = None
        self.is_interrupted = False  # By Ctrl-C.
        self.said: set[str] = set()
        self.last_line, self.ended, self.turn = time.monotonic(), threading.Event(), threading.RLock()
        if not self.has_table:
            self._say(f"Jobs to run: {', '.join(f'{n} {rule}' for rule, n in board.totals.items())}.")
        threading.Thread(target=self._watch, daemon=True).start()

    def emit(self, record: Any) -> None:
        event, board = getattr(record, "event", None), self.board
        with self.turn:
            if event == LogEvent.JOB_INFO:
                self._started(record)
            elif event == LogEvent.JOB_FINISHED:
                if record.job_id in board.sent:
                    self._finished(record.job_id)
            elif event == LogEvent.JOB_ERROR:
                if record.jobid in board.sent:  # Snakemake repeats each failure at the end.
                    self._failed(record)
            elif event == LogEvent.GROUP_ERROR:
                self._say("\n  ".join([f"The cluster job {record.groupid} failed.", *record.aux_logs]), "red")
            # The failure of a script is told by `_failed`, without its long command.
            elif event not in _REPLACED and not _is_script_failure(record):
                self.is_interrupted |= str(record.msg).startswith("Terminating processes")
                self._pass_on(record)

    def close(self) -> None:
        """Sum up. Later records go to Snakemake's own handler."""
        with self.turn:
            if not self.ended.is_set():
                self.ended.set()
                self._say(f"After {duration(time.monotonic() - self.board.begun)}: {self._counts()}.", "bold")
        super().close()

    def _started(self, record: Any) -> None:
        is_retry = record.jobid in self.board.failed
        entry = self.board.send(record.jobid, record.rule_name)
        if is_retry:
            self._say(f"trying again: {entry.title}", "yellow")
        if not entry.is_emolets:
            self._pass_on(record)

    def _finished(self, number: int) -> None:
        entry = self.board.sent[number]
        messages, seconds = entry.messages(), self.board.end(number, succeeded=True)
        was_there = bool(messages) and messages[0].endswith(" is there already")
        if not self._shows_table():
            self.board.look()
            ending = "is there already" if was_there else f"took {duration(seconds)}"
            place = f"[{self.board.done.total()}/{self.board.totals.total()}]"
            self._say(f"{place} {entry.title} {ending}{self._left()}")
        # All cells may have the same warning, which is said once.
        if not was_there and (text := "\n".join(messages)) and text not in self.said:
            self.said.add(text)
            self._say(text if text.startswith(entry.title) else _indented(f"{entry.title}:", messages))
        if self.board.done == self.board.totals:
            self.close()

    def _failed(self, record: Any) -> None:
        entry = self.board.sent[record.jobid]
        lines = entry.messages()
        self.board.end(record.jobid, succeeded=False)
        if not entry.is_emolets:
            self._pass_on(record)
            return
        if self.is_interrupted:
            self._say(f"stopped: {entry.title}", "yellow")
            return
        if entry.started and entry.log and (attempt := read_attempt(entry.log)) and attempt.was_killed:
            lines.append(attempt.message)
        if len(lines) > _MOST_ERROR_LINES:
            lines[_MOST_ERROR_LINES // 2 : -_MOST_ERROR_LINES // 2] = ["(the log has more)"]
        lines += [*(record.rule_msg or "").splitlines(), *(f"log: {log}" for log in record.log)]
        self._say(_indented(f"failed: {entry.title}", lines), "red")

    def _watch(self) -> None:
        for tick in count():
            if self.ended.wait(0.5):
                return
            with self.turn:
                if self.ended.is_set() or not (self._shows_table() or tick % 10 == 0):
                    continue
                self.board.look()
                if self._shows_table():
                    self.live = self.live or Live(console=self.terminal, auto_refresh=False, transient=True)
                    self.live.start()
                    self.live.update(self._table(), refresh=True)
                elif self.board.sent and time.monotonic() - self.last_line > self._silence():
                    jobs = [f"{one.title}  {_state(one)}" for one in self.board.running[:_MOST_NAMED_JOBS]]
                    self._say(_indented(f"{self._counts()}{self._left()}", jobs))

    def _shows_table(self) -> bool:
        """A job of the user's writes to the terminal itself, and would tear the table."""
        return self.has_table and all(one.is_emolets or not one.is_local for one in self.board.sent.values())

    def _silence(self) -> float:
        least, most = _SILENCE_SECONDS
        return min(max(least, _SILENCE_SHARE * (time.monotonic() - self.board.begun)), most)

    def _table(self) -> RenderableType:
        board, rules, jobs = self.board, Table.grid(padding=(0, 2)), Table.grid(padding=(0, 2))
        room = self.terminal.height - 5
        has_room = room >= len(board.totals) + min(len(board.running), _MOST_NAMED_JOBS)
        for rule, total in board.totals.items():
            if has_room or 0 < board.done[rule] < total:
                bar = ProgressBar(total, board.done[rule], _BAR_WIDTH, complete_style="cyan")
                rules.add_row(Text(rule, no_wrap=True), bar, f"{board.done[rule]}/{total}")
        for entry in board.running[: max(0, room - rules.row_count)]:
            jobs.add_row(Text(entry.title, no_wrap=True), Text(_state(entry), "cyan", no_wrap=True))
        elapsed = duration(time.monotonic() - board.begun)
        return Group("", rules, "", jobs, Text(f"After {elapsed}: {self._counts()}{self._left()}", "bold"))

    def _counts(self) -> str:
        board = self.board
        running = len(board.running)
        others = {"running": running, "queued": len(board.sent) - running, "failed": len(board.failed)}
        words = [f"{number} {state}" for state, number in others.items() if number]
        return ", ".join([f"{board.done.total()} of {board.totals.total()} jobs done", *words])

    def _left(self) -> str:
        if self.board.done.total() + len(self.board.failed) == self.board.totals.total():
            return ""
        return f"; about {duration(self.board.seconds_left(), roughly=True)} left"

    def _erase_table(self) -> None:
        """The next one starts anew, or it would erase as many lines again."""
        if self.live:
            self.live.stop()
            self.live = None

    def _say(self, text: str, style: str = "") -> None:
        self._erase_table()
        self.terminal.print(Text(text, style if self.has_table else ""), soft_wrap=True)
        self.last_line = time.monotonic()

    def _pass_on(self, record: logging.LogRecord) -> None:
        if self.plain.filter(record):
            self._erase_table()
            self.plain.handle(record)


def duration(seconds: float, roughly: bool = False) -> str:
    """Such as `8 s`, `2 min 5 s` or `3 h 20 min`. `roughly` claims no more than an estimate can."""
    step = 60 if seconds >= (90 if roughly else 3600) else 5 if roughly else 1
    minutes, rest = divmod(step * max(1, round(seconds / step)), 60)
    parts = zip((*divmod(minutes, 60), rest), ("h", "min", "s"), strict=True)
    return " ".join(f"{number} {unit}" for number, unit in parts if number)


def _state(entry: Entry) -> str:
    return ", ".join(filter(None, [duration(time.monotonic() - entry.started), entry.doing]))


def _indented(head: str, lines: list[str]) -> str:
    return "\n  ".join([head, *lines])


def _is_script_failure(record: logging.LogRecord) -> bool:
    return bool(re.search(f"CalledProcessError.*{OUTLIVE_THE_SCRIPT}", str(record.msg), re.DOTALL))
