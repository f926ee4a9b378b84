"""Draws series with what their description says about them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from tsllm.analysis import Signal
from tsllm.pipelines.tasks.describing.voice import Mark

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_PANELS = 12
_COLOURS = {"spike": "C3", "max": "C2", "min": "C4", "missing": "0.5", "one cycle": "C9", "no change": "C8"}


def draw(panels: Sequence[tuple[str, Signal, Sequence[Mark]]]) -> "Figure":
    """A panel for each title, signal and its marks, up to `MOST_PANELS`."""
    from matplotlib.figure import Figure

    shown = panels[:MOST_PANELS]
    figure = Figure(figsize=(11, 0.4 + 2.4 * len(shown)), layout="constrained")
    for number, (title, signal, marks) in enumerate(shown, 1):
        axes = figure.add_subplot(len(shown), 1, number)
        axes.set_title(title, loc="left", parse_math=False)
        _draw_panel(axes, signal, marks)
    return figure


def _draw_panel(axes: "Axes", signal: Signal, marks: Sequence[Mark]) -> None:
    from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

    places: np.ndarray = signal.steps
    if signal.clock.resolution and signal.step(signal.n - 1).time:
        places = signal.clock.times(signal.steps)
        axes.xaxis.set_major_locator(locator := AutoDateLocator())  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        axes.set_xlabel("step")
    axes.plot(places, signal.values, color="0.25", linewidth=0.8)
    axes.set_ylabel(signal.unit or "", parse_math=False)
    labelled: set[str] = set()
    for mark in marks:
        at, colour = places[list(mark.steps)], _COLOURS.get(mark.label, "C1")
        label = None if mark.label in labelled else mark.label
        labelled.add(mark.label)
        if mark.kind == "point":
            axes.plot(at, mark.levels, "o", color=colour, markerfacecolor="none", markersize=9, label=label)
        elif mark.kind == "line":
            axes.plot(at, mark.levels, color=colour, linewidth=2, label=label)
        else:
            axes.axvspan(at[0], at[-1], color=colour, alpha=0.3, linewidth=1.5, label=label)
    if labelled:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
