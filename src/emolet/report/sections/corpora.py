"""Table 5, and what the check of each corpus found."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from emolet.corpora import CHECK_FILE, CLIPS_FILE
from emolet.corpora.builtin import CORPORA, Corpus
from emolet.corpora.digests import names_digest
from emolet.evaluation.comparisons import Comparison
from emolet.evaluation.subgroups import speakers_by_gender
from emolet.report.caveats import dataset_caveats
from emolet.report.section import STUDY, Passage, Section
from emolet.report.table import Table
from emolet.report.wording import formatted, listed
from emolet.store.cells import read_json
from emolet.store.published import CORPUS_FILE


def sections(comparisons: list[Comparison]) -> list[Section]:
    """One table of all datasets, and the text of each one's check."""
    datasets = one_per_dataset(comparisons)
    rows = pd.DataFrame(map(corpus_row, datasets))
    shown = {
        "Dataset": [comparison.dataset_title for comparison in datasets],
        "Rate (kHz)": formatted(rows["sample_rate"] / 1000, "g"),
        "Clips": formatted(rows["clips"], ","),
        "Speakers": formatted(rows["speakers"], ","),
        **gender_ratios(rows),
        "Minutes": formatted(rows["minutes"], ",.1f"),
        "Classes": [listed(sorted(comparison.own_clips["label"].unique()), 12) for comparison in datasets],
    }
    credits = [
        f"{row['corpus']}, by {row['credit']}. Licence: {row['licence']}."
        for row in rows.drop_duplicates("corpus").to_dict("records")
        if row["corpus"]
    ]
    credits += [
        f"The dataset {comparison.dataset} has the layout of {facts.title}, but not exactly its clips, so "
        "it has no credit here. If it is a part of that corpus, credit its authors."
        for comparison in datasets
        if (facts := CORPORA.get(comparison.first.reader)) and not _credited(comparison)
    ]
    notes = credits + [remark for comparison in datasets for remark in dataset_caveats(comparison)]
    if pooled := [comparison.dataset_title for comparison in datasets if comparison.pool]:
        notes.append(f"Only the clips of the shared classes are counted for {listed(pooled)}.")
    files = {
        listed(one.pool) or one.dataset_title: one.first.manifest.with_name(CHECK_FILE) for one in datasets
    }
    checks = [
        Passage(f"The check of {title}", file.read_text(encoding="utf-8"), verbatim=True)
        for title, file in files.items()
        if file.exists()
    ]
    table = Table("table5", "The corpora, as prepared for this study.", rows, pd.DataFrame(shown), notes)
    return [Section("Corpora", "", [table, *checks], STUDY)]


def gender_ratios(rows: pd.DataFrame, prefix: str = "") -> dict[str, pd.Series]:
    """A column such as `12/12` from the columns `male` and `female`, or none if no row has them."""
    male, female = (formatted(rows[prefix + gender], ",.0f") for gender in ("male", "female"))
    heading = f"{prefix.replace('_', ' ')}male/female".capitalize()
    return {heading: (male + "/" + female).replace("/", "")} if male.any() else {}


def one_per_dataset(comparisons: Sequence[Comparison]) -> list[Comparison]:
    """A pool has only the shared classes, so any other protocol describes a dataset better."""
    chosen = {comparison.dataset: comparison for comparison in comparisons}
    return list((chosen | {one.dataset: one for one in comparisons if not one.pool}).values())


def corpus_row(comparison: Comparison) -> dict[str, Any]:
    """A dataset's row of table5.csv: its size, its classes and its credit."""
    manifest, facts = comparison.own_clips, _credited(comparison)
    described = read_json(comparison.first.manifest.with_name(CLIPS_FILE))
    rate = described["preprocessing"]["sample_rate"]
    return {
        "dataset": comparison.dataset,
        "sample_rate": rate,
        "clips": len(manifest),
        "speakers": np.count_nonzero(manifest["speaker"].unique() != ""),
        **speakers_by_gender(comparison),
        "minutes": manifest["samples"].sum() / rate / 60,
        "classes": manifest["label"].nunique(),
        "labels": ", ".join(sorted(manifest["label"].unique())),
        "corpus": facts.title if facts else "",
        "credit": facts.credit if facts else "",
        "licence": facts.licence if facts else "",
        **{key: value for key, value in comparison.identity.items() if key not in ("dataset", "protocol")},
    }


def clip_credit(comparison: Comparison) -> str:
    """What ends the caption of a figure that shows a clip of a built-in corpus."""
    facts = None if comparison.first.synthetic else _credited(comparison)
    return f" From {facts.title} ({facts.credit}; {facts.licence})." if facts else ""


def _credited(comparison: Comparison) -> Corpus | None:
    """The corpus of the dataset's reader, unless the clips' names show that it only lends its layout."""
    facts = CORPORA.get(comparison.first.reader)
    of_pool = (
        read_json(comparison.first.manifest.with_name(CLIPS_FILE)).get("names", {}) if comparison.pool else {}
    )
    names = of_pool.get(comparison.dataset) or names_digest(comparison.manifest.index)
    if facts is None or facts.names_digest in (None, names):
        return facts
    # Publishing saw the whole corpus, so it also recognised a dataset that has only some of its clips.
    published = comparison.first.manifest.with_name(CORPUS_FILE)
    return facts if published.exists() and "credit" in read_json(published) else None
