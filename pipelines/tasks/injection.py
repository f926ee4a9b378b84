"""Anomalies to put into a normal window. Each is sized against the window, so that it stands out from it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.pipelines.tasks.dice import Dice
from tsllm.pipelines.tasks.draws import uniform
from tsllm.pipelines.tasks.planting import Support, plant, plant_shift, support_of
from tsllm.schemas.example import Floats, Series

LEAST_STEPS = 32  # of a window, for each anomaly in it
_BLOCKS = 8


class Injected(NamedTuple):
    """An anomaly that was injected at steps `start` to `stop - 1` of the channels with these indices."""

    kind: str
    start: int
    stop: int
    channels: list[int]


def _jump(normal: Floats, support: Support, dice: Dice) -> float:
    """Up or down, by clearly more than the window ever moves in one step."""
    largest = max(float(np.abs(np.diff(normal)).max()), float(np.ptp(normal)) / 4)
    size = uniform(dice, 2, 4) * (largest or abs(float(normal[0])) / 10 or 1.0)
    return support.rounded(dice.choice((-1, 1)) * size) if np.isfinite(size) else size


def _rests(values: Floats) -> NDArray[np.int64]:
    """The length of each run of equal values."""
    return np.diff(np.flatnonzero(np.diff(values)), prepend=-1, append=len(values) - 1)


def _shifted(normal: Floats, start: int, stop: int, support: Support, dice: Dice) -> Floats | None:
    jump = _jump(normal, support, dice)
    shifted = plant_shift(normal, start, jump, stop, support)
    return plant_shift(normal, start, -jump, stop, support) if shifted is None else shifted


def _noisy(normal: Floats, start: int, stop: int, support: Support, dice: Dice) -> Floats | None:
    weights = [dice.choice((-1, 1)) * uniform(dice, 0.3, 1) for _ in range(stop - start)]
    weights[0], weights[-1] = 1, dice.choice((-1, 1))  # so that it plainly begins and ends where the answer says
    noise = _jump(normal, support, dice) * np.array(weights)
    noisy = normal[start:stop] + noise
    return plant(normal, np.where((noisy < support.low) | (noisy > support.high), -noise, noise), start, support)


def _stuck(normal: Floats, start: int, stop: int, support: Support, dice: Dice) -> Floats | None:
    """Only where the series should have moved, and never rests nearly as long."""
    if 3 * _rests(normal).max() > stop - start or 3 * np.ptp(normal[start - 1 : stop]) < np.ptp(normal):
        return None
    stuck = normal.copy()
    stuck[start:stop] = normal[start - 1]
    return stuck


def _amplified(normal: Floats, start: int, stop: int, support: Support, dice: Dice) -> Floats | None:
    """Only where the stretch then swings well beyond the window's range. A swing stops at zero, as a real one does."""
    stretch = normal[start:stop]
    level = float(np.median(stretch))
    amplified = normal.copy()
    amplified[start:stop] = support.nearest(level + (stretch - level) * uniform(dice, 4, 6))
    return amplified if np.ptp(amplified[start:stop]) > 2 * np.ptp(normal) else None


class _Kind(NamedTuple):
    alter: Callable[[Floats, int, int, Support, Dice], Floats | None]
    least: int
    most: int


KINDS = {
    "spike": _Kind(_shifted, 1, 2),
    "level_shift": _Kind(_shifted, 4, 128),
    "noise_burst": _Kind(_noisy, 4, 128),
    "stuck": _Kind(_stuck, 8, 128),
    "amplified": _Kind(_amplified, 8, 128),
}


def inject(window: Sequence[Series], kinds: Sequence[str], dice: Dice) -> tuple[list[Floats], list[Injected]]:
    """Returns altered copies of the window's values, and up to three anomalies that do not touch each other.

    The list is empty if no kind suits the window.
    """
    normal = [one.values for one in window]
    altered, found, length = [values.copy() for values in normal], [], len(normal[0])
    moving = [index for index, values in enumerate(normal) if np.ptp(values)] or range(len(normal))
    count = min(dice.choice((1, 1, 1, 2, 2, 3)), length // LEAST_STEPS)
    for slot in range(count):
        low, high = length * slot // count, length * (slot + 1) // count
        chosen = sorted(dice.sample(moving, dice.log_between(1, max(len(moving) // 2, 1))))
        for name in dice.sample(kinds, len(kinds)):
            kind = KINDS[name]
            steps = dice.log_between(kind.least, min(kind.most, (high - low) // 3))
            start = dice.between(low + 1, high - 1 - steps)
            stop, hit = start + steps, []
            for index in chosen:
                values = kind.alter(normal[index], start, stop, support_of(normal[index], window[index].unit), dice)
                if values is not None and _alters_both_ends(values[start:stop], normal[index][start:stop]):
                    altered[index][start:stop] = values[start:stop]
                    hit.append(index)
            if hit:
                found.append(Injected(name, start, stop, hit))
                break
    return altered, found


def _alters_both_ends(values: Floats, normal: Floats) -> bool:
    return bool(values[0] != normal[0] and values[-1] != normal[-1] and np.isfinite(values).all())


def has_own_outlier(values: Floats) -> bool:
    """Tells whether the values have an isolated peak, jump or standstill. A recurring one, like a heartbeat, is
    normal.
    """
    rests = np.sort(_rests(values))
    if len(rests) > 1 and rests[-1] >= KINDS["stuck"].least and rests[-1] > 3 * rests[-2]:
        return True
    for sizes in (np.abs(values - np.median(values)), np.abs(np.diff(values))):
        peaks = np.sort(np.maximum.reduceat(sizes, np.arange(_BLOCKS) * len(sizes) // _BLOCKS))
        if peaks[-1] > 3 * peaks[-4]:
            return True
    return False
