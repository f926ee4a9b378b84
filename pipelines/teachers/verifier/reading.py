"""Cuts an answer into clauses, in which `#3` stands for a number, `@1` for a time and `&0` for a channel."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tsllm.pipelines.teachers.verifier.claims import Claim, Kind
from tsllm.pipelines.teachers.verifier.evidence import Evidence, Track
from tsllm.pipelines.teachers.verifier.figures import Figure, mark_figures
from tsllm.pipelines.teachers.verifier.markup import lines_of, plain, sentences_of
from tsllm.pipelines.teachers.verifier.moments import Marker, Moment
from tsllm.pipelines.teachers.verifier.patterns import LOCAL, any_word, pattern

MARK = re.compile(r"#(\d+)")

_CLAUSE_END = pattern(r"""
    [ ]- | (?=and\b)|
    ,? (?=(?:but|while|whilst|whereas|then|although|though|yet|followed by|before|after|because|so|since)\b)|
    , (?=(?:and|with|which|plus|the|an?|&\d+(?= at| \w+(?:s|ed)\b)|
    (?!reaching|hitting|occurring|being)\w+ing)\b)
""")
# An "and" that joins two of a kind ends no clause.
_STATISTIC = r"(?:min|max|minimum|maximum|mean|median|lowest|highest|largest|smallest|peaks?|highs?|lows?|troughs?)"
_MOVE = r"(?:rises?|falls?|rising|falling|ups?|downs?|increases?|decreases?)"
_JOINING_AND = pattern(rf"""
    ((?:between|within) (?:\S+ ){{0,4}}?#\d+(?: \S+){{0,3}}?|#\d+(?= and #\d+(?:\W|$))|
    &\d+(?= and (?:the )?&)|@\d+(?= and @)|
    \b{_STATISTIC}(?= and (?:the )?{_STATISTIC}\b(?! (?:of|is|at) #))|\b{_MOVE}(?= and {_MOVE}\b)|
    \b(?:weak|strong)(?= and \w+tive)) and[ ]
""")
_SUPPOSING = any_word(r"""
    if|unless|would|will|'ll|'d|could|should|may|might|expect|expected (?:to|next)|forecast(?:s|ed)?|predict\w*|
    project(?:ed|ion)s?|next|future|upcoming|going forward|likely to|continuation|extrapolat\w+|recommend\w*|consider|
    e\.g|thresholds?|assum\w+|suppos\w+|whether|alert\w*|outlook|scenario|anticipat\w+
""")
_SUPPOSED_AFTER = pattern(r"\W*(?:\S+ ){0,6}(?:is|are|seems?) (?:likely|expected|possible|plausible)(?: to|\W*$)")
_OBSERVED = any_word(r"""
    observed|historical|recorded|so far|to date|current|existing|given|because|since|note that|
    (?:treat|flag|check|remove|exclude|investigate|inspect|verify|examine|drop|clip|cap|explain|ignore)\w* the
""")
_COMPARING = any_word(r"than|against|versus|vs|compared|unlike|the other|the former|the latter")
_NEGATION = pattern(r"""
    \b(?:no|not|never|without|neither|nor|none|nothing|lacks?|lacking|absence|(?<!a )little|hardly|barely|rather than|
    instead of|free of|cannot|too short)\b|n't\b|\bnon-?$
""")
_END_OF_NEGATION = pattern(r"[:(]|\b(?:only|just)\b|, (?!or\b|nor\b)(?=\S+ \S+ \S+)")
_CHANNEL_AFTER = pattern(r"[\w#]+ (?:\w+ )??(?:(?:for|in|of) (?:the )?)?(&\d+)(?! (?:is|was|has|\w+[se]d?) )")
_CHANNELS = pattern(r"&\d+(?:,? (?:and |or )?(?:the )?&\d+)*")
_HEADING = pattern(r".*:|[^#.:]{1,30}")
_EVENT = any_word(r"peak\w*|crest\w*|trough|bottom\w*|highs?|lows?|valley")


@dataclass
class Clause:
    text: str
    before: str  # the sentence up to here
    sentence: str
    heading: str  # the line that it stands under
    topic: Sequence[Track]  # what the sentence is about, if it names no channel
    words: str  # the sentence without marks
    evidence: Evidence
    figures: Sequence[Figure]
    moments: Sequence[Moment]

    def claim(self, kind: Kind, holds: object) -> Claim:
        return Claim(kind, bool(holds), self.words)

    def figure(self, mark: re.Match[str]) -> Figure:
        return self.figures[int(mark[1])]

    def supposes(self, at: int) -> bool:
        """Forecasts, advice and conditions say nothing of the values."""
        said = f"{self.heading} {self.before}{self.text[:at]}"
        marks = list(_SUPPOSING.finditer(said))
        return not _OBSERVED.search(said, marks[-1].end()) if marks else bool(_SUPPOSED_AFTER.match(self.text, at))

    def negates(self, at: int) -> bool:
        return bool(_NEGATION.search(_END_OF_NEGATION.split(self.text[:at])[-1][-60:]))

    def names_one_event(self, at: int) -> bool:
        """Whether a peak here is the peak, and not one in a story of ups and downs."""
        is_one_of_them = re.search(r"\ban? (?:\w+ )?$", self.text[:at]) and "reach" not in self.text[:at]
        return not (is_one_of_them or LOCAL.search(self.sentence) or len(_EVENT.findall(self.sentence)) > 1)

    @cached_property
    def times(self) -> list[tuple[int, Moment]]:
        """With their places in the text."""
        return [(found.start(), self.moments[int(found[1])]) for found in re.finditer(r"@(\d+)", self.text)]

    @cached_property
    def earlier_times(self) -> list[Moment]:
        return [self.moments[int(index)] for index in re.findall(r"@(\d+)", f"{self.heading} {self.before}")]

    def named(self, text: str) -> list[Track]:
        return [self.evidence.tracks[int(index)] for index in dict.fromkeys(re.findall(r"&(\d+)", text))]

    def subjects(self, at: int) -> Sequence[Track]:
        """The channels that the words at `at` may be about. A claim holds if it holds for any of them."""
        tracks, text = self.evidence.tracks, self.text
        if len(tracks) == 1 or "respectively" in self.sentence:
            return tracks
        if attached := _CHANNEL_AFTER.match(text, at):
            return self.named(attached[1])
        earlier = list(_CHANNELS.finditer(text[:at]))
        if _COMPARING.search(text[earlier[-1].end() if earlier else 0 : at]):
            return tracks
        if earlier:
            return self.named(earlier[-1][0])
        return self.named(text) or self.named(self.before) or self.topic or tracks


def clauses_of(text: str, evidence: Evidence) -> Iterator[Clause]:
    marker, figures, names = Marker(evidence), list[Figure](), _names(evidence)
    heading, topic, previous, goes_on = "", list[Track](), list[Track](), False
    for line in lines_of(plain(_without_other_names(text, evidence))):
        for words in (statement for own in sentences_of(line) for statement in re.split(r"(?<=;) ", own)):
            sentence = marker.mark(names.sub(lambda found: f"&{str(found.lastgroup)[1:]}", words))
            sentence = mark_figures(re.sub(r"(?<=[\d%])-(?=\d)", " to ", sentence), evidence, figures).lower()
            is_heading = words == line and _HEADING.fullmatch(sentence)
            about = previous if goes_on or re.match(r"(?:it|its)\b", sentence) else topic
            start, above = 0, "" if is_heading else heading
            for end in [*_CLAUSE_END.finditer(_JOINING_AND.sub(r"\1 AND ", sentence)), None]:
                own, before = sentence[start : end and end.start()], sentence[:start]
                yield Clause(own, before, sentence, above, about, words, evidence, figures, marker.moments)
                start = end.end() if end else 0
            named = [evidence.tracks[int(index)] for index in re.findall(r"&(\d+)", sentence)]
            previous, goes_on = named or about, words.endswith(";")
            if is_heading:
                heading, topic = sentence, named
            elif named:
                topic = [track for track in topic if track in named]


def _without_other_names(text: str, evidence: Evidence) -> str:
    """A name such as `m4_hourly` or `Store 12`, and a unit such as `m3/s`, hold no claim."""
    record, channels = evidence.record, {track.name for track in evidence.tracks}
    for name in (record.dataset, record.item, *(track.unit for track in evidence.tracks)):
        if name and name not in channels and re.search(r"\d", name) and re.search(r"[A-Za-z]", name):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "", text)
    return text


def _names(evidence: Evidence) -> re.Pattern[str]:
    """A group for each channel. With one channel, a plain word such as `value` or `max` keeps its meaning."""
    spellings = []
    for index, track in sorted(enumerate(evidence.tracks), key=lambda item: -len(item[1].name)):
        if len(evidence.tracks) == 1 and re.fullmatch(r"[A-Za-z]*|\d+", track.name):
            continue
        name = r"[-_ ]?".join(map(re.escape, re.split(r"[-_\s]+", plain(track.name).strip())))
        if not re.search(r"[^\W\d]", track.name):
            name = rf"(?:channel|series|column|sensor)\s{name or '(?!)'}"
        elif len(track.name) <= 2:
            name = rf"(?-i:{name})"
        spellings.append(rf"(?P<c{index}>(?:(?:channel|series)\s)?{name}(?:'s)?(?:\s(?:channel|series))?)")
    return re.compile(rf"(?<!\w)(?:{'|'.join(spellings) or '(?!)'})(?!\w)", re.IGNORECASE)
