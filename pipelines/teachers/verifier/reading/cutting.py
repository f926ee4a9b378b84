"""Cuts an answer into clauses, and keeps track of what each is about."""

import re
from collections.abc import Iterator

from tsllm.pipelines.teachers.verifier.evidence import Evidence
from tsllm.pipelines.teachers.verifier.patterns import pattern
from tsllm.pipelines.teachers.verifier.reading.channels import channel_names
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.reading.figures import Figure, mark_figures
from tsllm.pipelines.teachers.verifier.reading.markup import lines_of, plain, sentences_of
from tsllm.pipelines.teachers.verifier.reading.times import mark_times
from tsllm.pipelines.teachers.verifier.reading.times.moments import Moment, Timeline
from tsllm.pipelines.teachers.verifier.track import Track
from tsllm.pipelines.teachers.verifier.words import IS

_CONJUNCTION = r"""
    but|while|whilst|whereas|(?<!before )then|although|though|yet|followed by|before(?! then)|
    after(?! (?:day|week|month|year)\b)|because|so|since
"""
_NEW_SUBJECT = r"and|with|which|plus|the|an?|&\d+(?= at| \w+(?:s|ed)\b| &)|(?!reaching|hitting|occurring|being)\w+ing"
_CLAUSE_END = pattern(rf"(?<!^@\d)(?<!^@\d\d) - | (?=and\b)|,? (?=(?:{_CONJUNCTION})\b)|, (?=(?:{_NEW_SUBJECT})\b)")
_STATISTIC = r"(?:min|max|minimum|maximum|mean|median|lowest|highest|largest|smallest|peaks?|highs?|lows?|troughs?)"
_MOVE = r"(?:rises?|falls?|rising|falling|ups?|downs?|increases?|decreases?)"
# An "and" that joins two of a kind ends no clause.
_JOINING_AND = pattern(rf"""
    ((?:between|within) (?:\S+ ){{0,4}}?#\d+(?: \S+){{0,3}}?|#\d+(?= and #\d+(?:\W|$))|
    between (?:the )?(?!first)[@\w]+|&\d+(?= and (?:the )?&)|@\d+(?= and @)|
    \b{_STATISTIC}(?= and (?:the )?{_STATISTIC}\b(?! (?:of|is|at) #))|between the (?:\w+ )?{_STATISTIC}|
    \b{_MOVE}(?= and {_MOVE}\b)|\b(?:weak|strong)(?= and \w+tive)|
    \b(?:{IS}|then|up|out) \w+(?= and (?:&\d+ )?[a-z]+(?:\W*$|,| for @))) and[ ]
""")
_HEADING = pattern(r".*:|[^#.:]{1,30}")


def clauses_of(text: str, evidence: Evidence) -> Iterator[Clause]:
    mark_channels = channel_names(*(track.name for track in evidence.tracks))
    timeline, figures, settled = Timeline(evidence), list[Figure](), set[Figure | Moment]()
    heading, topic = "", list[Track]()  # the last heading, and the channels that it names
    previous, previous_topic, goes_on = "", list[Track](), False
    for line in lines_of(plain(_without_other_names(text, evidence))):
        for words in (statement for own in sentences_of(line) for statement in re.split(r"(?<=;) ", own)):
            sentence = mark_times(mark_channels(words), timeline)
            sentence = mark_figures(re.sub(r"(?<=[\d%])-(?=\d)", " to ", sentence), evidence, figures).lower()
            is_heading = (
                words == line and _HEADING.fullmatch(sentence) and ("&" in sentence or not topic or line[-1] == ":")
            )
            about = previous_topic if goes_on or re.match(r"(?:it|its|this|that)\b", sentence) else topic
            for start, stop in _clause_spans(sentence):
                yield Clause(
                    text=sentence[start:stop],
                    before=sentence[:start],
                    sentence=sentence,
                    heading="" if is_heading else heading,
                    topic=about,
                    words=words,
                    evidence=evidence,
                    figures=figures,
                    moments=timeline.moments,
                    previous=previous,
                    settled=settled,
                )
            named = [evidence.tracks[int(index)] for index in re.findall(r"&(\d+)", sentence)]
            previous, previous_topic, goes_on = sentence, named or about, words.endswith(";")
            if is_heading:
                heading, topic = sentence, named
            elif named and not any(track in topic for track in named):
                topic = []


def _without_other_names(text: str, evidence: Evidence) -> str:
    """A name such as `m4_hourly` or `Store 12`, and a unit such as `m3/s`, hold no claim."""
    record, channels = evidence.record, {track.name for track in evidence.tracks}
    for name in (record.dataset, record.item, *(track.unit for track in evidence.tracks)):
        if name and name not in channels and re.search(r"\d", name) and re.search(r"[A-Za-z]", name):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "", text)
    return text


def _clause_spans(sentence: str) -> Iterator[tuple[int, int]]:
    start = 0
    for end in _CLAUSE_END.finditer(_JOINING_AND.sub(r"\1 AND ", sentence)):  # capitals hide it, and move nothing
        yield start, end.start()
        start = end.end()
    yield start, len(sentence)
