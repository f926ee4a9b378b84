"""MAP4TS's four prompts. A build and a trained model both write them here, from what the build learnt of a dataset."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import Annotated, Literal, get_args

import numpy as np
from pydantic import BaseModel, BeforeValidator

from tsllm.schemas.example import Floats
from tsllm.templates.fields import Fields, numeral
from tsllm.templates.wordings import Wording

Aspect = Literal["global", "local", "statistical", "temporal"]
ASPECTS: tuple[Aspect, ...] = get_args(Aspect)
Aspects = Annotated[tuple[Aspect, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
Form = Literal["minimal", "verbose"]

TASK = "aspect_forecasting"
ASPECT_FIELDS: Mapping[Aspect, Collection[str]] = {
    "global": ("dataset", "description", "overview", "title", "every"),
    "local": ("scales",),
    "statistical": ("length", "min", "max", "mean", "std", "stl"),
    "temporal": ("analysis",),
}
_MOST_NUMBERS = 48  # of a component, so that a verbose prompt fits GPT-2's 1,024 tokens
_LAGS = 24
_FREQUENCIES = 5
_SHORTEST_ANALYSED = 8


class Shape(BaseModel):
    """One cluster of standardised windows."""

    centre: str  # numbers between spaces, since indented JSON would give each a line
    typical: str  # about the window nearest the centre
    shared: str  # about that window's neighbours


class Scale(BaseModel):
    """Windows of `patches` patches of `patch` steps."""

    patch: int
    patches: int
    shapes: list[Shape]

    @cached_property
    def centres(self) -> Floats:
        return np.array([shape.centre.split() for shape in self.shapes], dtype=np.float64)

    def fields(self, history: Floats, verbose: bool) -> Fields | None:
        """Returns the fields of the cluster nearest to the history's end, or None if most of that is missing."""
        window = last_steps(history, self.patch * self.patches)
        known = ~np.isnan(window)
        if 2 * known.sum() < len(window):
            return None
        distances = np.square(self.centres[:, known] - standardised(window[known])).sum(axis=1)
        shape, means = self.shapes[int(distances.argmin())], None
        if verbose:
            patches = (patch for patch in np.split(window, self.patches) if not np.isnan(patch).all())
            means = listed(np.array([moments(patch)[0] for patch in patches]), moments(window)[1] / 10)
        sizes = {"length": len(window), "patch": self.patch, "patches": self.patches}
        return sizes | {"typical": shape.typical, "shared": shape.shared, "means": means}


class Guide(BaseModel):
    """What MAP4TS's prompts need beyond a series' own past. It is fitted on one dataset's training split."""

    dataset: str
    description: str | None
    every: str | None
    context: int  # 0 for a dataset that has no training split
    horizon: int
    form: Form
    wordings: dict[Aspect, str]  # the template of each prompt that is switched on
    overview: str = ""
    scales: list[Scale] = []

    def prompts(
        self, about: Fields, history: Floats, context: int, aspects: Collection[Aspect] = ASPECTS
    ) -> dict[Aspect, str]:
        """Writes the prompts for one window.

        `about` is from `record_fields`. `history` is all that precedes the origin.
        """
        return {
            aspect: "".join(map(str, self._wording(aspect).render(self._fields(aspect, about, history, context), 0)))
            for aspect in ASPECTS
            if aspect in self.wordings and aspect in aspects
        }

    def _wording(self, aspect: Aspect) -> Wording:
        return Wording(f"aspect_{aspect}.jinja", self.form, self.wordings[aspect])

    def _fields(self, aspect: Aspect, about: Fields, history: Floats, context: int) -> Fields:
        verbose, window = self.form == "verbose", history[-context:]
        if aspect == "global":
            about = about | {"title": about["channels"][0]["title"]}
            if about["dataset"] != self.dataset:
                return about | {"overview": None}
            return about | {"description": about["description"] or self.description, "overview": self.overview}
        if aspect == "local":
            return {"scales": [fields for scale in self.scales if (fields := scale.fields(history, verbose))]}
        level, spread = moments(window)
        analysed = verbose and spread > 0 and len(window) >= _SHORTEST_ANALYSED
        if aspect == "temporal":
            return {"analysis": _dependence(_bridged(window), spread) if analysed else None}
        figures = {"min": np.nanmin(window), "max": np.nanmax(window), "mean": level, "std": spread}
        unit = spread / 10 or abs(level) / 1e6
        return {
            **{name: numeral(float(figure), unit) for name, figure in figures.items()},
            "length": len(window),
            "stl": _decomposition(_bridged(window), level, spread) if analysed else None,
        }


def moments(values: Floats) -> tuple[float, float]:
    """Returns the mean and standard deviation without gaps or overflow. A constant's deviation is exactly 0."""
    seen = values[~np.isnan(values)]
    low, high = (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 0.0)
    if low == high:
        return low, 0.0
    size = max(-low, high)
    return float((seen / size).mean()) * size, float((seen / size).std()) * size


def standardised(values: Floats) -> Floats:
    """Returns the values with mean 0 and standard deviation 1. A constant series becomes zeros."""
    level, spread = moments(values)
    return (values - level) / (spread or 1)


def last_steps(values: Floats, count: int) -> Floats:
    """Returns the last `count` values, with NaN in front if there are fewer."""
    return values[-count:] if len(values) >= count else np.concatenate([np.full(count - len(values), np.nan), values])


def listed(values: Floats, unit: float) -> str:
    """Formats values as a comma-separated list, rounded to `unit`."""
    return ", ".join(numeral(value, unit or abs(value) / 1e6) for value in values.tolist())


def _bridged(window: Floats) -> Floats:
    """Standardised, with straight lines over the gaps."""
    known = np.flatnonzero(~np.isnan(window))
    return np.asarray(np.interp(np.arange(len(window)), known, standardised(window)[known]))


def _decomposition(z: Floats, level: float, spread: float) -> Fields:
    from statsmodels.tsa.seasonal import STL

    # In the changes from step to step, a slow drift does not drown the cycle.
    power = np.abs(np.fft.rfft(np.diff(z, prepend=z[0])))
    period = max(round(len(z) / (2 + int(power[2:].argmax()))), 2)
    parts = STL(z, period).fit()
    trend_step, season_step = -(-len(z) // _MOST_NUMBERS), -(-period // _MOST_NUMBERS)
    return {
        "period": period,
        "trend": listed(level + spread * parts.trend[::-trend_step][::-1], spread / 10),
        "trend_step": trend_step,
        "season": listed(spread * parts.seasonal[-period::season_step], spread / 10),
        "season_step": season_step,
    }


def _dependence(z: Floats, spread: float) -> Fields:
    from statsmodels.tsa.stattools import acf, levinson_durbin

    lags = min(_LAGS, len(z) // 2 - 1)
    correlations = acf(z, nlags=lags)
    amplitudes = 2 * np.abs(np.fft.rfft(z)[1:]) / len(z)
    if len(z) % 2 == 0:
        amplitudes[-1] /= 2  # the fastest wave has no mirror image
    strongest = np.argsort(-amplitudes.round(9), kind="stable")[:_FREQUENCIES]
    return {
        "lags": lags,
        "acf": listed(correlations[1:], 0.01),
        "pacf": listed(levinson_durbin(correlations, lags, isacov=True)[2][1:], 0.01),
        "periods": listed(len(z) / (strongest + 1), 0.1),
        "amplitudes": listed(spread * amplitudes[strongest], spread / 100),
    }
