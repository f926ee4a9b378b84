"""The forecasting job without tsllm's build: `python forecasting_peers.py METHOD INPUT OUTPUT PER_SERIES`."""

import json
import multiprocessing
import sys
from datetime import timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

CONTEXT, HORIZON = 512, 32
TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


def rows_of(file):
    with pa.ipc.open_stream(file) as stream:
        for batch in stream:
            for row in range(len(batch)):
                values = batch["target"][row].values.to_numpy().astype(np.float64)
                yield batch["item_id"][row].as_py(), batch["start"][row].as_py(), values


def origins(values, count):
    return np.linspace(CONTEXT, len(values) - HORIZON, count).astype(int).tolist()


def generate(files, each):
    """The same wordings and columns as tsllm writes."""
    import jinja2

    from tsllm.templates.wordings import builtin_wordings

    environment = jinja2.Environment(trim_blocks=True, lstrip_blocks=True)
    templates = [(one.name, environment.from_string(one.source)) for one in builtin_wordings("forecasting")]
    fixed = {"dataset": "load", "description": None, "freq": "h", "every": "hour", "length": CONTEXT}
    fixed |= {"horizon": HORIZON, "ahead": f"{HORIZON} hours", "past_covariates": [], "future_covariates": []}
    for file in files:
        for item, start, values in rows_of(file):
            channels = [{"title": item, "signal": "\0"}]
            for number, origin in enumerate(origins(values, each)):
                first, last, ahead = (start + timedelta(hours=origin + step) for step in (-CONTEXT, -1, 0))
                name, template = templates[number % len(templates)]
                prompt = template.render(fixed, item=None, start=first, end=last, channels=channels)
                before, after = prompt.strip().split("\0")
                shared = {"name": item, "freq": "h", "unit": None, "record": f"load/{item}", "derived": None}
                history = {"values": values[origin - CONTEXT : origin], "start": first.isoformat(), "scale_from": None}
                target = {"values": values[origin : origin + HORIZON], "start": ahead.isoformat(), "scale_from": 0}
                yield {
                    "id": f"{item}-{origin}",
                    "dataset": "load",
                    "task": "forecasting",
                    "entities": [f"load/{item}"],
                    "messages": [
                        {"role": "user", "content": [text(before), series(0), text(after)]},
                        {"role": "assistant", "content": [series(1)]},
                    ],
                    "series": [shared | history | {"offset": origin - CONTEXT}, shared | target | {"offset": origin}],
                    "meta": json.dumps({"template": name, "context": CONTEXT, "horizon": HORIZON}),
                }


def text(words):
    return {"type": "text", "text": words, "series": None}


def series(index):
    return {"type": "series", "text": None, "series": index}


def with_datasets(files, out, each):
    import datasets
    from tokenizers import Tokenizer

    from tsllm.schemas.shards import SCHEMA

    tokenizer = Tokenizer.from_pretrained(TOKENIZER)

    def count_tokens(conversations):
        texts = [part["text"] for turns in conversations for part in turns[0]["content"] if part["text"] is not None]
        lengths = [len(found) for found in tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        sums = np.reshape(lengths, (-1, 2)).sum(axis=1)
        return {"text_tokens": sums, "series_tokens": [17] * len(sums), "response_tokens": [1] * len(sums)}

    columns = pa.schema([field for field in SCHEMA if not field.name.endswith("_tokens")])
    rows = datasets.Dataset.from_generator(
        generate,
        features=datasets.Features.from_arrow_schema(columns),
        gen_kwargs={"files": files, "each": each},
        num_proc=2,
        cache_dir=str(out / "cache"),
    )
    rows = rows.map(count_tokens, input_columns="messages", batched=True, num_proc=2)
    rows.to_parquet(out / "train.parquet")


def generate_lean(files, each):
    for file in files:
        for item, _, values in rows_of(file):
            for origin in origins(values, each):
                yield {
                    "id": f"{item}-{origin}",
                    "prompt": f"{item}: <series>\nForecast the next {HORIZON} steps, one every hour.",
                    "history": values[origin - CONTEXT : origin],
                    "target": values[origin : origin + HORIZON],
                }


def with_lean_datasets(files, out, each):
    """Only an id, a prompt in one wording, the history, the target and a token count."""
    import datasets
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(TOKENIZER)

    def count_tokens(prompts):
        return {"tokens": [len(found) for found in tokenizer.encode_batch_fast(prompts, add_special_tokens=False)]}

    given = {"files": files, "each": each}
    rows = datasets.Dataset.from_generator(generate_lean, gen_kwargs=given, num_proc=2, cache_dir=str(out / "cache"))
    rows.map(count_tokens, input_columns="prompt", batched=True, num_proc=2).to_parquet(out / "train.parquet")


def copy_windows(file, out, each):
    """The floor: the same values read and written, with no text, metadata or counts."""
    schema = pa.schema([("values", pa.list_(pa.float64()))])
    path = out / f"{Path(file).stem}.parquet"
    with pq.ParquetWriter(path, schema, compression="zstd", use_dictionary=False) as writer:
        steps, waiting = np.arange(-CONTEXT, HORIZON), []
        for _, _, values in [*rows_of(file), (None, None, None)]:
            if values is not None:
                waiting.append(values[np.array(origins(values, each))[:, None] + steps].ravel())
            if waiting and (values is None or len(waiting) * each >= 2048):
                flat, waiting = np.concatenate(waiting), []
                lists = pa.ListArray.from_arrays(np.arange(0, len(flat) + 1, len(steps), dtype=np.int32), flat)
                writer.write_table(pa.table([lists], schema=schema))


def at_the_floor(files, out, each):
    with multiprocessing.Pool(2) as pool:
        pool.starmap(copy_windows, [(file, out, each) for file in files])


if __name__ == "__main__":
    method, folder, output, per_series = sys.argv[1:]
    Path(output).mkdir()
    inputs = sorted(map(str, Path(folder).rglob("*.arrow")))
    methods = {"datasets": with_datasets, "lean": with_lean_datasets, "floor": at_the_floor}
    methods[method](inputs, Path(output), int(per_series))
