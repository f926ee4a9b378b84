"""A few cases, each with the truth and what the model made of it."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from tsllm.evaluation.benchmarks.anomalies import Window
from tsllm.evaluation.benchmarks.base import Posed
from tsllm.evaluation.predictions import reply_of, true_answer, true_series
from tsllm.evaluation.queries import Continuation, Estimate, Prediction, Question, SeriesQuery

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Shown = tuple[str, Posed, Sequence[Prediction]]
_MOST_CHANNELS = 3
_PANEL_HEIGHT, _TITLE_HEIGHT, _TICKS_HEIGHT = 3.3, 0.95, 0.3  # inches; a title has up to five lines


def plot_cases(cases: Sequence[Shown], path: Path) -> bool:
    """Plots some cases with their predictions, and returns False if none has a series to draw."""
    from matplotlib.figure import Figure

    cases = [case for case in cases if case[1].queries[0].prompt.series]
    if not cases:
        return False
    rows = -(-len(cases) // 2)
    # The margins are fixed, since a layout engine would draw everything twice.
    figure = Figure(figsize=(15, _PANEL_HEIGHT * rows))
    top, bottom = (inches / figure.get_figheight() for inches in (_TITLE_HEIGHT, _TICKS_HEIGHT))
    between = (_TITLE_HEIGHT + _TICKS_HEIGHT) / (_PANEL_HEIGHT - _TITLE_HEIGHT - _TICKS_HEIGHT)
    figure.subplots_adjust(left=0.06, right=0.99, top=1 - top, bottom=bottom, wspace=0.14, hspace=between)
    for number, (name, posed, predictions) in enumerate(cases, 1):
        axes, query, lines = figure.add_subplot(rows, 2, number), posed.queries[0], [name]
        if isinstance(query, SeriesQuery):
            _draw_series(axes, query, posed, predictions)
        else:
            for one in query.prompt.series[: query.own if isinstance(query, Question) else None][:_MOST_CHANNELS]:
                axes.plot(one.values, linewidth=1)
        if isinstance(query, Question) or len(predictions) > 1:  # the words matter
            parts = next(parts for role, parts in query.prompt.messages if role == "user")
            lines += textwrap.wrap(" ".join(part for part in parts if isinstance(part, str)), 100)[-3:]
        if isinstance(query, Question):
            lines.append(f"Right: {true_answer(posed):.40} | Model: {reply_of(predictions[0])!s:.45}")
        axes.set_title("\n".join(" ".join(line.split()) for line in lines), loc="left", size=9, parse_math=False)
    figure.savefig(path, format="png")
    return True


def _draw_series(axes: "Axes", query: SeriesQuery, posed: Posed, predictions: Sequence[Prediction]) -> None:
    """The first series only. A forecast starts at step 0."""
    truth = true_series(posed)[0]
    steps = np.arange(len(truth))
    if isinstance(query, Continuation):
        recent = query.histories[0][-max(4 * len(truth), 64) :]
        axes.plot(np.arange(-len(recent), 0), recent, color="0.6", linewidth=1, label="history")
    axes.plot(steps, truth, color="0.1", linewidth=1, label="truth")
    if isinstance(posed.truth, Window) and posed.truth.anomalous is not None:
        edge = axes.get_xaxis_transform()
        axes.fill_between(steps, 0, 1, posed.truth.anomalous.tolist(), color="C3", alpha=0.2, transform=edge)
    for colour, label, estimates in zip(("C0", "C1"), ("model", "without the text"), predictions, strict=False):
        if isinstance(estimates, list):
            first: Estimate = estimates[0]
            axes.plot(steps, first.values, color=colour, label=label)
            axes.fill_between(steps, first.paths[:, 0], first.paths[:, -1], color=colour, alpha=0.2, linewidth=0)
    axes.legend(loc="upper left", fontsize=8)
