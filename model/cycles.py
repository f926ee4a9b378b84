"""A forecast head that sees, for each step ahead, the same phase of earlier cycles."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from tsllm.model.config import MEDIAN, QUANTILES

HISTORY = 1024  # steps
_CYCLES = 8
_LATEST = 32
_SPANS = (1, 2, 4, 8, 12, 24, 32, 48, 64, 96, 192, 384, 1024)
_LONGEST_PERIOD = 380
# One candidate period comes from each set: any short lag, any long one, and the short and long lags of calendars.
_PERIODS = (range(3, 61), range(48, _LONGEST_PERIOD + 1), (4, 5, 7, 12, 24, 48, 52), (52, 96, 144, 168, 288, 336, 365))
_SMALLEST_UNIT = 0.05  # as a z-score
_SMALLEST_MISS = 0.1  # in units
_FARTHEST = 8.0  # larger relative errors are damped
_STEERED = 4  # numbers that the backbone gives each step of a patch

_CYCLE_DRAFTS = 10
_DRAFTS = len(_PERIODS) * _CYCLE_DRAFTS + len(_SPANS) + 3
_SIGNED_OF_STEP = _DRAFTS + len(_PERIODS) * _CYCLES
_UNSIGNED_OF_STEP = len(_PERIODS) * (_CYCLES + 2) + 3
_SIGNED_OF_HISTORY = _LATEST + 1
_UNSIGNED_OF_HISTORY = _LATEST + len(_PERIODS) * 4 + 6


class History(NamedTuple):
    """What each of n patches is predicted from."""

    values: Tensor  # (n, at least HISTORY) z-scores, with NaN for gaps and before the start
    ahead: Tensor  # (n,) the patches between the last value and the predicted patch
    level: Tensor  # (n,) the series' mean, as the second number of `encode_scale`


class _Features(NamedTuple):
    """In units, from the centre. Those called signed change their sign with the series, and the others stay."""

    centre: Tensor  # (n, 1) as a z-score
    unit: Tensor  # (n, 1) as a z-score
    miss: Tensor  # (n, 1) the recent error of repeating the best cycle
    drafts: Tensor  # (n, patch size, _DRAFTS) simple forecasts, which the head mixes
    signed_of_step: Tensor  # (n, patch size, _SIGNED_OF_STEP)
    unsigned_of_step: Tensor  # (n, patch size, _UNSIGNED_OF_STEP)
    signed_of_history: Tensor  # (n, _SIGNED_OF_HISTORY)
    unsigned_of_history: Tensor  # (n, _UNSIGNED_OF_HISTORY)


class CycleHead(nn.Module):
    """Mixes simple forecasts of a history, and adds quantiles. The backbone's state is an input, so text steers it.

    The head finds four candidate periods in the last 1,024 steps by autocorrelation. For each step ahead, it sees the
    same phase of the last eight cycles of each, and simple forecasts made from those, from recent means and from
    slopes. The backbone's state enters both for the patch and for each step.

    With `negation`, the result is averaged with that for the negated history. The backbone reads only the series as
    it is, since a text such as "sales will rise" cannot be negated with it, and steers each half through own weights.
    """

    lags: Tensor  # (candidates, _LONGEST_PERIOD + 1) which lags each candidate period may take
    spans: Tensor  # (spans,) the lengths of the recent means

    def __init__(self, hidden: int, patch: int, width: int, negation: bool) -> None:
        super().__init__()
        self.patch, self.signs = patch, 2 if negation else 1
        self.from_hidden = nn.Sequential(
            nn.LayerNorm(hidden), nn.Linear(hidden, self.signs * (width + patch * _STEERED))
        )
        self.from_history = nn.Sequential(
            nn.Linear(_SIGNED_OF_HISTORY + _UNSIGNED_OF_HISTORY, width), nn.SiLU(), nn.Linear(width, width)
        )
        self.from_step = nn.Linear(_SIGNED_OF_STEP + _UNSIGNED_OF_STEP + _STEERED, width)
        self.middle = nn.Linear(width, width)
        self.out = nn.Linear(width, len(QUANTILES) + _DRAFTS)
        with torch.no_grad():
            self.out.weight *= 0.1
            self.out.bias.zero_()
        lags = [[lag in allowed for lag in range(_LONGEST_PERIOD + 1)] for allowed in _PERIODS]
        self.register_buffer("lags", torch.tensor(lags), persistent=False)
        self.register_buffer("spans", torch.tensor(_SPANS), persistent=False)

    def forward(self, hidden: Tensor, history: History) -> Tensor:
        """Maps `hidden` (n, width) and the histories to sorted quantiles (n, patch size, 9), as z-scores."""
        features = self._features(history)
        return features.centre[..., None] + features.unit[..., None] * self._quantiles(hidden, features)

    def errors(self, hidden: Tensor, history: History, targets: Tensor) -> Tensor:
        """(n, patch size, 9): each target less its quantiles, relative to how hard its history was to forecast.

        On that scale, as in MASE, a regular series counts for as much as a noisy one.
        """
        features = self._features(history)
        wanted = (targets.nan_to_num() - features.centre) / features.unit
        errors = (wanted[..., None] - self._quantiles(hidden, features)) / (2 * features.miss[..., None])
        return _FARTHEST * (errors / _FARTHEST).asinh()

    def _quantiles(self, hidden: Tensor, features: _Features) -> Tensor:
        """Maps `hidden` (n, width) and the features to quantiles (n, patch size, 9), in the features' units."""
        steering = self.from_hidden(hidden.float()).unflatten(1, (self.signs, -1)).transpose(0, 1)
        of_patch, of_step = steering.split([self.middle.in_features, self.patch * _STEERED], dim=2)
        of_step = of_step.unflatten(2, (self.patch, _STEERED))

        def signed(values: Tensor) -> Tensor:
            return torch.stack([values, -values][: self.signs])

        def shared(values: Tensor) -> Tensor:
            return values.expand(self.signs, *values.shape)

        whole = torch.cat([signed(features.signed_of_history), shared(features.unsigned_of_history)], dim=2)
        steps = torch.cat([signed(features.signed_of_step), shared(features.unsigned_of_step), of_step], dim=3)
        state = self.from_step(steps) + (self.from_history(whole) + 0.5 * of_patch)[:, :, None]
        state = state + self.middle(functional.silu(state))
        offsets, shares = self.out(functional.silu(state)).split([len(QUANTILES), _DRAFTS], dim=3)

        median = 2 * offsets[..., MEDIAN, None] + 0.3 * (shares * signed(features.drafts)).sum(dim=3, keepdim=True)
        gaps = (2 * offsets - 1).clamp(max=8).exp() * features.miss[..., None]
        below, above = gaps[..., :MEDIAN].cumsum(dim=3).flip(3), gaps[..., MEDIAN + 1 :].cumsum(dim=3)
        quantiles: Tensor = torch.cat([median - below, median, median + above], dim=3)
        return (quantiles[0] - quantiles[1].flip(2)) / 2 if self.signs == 2 else quantiles[0]

    @torch.no_grad()
    def _features(self, history: History) -> _Features:
        values = history.values[:, -HISTORY:]
        centre = values[:, -16:].nanmean(dim=1, keepdim=True).nan_to_num()
        # The recent spread, so that a long trend does not flatten the cycle.
        recent = values[:, -96:] - values[:, -96:].nanmean(dim=1, keepdim=True)
        unit = recent.square().nanmean(dim=1, keepdim=True).sqrt().nan_to_num(1.0).clamp(min=_SMALLEST_UNIT)
        past = _Past((values - centre) / unit)
        ahead = history.ahead[:, None] * self.patch + torch.arange(self.patch, device=values.device)

        likeness = _autocorrelation(past.values)
        best, periods = likeness[:, None].masked_fill(~self.lags, -2.0).max(dim=2)
        cycle_drafts, shapes, misses = _repeat_cycles(past, periods, ahead)
        recent_misses = torch.stack([misses[..., -steps:].abs().nanmean(dim=2) for steps in (12, 96)], dim=2)
        miss = recent_misses[..., 1].nan_to_num(1.0).amin(dim=1, keepdim=True) + _SMALLEST_MISS

        means = past.mean(self.spans.expand(len(values), -1), torch.zeros_like(ahead[:, :1])).nan_to_num()
        # Slopes between the means of the last 4 and 8, 12 and 24, and 48 and 96 steps.
        slopes = [(means[:, at] - means[:, at + 1]) * 2 / _SPANS[at] for at in (2, 4, 7)]
        trends = torch.stack(slopes, dim=1)[:, None] * (ahead[..., None] + 1).clamp(max=96)
        drafts = torch.cat([cycle_drafts, means[:, None].expand(-1, self.patch, -1), trends / 4], dim=2)

        rounds = (ahead[..., None] + 1) / periods[:, None]
        distance = torch.stack([(ahead + 1).log() / 2, 1 / (ahead + 1), (ahead / 48).asinh()], dim=2)
        latest, changes = past.values[:, -_LATEST:], past.values[:, -97:].diff(dim=1).abs()
        zero = (-history.level.clamp(-20, 20).sinh()[:, None] - centre) / unit
        at_zero = (past.values[:, -48:] - zero).abs() < 1e-3
        of_history = [
            latest.isnan(),
            periods.log() / 3,
            2 * best,
            _log(recent_misses.flatten(1).nan_to_num(1.0)),
            *(_log(changes[:, -steps:].nanmean(dim=1, keepdim=True).nan_to_num(1.0)) for steps in (8, 96)),
            _log(unit),
            _log(miss),
            past.counts[:, -1:].log1p() / 3 - 1,
            2 * at_zero.float().mean(dim=1, keepdim=True),
        ]
        return _Features(
            centre,
            unit,
            miss,
            drafts,
            signed_of_step=torch.cat([drafts, shapes.nan_to_num()], dim=2).asinh(),
            unsigned_of_step=torch.cat([shapes.isnan(), rounds.log1p(), rounds > 1, distance], dim=2),
            signed_of_history=torch.cat([latest.nan_to_num(), zero], dim=1).asinh().clamp(-4, 4),
            unsigned_of_history=torch.cat(of_history, dim=1),
        )


