"""An ECG's rate, intervals, amplitudes and leads."""

import re
from collections.abc import Iterator

from tsllm.pipelines.teachers.ecg import mean_rate
from tsllm.pipelines.teachers.verifier.cases.stance import is_reference
from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.evidence import Evidence
from tsllm.pipelines.teachers.verifier.patterns import pattern
from tsllm.schemas.record import Record

NORMAL_RATES = (60, 100)

_RATE = pattern(r"""
    (\d{2,3}(?:\.\d+)?)(?:(?: ?- ?| to | and )(\d{2,3}))? ?(?:bpm|beats|/ ?min|per minute|(?:times )?a minute)|
    \b(?:rate|hr|pulse)\b(?:[ :,(~≈]+(?:is|of|was|at|about|around|approximately|roughly|near|close to|\w+(?= at)))*
        [ :,(~≈]+(\d{2,3})\b(?! ?(?:hz|-|to))
""")
_MEASUREMENT = pattern(r"""
    \b(?:(\d+(?:\.\d+)?)[- ]?(?:ms|msec|milliseconds?|mm|mv|millivolts?|°|degrees?)(?!\w)|
    (\d\.\d+) ?(?:s|sec|seconds?)\b)
""")
_INTERVAL = pattern(r"\br-?r\b|between (?:\w+ )?beats|beat every|apart|cycle length")
_LEAD = pattern(r"\b(v\d{1,2}|av[^\W\dbge])\b|\bleads? (iv|vi+)\b")


def measurement_claims(sentence: str, evidence: Evidence) -> Iterator[Claim]:
    """An interval or an amplitude that the record does not give was made up, since no teacher is told one."""
    rate = mean_rate(evidence.heart_rates) if evidence.heart_rates else None
    reported = set(re.findall(r"\d+(?:\.\d+)?", evidence.record.report or ""))
    for found in _RATE.finditer(sentence):
        low, high = float(found[1] or found[3]), float(found[2] or found[1] or found[3])
        before = re.sub(r"(?:just|little|bit|slightly) (?:over|under|above|below) $", "", sentence[: found.start()])
        if (low, high) != NORMAL_RATES and found[1] not in reported and not is_reference(before):
            slack = max(3, (0.06 if len(before) == found.start() else 0.1) * high)
            yield Claim("number", rate is not None and low - slack <= rate <= high + slack, sentence)
    for found in _MEASUREMENT.finditer(sentence):
        before, rest = sentence[: found.start()], sentence[found.end() :]
        if found[1] and before.endswith("every ") and float(found[1]) < 50:
            continue  # how often it is sampled
        if rate and _INTERVAL.search(sentence) and "s" in found[0]:  # from beat to beat, which the rate gives
            seconds = float(found[1]) / 1000 if found[1] else float(found[2])
            yield Claim("number", abs(seconds * rate / 60 - 1) <= 0.08, sentence)
        elif not (is_reference(before) or rest.startswith((" or more", " or less", " or longer"))):
            yield Claim("number", (found[1] or found[2]) in reported, sentence)


def lead_claims(sentence: str, record: Record) -> Iterator[Claim]:
    leads = {channel.name.lower() for channel in record.channels}
    for found in _LEAD.finditer(sentence):
        yield Claim("channel", (found[1] or found[2]) in leads, sentence)
