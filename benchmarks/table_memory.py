"""Peak memory and time of reading one table, and one ten times its size.

python benchmarks/table_memory.py [ROWS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
from measure import measure

STEPS = 1000
READ = "import sys, tsllm.sources as s; assert sum(r.length for r in s.read('table', sys.argv[1])) == int(sys.argv[2])"


def long_table(rows):
    """In time order, so that each series is spread over the whole file."""
    series = rows // STEPS
    hours = np.repeat(np.arange(STEPS), series).astype("datetime64[h]").astype("datetime64[s]")
    names = pa.array([f"store {i}" for i in range(series)]).take(np.tile(np.arange(series), STEPS))
    return pa.table({"time": hours, "store": names, "sales": np.random.default_rng(0).normal(100, 9, rows).round(2)})


def row_for_each_series(rows):
    values = np.random.default_rng(0).normal(size=rows)
    lists = pa.ListArray.from_arrays(np.arange(0, rows + 1, STEPS), values)
    return pa.table({"id": np.arange(rows // STEPS), "values": lists})


def write_parquet(table, path):
    pq.write_table(table, path, row_group_size=len(table))


FILES = {
    "long.parquet": (long_table, write_parquet, 1),
    "lists.parquet": (row_for_each_series, write_parquet, 2),
    "long.csv": (long_table, pyarrow.csv.write_csv, 0.5),
}


def main(rows=1_500_000):
    with tempfile.TemporaryDirectory() as folder:
        for name, (make, write, share) in FILES.items():
            path, peaks = Path(folder) / name, []
            for size in (int(rows * share), int(10 * rows * share)):
                write(make(size), path)
                seconds, peak_mb, _ = measure([sys.executable, "-c", READ, path, size])
                peaks.append(peak_mb)
                print(
                    f"{name}: {size:,} values, {path.stat().st_size / 1e6:.0f} MB: {seconds:.1f} s, {peak_mb:.0f} MB"
                )
            print(f"{name}: memory grows by {peaks[1] / peaks[0] - 1:.0%}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
