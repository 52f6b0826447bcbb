"""Each paper's claims, from claims.yaml, beside the verdicts that the published cells give."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml

from emolet.config.settings import Settings
from emolet.evaluation.bootstrap import BETTER, CANNOT_TELL, WORSE, Interval, verdict
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.estimates import difference_of, score_of
from emolet.report.caveats import unconfirmed, uncorrected
from emolet.report.papers.reported import DUAL_STREAM, KTRANSFORM, LFST
from emolet.report.section import Section
from emolet.report.table import Table
from emolet.report.wording import difference_text, score_text
from emolet.store.cells import PUBLICATION

_VIEWS = {"lfst": LFST, "ktransform": KTRANSFORM, "dual_stream": DUAL_STREAM}
_OF_A_PAIR = {BETTER: "supported", WORSE: "contradicted", CANNOT_TELL: CANNOT_TELL}
# A lower score under our settings does not show that the paper's is wrong.
_OF_A_SCORE = _OF_A_PAIR | {WORSE: "not reproduced"}
_TEXT = (
    "A claim is supported where the whole 95% interval lies on its side, and contradicted or not reproduced "
    "where it lies on the other. Our models are sized for a CPU, and their recipes differ from the paper's."
)


class Claim(Settings):
    """An entry of claims.yaml, which explains the keys."""

    claim: str
    beats: list[tuple[str, str]] = []
    reaches: tuple[str, float] | None = None
    readers: list[str] = []
    protocols: list[str] = []
    remark: str = ""
    untested: str = "No published cells have these systems."


class _Evidence(NamedTuple):
    comparison: Comparison
    system: str
    other: str  # none for a score
    found: Interval
    verdict: str


def read_claims() -> dict[str, list[Claim]]:
    """By paper."""
    papers = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {paper: [Claim.parse(claim, paper) for claim in claims] for paper, claims in papers.items()}


def sections(comparisons: list[Comparison]) -> list[Section]:
    """A table for each paper of which the published cells test any claim."""
    published = [one for one in comparisons if PUBLICATION in one.records[one.first]]
    real = [one for one in published if not (one.first.synthetic or one.identity["clustered"])]
    found = []
    for paper, claims in read_claims().items():
        evidence = [[row for one in real for row in _evidence(claim, one)] for claim in claims]
        if any(evidence):
            found.append(Section("Its claims", _TEXT, [_table(paper, claims, evidence)], _VIEWS[paper]))
    return found


def _evidence(claim: Claim, comparison: Comparison) -> Iterator[_Evidence]:
    if claim.readers and (comparison.first.reader not in claim.readers or comparison.first.simulated):
        return
    if claim.protocols and comparison.base_protocol not in claim.protocols:
        return
    # With training clips left out, a low score says nothing of the paper's.
    if claim.reaches and comparison.uses_all_clips and comparison.finished(system := claim.reaches[0]):
        score = score_of(comparison, system).accuracy
        excess = Interval(*(number - claim.reaches[1] / 100 for number in score))
        yield _Evidence(comparison, system, "", score, _OF_A_SCORE[verdict(excess)])
    for system, other in claim.beats:
        difference, support = difference_of(comparison, system, other)
        if support["seeds"]:
            yield _Evidence(
                comparison, system, other, difference["accuracy"], _OF_A_PAIR[verdict(difference["accuracy"])]
            )


def _table(paper: str, claims: list[Claim], evidence: list[list[_Evidence]]) -> Table:
    rows: list[dict[str, Any]] = []
    lines = []
    for claim, own in zip(claims, evidence, strict=True):
        rows += [_row(claim, one) for one in own] or [{"claim": claim.claim, "verdict": "not tested"}]
        remark = claim.remark if own else claim.untested
        said = filter(None, [*_sentences(claim, own), remark])
        lines.append([claim.claim, _verdict(own), "\n".join(said)])
    pairs = [one for own in evidence for one in own if one.other]
    notes = uncorrected(sum(not pd.isna(one.found.low) for one in pairs))
    if any(pd.isna(one.found.low) for one in pairs):
        notes.append("With one seed, a difference has no interval.")
    for comparison in dict.fromkeys(one.comparison for one in pairs):
        wins = [
            (one.system, one.other) for one in pairs if one.comparison is comparison and one.found.low > 0
        ]
        notes += [f"On {comparison.title}: {note}" for note in unconfirmed(comparison, wins)]
    caption = (
        f"The claims of the {_VIEWS[paper]}, beside our verdicts. The evidence is accuracy in %, or a paired "
        "difference in points, with its 95% interval."
    )
    shown = pd.DataFrame(lines, columns=["Reported claim", "Verdict", "Evidence"])
    return Table(f"claims_{paper}", caption, pd.DataFrame(rows), shown, notes)


def _row(claim: Claim, one: _Evidence) -> dict[str, Any]:
    row = {"claim": claim.claim, "verdict": one.verdict, "system": one.system, "other": one.other}
    return row | one.found.columns("difference" if one.other else "accuracy") | one.comparison.identity


def _verdict(evidence: list[_Evidence]) -> str:
    counts = Counter(one.verdict for one in evidence)
    if len(counts) < 2:
        return next(iter(counts), "not tested").capitalize()
    decided = [
        f"{name} in {count} of {len(evidence)}" for name, count in counts.items() if name != CANNOT_TELL
    ]
    return ", ".join(decided).capitalize()


def _sentences(claim: Claim, evidence: list[_Evidence]) -> Iterator[str]:
    """One for each comparison."""
    for comparison, own in groupby(evidence, lambda one: one.comparison):
        texts = [
            (difference_text if one.other else score_text)(one.found)
            + (f" against {comparison.name(one.other)}" if len(claim.beats) > 1 else "")
            for one in own
        ]
        yield f"{comparison.title}:{'\n' if texts[1:] else ' '}{';\n'.join(texts)}."
