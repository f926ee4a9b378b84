"""How two series move with each other: at once, after a delay, or as an aid to prediction."""

import numpy as np

from tsllm.pipelines.tasks.grounded.cycles import echo
from tsllm.pipelines.tasks.grounded.family import Finding, Topic, amount, direction
from tsllm.pipelines.tasks.grounded.window import (
    Window,
    autocorrelation,
    correlation,
    counted,
    fft_size,
    mean,
    peak,
    rms,
)
from tsllm.sources.synthetic.signals import Facts

TOPIC = Topic("dependence")
_LAGS = 3  # of the Granger test


def made_base(facts: Facts) -> str:
    """Which of a generated pair the facts describe."""
    return "first" if facts["pair"]["base"] == "a" else "second"


def find_correlation(a: Window, b: Window) -> float | None:
    """Unless one far value decides it."""
    return float(a.z @ b.z) / a.n if max(peak(a.z), peak(b.z)) <= 6 else None


def _together(r: float) -> str:
    if abs(r) < 0.35:
        return "Whether Series 1 is above or below its mean says little about Series 2 at the same step."
    how = "usually" if abs(r) >= 0.5 else "more often than not"
    return f"When Series 1 is above its mean, Series 2 is {how} {'above' if r > 0 else 'below'} its own."


def _made_correlation(facts: Facts) -> float:
    return float(facts["pair"]["correlation"])


@TOPIC.verdict(
    {
        "up": ("Positively correlated", "The two series are positively correlated."),
        "down": ("Negatively correlated", "The two series are negatively correlated."),
        "none": ("About uncorrelated", "The two series are about uncorrelated."),
    },
    subject="correlated",
    made=lambda facts: direction(round(_made_correlation(facts))),
    series=2,
    least=32,
)
def correlation_sign(a: Window, b: Window) -> Finding | None:
    r = find_correlation(a, b)
    if r is None or 0.12 < abs(r) < 0.6:
        return None
    return Finding(direction(round(r)), f"{_together(r)} Their correlation is {r:z.2f}.", {"correlation": r})


@TOPIC.number("Their correlation is about {answer}.", subject="correlated", made=_made_correlation, series=2)
def correlation_value(a: Window, b: Window) -> Finding | None:
    if (r := find_correlation(a, b)) is None:
        return None
    why = "Standardise each series, multiply the two step by step, and average the products."
    return amount(f"{r:z.2f}", 0.1, why, {"correlation": r})


def _find_lag(a: Window, b: Window) -> tuple[int, str, Facts] | None:
    """By how many steps `b` follows `a`. It goes by their changes, since slow series match at many lags."""
    reach, size = a.n // 3, fft_size(4 * a.n // 3 + 1)
    first, second = (moves - mean(moves) for moves in (w.z[1:] - w.z[:-1] for w in (a, b)))
    if min(rms(first), rms(second)) < 1e-6:
        return None
    products = np.fft.irfft(np.fft.rfft(first, size).conj() * np.fft.rfft(second, size), size)
    matches = np.concatenate([products[-reach:], products[: reach + 1]]) / (a.n * rms(first) * rms(second))
    best = int(matches.argmax())
    lag, match = best - reach, float(matches[best])
    close = (np.abs(matches) > 0.6 * match).nonzero()[0]
    if match < 0.55 or abs(lag) > a.n // 6 or max(best - close[0], close[-1] - best) > 1:
        return None
    leader, follower = (a, b) if lag >= 0 else (b, a)
    aligned = correlation(leader.z[: a.n - abs(lag)], follower.z[abs(lag) :])
    if aligned < 0.8 or np.count_nonzero(matches > 0.9 * match) > 1:
        return None
    why = f"The series match best with no shift at all, where their correlation is {aligned:.2f}."
    if lag:
        one, other = (1, 2) if lag > 0 else (2, 1)
        why = (
            f"Series {other} repeats the moves of Series {one} after {counted(abs(lag), 'step')}. With that "
            f"shift their correlation is {aligned:.2f}, and without it {float(a.z @ b.z) / a.n:z.2f}."
        )
    return lag, why, {"lag": lag, "aligned_correlation": aligned}


