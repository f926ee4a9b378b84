"""Caption matching: which caption fits a series, or which series fits a caption."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tsllm.analysis import Scope, Undefined, uncited
from tsllm.pipelines.tasks.describing.voice import Voice, capitalise
from tsllm.pipelines.tasks.describing.writing import Description
from tsllm.schemas.example import Series

_THIRDS = ("early", "middle", "late")


class Captioned(NamedTuple):
    """A window, its caption, and the condition that the caption states."""

    series: Series
    scope: Scope
    caption: str
    claim: str  # about `x`


def captioned(series: Series, voice: Voice) -> Captioned | None:
    """A caption of shapes alone, since a level or a date would let the text give the answer away."""
    scope = Scope([series])
    if not scope.signals[0].has_shape(8):
        return None
    description = Description(scope, voice)
    subject = description.subjects[0]
    text, claims = description.caption(subject, figures=False)
    places = [(kind, sign, third) for kind, sign in (("high", ""), ("low", "-")) for third in (1, 2, 3)]
    places = [place for place in places if _verdict(scope, "highest_in({1}x, {2}, 3)".format(*place))]
    if places and (len(claims) < 2 or not voice.dice.below(3)):
        kind, sign, third = voice.dice.choice(places)
        claims.append(f"highest_in({sign}x, {third}, 3)")
        fields = {
            "caption": text or None,
            "extreme": voice.write(f"extreme_{kind}"),
            "place": voice.write(_THIRDS[third - 1]),
        }
        text = voice.write("caption_with_extreme" if text else "caption_extreme", fields)
    return Captioned(series, scope, capitalise(uncited(text)) + ".", " and ".join(claims)) if claims else None


def _verdict(scope: Scope, claim: str) -> bool | None:
    try:
        verdict: bool | None = scope.evaluate(claim)
    except Undefined:
        return None
    return verdict


def are_distinct(new: Captioned, others: Sequence[Captioned]) -> bool:
    """Each caption must be clearly false of every other series. The rule is symmetric, so any can be the answer."""
    return all(_verdict(new.scope, old.claim) is False and _verdict(old.scope, new.claim) is False for old in others)


def about(claim: str, index: int) -> str:
    """The claim, made about the example's series at `index`."""
    return re.sub(r"\bx\b", f"x{index + 1}", claim)
