"""Says why a part has no examples, or too few."""

from collections import Counter
from collections.abc import Mapping

from tsllm.pipelines.recipe import Part
from tsllm.schemas import manifest
from tsllm.schemas.errors import UserError

_USUAL_DROPS = 0.05  # of a part's examples; the build's summary counts them without a warning
_REMEDIES = {
    "teacher ": "Read the replies with `tsllm preview --ask`, and use a stronger teacher or raise its `max_tokens`",
    "max_tokens": "Raise `max_tokens`, or ask for shorter examples",
    "held-out": "Its data is held out, so remove the part",
    "validation or test data": "Its data is validation or test data elsewhere in the recipe, so remove the part",
    "an ECG": "Use the task `report`, which checks diagnoses, or `grounded_qa`",
    "no clear": "Its series give no clear answer to these questions, so ask for other topics or longer windows",
    "too short": "Windows are longer than the series' splits, so lower {lengths}",
    "no label (": "In a table, name the column with the source's option `label`",
    "no text (": "In a table, name the column with the source's option `text`",
    "no question (": "In a table, name the columns with the source's options `question` and `answer`",
    "no labelled segment": "In a table, name the column of flags with the source's option `anomalies`",
}


def no_examples(part: Part, dropped: Mapping[str, int], decisive: Mapping[str, int] | None = None) -> UserError:
    """Returns the error for a part without examples, with advice.

    The advice follows the `decisive` drops if there are any, which are those of the examples that were tried.
    """
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in (+Counter(dropped)).most_common(4))
    causes = (+Counter(decisive or dropped)).most_common()
    advice = next(
        (remedy for reason, _ in causes for sign, remedy in _REMEDIES.items() if sign in reason),
        "Change the task's options, or check what `tsllm read` makes of the source",
    )
    lengths = [f"`{name}`" for name in ("context", "horizon", "length") if name in type(part.task).model_fields]
    advice = advice.format(lengths=" or ".join(lengths) or "the task's lengths")
    return UserError(f"Part {part.name!r} yields no {part.task_kind} example ({reasons or 'no records'}). {advice}.")


def is_short(part: manifest.Part) -> bool:
    """Returns whether a part lacks more of its requested examples than a few counted drops explain."""
    requested = part.requested or 0
    return requested - part.counts.examples > min(_dropped(part).total(), _USUAL_DROPS * requested)


def _dropped(part: manifest.Part) -> Counter[str]:
    return sum((Counter(unit.dropped) for unit in part.units), Counter[str]())


def shortfall(part: manifest.Part) -> str:
    """Says why a part has fewer examples than the recipe asked for."""
    dropped = _dropped(part)
    if 2 * dropped.total() < (part.requested or 0) - part.counts.examples:
        return "its source gives no more within any caps, and examples are never repeated"
    return f"it dropped {dropped.total():,}, most often as {dropped.most_common(1)[0][0]!r}"
