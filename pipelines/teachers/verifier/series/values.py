"""Claims about numbers. One that neither the series, the prompt nor the answer's own sums explain is wrong."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.patterns import pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import MARK, Clause
from tsllm.pipelines.teachers.verifier.reading.cues import Cue
from tsllm.pipelines.teachers.verifier.series.bounds import bound_holds
from tsllm.pipelines.teachers.verifier.series.durations import duration_holds
from tsllm.pipelines.teachers.verifier.series.levels import level_holds
from tsllm.pipelines.teachers.verifier.series.ranges import RANGE, range_holds
from tsllm.pipelines.teachers.verifier.series.sizes import is_distance, is_its_rate, is_size, size_holds
from tsllm.pipelines.teachers.verifier.series.statistics import statistic_holds
from tsllm.pipelines.teachers.verifier.track import Track
from tsllm.pipelines.teachers.verifier.words import OF_THE_VALUES, OR_ANOTHER

_LARGEST_COUNT = 12  # of things that the series says nothing of, such as phases or reasons

# Numbers that an analyst chooses, and scores that too many definitions share.
_SETTING_BEFORE = pattern(r"""
    (?:\b(?:lags?|orders?|window|horizon|alpha|class|label|[pdqsmk](?= ?=))(?: length| size)?(?: of| is|:| ?=)?[- (]*|
    \b(?:channel|series|sensor|phase|regime|segment|s?arima|arma|ar|ma|garch|var|(?:count|index|number)\w* from)[ (]*|
    \b(?:adds? up to|sums? to|(?:sum|total) (?:of|is)|(?:divided|multiplied) by|number|remaining)[ ]|
    \b(?:means|averages|medians|deviations) (?:of|are)[ ])
    (?:#\d+(?:,|,? and|,? or| to|\)\()? ?)*$
""")
_SCORE = pattern(r"\b(?:skew\w*|kurtosis|z-scores?|r2|r²|r-squared|\w*correlat\w+|acf|pearson|r)(?!\w)[^&]*$")
_SETTING_AFTER = pattern(rf"""
    {OR_ANOTHER}[- ](?:add up|divided|in that|moving|rolling|more times|of (?:the |its |all )?(?:\w+ )?varia\w+|
    (?:\w+ )?(?:lags?|windows?|horizon|confidence|intervals?|percentile|rule))\b
""")
_NO_THING = r"units|degrees|dollars|[wh]as"
_PLURAL_NOUN = rf"(?:(?!{_NO_THING}|is)[a-z]+ ){{0,2}}?(?!{_NO_THING}|its|this|minus|plus|versus)[a-z]{{2,}}[^\Ws]s\b"
_COUNTED = pattern(rf"{OR_ANOTHER}(?:-[a-z]| of\b| out of\b| {_PLURAL_NOUN}| (?:are|were|move|have|both|in a row)\b)")
_ELLIPTIC = pattern(rf"{OR_ANOTHER} to [a-z]")  # "and seven to fall"
_CHANNELS = pattern(r" (?:\w+ )?(?:channels|variables|sensors)\b")
# A comparison with something that the words do not pin down.
_AGAINST_SOMETHING = pattern(r"""
    (?:(?: \w+){0,3}? (?:than|above|below))? (?:the|its|that|those|any) (?!(?:\w+ )?[@&])
    (?!(?:\S+ )?(?:mean|average|median|trend|first|start|begin|earl|level\W*$|lowest|highest|min|max|nois))
""")
_HOW_MANY = pattern(r" (?:of them )?(?:is|are|were|lie) #")
_DENIED = pattern(r"(?:\bnot?|n't|\bnever|than) (?:\w+ ){0,3}$")


def value_claims(clause: Clause, cues: Sequence[Cue]) -> Iterator[Claim]:
    """Each number is judged by the most exact thing that its words say of it."""
    marks = {
        int(mark[1]): mark
        for mark in MARK.finditer(clause.text)
        if not (clause.figure(mark) in clause.settled or clause.supposes(mark.start()) or _is_a_setting(clause, mark))
    }
    paired: set[int] = set()
    for pair in RANGE.finditer(clause.text):
        indices = {int(pair["first"]), int(pair["last"])}
        if all(index in marks and _is_level(clause, marks[index]) for index in indices):
            paired |= indices
            if (holds := range_holds(clause, pair, cues)) is not None:
                yield clause.claim("number", holds)
    for cue in cues:
        is_half_a_range = cue.figure in paired and not clause.text.startswith((" of #", " at #", " #"), cue.end)
        if cue.figure not in marks or is_half_a_range or (cue.name == "range" and paired):
            continue
        mark = marks[cue.figure]
        if not is_distance(clause, mark) and not (clause.figure(mark).bound and clause.negates(mark.start())):
            verdicts = [statistic_holds(cue, clause.figure(mark), t, clause) for t in clause.subjects(mark.start())]
            if None not in verdicts:
                del marks[cue.figure]
                yield clause.claim("number", any(verdicts))
    for index, mark in marks.items():
        verdicts = [_is_explained(clause, mark, track, index in paired) for track in clause.subjects(mark.start())]
        if any(verdicts) or None not in verdicts:
            yield clause.claim("number", any(verdicts))


def _is_a_setting(clause: Clause, mark: re.Match[str]) -> bool:
    before, figure = clause.before + clause.text[: mark.start()], clause.figure(mark)
    is_a_score = abs(figure.value) <= 10 and figure.kind == "value" and _SCORE.search(before[-100:])
    return bool(is_a_score or _SETTING_BEFORE.search(before[-80:]) or _SETTING_AFTER.match(clause.text, mark.end()))


def _is_level(clause: Clause, mark: re.Match[str]) -> bool:
    """Whether a number is meant as a value that the series takes."""
    kind = clause.figure(mark).kind
    is_in_percent = kind == "percent" and any(track.is_in_percent for track in clause.subjects(mark.start()))
    return (kind == "value" or is_in_percent) and not is_size(clause, mark)


def _is_explained(clause: Clause, mark: re.Match[str], track: Track, paired: bool) -> bool | None:
    """For a number that no word names as a statistic. None for one that says nothing of the series."""
    figure, before, rest = clause.figure(mark), clause.text[: mark.start()], clause.text[mark.end() :]
    if (abs(figure.value) in clause.evidence.given_numbers and not paired) or before.endswith(("every ", "per ")):
        return None
    if is_its_rate(clause, mark, track):
        return True
    if figure.kind == "duration":
        if figure.noun == "point" and "long" not in rest and (track.is_in_percent or is_size(clause, mark)):
            # "Points" are a unit of change too.
            return bool(
                figure.sizes(track.range) or size_holds(clause, mark, track) or duration_holds(clause, mark, track)
            )
        return duration_holds(clause, mark, track)
    if figure.kind == "ratio" and track.period and figure.loosely().sizes(track.length / track.period):
        return True  # "it repeats 7 times"
    if figure.kind == "percent" and OF_THE_VALUES.match(rest):
        return None  # judged with the level that it speaks of
    if _CHANNELS.match(rest):
        return figure.value <= len(clause.evidence.tracks)
    if not _is_level(clause, mark):
        return _is_some_size(clause, mark, track)
    is_counted = _COUNTED.match(rest) or before.endswith(("the ", "these ", " in ", "into ")) or _ELLIPTIC.match(rest)
    if is_counted and figure.value in range(_LARGEST_COUNT + 1) and figure.kind == "value":
        return None
    if _HOW_MANY.match(rest) and (level := clause.figures_in(rest)[0]).bound:  # "30 are above 1,000"
        return figure.sizes(level.count_beyond(track.seen)) or (None if clause.is_partial else False)
    if figure.bound:
        return bound_holds(clause, figure, track, mark.start())
    return None if _DENIED.search(before) else level_holds(clause, mark, track, paired)


def _is_some_size(clause: Clause, mark: re.Match[str], track: Track) -> bool | None:
    figure = clause.figure(mark)
    if figure.kind == "value" and not clause.moves and figure.is_exactly(np.append(track.landmarks, track.measures)):
        return True  # the words were misread
    holds, is_possible = size_holds(clause, mark, track), figure.kind != "value" or abs(figure.amount) <= track.range
    is_open = is_possible and _AGAINST_SOMETHING.match(clause.text, mark.end())
    return holds or (None if is_open or _DENIED.search(clause.text[: mark.start()]) else holds)
