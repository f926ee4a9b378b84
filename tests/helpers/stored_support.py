"""What is recorded of the stored fixtures when they are written, and compared when they are opened."""

import hashlib

from support import rows_of


def stored_rows(corpus):
    """A digest of every field of each row."""
    return {key: hashlib.sha256(repr(row).encode()).hexdigest()[:16] for key, row in rows_of(corpus).items()}


def model_outputs(folder):
    """The stored checkpoint's forecast of the stored table, and its reply to a question about it."""
    from tsllm import sources
    from tsllm.model import TsLLM, question_prompt

    model = TsLLM.from_pretrained(folder / "model")
    (record,) = sources.read("table", folder / "load.csv")
    (forecast,) = model.forecast([record], horizon=40)
    (reply,) = model.generate([question_prompt(record, "Is it rising?", last=64)], max_tokens=12)
    return {"values": forecast.values.tolist(), "quantiles": forecast.quantiles.tolist(), "reply": reply.text}
