"""Series as a picture, for teachers that can see."""

import hashlib
import io
import json
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tsllm.schemas.example import Floats

_LOOK = 1  # raise it when the picture changes enough to ask again
_MOST_ROWS = 12
_drawing = threading.Lock()  # matplotlib's fonts are shared between figures


@dataclass(frozen=True)
class Plot:
    """A plot with a panel for each channel. It is drawn only for a request that the cache cannot answer."""

    titles: Sequence[str]
    values: Sequence[Floats]

    @cached_property
    def digest(self) -> str:
        """Of what is drawn and not of the pixels, so that a new matplotlib costs no reply."""
        content = [_LOOK, list(self.titles), [channel.tolist() for channel in self.values]]
        return hashlib.sha256(json.dumps(content).encode()).hexdigest()

    def draw(self) -> bytes:
        """Draws the picture now, so that `png` is ready when the request leaves."""
        return self.png

    @cached_property
    def png(self) -> bytes:
        from matplotlib.figure import Figure

        count, file = len(self.values), io.BytesIO()
        columns = -(-count // _MOST_ROWS)
        rows = -(-count // columns)
        height = min(2.2 + 1.6 * rows, 12)
        with _drawing:
            figure = Figure(figsize=(5 + 5 * columns, height), dpi=100)
            figure.subplots_adjust(0.09 / columns, 0.55 / height, 0.98, 1 - 0.35 / height, hspace=0.45)
            panels = figure.subplots(rows, columns, sharex=True, squeeze=False).flatten("F")
            for panel, title, values in zip(panels, self.titles, self.values, strict=False):
                # A value between two gaps has no line to show it.
                panel.plot(values, linewidth=1, marker="." if np.isnan(values).any() else None, markersize=2)
                panel.set_title(title, loc="left", fontsize=10, pad=3, parse_math=False)
                panel.ticklabel_format(axis="y", useOffset=False, scilimits=(-5, 8))
                panel.grid(alpha=0.3)
            panels[rows - 1].set_xlabel("step")
            figure.savefig(file, format="png")
        return file.getvalue()
