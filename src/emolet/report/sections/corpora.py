"""Table 5, and what the check of each corpus found."""

from typing import Any

import numpy as np
import pandas as pd

from emolet.corpora.builtin import CORPORA
from emolet.evaluation.comparisons import Contest
from emolet.report.section import Passage, Section, Table
from emolet.report.wording import corpus_caveats, dataset_title, listed
from emolet.store.cells import CHECK_FILE, CLIPS_FILE, read_json


def sections(contests: list[Contest]) -> list[Section]:
    datasets = list({contest.dataset: contest for contest in contests}.values())
    rows = pd.DataFrame(map(corpus_row, datasets))
    shown = pd.DataFrame(
        {
            "Dataset": dataset_title(contest),
            "Rate (kHz)": f"{row['sample_rate'] / 1000:g}",
            "Clips": f"{row['clips']:,}",
            "Speakers": f"{row['speakers']:,}",
            "Minutes": f"{row['minutes']:,.1f}",
            "Classes": listed(sorted(contest.manifest["label"].unique()), 12),
        }
        for contest, row in zip(datasets, rows.to_dict("records"), strict=True)
    )
    credits = [
        f"{row['dataset']}: {row['corpus']}, by {row['credit']}. Licence: {row['licence']}."
        for row in rows.to_dict("records")
        if row["corpus"]
    ]
    notes = credits + [remark for contest in datasets for remark in corpus_caveats(contest)]
    checks = [
        Passage(f"The check of {dataset_title(contest)}", file.read_text(encoding="utf-8"), verbatim=True)
        for contest in datasets
        if (file := contest.first.manifest.with_name(CHECK_FILE)).exists()
    ]
    table = Table("table5", "Table 5. The corpora, as prepared for this study.", rows, shown, notes)
    return [Section("Corpora (Table 5)", "", [table, *checks])]


def corpus_row(contest: Contest) -> dict[str, Any]:
    manifest, facts = contest.manifest, CORPORA.get(contest.first.reader)
    described = read_json(contest.first.manifest.with_name(CLIPS_FILE))
    rate = described["preprocessing"]["sample_rate"]
    return {
        "dataset": contest.dataset,
        "sample_rate": rate,
        "clips": len(manifest),
        "speakers": np.count_nonzero(manifest["speaker"].unique() != ""),
        "minutes": manifest["samples"].sum() / rate / 60,
        "classes": manifest["label"].nunique(),
        "labels": ", ".join(sorted(manifest["label"].unique())),
        **{
            column: getattr(facts, key, "")
            for column, key in {"corpus": "title", "credit": "credit", "licence": "licence"}.items()
        },
        **{key: value for key, value in contest.identity.items() if key not in ("dataset", "protocol")},
    }