@TOPIC.verdict(
    {
        "first": ("Series 1 leads", "Series 1 leads, and Series 2 follows it."),
        "second": ("Series 2 leads", "Series 2 leads, and Series 1 follows it."),
        "neither": ("They move in step", "The two series move in step, with no delay."),
    },
    subject="lagged_or_not",
    made=lambda facts: made_base(facts) if facts["pair"]["lag"] else "neither",
    series=2,
    least=64,
)
def leader(a: Window, b: Window) -> Finding | None:
    found = _find_lag(a, b)
    if not found or abs(found[0]) == 1:
        return None
    return Finding("neither" if not found[0] else "first" if found[0] > 0 else "second", *found[1:])


@TOPIC.number(
    "One series follows the other by {answer} step{s}.",
    subject="lagged",
    made=lambda facts: facts["pair"]["lag"],
    series=2,
    least=64,
    options=True,
)
def lag(a: Window, b: Window) -> Finding | None:
    found = _find_lag(a, b)
    return amount(abs(found[0]), int(abs(found[0]) >= 8), *found[1:]) if found and found[0] else None


def _granger(a: Window, b: Window) -> list[tuple[float, float]] | None:
    """For `a` as an aid to `b`, then the reverse: the share of the squared error that it removes, and F."""
    rows = np.array([w.z[_LAGS - lag : w.n - lag] for w in (a, b) for lag in range(_LAGS + 1)])
    count = rows.shape[1]
    rows -= rows.sum(axis=1, keepdims=True) / count
    products, tests = rows @ rows.T, []
    for target, aid in ((_LAGS + 1, 0), (0, _LAGS + 1)):
        # In the Cholesky factor, the last row holds what each predictor explains beyond those before it.
        order = [*range(target + 1, target + _LAGS + 1), *range(aid + 1, aid + _LAGS + 1), target]
        squares = np.linalg.cholesky(products[order][:, order] + 1e-8 * count * np.eye(len(order))) ** 2
        if squares.diagonal().min() < 1e-4 * count:  # something is exactly predictable, and the test means nothing
            return None
        gain, error = float(squares[-1, _LAGS:-1].sum()), float(squares[-1, -1])
        tests.append((gain / (gain + error), gain / _LAGS / (error / (count - 2 * _LAGS - 1))))
    return tests


@TOPIC.verdict(
    {
        "first": ("Series 1 helps to predict Series 2", "Series 1 Granger-causes Series 2, but not the reverse."),
        "second": ("Series 2 helps to predict Series 1", "Series 2 Granger-causes Series 1, but not the reverse."),
        "neither": ("Neither helps to predict the other", "Neither series Granger-causes the other."),
    },
    subject="driven",
    made=lambda facts: made_base(facts) if facts["pair"]["kind"] == "lagged" else "neither",
    series=2,
    least=96,
)
def granger_cause(a: Window, b: Window) -> Finding | None:
    # The test assumes series that return to their means, and any cycle predicts another of its period.
    if any(autocorrelation(w.z, 1) > 0.92 or peak(w.z) > 6 or echo(w) > 0.45 for w in (a, b)):
        return None
    if not (tests := _granger(a, b)):
        return None
    helps = tuple(True if share >= 0.25 else False if f <= 2.55 else None for share, f in tests)
    verdicts: dict[tuple[bool | None, ...], str]
    verdicts = {(True, False): "first", (False, True): "second", (False, False): "neither"}
    if helps not in verdicts or (verdicts[helps] == "neither" and _find_lag(a, b)):
        return None
    (forward, forward_f), (backward, backward_f) = tests
    why = (
        f"When Series 2 is predicted from its own last {_LAGS} values, adding those of Series 1 cuts the squared "
        f"error by {forward:.0%} (F = {forward_f:.1f}). The other way round, the cut is {backward:.0%} "
        f"(F = {backward_f:.1f}). An F below 2.6 can be chance."
    )
    return Finding(verdicts[helps], why, {"error_cuts": [forward, backward], "f": [forward_f, backward_f]})
