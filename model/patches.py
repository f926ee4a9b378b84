"""Series as the model sees them: z-scored patches, with the scale kept apart in float64."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tsllm.schemas.example import Floats

# A target can lie any distance from the input that lends it its scale.
LARGEST_Z = 1e4
RECENT_PATCHES = 4
# A spread this small beside the level is rounding error. Such a series gets a share of its level, or 1 at zero.
_CONSTANT = 1e-12
_SPREAD_OF_CONSTANT = 1e-2


class Placed(NamedTuple):
    """A series at its place in a conversation."""

    values: Floats
    origin: int  # the step at which a patch begins: a target's first, or the one after a history's last
    lender: int | None = None  # the series of the same list whose scale it takes

    def patches(self, size: int) -> int:
        return -(-self.origin // size) - (self.origin - len(self.values)) // size or 1


class Patches(NamedTuple):
    values: NDArray[np.float32]  # (patches, patch size) z-scores, NaN for gaps and padding
    scale: Floats  # (patches, 2) mean and spread
    borrowed: NDArray[np.bool_]  # the scale is another series'
    place: NDArray[np.int64]  # (patches, 2): ..., -2, -1 before the origin, 0, 1, ... from it; the series' first
    series: NDArray[np.int64]
    follows: NDArray[np.int64]  # the patch before it in time, or -1; a forecast follows its history


def to_patches(series: Sequence[Placed], size: int) -> Patches:
    """All series of a batch at once, since a NumPy call for each would cost more than the rest of the loader."""
    counts = np.array([one.patches(size) for one in series], dtype=np.int64)
    starts = np.cumsum(counts) - counts
    origins = starts + np.array([-(-one.origin // size) for one in series], dtype=np.int64)
    flat = np.full(int(counts.sum()) * size, np.nan)
    for (values, origin, _), patch in zip(series, origins.tolist(), strict=True):
        first = patch * size - origin
        flat[first : first + len(values)] = values
    grid = flat.reshape(-1, size)
    grid[np.isinf(grid)] = np.nan

    owner = np.repeat(np.arange(len(series)), counts)
    lender = np.array([i if one.lender is None else one.lender for i, one in enumerate(series)], dtype=np.int64)[owner]
    scale = _scales(grid, starts, owner)[lender]
    with np.errstate(over="ignore"):
        z = np.clip((grid - scale[:, :1]) / scale[:, 1:], -LARGEST_Z, LARGEST_Z).astype(np.float32)
    follows = np.arange(len(grid)) - 1
    continues = (lender[starts] != owner[starts]) & (origins == starts)
    follows[starts] = np.where(continues, (starts + counts - 1)[lender[starts]], -1)
    place = np.stack([np.arange(len(grid)), starts[owner]], axis=1) - origins[owner, None]
    return Patches(z, scale, lender != owner, place, owner, follows)


def recent_values(patches: Patches, last: NDArray[np.int64]) -> NDArray[np.float32]:
    """(n, RECENT_PATCHES x patch size): the values that end with each patch of `last`, where -1 gives none."""
    size, follows, chain = patches.values.shape[1], np.append(patches.follows, -1), [last]
    while len(chain) < RECENT_PATCHES:
        chain.insert(0, follows[chain[0]])
    values = np.concatenate([patches.values, np.full((1, size), np.nan, np.float32)])
    return values[np.stack(chain, axis=1)].reshape(len(last), RECENT_PATCHES * size)


def encode_scale(scale: Floats) -> NDArray[np.float32]:
    """(n, 3): the log of the spread, and the signed log of the mean, in spreads and as it is."""
    mean, spread = scale.T
    return np.stack([np.log(spread), np.arcsinh(mean / spread), np.arcsinh(mean)], axis=1).astype(np.float32)


def decode_scale(code: NDArray[np.float32]) -> Floats:
    """The mean and spread, from the first two numbers of a code."""
    log_spread, level = np.clip(code[:2].astype(np.float64), -300, 300)
    return np.array([np.sinh(level) * np.exp(log_spread), np.exp(log_spread)])


def _scales(grid: Floats, starts: NDArray[np.int64], owner: NDArray[np.int64]) -> Floats:
    if not len(starts):
        return np.empty((0, 2))
    observed = ~np.isnan(grid)
    filled = np.where(observed, grid, 0.0)
    count = np.maximum(np.add.reduceat(observed.sum(axis=1), starts), 1)
    peak = np.maximum.reduceat(np.abs(filled).ravel(), starts * grid.shape[1])
    peak[peak < 1e-290] = 1.0
    filled /= peak[owner, None]  # so that no square overflows
    mean = np.add.reduceat(filled.sum(axis=1), starts) / count
    filled -= mean[owner, None]
    filled *= observed
    spread = np.sqrt(np.add.reduceat(np.einsum("ij,ij->i", filled, filled), starts) / count)
    of_constant = np.where(np.abs(mean) > _CONSTANT, _SPREAD_OF_CONSTANT, 1.0)
    return np.stack([mean * peak, np.where(spread > _CONSTANT, spread, of_constant) * peak], axis=1)
