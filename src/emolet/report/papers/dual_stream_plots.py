"""Figures 8 to 11 of the dual-stream paper: reward, loss and permutation importance."""

from collections.abc import Iterator
from functools import partial

from emolet.evaluation.comparisons import Contest
from emolet.report.figures.epochs import epoch_figure
from emolet.report.figures.importance import importance_figure
from emolet.report.section import Plot
from emolet.report.wording import contest_title, counted, item_name, marked
from emolet.store.cells import HISTORY_FILE

_FEATURES_SHOWN = 25


def training_plots(contest: Contest, lead: str) -> Iterator[Plot]:
    history, title = contest.stored(HISTORY_FILE, lead), _title(contest, lead)
    lines = "Thin lines are cells, and thick ones their mean."
    if "reward" in history:
        panels = {
            "mean over training batches": {"reward": "reward", "train_accuracy": "accuracy"},
            "entropy of the policy (nats)": {"entropy": "entropy"},
        }
        yield Plot(
            item_name("dual_stream_figure8_reward", contest),
            f"Figure 8. The head policy of {title}. {lines} The reward rises as the classifier learns, "
            "whether or not the policy helps: Table 7 says if it does. An entropy near the logarithm of the "
            "number of heads (2.08 for eight) means that the policy prefers none.",
            partial(epoch_figure, history, panels, title),
        )
    if len(history):
        panels = {"loss": {"train_loss": "training", "validation_loss": "validation"}}
        yield Plot(
            item_name("dual_stream_figure9_loss", contest),
            f"Figure 9. The loss of {title}. {lines} A recipe's noise and label smoothing "
            "raise the training loss alone.",
            partial(epoch_figure, history, panels, title),
        )


def importance_plots(contest: Contest, lead: str) -> Iterator[Plot]:
    drops, title = contest.attached("importance", lead), _title(contest, lead)
    if not len(drops):
        return
    over = f"Bars are means over {counted(drops['seed'].nunique(), 'cell')}, and dots the cells."
    caution = " Larger families tend to lose more, and a model trained without one may make up for it."
    for level, stem, what in (
        ("feature", "figure10_features", f"Figure 10. The {_FEATURES_SHOWN} features that matter most to"),
        ("family", "figure11_families", "Figure 11. The importance of each family of features to"),
    ):
        if len(rows := drops[drops["level"] == level]):
            yield Plot(
                item_name(f"dual_stream_{stem}", contest),
                f"{what} {title}: the accuracy lost when the test clips swap their values. {over}"
                + caution * (level == "family"),
                partial(importance_figure, rows, _FEATURES_SHOWN, title),
            )


def _title(contest: Contest, lead: str) -> str:
    return f"{marked(contest, lead)} on {contest_title(contest)}"