class _Past:
    """Rows of HISTORY values, which are addressed by how many steps back they lie. The last is 1 step back."""

    def __init__(self, values: Tensor) -> None:
        self.values = values
        self.sums = functional.pad(values.nan_to_num().flip(1).cumsum(dim=1), (1, 0))
        self.counts = functional.pad((~values.isnan()).flip(1).cumsum(dim=1), (1, 0))

    def at(self, back: Tensor) -> Tensor:
        """Returns the values that lie `back` (n, ...) steps back, in that shape, with NaN outside the history."""
        found = _gather(self.values, HISTORY - back.clamp(1, HISTORY))
        return found.masked_fill((back > HISTORY) | (back < 1), torch.nan)

    def mean(self, back: Tensor, skipped: Tensor) -> Tensor:
        """Returns the mean (n, ...) of the last `back` values without the last `skipped`, or NaN if there are none."""
        back, skipped = back.clamp(max=HISTORY), skipped.clamp(max=HISTORY)
        sums, counts = (_gather(total, back) - _gather(total, skipped) for total in (self.sums, self.counts))
        return (sums / counts).masked_fill(counts == 0, torch.nan)


def _gather(rows: Tensor, columns: Tensor) -> Tensor:
    """Picks from `rows` (n, steps) by `columns` (n, ...), in the shape of `columns`."""
    return rows.gather(1, columns.flatten(1)).view(columns.shape)


