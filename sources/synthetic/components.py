"""Series that are sums of known components, put on the scales of named metrics."""

from collections.abc import Iterator

import numpy as np

from tsllm.schemas.record import Channel
from tsllm.sources.synthetic import signals
from tsllm.sources.synthetic.settings import (
    MEASURED,
    Generated,
    Setting,
    draw_settings,
    level_of,
    period_of,
    placed,
    rescale,
    usual_spread,
)
from tsllm.sources.synthetic.signals import Block, Steps
from tsllm.sources.synthetic.subjects import PLAIN, mixed

COMPONENTS = "components"  # the subject that draws every component freely
_ON_ONE_SCALE = ("two_spreads",)  # subjects that compare the sizes of two series


def generate(subject: str, rng: np.random.Generator, lengths: Steps, pairs: float) -> Iterator[Generated]:
    """Yields a series of this subject for each length, with the facts of its components in its own units."""
    settings = draw_settings(rng, lengths, MEASURED)
    block = Block(rng, lengths, np.ones(len(lengths)))
    if subject == COMPONENTS:
        mixed(block, [(period_of(one.freq, one.domain),) for one in settings], pairs)
    else:
        PLAIN[subject](block)
    for row, (setting, draws) in enumerate(zip(settings, rng.random((len(lengths), 5)).tolist(), strict=True)):
        values, facts = signals.shown(block, row), block.facts[row]
        if "intermittent" in facts:
            name = next(metric.name for metric in setting.domain.metrics if metric.kind == "count")
            yield Generated(setting, [Channel(name, values.copy())], facts)
        elif row in block.partners:
            yield _pair(block, row, setting, draws, subject in _ON_ONE_SCALE)
        else:
            channel, scale = placed(values, setting.metrics[0], draws)
            facts["scale"] = 1.0
            rescale(facts, scale.factor)
            facts["level"] = scale.offset
            yield Generated(setting, [channel], facts)


def _pair(block: Block, row: int, setting: Setting, draws: list[float], on_one_scale: bool) -> Generated:
    """The facts describe the channel `base`, which is either, so that a name or a place says nothing of a series."""
    series, facts = [signals.shown(block, row), block.partners[row]], block.facts[row]
    index, metrics = int(draws[4] < 0.5), list(setting.metrics)
    spreads: list[float | None] = [None, None]
    if on_one_scale:
        metric, stds = metrics[0], [float(values.std()) for values in series]
        metrics = [metric._replace(name=f"{setting.domain.site} {1 + i} {metric.name}") for i in (index, 1 - index)]
        largest = usual_spread(metric, level_of(metric, draws[0]), draws[1])
        spreads, draws = [largest * std / max(stds) for std in stds], draws[:2] * 2
    base, scale = placed(series[0], metrics[0], draws[:2], spreads[0])
    other, other_scale = placed(series[1], metrics[1], draws[2:4], spreads[1])
    pair = facts.pop("pair")
    facts["scale"] = 1.0
    rescale(facts, scale.factor)
    rescale(pair, other_scale.factor)
    if "gain" in pair:
        pair["gain"] *= other_scale.factor / scale.factor
    pair |= {"base": base.name, "level": other_scale.offset}
    facts |= {"level": scale.offset, "pair": pair}
    return Generated(setting, [other, base] if index else [base, other], facts)
