"""An ablation as a picture, with a panel for each metric."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from tsllm.evaluation.ablation.results import Comparison
from tsllm.model.forecasts import save_picture

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLUMNS = 3
_BASELINE, _UNCLEAR, _CLEAR = "0.15", "C0", "C1"


def plot_ablation(comparisons: Sequence[Comparison], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

    panels = defaultdict(list)
    for comparison in comparisons:
        panels[f"{comparison.score}: {comparison.metric}"].append(comparison)
    rows = -(-len(panels) // _COLUMNS)
    columns, variants = -(-len(panels) // rows), len(comparisons) // len(panels)
    size = max(1.5 + 3.8 * columns, 8), 0.5 + rows * (0.9 + 0.42 * variants)
    figure = Figure(figsize=size, dpi=130, layout="constrained")
    for number, (title, own) in enumerate(panels.items()):
        axes = figure.add_subplot(rows, columns, number + 1)
        _draw(axes, own)
        axes.set_title(title, loc="left", size=10, parse_math=False)
        axes.tick_params(labelleft=number % columns == 0)
    handles = [
        Line2D([], [], color="0.5", marker="|", linestyle="", label="one seed"),
        Line2D([], [], color=_UNCLEAR, marker="o", label="mean, with the 95% interval of its difference"),
        Line2D([], [], color=_CLEAR, marker="D", label="which leaves out 0"),
        Line2D([], [], color=_BASELINE, linestyle=":", linewidth=1, label="baseline"),
    ]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(handles), frameon=False, fontsize=9)
    save_picture(figure, path)


def _draw(axes: "Axes", comparisons: Sequence[Comparison]) -> None:
    axes.axvline(comparisons[0].mean, color=_BASELINE, linestyle=":", linewidth=1)
    for row, one in enumerate(comparisons):
        colour = _BASELINE if row == 0 else _CLEAR if one.is_clear else _UNCLEAR
        if one.difference_interval:  # so that a bar crosses the baseline exactly where the table has no `*`
            axes.plot([comparisons[0].mean + end for end in one.difference_interval], [row, row], color=colour)
        axes.plot(one.mean, row, color=colour, marker="D" if one.is_clear else "o")
        axes.plot(one.values, [row + 0.25] * len(one.values), color="0.5", marker="|", linestyle="")
    axes.set_yticks(range(len(comparisons)), [one.variant for one in comparisons])
    axes.set_ylim(len(comparisons) - 0.4, -0.5)
    axes.locator_params(axis="x", nbins=5)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.spines[["top", "right"]].set_visible(False)
