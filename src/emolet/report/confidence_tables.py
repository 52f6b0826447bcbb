"""How the report and `emolet evaluate` show calibration and coverage."""

import pandas as pd

from emolet.evaluation.calibration import BINS
from emolet.report.wording import formatted, percent, score_texts

ECE_NOTE = (
    f"The expected calibration error (ECE) is the mean gap between confidence and accuracy, in {BINS} bins "
    "of confidence. On a few hundred clips, chance alone makes it several points."
)


def shown_calibration(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """The columns for rows of `calibration_scores`."""
    headings = {"accuracy": "Accuracy", "confidence": "Mean confidence", "ece": "ECE"}
    return {heading: rows[key].map(percent) for key, heading in headings.items()}


def shown_coverage(rows: pd.DataFrame) -> pd.DataFrame:
    """The table for one model's `coverage_rows`."""
    return pd.DataFrame(
        {
            "Minimum confidence": formatted(rows["min_confidence"], ".2f"),
            "Coverage": rows["coverage"].map(percent),
            "Clips": formatted(rows["clips"], ","),
            "Accuracy": score_texts(rows),
        }
    )
