"""Columns that have no role, but seem to hold speakers or spans. Passing over them would change the study."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

from emolet.config.corpus import Columns
from emolet.corpora.readers.header import TableHeader, advise
from emolet.corpora.readers.sheets import UNCOMPUTED
from emolet.corpora.readers.times import parse_time
from emolet.corpora.recording import quoted
from emolet.corpora.vocabulary import SPEAKER, emotions_in, is_placeholder, look_like_people, loose, words
from emolet.errors import InputError

_ID = "id|ids|name|no|nr|num|number|code|key|idx|index|label|initials"
# Who may be the speaker where no column names one.
_PERSON = (
    f"{SPEAKER}|subj(ect)?|agent|caller|customer|client|user|patient|child|student|reader|narrator|"
    "performer|interviewee|respondent|operator|employee|character|author|who|vp|pp|volunteer|candidate|"
    "teacher|guest|pseudonym|surname|(first|last|full|family) ?name|(spoken|said|read|voiced) by|"
    f"^({SPEAKER})s"
)
_AFTER_PERSON = f"{_ID}|hash|[ug]uid|ref|alias|talent|anon|(anon|pseudon)ymi[sz]ed"
# Values that describe a voice, and do not say whose it is.
_TRAITS = "yes|no|y|n|true|false|modal|breathy|creaky|whisper(ed|y)?|harsh|tense|pressed|soft|loud|normal"
# Within a phrase, as in `Size in KB`, "in" and "from" mark no start.
_START = (
    r"\w*start\w*|\w*begin\w*|onset|t ?[01]|[tx] ?min|anfang|von|d[eé]but|inicio|"
    "in$|(^in|from)( (point|time|tc|m?s|secs?|seconds|frames?|samples?))*$"
)
_END = "(t|seg|clip|utt)?(end|stop)(time|ms|sec)?|finish|offset|to|until|out|t ?[12]|[tx] ?max|ende|bis|fin"
_DURATION = "dur(ation)?|len(gth)?|dauer"
# Words that make a header harmless: even beside `speaker`, even beside `start`, and on their own.
_NO_SPEAKER = (
    "gender|sex|age|lang(uage)?|accent|dialect|country|is|has|annotat(or|ion)|rater|label+er|coder|judge|"
    "listener|reviewer|rating|score|text|sentence|native speaker$|(tone|type|quality) of voice|contact person"
)
_NO_TIME = (
    "date|day|month|year|age|created|updated|db|hz|rms|pitch|f [0-3]|jitter|shimmer|valence|arousal|"
    "dominance|level"
)
_HARMLESS = (
    f"{_NO_SPEAKER}|{_NO_TIME}|{_DURATION}|transcript(ion)?|sent|statement|prompt|phrase|word|script|item|"
    "utt(erance)?|turn|stimulus|take|trial|rep(etition)?|version|notes?|comments?|remarks?|by|votes?|confidence|agreement|"
    "intensity|val|aro|act|dom|emo(tion)?|class|sentiment|category|device|mic(rophone)?|room|sr|fs|rate|"
    "label|bits?|snr|format|codec|size|channels?|fold|batch|source|corpus|dataset|topic"
)
_OPAQUE = r"([a-z]{0,3}|col(umn)?|field|value|attr|meta|info|extra|unnamed)\d*"
_TIME = r"[\d:.,]*\d"
# Few files are opened, since the length of a compressed one is known only when it is decoded.
_PROBED_ROWS = 5
# Seconds by which a rounded end may be late, and that a span lasts at least.
_MARGIN = 0.1


class _ProbedRow(NamedTuple):
    """A row's two numbers, with the length and the rate of its file."""

    start: float
    end: float
    seconds: float
    rate: int


def suspect_columns(
    header: TableHeader,
    rows: list[dict[str, str]],
    unused: dict[int, list[str]],
    columns: Columns,
    files: dict[str, Path],
) -> Iterator[str]:
    """An error for each role that an `unused` column may have, unless the user has set that role."""
    names = {at: header.names[at] or f"column {at + 1}" for at in unused if not is_index(at, header, unused)}
    cells = {name: unused[at] for at, name in names.items()}
    if columns.start is None and not any(row.get("start") for row in rows):
        yield from _spans(cells, [files.get(row["file"]) for row in rows])
    if columns.speaker is None:
        yield from _speakers(cells, rows, header)


def is_index(at: int, header: TableHeader, unused: dict[int, list[str]]) -> bool:
    """As pandas writes it. Its numbers repeat where tables were joined."""
    unnamed = re.fullmatch(r"Unnamed: [\d.]+|index|level_0", header.names[at]) or not (at or header.names[at])
    return bool(unnamed) and all(cell.isdigit() for cell in unused[at] if cell)


def _says(name: str, pattern: str) -> bool:
    return bool(re.search(rf"\b({pattern})\b", " ".join(words(name))))


