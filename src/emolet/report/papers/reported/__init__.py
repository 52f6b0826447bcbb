"""Numbers that papers report, a CSV file a table. None of them was measured with emolet."""

from pathlib import Path

import pandas as pd

# The titles of the papers' views in the page.
LFST, KTRANSFORM, DUAL_STREAM = "LFST paper", "K-transform paper", "Dual-stream paper"


def reported(name: str) -> pd.DataFrame:
    """The table `name`.csv of this folder. Its lines that start with # say where it comes from."""
    return pd.read_csv(Path(__file__).with_name(f"{name}.csv"), comment="#")
