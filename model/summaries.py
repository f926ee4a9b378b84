"""A fixed, unit-free summary of each input series, which is added to the embedding of its last patch."""

import torch
from torch import Tensor, nn
from torch.nn import functional

LONGEST = 2048  # steps; a longer series is summarised by its end
_PIECES = 16
_LAGS = 24
_BANDS = 24
_FFT = 2 * LONGEST
_OWN = 6 * _PIECES + (32 + 32 + 8) + _BANDS
_FIGURES = 40
_SHARED = 2 * (2 * _LAGS + 1 + 3) + 4
FEATURES = _OWN + 2 * _FIGURES + _SHARED


class SeriesSummary(nn.Module):
    """Embeds what `summarise` measures in the last 2,048 steps of a series.

    That is an outline in 16 pieces, autocorrelations, the spectrum, moments, spikes and gaps, and the lagged
    correlation and the ratio of standard deviations with the series before it. Since the summary is added to the last
    patch, no earlier token sees it. A series in a response has none.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.inner, self.outer = nn.Linear(FEATURES, 2 * width), nn.Linear(2 * width, width)

    def forward(self, values: Tensor, scale: Tensor, partner: Tensor) -> Tensor:
        """Returns embeddings (n, width), from the arguments of `summarise`."""
        embeddings: Tensor = self.outer(functional.silu(self.inner(summarise(values, scale, partner))))
        return embeddings


@torch.no_grad()
def summarise(values: Tensor, scale: Tensor, partner: Tensor) -> Tensor:
    """(n, FEATURES): each series' outline, autocorrelation and spectrum, and how it compares with its partner.

    `values` (n, at least LONGEST) are z-scores that end in the last column, with NaN for gaps and before the start.
    `scale` is from `encode_scale`. `partner` (n,) is the row of the example's previous series, or the row's own.
    """
    if not len(values):  # the FFT refuses an empty batch
        return values.new_zeros(0, FEATURES)
    values = values[:, -LONGEST:]
    seen = ~values.isnan()
    start = seen.byte().argmax(dim=1, keepdim=True)
    length, step = LONGEST - start, torch.arange(LONGEST, device=values.device) - start
    count = seen.sum(dim=1, keepdim=True).clamp(min=1)
    z = (values - values.nanmean(dim=1, keepdim=True)).nan_to_num()
    changes = functional.pad(values.diff(dim=1), (1, 0)).nan_to_num()

    time = (2 * (step + 0.5) / length - 1) * seen
    trends = [_normalised(shape * seen) for shape in (time, 3 * time**2 - 1, 5 * time**3 - 3 * time)]
    fits = [(z * trend).sum(dim=1, keepdim=True) for trend in trends]
    detrended = z - fits[0] * trends[0]
    outline, rest = _outline(z, changes, seen, step, length)

    spectra = torch.fft.rfft(_normalised(torch.stack([z, changes, detrended])), _FFT)
    power = spectra.abs().square()
    of_values, of_changes, of_detrended = torch.fft.irfft(power)
    spread_lags = length * torch.arange(1, 33, device=values.device) // 64
    correlations = [of_values[:, 1:33], of_detrended.gather(1, spread_lags), of_changes[:, 1:9]]
    bands, cycle = _spectrum(power[2] / LONGEST, length)

    gaps = (seen[:, :-1] & ~seen[:, 1:]).sum(dim=1, keepdim=True)
    figures = [
        *(2 * fit / count.sqrt() for fit in fits),
        *(figure for part in (z, rest, changes) for figure in _moments(part, count)),
        _spikes(changes, count),
        *cycle,
        gaps.clamp(max=8) / 2,
        gaps > 0,
        (length - count).log1p() / 2,
        length.log() - 5,
        -_log(1 - of_values[:, 1:2]),
        2 * of_detrended[:, 1:3],
    ]
    own = torch.cat(figures, dim=1)

    paired = (partner != torch.arange(len(partner), device=partner.device))[:, None]
    aligned = paired & (length == length[partner])
    shared = [
        *(2 * aligned * part for spectrum in spectra[:2] for part in _cross_correlation(spectrum, spectrum[partner])),
        paired,
        aligned,
        paired * _compare_scales(scale, scale[partner]),
        paired * (2 * (own - own[partner])).asinh(),
    ]
    return torch.cat([outline, *(2 * part for part in correlations), bands, own, *shared], dim=1).nan_to_num()


def _normalised(values: Tensor) -> Tensor:
    return functional.normalize(values, dim=-1, eps=1e-3)


def _log(spreads: Tensor) -> Tensor:
    return (spreads.clamp(min=0) + 0.02).log() + 1


def _outline(z: Tensor, changes: Tensor, seen: Tensor, step: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
    """Returns six figures for each equal piece (n, 6 x _PIECES), and the series less its pieces' means.

    `length` is (n, 1). The other arguments and the second result are (n, LONGEST).
    """
    piece = step.clamp(min=0) * _PIECES // length
    edges = LONGEST - length + (torch.arange(_PIECES + 1, device=z.device) * length + _PIECES - 1) // _PIECES

    def total(values: Tensor) -> Tensor:
        return functional.pad(values.double().cumsum(dim=1), (1, 0)).gather(1, edges).diff(dim=1).float()

    def highest(values: Tensor) -> Tensor:
        floor = z.new_full((len(z), _PIECES), -torch.inf)
        return floor.scatter_reduce(1, piece, values.masked_fill(~seen, -torch.inf), "amax").nan_to_num(neginf=0.0)

    counts = total(seen)
    sizes = counts.clamp(min=1)
    means = total(z) / sizes
    rest = (z - means.gather(1, piece)) * seen
    spreads = [_log((total(part.square()) / sizes).sqrt()) for part in (rest, changes)]
    missing = ((edges.diff(dim=1) - counts) / edges.diff(dim=1).clamp(min=1)).sqrt()
    return torch.cat([means, highest(z).asinh(), highest(-z).asinh(), *spreads, 2 * missing], dim=1), rest


def _moments(values: Tensor, count: Tensor) -> list[Tensor]:
    """Returns the spread, the skew, the kurtosis, the spread over the mean size, and the two extremes.

    `values` is (n, LONGEST). `count` and each result are (n, 1).
    """
    spread = (values.square().sum(dim=1, keepdim=True) / count).sqrt()
    scaled = values / (spread + 1e-3)
    squares = scaled.square()
    skew, kurtosis, size = (
        part.sum(dim=1, keepdim=True) / count for part in (scaled * squares, squares.square(), scaled.abs())
    )
    lowest, highest = scaled.aminmax(dim=1, keepdim=True)
    shape = [skew.asinh(), (kurtosis - 3).asinh(), 5 * (0.8 - size)]
    return [_log(spread), *shape, (highest - 3).asinh(), (lowest + 3).asinh()]


def _spikes(changes: Tensor, count: Tensor) -> Tensor:
    """(n, 6): how far the values that stick out most lie beyond both neighbours, in usual changes."""
    before, after = changes[:, :-1], changes[:, 1:]
    reach = torch.minimum(before.abs(), after.abs()) * (before * after < 0)
    usual = changes.abs().sum(dim=1, keepdim=True) / count + 1e-3
    return (reach.topk(6, dim=1).values / usual - 3).asinh()


def _spectrum(power: Tensor, length: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Returns the power in bands (n, _BANDS), and the strongest cycle's period, count and shares of the power.

    `power` is (n, frequencies) and `length` is (n, 1). The shares are those of the cycle and of its harmonics.
    """
    below = functional.pad(power.cumsum(dim=1), (1, 0))
    edges = torch.logspace(0.3, 3.311, _BANDS + 1, device=power.device).round().long()
    peak = power[:, 1:].argmax(dim=1, keepdim=True) + 1
    harmonics, width = peak * torch.arange(1, 5, device=power.device), _FFT // length
    ends = [below.gather(1, (harmonics + side).clamp(0, LONGEST)) for side in (-width, width + 1)]
    shares = ends[1] - ends[0]
    period = _FFT / peak
    cycle = [period.log() - 3, (length / period).log() - 1, 2 * shares[:, :1], _log_share(shares[:, 1:])]
    return _log_share(below[:, edges].diff(dim=1)), cycle


def _log_share(shares: Tensor) -> Tensor:
    return (shares.clamp(min=0) + 1e-3).log() / 2 + 2


def _cross_correlation(own: Tensor, other: Tensor) -> list[Tensor]:
    """Returns the correlation at each lag (n, 2 x _LAGS + 1), and the largest (n, 1) before, at and after lag 0.

    The arguments are spectra, each (n, frequencies).
    """
    every = torch.fft.irfft(own * other.conj())
    near = torch.cat([every[:, -_LAGS:], every[:, : _LAGS + 1]], dim=1)
    sides = (every[:, -8 * _LAGS :], every[:, :1], every[:, 1 : 8 * _LAGS + 1])
    return [near, *(2 * side.abs().amax(dim=1, keepdim=True) for side in sides)]


def _compare_scales(own: Tensor, other: Tensor) -> Tensor:
    """(n, 2): the ratio of the spreads, and the difference of the means in the larger spread."""
    ratio = own[:, 0] - other[:, 0]
    means = own[:, 1].sinh() * ratio.clamp(max=0).exp() - other[:, 1].sinh() * (-ratio).clamp(max=0).exp()
    return torch.stack([(4 * ratio).asinh(), means.asinh()], dim=1).clamp(-5, 5)
