"""Series whose covariates have known effects, and a forecaster whose answers are known."""

from datetime import date, datetime, timedelta

import numpy as np

from tsllm.model.forecasters import Estimate, Forecaster
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record

REGRESSIONS = ["regress_first", "forecast_first"]


class Level(Forecaster):
    """The mean of the last 64 values, with quantiles 1 apart."""

    def __init__(self, name="level"):
        super().__init__(name)
        self.asked = []

    def predict(self, problems):
        self.asked += problems
        medians = [np.full(one.horizon, np.nanmean(one.values[-64:])) for one in problems]
        return [Estimate(median, median[:, None] + np.arange(-4, 5)) for median in medians]


def known(name, values, categories=()):
    return Channel(name, values, role="future_covariate", categories=tuple(categories))


def daily(values, *covariates, name="a", start=datetime(2024, 1, 1), **static):
    channels = [Channel("units", values), *covariates]
    return Record(f"shop/{name}", "shop", channels, start=start, freq=Frequency(1, "D"), static=static)


def shop(seed=0, steps=330, lift=20.0, slope=-10.0, noise=1.0, **options):
    """Sales around 100 that a promotion lifts and a price lowers. Its values go on past any origin."""
    random = np.random.default_rng(seed)
    promotion, price = random.random(steps) < 0.3, random.uniform(1, 3, steps)
    units = 100 + lift * promotion + slope * (price - 2) + noise * random.normal(size=steps)
    return daily(units, known("promotion", promotion), known("price", price), **{"name": str(seed)} | options)


def error_of(result):
    origin = len(result.history.values)
    return np.abs(result.record.channels[0].values[origin : origin + len(result.values)] - result.values).mean()


def write_sales(path, days=120, ahead=7):
    """Three stores, and `ahead` rows of covariates without sales."""
    random, rows = np.random.default_rng(0), ["date,store,region,area,units,price,promo,display"]
    for store, region, area in [(1, "north", 80), (2, "north", 120), (3, "south", 95)]:
        for day in range(days + ahead):
            price, promo, display = round(random.uniform(1, 3), 2), int(random.random() < 0.3), random.integers(1, 4)
            units = area + 20 * promo - 10 * price + 15 * (display == 2) + random.normal()
            cells = [store, region, area, f"{units:.1f}" if day < days else "", price, promo, display]
            rows.append(",".join(map(str, [date(2024, 1, 1) + timedelta(day), *cells])))
    path.write_text("\n".join(rows) + "\n")
    return path
