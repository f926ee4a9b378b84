"""Series as the model sees them: z-scored patches, with the scale kept apart in float64."""

from collections.abc import Sequence
from dataclasses import dataclass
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


@dataclass(slots=True)
class Placed:
    """A series at its place in a conversation."""

    values: Floats
    origin: int  # the step at which a patch begins: a target's first, or the one after a history's last
    scale_from: int | None = None  # the series of the same list whose scale it takes

    def patches(self, size: int) -> int:
        return -(-(-self.origin % size + len(self.values)) // size) or 1


class Patches(NamedTuple):
    """The patches of several series, in order. Every field has a row for each patch."""

    values: NDArray[np.float32]  # (patches, patch size) z-scores, NaN for gaps and padding
    scale: Floats  # (patches, 2) mean and spread
    borrowed: NDArray[np.bool_]  # (patches,) the scale is another series'
    place: NDArray[np.int64]  # (patches, 2): ..., -2, -1 before the origin, 0, 1, ... from it; the series' first
    series: NDArray[np.int64]  # (patches,) the series that it belongs to
    follows: NDArray[np.int64]  # (patches,) the patch before it in time, or -1; a forecast follows its history


def to_patches(series: Sequence[Placed], size: int) -> Patches:
    """Z-scores series and cuts them into patches of `size` steps.

    It takes all series of a batch at once, since a NumPy call for each would cost more than the rest of the loader.
    """
    lengths = np.array([len(one.values) for one in series], dtype=np.int64)
    history = np.array([one.origin for one in series], dtype=np.int64)
    scale_sources = np.array(
        [i if one.scale_from is None else one.scale_from for i, one in enumerate(series)], dtype=np.int64
    )
    padding = -history % size
    counts = np.maximum(-(-(padding + lengths) // size), 1)
    starts, owner = counts.cumsum() - counts, np.arange(len(series)).repeat(counts)
    origins, firsts = starts + (padding + history) // size, starts * size + padding
    flat = np.full(len(owner) * size, np.nan)
    for one, first, stop in zip(series, firsts.tolist(), (firsts + lengths).tolist(), strict=True):
        flat[first:stop] = one.values

    grid = flat.reshape(-1, size)
    missing = ~np.isfinite(grid)
    grid[missing] = 0.0
    scale = _scales(grid, missing, starts, owner)[scale_sources][owner]
    with np.errstate(over="ignore"):
        grid -= scale[:, :1]
        grid /= scale[:, 1:]
        z = grid.astype(np.float32).clip(-LARGEST_Z, LARGEST_Z)
    z[missing] = np.nan

    borrows = scale_sources != np.arange(len(series))
    follows = np.arange(-1, len(grid) - 1)
    follows[starts] = np.where(borrows & (origins == starts), (starts + counts - 1)[scale_sources], -1)
    place = np.stack([np.arange(len(grid)), starts[owner]], axis=1) - origins[owner, None]
    return Patches(z, scale, borrows[owner], place, owner, follows)


def recent_values(patches: Patches, last: NDArray[np.int64], count: int = RECENT_PATCHES) -> NDArray[np.float32]:
    """(n, count x patch size): the values that end with each patch of `last`, where -1 gives none."""
    size, follows, chain = patches.values.shape[1], np.append(patches.follows, -1), [last]
    while len(chain) < count:
        chain.insert(0, follows[chain[0]])
    values = np.concatenate([patches.values, np.full((1, size), np.nan, np.float32)])
    return values[np.stack(chain, axis=1)].reshape(len(last), count * size)


def forecast_origins(patches: Patches) -> NDArray[np.int64]:
    """For each patch of a forecast, the last patch of its history. For any other patch, -1."""
    at, first = patches.place.T
    return np.asarray(patches.follows[np.arange(len(at)) - (at - first)])


def encode_scale(scale: Floats) -> NDArray[np.float32]:
    """(n, 3): the log of the spread, and the signed log of the mean, in spreads and as it is."""
    mean, spread = scale.T
    return np.stack([np.log(spread), np.arcsinh(mean / spread), np.arcsinh(mean)], axis=1).astype(np.float32)


def decode_scale(code: NDArray[np.float32]) -> Floats:
    """The mean and spread, from the first two numbers of a code."""
    log_spread, level = np.clip(code[:2].astype(np.float64), -300, 300)
    return np.array([np.sinh(level) * np.exp(log_spread), np.exp(log_spread)])


def _scales(grid: Floats, missing: NDArray[np.bool_], starts: NDArray[np.int64], owner: NDArray[np.int64]) -> Floats:
    """Each series' mean and spread. `grid` is 0 where a value is missing."""
    if not len(starts):
        return np.empty((0, 2))
    edges = starts * grid.shape[1]
    count = np.maximum(np.add.reduceat(~missing.ravel(), edges, dtype=np.int32), 1)
    work = np.abs(grid)
    peak = np.maximum.reduceat(work.ravel(), edges)
    peak[peak < 1e-290] = 1.0
    np.divide(grid, peak[owner, None], out=work)  # so that no square overflows
    mean = np.add.reduceat(work.ravel(), edges) / count
    work -= mean[owner, None]
    work[missing] = 0.0
    spread = np.sqrt(np.add.reduceat(np.square(work, out=work).ravel(), edges) / count)
    of_constant = np.where(np.abs(mean) > _CONSTANT, _SPREAD_OF_CONSTANT, 1.0)
    return np.stack([mean * peak, np.where(spread > _CONSTANT, spread, of_constant) * peak], axis=1)
