"""Public datasets that hold the same measurements. Sums and resampled copies share no values with their origin."""

import re
from collections.abc import Iterable

_ARCHIVES = ("monash", "gift_eval", "gift_pretrain", "lotsa", "utsd")

# Each origin, and its other names. Frequency folders and endings such as `_with_missing` are taken off first.
_ORIGINS = {
    "electricity": "electricity_15min electricity_hourly electricity_weekly",
    "solar": "solar_10_minutes solar_weekly",
    "traffic": "traffic_hourly traffic_weekly",
    "ett1": "etth1 ettm1",
    "ett2": "etth2 ettm2",
    "nn5": "nn5_daily nn5_weekly",
    "saugeen": "saugeenday",
    "hierarchical_sales": "hierarchical_sales_data",
    "car_parts": "",
    "covid_deaths": "",
    "hospital": "",
    "jena_weather": "",
    "kdd_cup_2018": "",
    "loop_seattle": "",
    "m_dense": "",
    "restaurant": "",
    "sz_taxi": "",
    "temperature_rain": "",
    "us_births": "",
    **{f"m4_{step}": "" for step in ("yearly", "quarterly", "monthly", "weekly", "daily", "hourly")},
}
_BY_NAME = {name: origin for origin, others in _ORIGINS.items() for name in (origin, *others.split())}
_EVERYDAY_WORDS = ("electricity", "solar", "traffic", "hospital", "restaurant")


def origin_of(dataset: str) -> str | None:
    """Returns the public dataset that a dataset of this name derives from, if it is a known one."""
    for step in reversed(dataset.lower().split("/")):
        if origin := _BY_NAME.get(re.sub(r"(_dataset)?(_with(out)?_missing(_values)?)?$", "", step)):
            return origin
    return None


def by_origin(datasets: Iterable[str]) -> dict[str, str]:
    """For each public origin among them, the dataset whose name comes first."""
    return {origin: dataset for dataset in sorted(set(datasets), reverse=True) if (origin := origin_of(dataset))}


def public_origin(kind: str, dataset: str) -> str | None:
    """Like `origin_of`, but trusts an everyday word only in a public archive.

    A user's own `hospital.csv` is not the public dataset, but their `ETTh1.csv` is.
    """
    origin = origin_of(dataset)
    return None if kind not in _ARCHIVES and origin in _EVERYDAY_WORDS else origin
