"""What a user would run in place of a command, or its floor: `python command_peers.py NAME INPUT OUTPUT`."""

import sys
from pathlib import Path


def shards_of(corpus):
    return sorted(map(str, Path(corpus).glob("*/*/*.parquet")))


def start_python(_, __):
    pass


def pandas_describe(table, _):
    import pandas as pd

    frame = pd.read_csv(table, parse_dates=[0], index_col=0)
    print(frame.head(), frame.describe(), frame.isna().sum(), pd.infer_freq(frame.index))


def pandas_to_json(table, out):
    import pandas as pd

    pd.read_csv(table, parse_dates=[0], index_col=0).to_json(out, orient="split", date_format="iso")


def statsmodels_stl(table, _):
    import pandas as pd
    from statsmodels.tsa.seasonal import STL

    frame = pd.read_csv(table, parse_dates=[0], index_col=0)
    print(frame.describe(), frame.corr(), [STL(frame[name], period=24).fit().trend.mean() for name in frame])


def duckdb_counts(corpus, _):
    import duckdb

    query = "SELECT task, count(*), sum(text_tokens + series_tokens) FROM read_parquet(?) GROUP BY ALL"
    print(duckdb.execute(query, [shards_of(corpus)]).fetchall())


def duckdb_filter(corpus, out):
    import duckdb

    rows = duckdb.read_parquet(shards_of(corpus)).filter("series_tokens > 8")
    rows.write_parquet(out, compression="zstd")


def read_shards(corpus, _):
    """The floor of any command that checks and reads every row."""
    import hashlib

    import pyarrow.parquet as pq

    for shard in shards_of(corpus):
        hashlib.sha256(Path(shard).read_bytes())
        pq.ParquetFile(shard).read()


def _dataset(corpus, out):
    import datasets

    return datasets.Dataset.from_parquet(shards_of(corpus), cache_dir=f"{out}.cache")


def datasets_to_json(corpus, out):
    _dataset(corpus, out).to_json(out)


def datasets_rows(corpus, out):
    for _ in _dataset(corpus, out):
        pass


def datasets_messages(corpus, out):
    def as_text(part, series):
        if part["text"] is not None:
            return part["text"]
        return ", ".join(f"{value:.4g}" for value in series[part["series"]]["values"])

    def convert(row):
        texts = ["".join(as_text(part, row["series"]) for part in one["content"]) for one in row["messages"]]
        turns = zip(row["messages"], texts, strict=True)
        return {"conversation": [{"role": one["role"], "content": text} for one, text in turns]}

    _dataset(corpus, out).map(convert, remove_columns=["messages", "series"]).to_parquet(out)


def load_transformers(_, __):
    """The floor of any command that runs a model."""
    from transformers import LlamaForCausalLM  # noqa: F401


def load_matplotlib(corpus, out):
    from matplotlib.figure import Figure

    read_shards(corpus, out)
    (figure := Figure()).subplots().plot([1, 2])
    figure.savefig(out, format="png")


if __name__ == "__main__":
    name, given, output = sys.argv[1:]
    globals()[name](given, output)