def _log(spreads: Tensor) -> Tensor:
    return (spreads + 0.01).log() / 2


def _autocorrelation(values: Tensor) -> Tensor:
    """Maps histories (n, HISTORY) to autocorrelations (n, lags).

    The slow movement is removed first, since it would favour the shortest lag.
    """
    if not len(values):  # the FFT refuses an empty batch
        return values[:, : _LONGEST_PERIOD + 1]
    seen = ~values.isnan()
    sums, counts = functional.avg_pool1d(torch.stack([values.nan_to_num(), seen], dim=1), 53, 1, 26).unbind(1)
    rest = ((values.nan_to_num() - sums / counts.clamp(min=1e-3)) * seen).asinh()
    rest = (rest - 0.7 * functional.pad(rest[:, :-1], (1, 0))) * seen
    products: Tensor = torch.fft.irfft(torch.fft.rfft(rest, 2 * HISTORY).abs().square())[:, : _LONGEST_PERIOD + 1]
    # Rounded, so that among lags that are equally good the shortest wins, and not the FFT's rounding error.
    return (products / products[:, :1].clamp(min=1e-6)).round(decimals=4)


def _repeat_cycles(past: _Past, periods: Tensor, ahead: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """For `periods` (n, candidates) and the steps `ahead` (n, patch size), which count from 0.

    Returns the drafts (n, patch size, candidates x _CYCLE_DRAFTS), the step's phase in the last cycles less each
    cycle's level (n, patch size, candidates x _CYCLES), and the last 96 errors of repeating (n, candidates, 96).
    """
    cycles, period = torch.arange(_CYCLES, device=ahead.device), periods[:, None, :, None]
    levels = past.mean(period * (cycles + 1), period * cycles)
    back = period * (cycles + 1) - ahead[..., None, None] % period
    phases = past.at(back)
    shapes, level = phases - levels, levels[..., 0]
    neighbours = torch.cat([past.at(back + side) - levels for side in (-1, 1)], dim=3)

    latest = torch.arange(96, 0, -1, device=ahead.device)
    misses = past.values[:, None, -96:] - past.at(latest + periods[..., None])
    drafts = [
        phases[..., 0],
        phases[..., :3].nanmean(dim=3),
        *(level + shapes[..., :count].nanmean(dim=3) for count in (2, 4, _CYCLES)),
        level + neighbours.nanmean(dim=3),
        level + shapes.clamp(-2, 2).nanmean(dim=3),
        (level - levels[..., 1]) * (ahead[..., None] // periods[:, None] + 1).clamp(max=8),
        *(misses[:, None, :, -count:].nanmean(dim=3).expand_as(phases[..., 0]) for count in (1, 4)),
    ]
    return torch.stack(drafts, dim=3).nan_to_num().flatten(2), shapes.flatten(2), misses
