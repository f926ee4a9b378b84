"""Whole builds of grounded questions and of ECG parts on two cores, each beside its floor.

The floor reads the same records and writes the same Parquet, with nothing between. It is half the processor time of
those two steps, so it has no start-up either.
"""

import argparse
import json
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.parquet as pq
from measure import measure
from read_ecg_qa import write as write_ecgs

from tsllm.pipelines.recipe import load_recipe

VALUES = "series.list.element.values.list.element"


def floor_seconds(recipe, shards, scratch):
    source = load_recipe(recipe).parts[0].source
    began = time.process_time()
    deque(source.records(), maxlen=0)
    seconds = time.process_time() - began
    for shard in shards:
        table, group = pq.read_table(shard), pq.read_metadata(shard).row_group(0)
        (values,) = (c for c in map(group.column, range(group.num_columns)) if c.path_in_schema == VALUES)
        options = {
            "use_dictionary": [VALUES] * values.has_dictionary_page,
            "use_byte_stream_split": [VALUES] * ("BYTE_STREAM_SPLIT" in values.encodings),
        }
        began = time.process_time()
        pq.write_table(table, scratch, group.num_rows, compression="zstd", write_statistics=False, **options)
        seconds += time.process_time() - began
    return seconds / 2


def run(folder, part):
    recipe, out = folder / "recipe.yaml", folder / part["name"]
    recipe.write_text(json.dumps({"parts": [part]}))
    seconds, peak, _ = measure([sys.executable, "-m", "tsllm.cli", "build", recipe, "--out", out, "--workers", 2])
    shards = sorted(out.glob(f"{part['name']}/*/*.parquet"))
    entities = pq.read_table(shards, columns=["entities"])["entities"]
    rows, about = len(entities), pc.count_distinct(pc.list_flatten(entities)).as_py()
    floor = floor_seconds(recipe, shards, folder / "floor.parquet")
    print(
        f"{part['name']:14}{rows:10,}{about:10,}{seconds:9.1f}{rows / seconds:12,.0f}{rows / floor:9,.0f}{peak:9.0f}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--questions", type=int, default=100_000, help="each on a generated series of its own")
    parser.add_argument("--ecg-questions", type=int, default=20_000)
    given = parser.parse_args()
    print(f"{'':14}{'examples':>10}{'entities':>10}{'seconds':>9}{'examples/s':>12}{'floor':>9}{'peak MB':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        short = {"kind": "grounded_qa", "forms": "short"}
        run(folder, {"name": "short", "source": "synthetic", "task": short, "examples": given.questions})
        run(folder, {"name": "grounded", "source": "synthetic", "task": "grounded_qa", "examples": given.questions})
        write_ecgs(folder, given.ecg_questions)
        run(folder, {"name": "ecg-questions", "source": {"kind": "ecg_qa", "path": "ecgqa"}, "task": "qa"})


if __name__ == "__main__":
    main()