def _is_opaque(name: str) -> bool:
    return bool(re.fullmatch(_OPAQUE, "".join(words(name))))


def _speakers(cells: dict[str, list[str]], rows: list[dict[str, str]], header: TableHeader) -> Iterator[str]:
    has_speakers = not all(map(is_placeholder, {row.get("speaker", "") for row in rows}))
    # What a split keeps together already.
    units = [row["speaker"] if has_speakers else row.get("group") or f"row {n}" for n, row in enumerate(rows)]
    person, after = (SPEAKER, _ID) if has_speakers else (_PERSON, _AFTER_PERSON)
    named = rf"(\b({person})({after})?|^({person}) .*\b({_ID}))( ({after}|\d+))*$"
    by_name, by_values = [], []
    for name, values in cells.items():
        # A remark in brackets may follow, as in `Speaker (coded)`.
        if _says(name, named) or (not has_speakers and _says(name.partition("(")[0], named)):
            if not _describes(name, values) and (UNCOMPUTED in values or _would_leak(values, units)):
                by_name.append(name)
        elif not has_speakers and _holds_speakers(name, values, rows) and _would_leak(values, units):
            by_values.append(name)
    if suspects := by_name or by_values:
        kept = header.names[header.positions["speaker"]] if has_speakers else ""
        yield (
            f"{quoted(suspects)} may name the speakers ({quoted(cells[suspects[0]])}), but is not used, so "
            f"a voice could be in both the training and the test set. If it does, say so "
            f"{advise(speaker=suspects[0])}; if not, {advise(speaker=kept)}"
        )


def _describes(name: str, values: list[str]) -> bool:
    """Whether a column tells something about speakers, and not who they are."""
    different = set(values) - {""}
    traits = sum(bool(re.fullmatch(_TRAITS, value, re.I)) for value in different)
    return _says(name, _NO_SPEAKER) or traits > len(different) / 2


def _would_leak(values: list[str], units: list[str]) -> bool:
    """Whether the values differ, and one of them could fall on both sides of a split."""
    found = defaultdict(set)
    for value, unit in zip(values, units, strict=True):
        found[value].add(unit)
    shared = [value for value, same in found.items() if len(same) > 1]
    return len(found) > 1 and not all(map(is_placeholder, shared))


def _holds_speakers(name: str, values: list[str], rows: list[dict[str, str]]) -> bool:
    """Whether the values are names or codes that repeat, and something speaks for their being people."""
    filled = [(value, row) for value, row in zip(values, rows, strict=True) if value]
    different = {value for value, _ in filled}
    labels = {row.get("label") for row in rows}
    if _says(name, _HARMLESS):
        return False
    if not 3 <= len(different) <= len(filled) * 0.75 or len(filled) < len(rows) / 2:
        return False
    if len({(value, row.get("label")) for value, row in filled}) == len(different) == len(labels):
        return False  # the label again, in other words
    if sum(bool(emotions_in(value)) for value in different) > len(different) / 2:
        return False  # a second opinion
    # Sentences, measurements, dates and times.
    measured = r"-?\d+([.,]0*[1-9]|[-/:]\d+[-/:]|:)"
    if any(len(value.split()) > 3 or re.match(measured, value) for value in different):
        return False
    if _is_opaque(name) or _says(name, _ID):
        return True
    if not any(value.isdigit() for value in different) and look_like_people(different):
        return True
    return all(_leads_to(value, row["file"]) for value, row in filled)


def _leads_to(value: str, file: str) -> bool:
    """Whether a folder or the file is named after `value`, as corpora name them after speakers."""
    return any(f"{loose(part)} ".startswith(f"{loose(value)} ") for part in re.split(r"[/\\]", file))


