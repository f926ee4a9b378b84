"""A clause of an answer: what it speaks of, and whether it asserts it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tsllm.pipelines.teachers.verifier.claims import Claim, ClaimKind
from tsllm.pipelines.teachers.verifier.evidence import Evidence
from tsllm.pipelines.teachers.verifier.patterns import after, any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.figures import Figure
from tsllm.pipelines.teachers.verifier.reading.times.moments import Moment
from tsllm.pipelines.teachers.verifier.track import Track
from tsllm.pipelines.teachers.verifier.words import FALLING, LOCAL, PARTIAL, RISING

MARK = re.compile(r"#(\d+)")

_ADVICE = r"(?:^|(?<=^ )|(?<=, )|(?<=then )|(?<=and ))(?:use|try|fit|add|apply|hold out|keep|set|train|reserve|choose)"
_SUPPOSING = any_word(rf"""
    if|unless|(?<!what you )would|will|'ll|(?<!what you)'d|could|should|may|might|
    (?<!what you'd )(?<!what you would )expect|expected (?:to|next)|forecast(?:s|ed)?|predict\w*|project(?:ed|ion)s?|
    next|future|upcoming|going forward|likely to|continuation|extrapolat\w+|recommend\w*|consider|e\.g|thresholds?|
    assum\w+|suppos\w+|whether|alert\w*|outlook|scenario|anticipat\w+|guess|ahead|tomorrow|at this (?:rate|pace)|
    needed|requires?|{_ADVICE}
""")
_SUPPOSED_AFTER = pattern(
    r"\W*(?:\S+ ){0,6}(?:is|are|seems?) (?:likely|expected|possible|plausible)(?: to| next| soon|\W*$)"
)
# These bring a forecast or a piece of advice back to the values.
_OBSERVED = any_word(r"""
    observed|historical|recorded|so far|to date|current|existing|given|because|since|note that|why|these|was|were|had|
    (?:the|its) (?:\S+ )?(?:mean|average|median|standard deviation|maximum|minimum|spike|outlier|decline|slope|trend)
        (?= of| at)|
    (?:the|its) @\d+ mean|from(?= @)|with only|
    (?:treat|flag|check|cap|remove|exclude|investigate|inspect|verify|examine|drop|clip|explain|ignore)\w* the
""")
_BOTH = pattern(r"(?:^|^and |^\w+ |&\d+ |they )(?:both|all (?:#\d+|channels|series))\b|^(?:and )?&\d+ and &\d+ ")
_COMPARING = any_word(r"than|against|versus|vs|compared|unlike|the other|the former|the latter")
_NEGATION = pattern(r"""
    \b(?:no|not|never|without|neither|nor|none|nothing|devoid|lacks?|lacking|absence|(?<!a )little|hardly|barely|
        rather than|instead of|free of|cannot|too (?:short|little|few))\b|
    n't\b|\bnon-?$
""")
_END_OF_NEGATION = pattern(r"[:(]|\b(?:only|just)\b|, (?!or\b|nor\b)(?=\S+ \S+ \S+)")
_CHANNEL_AFTER = pattern(r"""
    [\w#]+ (?:(?!and|or|while|as|but|than|with)\w+ )??(?:(?:for|in|of) (?:the )?)?(&\d+)(?! (?:is|was|has|\w+[se]d?) )
""")
_CHANNELS = pattern(r"&\d+(?:,? (?:and |or )?(?:the )?&\d+)*")
_MOVES = any_word(rf"""
    (?P<up>{RISING}|{after("is ", "are ")}up|(?<=, )up(?= from))|
    (?P<down>{FALLING}|{after("is ", "are ")}down|(?<=, )down(?= from))
""")
_EVENT = any_word(r"peak\w*|crest\w*|trough|bottom\w*|highs?|lows?|valley")


@dataclass
class Clause:
    """Its texts are marked and in lower case, except for `words`. `at` is a place in `text`."""

    text: str
    before: str  # the sentence up to here
    sentence: str
    heading: str  # the line that it stands under
    topic: Sequence[Track]  # what the sentence is about, if it names no channel
    words: str  # the sentence without marks
    evidence: Evidence
    figures: Sequence[Figure]
    moments: list[Moment]
    previous: str  # the sentence before this one
    settled: set[Figure | Moment]  # those that some check has accounted for

    def claim(self, kind: ClaimKind, holds: object, *marks: Figure | Moment) -> Claim:
        self.settled.update(marks)
        return Claim(kind, bool(holds), self.words)

    @cached_property
    def moves(self) -> list[re.Match[str]]:
        """The words for a rise or a fall, in a group named `up` or `down`."""
        return list(_MOVES.finditer(self.text))

    @cached_property
    def turns(self) -> bool:
        """Whether the sentence has one channel go both ways."""
        ways = {move.lastgroup for move in _MOVES.finditer(self.sentence)}
        return len(ways) > 1 and len(self.named(self.sentence)) < 2

    @cached_property
    def is_partial(self) -> bool:
        """Whether the sentence speaks of some part of the series that it does not pin down."""
        return bool(PARTIAL.search(f"{self.heading} {self.sentence}"))

    def figures_in(self, text: str) -> list[Figure]:
        return [self.figures[int(index)] for index in MARK.findall(text)]

    def times_in(self, text: str) -> list[Moment]:
        return [self.moments[int(index)] for index in re.findall(r"@(\d+)", text)]

    def judge(self, at: int) -> Callable[[Iterable[object]], bool]:
        """A claim about several channels holds if it does for any of them, unless it is said of all."""
        return all if _BOTH.search(self.text[:at]) and not self.negates(at) else any

    def figure(self, mark: re.Match[str]) -> Figure:
        return self.figures[int(mark[1])]

    def supposes(self, at: int) -> bool:
        """Forecasts, advice and conditions say nothing of the values."""
        said, ends = self._supposing
        stop = len(said) - len(self.text) + at
        if ends := [end for end in ends if end <= stop]:
            return not _OBSERVED.search(said, ends[-1], stop + 2)
        return bool(_SUPPOSED_AFTER.match(self.text, at))

    @cached_property
    def _supposing(self) -> tuple[str, list[int]]:
        said = f"{self.heading} {self.before}{self.text}"
        return said, [found.end() for found in _SUPPOSING.finditer(said)]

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
        return self.times_in(f"{self.heading} {self.before}")

    @cached_property
    def setting(self) -> Moment | None:
        """The time with which the sentence opens, as in "in 1957, ...", if it names no other."""
        opening = re.match(r"(?:(?:\w+ )?(?:in|at|on|by|during|for|over) |(?=@\d+[,:]))@(\d+)[,:]? ", self.before)
        is_alone = len(self.times_in(self.before)) == 1 and not LOCAL.search(self.before + self.text)
        return self.moments[int(opening[1])] if opening and is_alone else None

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
        stated = [figure for figure in self.figures_in(self.sentence) if figure.kind in ("value", "percent")]
        fitting = [t for t in tracks if any(figure.is_within(t) for figure in stated)]
        unit = self.figure(mark).unit if (mark := MARK.match(text, at)) else ""
        measured = [track for track in tracks if unit and track.unit == unit]
        if measured and "&" not in self.before + text[:at] and not self.topic:
            return measured
        return self.named(text) or self.named(self.before) or self.topic or fitting or tracks
