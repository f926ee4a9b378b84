"""Small ChatTS files."""

import json

import numpy as np


def chatts_rows(count=6, seed=0):
    rng = np.random.default_rng(seed)
    return [
        {
            "input": f"Load <ts><ts/> and température <ts><ts/>: which rose, in case {number}?",
            "output": "The load.",
            "timeseries": [rng.normal(size=40).round(3).tolist(), rng.normal(size=24).round(3).tolist()],
        }
        for number in range(count)
    ]


def write_jsonl(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def write_chatts(folder):
    write_jsonl(folder / "sft" / "train.jsonl", chatts_rows())
    write_jsonl(folder / "extra.jsonl", chatts_rows(seed=1))
    return {"path": str(folder)}


WRITERS = {"chatts": write_chatts}
