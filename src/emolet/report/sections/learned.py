"""How far training moved each front-end's parameters."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from emolet.config.builtin.ablations import ABLATIONS
from emolet.evaluation.comparisons import Contest
from emolet.evaluation.selection import drawn, featured
from emolet.report.figures.parameters import ORDER_WEIGHT, parameter_figure, parameter_title
from emolet.report.result_tables import stacked
from emolet.report.section import Plot, Section, Table
from emolet.report.wording import caveats, contest_title, item_name, marked
from emolet.store.cells import FRONTEND_FILE

_MOST_FIGURES = 3
_TEXT = (
    "Front-end parameters before and after training. A frozen parameter stays at 0. The threshold belongs to "
    "LAHT, which also learns under a fixed front-end."
)


def sections(contests: list[Contest]) -> list[Section]:
    items: list[Table | Plot] = []
    pictured = []
    for contest, shown in featured(contests).items():
        systems = [system for system in contest.systems if system in shown or system in ABLATIONS]
        stored = {system: contest.stored(FRONTEND_FILE, system) for system in systems}
        rows = pd.DataFrame(row for system, values in stored.items() for row in _movements(system, values))
        if not len(rows):
            continue
        moved = set(rows["system"][(rows["mean_change"] > 0) & (rows["parameter"] != "threshold")])
        for system in drawn(contest, [system for system in shown if system in moved], _MOST_FIGURES):
            # Under a second protocol or model, the same front-end would learn much the same.
            if (key := (contest.dataset, contest.settings(system)["frontend"])) not in pictured:
                pictured.append(key)
                items.append(_plot(contest, system, stored[system]))
        items.append(_table(contest, rows))
    return [Section("What was learned", _TEXT, items)] if items else []


def _movements(system: str, values: pd.DataFrame) -> Iterator[dict[str, Any]]:
    if not len(values):
        return
    before, after = (values[values["stage"] == stage] for stage in ("before", "after"))
    groups: dict[str, list[str]] = {}
    for column in values.columns.drop(["stage", "band", "seed"]):
        groups.setdefault("order_weights" if ORDER_WEIGHT.fullmatch(column) else column, []).append(column)
    for parameter, columns in groups.items():
        old, new = before[columns].to_numpy(float), after[columns].to_numpy(float)
        change = np.abs(new - old)
        relative = np.mean(change / np.abs(old)) if old.all() else np.nan if change.any() else 0.0
        yield {
            "system": system,
            "parameter": parameter,
            "mean_before": old.mean(),
            "mean_after": new.mean(),
            "mean_change": change.mean(),
            "mean_relative_change": relative,
        }


def _table(contest: Contest, rows: pd.DataFrame) -> Table:
    texts = [
        f"{change:.2g}" if np.isnan(relative) else f"{relative:.1%}"
        for change, relative in rows[["mean_change", "mean_relative_change"]].to_numpy()
    ]
    shown = rows.assign(text=texts).pivot(index="system", columns="parameter", values="text")
    shown = shown.loc[rows["system"].unique(), rows["parameter"].unique()].fillna("")
    shown = shown.rename(index=lambda system: marked(contest, system), columns=parameter_title)
    return Table(
        item_name("learned", contest),
        f"How far parameters moved on {contest_title(contest)}: mean absolute change over bands and cells.",
        stacked([contest], lambda _: rows),
        shown.rename_axis("System").reset_index(),
        [
            "In % of the starting value, or in the parameter's own unit where that is zero.",
            *caveats(contest, rows["system"].unique()),
        ],
    )


def _plot(contest: Contest, system: str, values: pd.DataFrame) -> Plot:
    title = f"{marked(contest, system)} on {contest_title(contest)}"
    caption = f"The parameters of {title}. A frozen twin stays on the dashed line, but for its threshold."
    return Plot(f"{item_name('learned', contest)}_{system}", caption, lambda: parameter_figure(values, title))
