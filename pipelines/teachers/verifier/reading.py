"""Cuts an answer into clauses, in which `#3` stands for a number, `@1` for a time and `&0` for a channel."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from tsllm.pipelines.teachers.verifier.claims import Claim, Kind
from tsllm.pipelines.teachers.verifier.evidence import Evidence, Track
from tsllm.pipelines.teachers.verifier.figures import Figure, mark_figures
from tsllm.pipelines.teachers.verifier.moments import Marker, Moment

_SMALL = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: value for value, word in enumerate(f"{_SMALL} seventeen eighteen nineteen".split())}
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
_SPELT = re.compile(
    rf"\b(?:({_TENS.replace(' ', '|')})[- ](?=[a-z]))??({'|'.join(_WORDS)})\b(?![- ](?:hundred|thousand|thirds?|off)\b)",
    re.IGNORECASE,
)
_PLAIN = [
    (re.compile(pattern, re.IGNORECASE | re.MULTILINE), replacement)
    for pattern, replacement in [
        (r"[\u2212\u2010-\u2013]", "-"),
        (r"\s?\u2014\s?", " - "),
        (r"[\u2018\u2019]", "'"),
        (r"(?<=\d)[\u00a0\u202f\u2009](?=\d{3}\b)", ","),
        (r"\\approx|\\sim", "≈"),
        (r"\\[()\[\]]|\\text|[*`$€£{}\\\"\u201c\u201d]", ""),
        (r"^#+ +(.*?):? *$", r"\1:"),
        (r"^\s*(?:[-•+>]|\d{1,2}[.)]) +", ""),
        (r"&", " and "),
        (r"@", " at "),
        (r"#", " "),
        (r"\s?(?:\u2192|->)\s?", " to "),
        (r"\s?[x\u00d7]\s?10\^\(?(-?\d+)\)?", r"e\1"),
        (r"\+/-\s?|±\s", "±"),
        (r"\b([ap])\.m\.(?=\s(?-i:[A-Z])|$)", r"\1m."),
        (r"\b([ap])\.m\.", r"\1m"),
        (r"\b(approx|std|dev|avg|vs|no(?=\. \d)|ca|jan|feb|aug|sept?|oct|nov|dec|e\.g|i\.e)\.", r"\1"),
        (r"\b(min|max)\.(?= ?[\d:a-z])(?! (?-i:[A-Z]))", r"\1"),
        (r"\b(?:minus|negative) (?=\d)", "-"),
        (r"[^\S\n]+", " "),
    ]
]
_CLAUSE_END = re.compile(
    r";| - |,? (?=(?:but|while|whilst|whereas|then|although|though|yet|followed by|before|after|because|so|since)\b)|"
    r", (?=(?:and|with|which|plus|where(?! \S+ \w+ (?:to )?#)|(?!reaching|hitting|peaking|occurring|being)\w+ing|the|an?)\b)|"
    r" (?=and\b)"
)
# An "and" that joins two of a kind ends no clause.
_STATISTIC = r"(?:min|max|minimum|maximum|mean|median|lowest|highest|peaks?|highs?|lows?|troughs?)"
_MOVE = r"(?:rises?|falls?|rising|falling|ups?|downs?|increases?|decreases?)"
_PAIR = re.compile(
    rf"(between (?:\S+ ){{0,4}}?#\d+(?: \S+){{0,3}}?|#\d+(?= and #)|&\d+(?= and (?:the )?&)|@\d+(?= and @)|"
    rf"\b{_STATISTIC}(?= and (?:the )?{_STATISTIC}\b(?! (?:of|is|at) #))|\b{_MOVE}(?= and {_MOVE}\b)) and "
)
_SUPPOSING = re.compile(
    r"\b(?:if|unless|would|will|'ll|'d|could|should|may|might|expect\w*|forecast\w*|predict\w*|project(?:ed|ion)s?|"
    r"next|future|upcoming|going forward|likely to|continuation|extrapolat\w+|recommend\w*|suggest(?:ed)? (?:a|an|using|"
    r"setting)(?= \w* ?(?:threshold|window|model))|consider|e\.g|thresholds?|assum\w+|suppos\w+|whether|alert\w*|"
    r"outlook|scenario)\b"
)
_OBSERVED = re.compile(r"\b(?:observed|historical|recorded|so far|to date)\b")
_COMPARING = re.compile(r"\b(?:respectively|than|against|versus|vs|compared|unlike|the other|the former|the latter)\b")
_NEGATION = re.compile(
    r"\b(?:no|not|never|without|neither|nor|none|nothing|lacks?|lacking|absence|little|hardly|barely|rather than|"
    r"instead of|free of|cannot|too short)\b|n't\b|\bnon-?$"
)


def plain(text: str) -> str:
    """Without markup, and with numbers in digits."""
    for pattern, replacement in _PLAIN:
        text = pattern.sub(replacement, text)
    return _SPELT.sub(_in_digits, text)


def _in_digits(found: re.Match[str]) -> str:
    is_pronoun = found[0].lower() == "one" and not re.match(
        r" (missing|gap|value is|\w+ is miss)", found.string[found.end() :]
    )
    return found[0] if is_pronoun else str(_WORDS[found[2].lower()] + _WORDS.get((found[1] or "zero").lower(), 0))


def lines_of(text: str) -> Iterator[str]:
    """A table gives a line for each cell, with its row's and its column's headings."""
    header: list[str] | None = None
    for line in text.splitlines():
        cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if len(cells) < 2:
            header = None
            yield line.strip()
        elif header is None:
            header = cells
            if not line.lstrip().startswith("|"):
                header = None
                yield from cells
        elif not re.fullmatch(r"[-:| ]+", line):
            titles = ["" if title.lower() in ("value", "result") else title for title in header[1:]]
            yield from (
                f"{cells[0]} {title}: {cell}".replace(" :", ":")
                for title, cell in zip(titles, cells[1:], strict=False)
            )


def sentences_of(line: str) -> list[str]:
    return [sentence for sentence in re.split(r"(?<=[.!?])\s+", line) if sentence]


@dataclass
class Clause:
    text: str
    before: str  # the sentence up to here
    sentence: str
    heading: str  # the line that it stands under
    topic: Sequence[Track]  # what the sentence is about, if it names no channel
    words: str  # the sentence as it was written
    evidence: Evidence
    figures: Sequence[Figure]
    moments: Sequence[Moment]

    def claim(self, kind: Kind, holds: object) -> Claim:
        return Claim(kind, bool(holds), self.words)

    def supposes(self, at: int) -> bool:
        """Forecasts, advice and conditions say nothing of the values."""
        said = f"{self.heading} {self.before}{self.text[:at]}"
        marks = list(_SUPPOSING.finditer(said))
        if not marks:
            return bool(
                re.search(r"^\W*(?:\S+ ){0,4}(?:is|are|seems?) (?:likely|expected|possible)\b", self.text[at:])
            )
        return not _OBSERVED.search(said, marks[-1].end())

    def negates(self, at: int) -> bool:
        return bool(_NEGATION.search(re.split(r"[:(]|\b(?:only|just)\b", self.text[:at])[-1][-60:]))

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
        if len(tracks) == 1:
            return tracks
        if attached := re.match(r"\S+ (?:trend )?(?:(?:for|in|of) (?:the )?)?(&\d+)", text[at:]):
            return self.named(attached[1])
        if _COMPARING.search(self.before + text[:at]) or "respectively" in self.sentence:
            return tracks
        earlier = re.findall(r"&\d+(?:,? (?:and |or )?(?:the )?&\d+)*", text[:at])
        if earlier:
            return self.named(earlier[-1])
        return self.named(text) or self.named(self.before) or self.topic or tracks


def clauses_of(text: str, evidence: Evidence) -> Iterator[Clause]:
    marker, figures = Marker(evidence), list[Figure]()
    names = _names(evidence)
    heading, topic, previous = "", list[Track](), list[Track]()
    for line in lines_of(plain(_hide_names(text, evidence))):
        heading_before = heading
        for words in sentences_of(line):
            sentence = names.sub(lambda found: f"&{int(str(found.lastgroup)[1:])}", words)
            sentence = re.sub(r"(?<=[\d%])-(?=\d)", " to ", marker.mark(sentence))
            sentence = mark_figures(sentence, evidence, figures).lower()
            about = previous if re.match(r"(?:it|its)\b", sentence) else topic
            guarded, start = _PAIR.sub(r"\1 AND ", sentence), 0
            for end in [*_CLAUSE_END.finditer(guarded), None]:
                own = sentence[start : end.start() if end else None]
                yield Clause(
                    own, sentence[:start], sentence, heading_before, about, words, evidence, figures, marker.moments
                )
                start = end.end() if end else 0
            previous = [evidence.tracks[int(index)] for index in re.findall(r"&(\d+)", sentence)] or about
            if words == line and (line.endswith(":") or re.fullmatch(r"[^#.:]{1,30}", sentence)):
                heading = sentence
                topic = previous if "&" in sentence else []
            elif "&" in sentence:
                topic = [track for track in topic if track in previous]


def _hide_names(text: str, evidence: Evidence) -> str:
    """A name such as `m4_hourly` or `Store 12`, and a unit such as `m3/s`, hold no claim."""
    record, own = evidence.record, {track.name for track in evidence.tracks}
    for name in (record.dataset, record.item, *(track.unit for track in evidence.tracks)):
        if name and name not in own and re.search(r"\d", name) and re.search(r"[A-Za-z]", name):
            text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "", text)
    return text


def _names(evidence: Evidence) -> re.Pattern[str]:
    """A group for each channel. With one channel, a plain word such as `value` or `max` keeps its meaning."""
    spellings = []
    for index, track in sorted(enumerate(evidence.tracks), key=lambda item: -len(item[1].name)):
        name = r"[-_ ]?".join(map(re.escape, re.split(r"[-_\s]+", plain(track.name).strip())))
        if len(evidence.tracks) == 1 and re.fullmatch(r"[A-Za-z]*|\d+", track.name):
            continue
        if not name or not re.search(r"[^\W\d]", name):
            name = rf"(?:channel|series|column|sensor)\s{name or '$^'}"
        elif len(track.name) <= 2:
            name = rf"(?-i:{name})"
        spellings.append(rf"(?P<c{index}>(?:(?:channel|series)\s)?{name}(?:'s)?(?:\s(?:channel|series))?)")
    return re.compile(rf"(?<!\w)(?:{'|'.join(spellings) or '(?!)'})(?!\w)", re.IGNORECASE)
