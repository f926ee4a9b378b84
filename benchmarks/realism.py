"""How often a random forest tells windows of the `synthetic` forecasting mixture from windows of real datasets.

    python benchmarks/realism.py SAMPLES

The classes are balanced, so 50% is chance. Every real dataset gives the same number of windows, and each real window
has a generated one of the same length. The features do not change when a series is shifted or rescaled.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold, cross_val_predict

from tsllm import sources

_LENGTHS = (48, 512)


def _monash(*names):
    return {name: ("monash", "monash", {"include": name}) for name in names}


# The generators' parameters were chosen while looking at the first group only. The second holds GIFT-Eval's datasets.
TUNED_ON = {
    **_monash("bitcoin", "elecdemand", "fred_md", "m3_monthly", "nn5_daily", "sunspot"),
    **_monash("tourism_monthly", "tourism_quarterly", "traffic_weekly"),
    "gefcom_load": ("gift_pretrain", "pretrain_repackaged", {"include": "gefcom2012_load"}),
    "gefcom_wind": ("gift_pretrain", "pretrain_repackaged", {"include": "gefcom2012_wind"}),
    "traffic": ("table", "traffic/traffic_sensor0.csv", {}),
    "smd": ("smd", "smd", {}),
}
UNSEEN = {
    **_monash("car_parts", "covid_deaths", "electricity_weekly", "hospital", "m4_hourly", "solar_weekly", "us_births"),
    "sales": ("gift_eval", "gift_eval_repackaged", {"include": "hierarchical_sales*"}),
    "ett": ("table", "ett/ETT-small", {}),
    "electricity": ("table", "electricity/electricity_col0_OT.csv", {}),
    "psm": ("psm", "psm", {}),
    "time_mmd": ("time_mmd", "time_mmd", {}),
}


def _autocorrelations(values):
    centred = values - values.mean()
    products = np.correlate(centred, centred, "full")[len(values) - 1 :]
    return products / (products[0] or 1)


def features(values):
    z = (values - values.mean()) / values.std()
    steps, moves = np.arange(len(z)), np.diff(z)
    left = z - np.polyval(np.polyfit(steps, z, 1), steps)
    acf, moves_acf = _autocorrelations(z), _autocorrelations(moves)
    power = np.abs(np.fft.rfft(left)[1:]) ** 2 + 1e-12
    power /= power.sum()
    eighths = np.array_split(z, 8)
    named = {
        **{f"autocorrelation {lag}": acf[lag] for lag in (1, 2, 5, 10)},
        **{f"autocorrelation of changes {lag}": moves_acf[lag] for lag in (1, 2, 3)},
        "strongest repeat of changes": moves_acf[4 : len(z) // 2].max(),
        "volatility clustering": _autocorrelations(np.abs(moves))[1],
        "volatility against level": np.mean(stats.zscore(np.abs(moves)) * (z[1:] + z[:-1]) / 2),
        "spectral entropy": stats.entropy(power) / np.log(len(power)),
        "spectral slope": np.polyfit(np.log(steps[1 : len(power) + 1]), np.log(power), 1)[0],
        "strongest frequency's share": power.max(),
        "trend strength": 1 - left.var(),
        "skewness": np.mean(z**3),
        "kurtosis": np.mean(z**4),
        "skewness of changes": stats.skew(moves),
        "kurtosis of changes": stats.kurtosis(moves),
        "distinct values": len(np.unique(values)) / len(z),
        "repeated values": np.mean(moves == 0),
        "values at the minimum": np.mean(values == values.min()) - 1 / len(z),
        "median crossings": np.mean(np.diff(z > np.median(z))),
        "turning points": np.mean(moves[1:] * moves[:-1] < 0),
        "variance of means": np.var([part.mean() for part in eighths]),
        "variance of variances": np.var([part.var() for part in eighths]),
    }
    return {name: float(np.nan_to_num(value)) for name, value in named.items()}


def _series(records):
    return [channel.values for record in records for channel in record.channels if channel.role == "target"]


def _window(series, rng, length=None):
    """A random window that varies and has no gap, and its series' number. `length` defaults to a random one."""
    for _ in range(10_000):
        values = series[number := rng.integers(len(series))]
        steps = length or max(min(int(np.exp(rng.uniform(*np.log(_LENGTHS)))), len(values)), _LENGTHS[0])
        if steps <= len(values):
            window = values[rng.integers(len(values) - steps + 1) :][:steps]
            if np.isfinite(window).all() and np.ptp(window):
                return window, number
    raise ValueError("no usable window")


def windows(samples, datasets, each=150, seed=0, **options):
    """Rows of a window, whether it is real, the real window's dataset, and the window's series."""
    rng, rows = np.random.default_rng(seed), []
    generated = _series(sources.read("synthetic", count=8192, seed=seed, **options))
    for name, (kind, folder, own) in datasets.items():
        series = _series(sources.read(kind, Path(samples) / folder, **own))
        for _ in range(each):
            real, number = _window(series, rng)
            twin, twin_number = _window(generated, rng, len(real))
            rows += [(real, True, name, f"{name} {number}"), (twin, False, name, f"generated {twin_number}")]
    return rows


def forest_accuracy(samples, datasets=UNSEEN, each=150, seed=0, **options):
    """The forest's cross-validated accuracy, with `options` for the `synthetic` source.

    For `new datasets` it is scored on real datasets that it was not fitted on, so it must learn what real data has in
    common. For `new series` it has seen other series of the same datasets, so it can also learn each dataset by heart.
    """
    values, real, by_dataset, by_series = zip(*windows(samples, datasets, each, seed, **options), strict=True)
    table = [list(features(window).values()) for window in values]
    forest = RandomForestClassifier(100, min_samples_leaf=2, random_state=seed)
    return {
        name: float(np.mean(cross_val_predict(forest, table, real, groups=groups, cv=GroupKFold(6)) == real))
        for name, groups in (("new datasets", by_dataset), ("new series", by_series))
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("samples", help="the folder of real samples")
    given = parser.parse_args()
    for title, group in (("tuned on", TUNED_ON), ("unseen", UNSEEN), ("all", TUNED_ON | UNSEEN)):
        scores = forest_accuracy(given.samples, group)
        print(f"{title} ({len(group)} datasets):", ", ".join(f"{name} {score:.1%}" for name, score in scores.items()))
