"""Server metrics with incidents in them, and their log."""

import numpy as np
import polars as pl

START = np.datetime64("2024-03-01T00:00")
# What each kind of incident adds to the metric in which it shows.
KINDS = {
    "Runaway backup job saturated the CPU": ("cpu", 45),
    "Database lock slowed all requests": ("latency_ms", 300),
}


def write_metrics(folder, incidents, days=4):
    """A row for each minute. An incident is its first minute, its number of minutes, and the number of its kind."""
    steps, random = np.arange(days * 1440), np.random.default_rng(0)
    daily = np.sin(steps * 2 * np.pi / 1440)
    table = {
        "cpu": 35 + 8 * daily + random.normal(0, 2, len(steps)),
        "latency_ms": 120 + 15 * daily + random.normal(0, 8, len(steps)),
    }
    log = []
    for first, minutes, kind in incidents:
        description, (metric, size) = list(KINDS.items())[kind]
        table[metric][first : first + minutes] += size
        log.append((clock(first), clock(first + minutes - 1), description, metric))
    frame = pl.DataFrame({"time": list(map(clock, steps)), **table})
    frame.write_csv(folder / "metrics.csv", float_precision=1)
    pl.DataFrame(log, ["start", "end", "description", "channel"], orient="row").write_csv(folder / "incidents.csv")
    return {"kind": "table", "path": str(folder / "metrics.csv"), "events": str(folder / "incidents.csv")}


def clock(minute):
    return str(START + minute).replace("T", " ")
