"""A backtest as a picture: the ranking, the error of each window, and the best forecasts of a few series."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tsllm.evaluation.backtesting import Backtest, Score, truth_of
from tsllm.model.forecasts import Forecast, frame, require_picture, save_picture
from tsllm.model.problems import history_of
from tsllm.schemas.storage import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SERIES = 4
_LINES = {"none": "--", "auto": "-", "regress_first": "-.", "forecast_first": ":", "prompt": (0, (5, 1, 1, 1, 1, 1))}
_SHADES = {"none": 0.4, "auto": 1.0}

Styles = dict[Score, dict[str, Any]]


def plot_backtest(result: Backtest, path: PathLike) -> None:
    """Plots a backtest's errors and some of its forecasts."""
    from matplotlib.figure import Figure

    require_picture(path)
    ranked = sorted(result.scores, key=lambda score: score.metrics["mae"])
    models = list(dict.fromkeys(score.model for score in result.scores))
    styles: Styles = {s: {"color": f"C{models.index(s.model)}", "linestyle": _LINES[s.mode]} for s in ranked}
    series = list(_by_series(ranked[0]))
    shown = series[:: -(-len(series) // _MOST_SERIES)]
    top = max(3, 0.3 * len(ranked))
    figure = Figure(figsize=(14, top + 2.3 * len(shown)), layout="constrained")
    halves = figure.add_gridspec(2, 1, height_ratios=[top, 2.3 * len(shown)])
    summary, panels = figure.add_subfigure(halves[0]), figure.add_subfigure(halves[1])
    bars, windows = summary.subplots(1, 2)
    _draw_ranking(bars, ranked, styles)
    _draw_windows(windows, ranked, styles)
    # More lines than these hide each other.
    plain = [score for score in ranked[1:] if (score.model, score.mode) == (ranked[0].model, "none")]
    drawn = [ranked[0], *plain, *[score for score in ranked if score.model != ranked[0].model][:1]]
    for number, key in enumerate(shown, 1):
        axes = panels.add_subplot(len(shown), 1, number)
        _draw_series(axes, {score: _by_series(score)[key] for score in drawn}, styles)
        if number == 1:
            axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=9)
    save_picture(figure, path)


def _by_series(score: Score) -> dict[tuple[str, str], list[Forecast]]:
    found = defaultdict(list)
    for forecast in score.forecasts:
        found[forecast.record.id, forecast.history.name].append(forecast)
    return found


def _draw_ranking(axes: "Axes", ranked: Sequence[Score], styles: Styles) -> None:
    for place, score in enumerate(ranked):
        bar = axes.barh(place, score.metrics["mae"], color=styles[score]["color"], alpha=_SHADES.get(score.mode, 0.7))
        axes.bar_label(bar, fmt="{:.4g}", padding=3)
    axes.set_yticks(range(len(ranked)), [score.label for score in ranked], parse_math=False)
    axes.invert_yaxis()
    axes.margins(x=0.18)
    axes.set_title("MAE")


def _draw_windows(axes: "Axes", ranked: Sequence[Score], styles: Styles) -> None:
    for score in ranked:
        errors = defaultdict(list)
        for forecasts in _by_series(score).values():
            for age, forecast in enumerate(reversed(forecasts)):
                errors[age].append(np.abs(truth_of(forecast) - forecast.values))
        means = [np.nanmean(errors[age]) for age in sorted(errors, reverse=True)]
        axes.plot(range(1, len(means) + 1), means, marker="o", markersize=4, label=score.label, **styles[score])
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=9, handlelength=3)
    axes.set_title("MAE of each window, oldest first")


def _draw_series(axes: "Axes", drawn: dict[Score, list[Forecast]], styles: Styles) -> None:
    best = next(iter(drawn.values()))
    horizon, first, last = len(best[0].values), len(best[0].history.values), len(best[-1].history.values)
    steps = range(max(first - max(horizon, 16), 0), last + horizon)
    x = frame(axes, best[0], steps)
    whole = history_of(next(one for one in best[0].record.channels if one.name == best[0].history.name), steps.stop)
    axes.plot(x, whole.values[steps.start :], color="0.2", linewidth=1, marker=".", markersize=3, label="observed")
    for score, forecasts in drawn.items():
        for number, forecast in enumerate(forecasts):
            future = x[len(forecast.history.values) - steps.start :][:horizon]
            label, marker = None if number else score.label, "o" if horizon == 1 else None
            axes.plot(future, forecast.values, label=label, marker=marker, linewidth=1.3, **styles[score])
            if forecasts is best and horizon > 1:
                axes.axvline(future[0], color="0.8", linewidth=0.8, zorder=0)
                if forecast.quantiles is not None:
                    low, high = forecast.quantiles[:, [0, -1]].T
                    band = {"color": styles[score]["color"], "alpha": 0.15, "linewidth": 0}
                    axes.fill_between(future, low, high, label=label and "its 10% to 90%", **band)
