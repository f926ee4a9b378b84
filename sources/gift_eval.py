"""GIFT-Eval. The download includes the test values, so its official split matters."""

import math
from dataclasses import replace

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.sources.arrow_folders import ArrowFolders, GiftPretrain
from tsllm.sources.base import About, Chunk
from tsllm.sources.splits import OfficialSplit, SplitRule, cuts_before_end

_HORIZONS = {"M": 12, "W": 8, "D": 30, "h": 48, "min": 48, "s": 60}
_M4_HORIZONS = {"Y": 6, "Q": 8, "M": 18, "W": 13, "D": 14, "h": 48}
_TERMS = {"short": 1, "medium": 10, "long": 15}
# Every other dataset with steps shorter than a day is also tested on the medium and the long term.
_HOURLY_SHORT_ONLY = ("sz_taxi", "bitbrains")


def official_windows(dataset: str, freq: Frequency, shortest: int) -> dict[str, tuple[int, int]]:
    """Maps each term that the benchmark tests to its horizon and its number of windows at a series' end."""
    name = dataset.lower()
    horizons = _M4_HORIZONS if "m4" in name else _HORIZONS
    if freq.unit not in horizons:
        raise UserError(f"GIFT-Eval has no dataset like {dataset!r}, with a value every {freq.words}.")
    if "m4" in name:
        return {"short": (horizons[freq.unit], 1)}
    short_only = freq.unit in ("M", "W", "D") or (freq.unit == "h" and any(n in name for n in _HOURLY_SHORT_ONLY))
    lengths = {term: horizons[freq.unit] * _TERMS[term] for term in (["short"] if short_only else _TERMS)}
    return {term: (steps, min(max(math.ceil(0.1 * shortest / steps), 1), 20)) for term, steps in lengths.items()}


class GiftEval(ArrowFolders):
    """Reads the GIFT-Eval benchmark, whose test split covers the official windows of every term."""

    about = About(
        "GIFT-Eval forecasting benchmark (Arrow folders)",
        "Varies by dataset; offered for research",
        GiftPretrain.about.citation,
        "https://huggingface.co/datasets/Salesforce/GiftEval",
    )

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        """The test split covers the windows of every term, so that training sees none of them."""
        shortest: dict[str, int] = {}
        for chunk in chunks:
            shortest[chunk.dataset] = min(chunk.facts["shortest"], shortest.get(chunk.dataset, 2**62))
        settled = []
        for chunk in chunks:
            with self.reading(chunk):
                freq = Frequency.parse(chunk.facts["freq"] or "")
                terms = official_windows(chunk.dataset, freq, shortest[chunk.dataset]).values()
            held = [max(steps * (windows + 1) for steps, windows in terms), max(map(math.prod, terms))]
            settled.append(replace(chunk, facts=chunk.facts | {"held": held}))
        return super().settle(settled)

    def cuts(self, chunk: Chunk, length: int) -> tuple[int, int]:
        return cuts_before_end(length, *chunk.facts["held"])

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return OfficialSplit()