def _spans(cells: dict[str, list[str]], files: list[Path | None]) -> Iterator[str]:
    files_repeat = len(set(files)) < len(files)
    whole = f"to label whole files, say so {advise(start='', end='')}"
    times = {name: seconds for name, values in cells.items() if (seconds := _as_times(values))}
    first_words = f"{_START}|time(stamp)?|pos(ition)?" if files_repeat else _START
    starts = [name for name in times if _says(name, first_words) and not _says(name, _NO_TIME)]
    ends = [name for name in times if _says(name, _END) and not _says(name, _NO_TIME)]

    def is_clock(name: str) -> bool:
        return any(":" in value for value in cells[name])

    def are_named_spans(a: str, b: str) -> bool:
        if a == b or not _rises(times[a], times[b], 0.8):
            return False
        # Times of day lie after the end of their files.
        probed = _probe(times[a], times[b], files) if is_clock(a) and not files_repeat else []
        return not probed or any(row.start < row.seconds for row in probed)

    def are_unnamed_spans(a: str, b: str) -> bool:
        if a not in times or b not in times or not any(times[b]) or not _rises(times[a], times[b], 1):
            return False
        if _are_measures(a, b, max(filter(None, times[b]))):
            return False
        if probed := _probe(times[a], times[b], files):
            # Milliseconds and samples; where rows share a file, also frames of 10 ms.
            units = (1, 1000, None, 100) if files_repeat else (1, 1000, None)
            return any(_fit(probed, unit) for unit in ((1,) if is_clock(b) else units))
        # With no audio to compare, the table alone must tell.
        return all(files_repeat or is_clock(name) or _is_opaque(name) for name in (a, b))

    # With no end to compare, `from` could hold telephone numbers.
    early = [name for name in starts if min(filter(None, times[name]), default=0) < 1e6]
    found = (
        [{"start": a, "end": b} for a, b in product(starts, ends) if are_named_spans(a, b)]
        or [{"start": a, "duration": b} for a, b in product(early, times) if a != b and _says(b, _DURATION)]
        or [{"start": a, "end": b} for a, b in pairwise(cells) if are_unnamed_spans(a, b)]
    )
    if found:
        yield (
            f"{quoted(found[0].values())} may give spans, but are not used, so whole files would be read. "
            f"If they do, say so {advise(**found[0])}; {whole}"
        )
        return
    for name, values in cells.items():
        ranges = set(values) - {""}
        # Whole numbers could be ages or any other range.
        named = _says(name, "span|segment|interval|time|times|region")
        timed = named or re.search(r"\d[:.]\d", "".join(ranges))
        pattern = rf"[\[(]?{_TIME} ?(-|\u2013|-->|to|;|, ) ?{_TIME}[\])]?"
        if ranges and timed and not _says(name, _NO_TIME) and all(re.fullmatch(pattern, v) for v in ranges):
            yield f"'{name}' may give spans ({quoted(values)}); divide it into start and end, or, {whole}"
            return


def _are_measures(a: str, b: str, highest: float) -> bool:
    """Whether two headers name something other than times. In `utt_on` and `utt_off`, "utt" does not."""
    own = " ".join(word for word in words(f"{a} {b}") if word not in set(words(a)) & set(words(b)))
    return (
        _says(own, f"{_HARMLESS}|{_ID}|samples|frames|count")
        or _says(f"{a} {b}", f"{_NO_TIME}|{_DURATION}|rating|score|rater|votes?|confidence|intensity|snr")
        # Probabilities would fit into any file of a second.
        or (highest <= 1 and all(_says(name, r"p|prob\w*|^min$|^max$") for name in (a, b)))
    )


def _probe(
    starts: list[float | None], ends: list[float | None], files: list[Path | None]
) -> list[_ProbedRow]:
    """A few rows whose files can be read, from the earliest end to the latest."""
    # Imported here, since the workflow lists corpora at every start.
    from emolet.audio.decoding import probe_audio

    rows = sorted(
        (end, start, str(file))
        for start, end, file in zip(starts, ends, files, strict=True)
        if start is not None and end is not None and file
    )
    chosen = {rows[(len(rows) - 1) * n // (_PROBED_ROWS - 1)] for n in range(_PROBED_ROWS) if rows}
    probed = []
    for end, start, file in chosen:
        with suppress(InputError):  # The check names such files later.
            info = probe_audio(file)
            probed.append(_ProbedRow(start, end, info.seconds, info.rate))
    return probed


def _fit(probed: list[_ProbedRow], per_second: int | None) -> bool:
    """Whether the rows are spans of their files, if `per_second` make a second. None stands for samples."""
    inside = [row.end / (per_second or row.rate) <= row.seconds + _MARGIN for row in probed]
    longest = max((row.end - row.start) / (per_second or row.rate) for row in probed)
    # One wrong end must not hide the others, and small numbers would fit anywhere as milliseconds.
    return sum(inside) >= 0.8 * len(inside) and longest >= _MARGIN


def _as_times(values: list[str]) -> list[float | None] | None:
    """The values as times, or None if over a tenth of them are something else."""
    times: dict[str, float | None] = {UNCOMPUTED: None}
    different = set(values)
    faults = 0
    for value in different - {UNCOMPUTED}:
        # Units, and the frames of a timecode, are dropped: only the order of times matters here.
        text = re.sub(r"^(\d\d:\d\d:\d\d)[:;]", r"\1.", re.sub(r"(?<=\d) ?(m?s|sec)$", "", value))
        try:
            times[value] = parse_time(text, "," if "," in text else ".")
        except ValueError:
            times[value], faults = None, faults + 1
            if faults > len(different) / 10:
                return None
    known = UNCOMPUTED in different or any(time is not None for time in times.values())
    return [times[value] for value in values] if known else None


def _rises(starts: list[float | None], ends: list[float | None], share: float) -> bool:
    """Whether the end is after the start, in this share of the rows that have both."""
    rising = [a < b for a, b in zip(starts, ends, strict=True) if a is not None and b is not None]
    return sum(rising) >= share * len(rising)
