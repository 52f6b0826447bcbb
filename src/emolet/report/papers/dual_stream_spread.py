"""Tables 3 and 9 of the dual-stream paper: how scores vary over classes and over folds."""

from dataclasses import replace

import pandas as pd
from scipy.special import stdtrit

from emolet.evaluation.bootstrap import UPPER_QUANTILE, Interval
from emolet.evaluation.comparisons import Contest
from emolet.report.papers.dual_stream_scores import SCORES, four_scores, is_papers
from emolet.report.papers.reported import reported
from emolet.report.section import Table
from emolet.report.sections import by_class
from emolet.report.wording import caveats, contest_title, item_name, marked, percent, score_text


def class_table(contest: Contest, lead: str) -> Table:
    table = by_class.class_table(item_name("dual_stream_table3", contest), contest, lead, title="Table 3.")
    if not is_papers(contest):
        return table
    claimed = reported("dual_stream_table3").set_index("label")
    return replace(
        table,
        rows=table.rows.join(claimed.add_prefix("reported_"), on="label"),
        shown=table.shown.assign(**{"Reported F1": table.shown["Class"].map(claimed["f1"]).map(percent)}),
    )


def fold_table(contest: Contest, lead: str) -> Table | None:
    """The first round alone, so that each clip counts once."""
    tested = contest.predictions_of(lead)
    folds = pd.DataFrame(four_scores(rows) for seed, rows in tested.groupby("seed") if seed < contest.folds)
    if len(folds) < 2:
        return None
    mean, margin = folds.mean(), stdtrit(len(folds) - 1, UPPER_QUANTILE) * folds.sem()
    found = pd.DataFrame(
        {"mean": mean, "std": folds.std(), "low": (mean - margin).clip(0), "high": (mean + margin).clip(0, 1)}
    )
    shown = {"Metric": found.index.map(SCORES), "Mean": _intervals(found), "Std": found["std"].map(percent)}
    if is_papers(contest):
        claimed = reported("dual_stream_table9").set_index("metric").loc[found.index]
        shown |= {"Reported mean": _intervals(claimed), "Reported std": claimed["std"].map(percent)}
        found = found.join(claimed.add_prefix("reported_"))
    found = found.rename_axis("metric").reset_index()
    return Table(
        item_name("dual_stream_table9", contest),
        f"Table 9. {marked(contest, lead)} over {len(folds)} folds of {contest_title(contest)}, in %.",
        pd.DataFrame({**contest.identity, "system": lead, "folds": len(folds), **found}),
        pd.DataFrame(shown),
        [
            "Brackets hold Student's 95% interval over folds. Folds share training clips, and may share "
            "speakers, so the other tables' intervals are the ones to quote.",
            *caveats(contest, [lead]),
        ],
    )


def _intervals(rows: pd.DataFrame) -> list[str]:
    return [score_text(Interval(*row)) for row in rows[["mean", "low", "high"]].itertuples(index=False)]
