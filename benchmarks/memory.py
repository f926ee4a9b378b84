"""Peak memory of a build from one large file, and from a file ten times as large.

python benchmarks/memory.py [CASE ...] [--scale N] [--tokenizer FILE]
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import memory_labelled
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
from measure import measure

MOST_GROWTH = 1.5
_DAYS = np.busday_offset("2010-01-04", np.arange(2500))
_WORDS = pl.Series([f"{stem}{ending}" for stem in ("mark", "report", "trad", "gain") for ending in ("", "s", "ed")])


def _texts(count, words, seed):
    """No two are alike, so that neither Parquet nor a cache can hold them once."""
    picks = np.random.default_rng(seed).integers(len(_WORDS), size=count * words)
    return _WORDS.gather(picks).reshape((count, words)).arr.join(" ")


def _write_one_row_group(path, batches):
    """The hardest case for a reader, and what pandas writes."""
    table = pa.concat_tables(batch.to_arrow() for batch in batches)
    pq.write_table(table, path, row_group_size=len(table))


def _write_prices(folder, tickers):
    (folder / "prices").mkdir()
    for seed, ticker in enumerate(tickers):
        closes = 100 * np.exp(np.random.default_rng(seed).normal(0, 0.01, len(_DAYS)).cumsum())
        pl.DataFrame({"Date": _DAYS, "Close": closes}).write_csv(folder / "prices" / f"{ticker}.csv")


def _times(count):
    return _DAYS[np.linspace(len(_DAYS) - 1, 0, count).astype(int)] + np.timedelta64(14 * 3_600_000, "ms")


def _part(kind, folder, task):
    return {"source": {"kind": kind, "path": str(folder)}, "task": {"kind": task}, "examples": 2000}


def fineweb_edu(folder, scale):
    batches = (pl.DataFrame({"text": _texts(10_000, 750, seed)}) for seed in range(scale))
    _write_one_row_group(folder / "000_00000.parquet", batches)
    return _part("fineweb_edu", folder, "text")


def benzinga(folder, scale):
    tickers = [f"T{number}" for number in range(25 * scale)]
    _write_prices(folder, tickers)
    times = pl.Series(_times(10_000)).dt.to_string("%F %T-04:00")
    with (folder / "analyst_ratings_processed.csv").open("wb") as file:
        for seed, ticker in enumerate(tickers):
            rows = pl.DataFrame({"title": _texts(len(times), 15, seed), "date": times, "stock": ticker})
            rows.write_csv(file, include_header=not seed)
    return _part("news_stocks", folder, "contextual_forecasting")


def bloomberg(folder, scale):
    """As in the real file, the articles are not grouped by company."""
    tickers = pl.Series([f"T{number}" for number in range(20)])
    _write_prices(folder, tickers)
    pl.DataFrame({"Symbol": tickers, "Longname": tickers + " Inc."}).write_csv(folder / "sp500_companies.csv")

    def batch(seed, count=20_000):
        named = pl.Series(np.random.default_rng(seed).integers(80, size=count)).cast(pl.String)
        articles = "T" + named + " Inc. " + _texts(count, 400, seed)
        return pl.DataFrame({"Headline": _texts(count, 9, seed), "Date": _times(count), "Article": articles})

    _write_one_row_group(folder / "bloomberg_financial_data.parquet", map(batch, range(scale)))
    return _part("news_stocks", folder, "contextual_forecasting")


CASES = {"fineweb_edu": fineweb_edu, "benzinga": benzinga, "bloomberg": bloomberg} | memory_labelled.CASES


def run(case, scale, tokenizer):
    """The size of the largest input in MB, and the build's measurement."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, recipe = Path(scratch, "input"), Path(scratch, "recipe.yaml")
        folder.mkdir()
        content = {"parts": [{"name": case, **CASES[case](folder, scale)}]}
        recipe.write_text(json.dumps(content | ({"tokenizer": str(tokenizer.resolve())} if tokenizer else {})))
        size = max(file.stat().st_size for file in folder.rglob("*")) / 1e6
        command = [sys.executable, "-m", "tsllm.cli", "build", recipe, "--out", Path(scratch, "out"), "--workers", 1]
        return size, measure(command)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--scale", type=int, default=1, help="multiplies both sizes")
    parser.add_argument("--tokenizer", type=Path, help="a tokenizer.json, in place of the default one")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    print("| case | file, MB | peak memory, MB | growth | seconds |\n|---|---|---|---|---|")
    growths = []
    for case in arguments.cases or CASES:
        (size, small), (ten, large) = (run(case, arguments.scale * factor, arguments.tokenizer) for factor in (1, 10))
        growths.append(large.peak_mb / small.peak_mb)
        memory, seconds = f"{small.peak_mb:.0f} to {large.peak_mb:.0f}", f"{small.seconds:.0f} to {large.seconds:.0f}"
        print(f"| {case} | {size:.0f} to {ten:.0f} | {memory} | {growths[-1]:.2f} | {seconds} |", flush=True)
    if max(growths) > MOST_GROWTH:
        sys.exit(f"Memory grew by more than {MOST_GROWTH} times.")


if __name__ == "__main__":
    main()
