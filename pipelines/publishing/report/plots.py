"""Series as SVG paths. The page stretches them to its width, and sets their labels as text."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tsllm.schemas.example import Floats, Series

WIDTH, HEIGHT = 4000, 400
_BUCKETS = 1000
_HISTORY_PER_STEP = 5  # of a forecast, so that it stays wide enough to read
_SHORTEST_HISTORY = 48


@dataclass(frozen=True)
class Plot:
    """The SVG paths and labels of one series."""

    line: str
    context: str  # the input that this series continues or fills in
    origin: float | None  # the share of the width that lies before a forecast
    high: str
    low: str
    caption: str


def plot(series: Series, everything: Sequence[Series]) -> Plot:
    """Draws a series. A forecast is joined to its history, and an imputation lies under the series that it fills."""
    values, context, first = series.values, np.empty(0), 0
    notes = [f"{len(values):,} points" if len(values) != 1 else "1 point"]
    is_forecast = False
    if series.scale_from is not None:
        source = everything[series.scale_from]
        context, first = source.values, series.offset - source.offset
        is_forecast = not (0 <= first <= len(context) - len(values) and np.isnan(context).any())
        if is_forecast:
            context = context[-max(_HISTORY_PER_STEP * len(values), _SHORTEST_HISTORY) :]
            notes[0] += f", after the last {len(context):,} of its history"
            first = max(len(context) - 1, 0)
            values = np.concatenate([context[-1:], values])

    known = np.concatenate([context, values])
    known = known[np.isfinite(known)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 0.0)
    step = WIDTH / max(len(context) - 1, first + len(values) - 1, 1)
    if missing := int(np.isnan(series.values).sum()):
        notes.append(f"{missing:,} missing")
    start = series.start and "from " + series.start.removesuffix("T00:00:00").replace("T", " ")
    title = f"{series.name} ({series.unit})" if series.unit else series.name
    labels = _labels(high, low) if len(known) else ("", "")
    return Plot(
        _path(values, first, step, low, high),
        _path(context, 0, step, low, high),
        first * step / WIDTH if is_forecast else None,
        *labels,
        " · ".join(note for note in (title, *notes, start, series.derived) if note),
    )


def _labels(high: float, low: float) -> tuple[str, str]:
    """With enough digits to tell the two apart."""
    digits = next((n for n in range(4, 17) if f"{high:.{n}g}" != f"{low:.{n}g}"), 4)

    def label(value: float) -> str:
        return f"{value:,.0f}" if 10**digits <= abs(value) < 1e9 else f"{value:.{digits}g}"

    return label(high), label(low)


def _path(values: Floats, first: int, step: float, low: float, high: float) -> str:
    """A gap breaks the line, and a value between two gaps is a dot."""
    steps = _outline(values)
    half_range = high / 2 - low / 2  # the whole may overflow
    heights = (high / 2 - values[steps] / 2) / half_range if half_range else values[steps] * 0 + 0.5
    commands, last = [], None
    for index, height in zip(steps.tolist(), heights.tolist(), strict=True):
        if not np.isfinite(height):
            last = None
            continue
        x, y = round((first + index) * step), round(height * HEIGHT)
        commands.append(f"M{x} {y}l0 0" if last is None else f" {x - last[0]} {y - last[1]}")
        last = x, y
    return "".join(commands).replace(" -", "-")


def _outline(values: Floats) -> np.typing.NDArray[np.int64]:
    """The steps to draw. A long series keeps the lowest and highest of each stretch, so no spike is lost."""
    if len(values) <= 2 * _BUCKETS:
        return np.arange(len(values))
    steps = {0, len(values) - 1}
    for start, stop in pairwise(np.linspace(0, len(values), _BUCKETS + 1).astype(int).tolist()):
        stretch = values[start:stop]
        if np.isnan(stretch).all():
            steps.add(start)
        else:
            steps |= {start + int(np.nanargmin(stretch)), start + int(np.nanargmax(stretch))}
    return np.array(sorted(steps))
