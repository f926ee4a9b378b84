"""The instructions of `open_qa`, by type, and the styles in which an answer is asked for."""

from typing import NamedTuple


class Topic(NamedTuple):
    """A type of open question, with its default weight and its wordings."""

    weight: float
    wordings: tuple[str, ...]
    marks: tuple[str, ...] = ()  # the kinds of figure that it invites and no series can back


class Style(NamedTuple):
    """A style of answer, with its default weight and the sentences that ask for it."""

    weight: float
    words: int  # the most that an answer should have
    wordings: tuple[str, ...]


RELATION = "relation"  # needs two channels

TOPICS = {
    "description": Topic(
        3,
        (
            "Describe this time series.",
            "What are the main features of these data?",
            "Summarise how the values behave from start to finish.",
            "What should someone know about this series before using it?",
        ),
    ),
    "trend": Topic(
        3,
        (
            "Is there a trend in this series, and if so, in which direction?",
            "How does the level change over the period?",
            "Describe the long-run movement of the values.",
            "Compare the beginning of the series with its end.",
        ),
    ),
    "pattern": Topic(
        3,
        (
            "Does this series repeat itself? If so, how often?",
            "What recurring patterns can you find?",
            "Discuss any seasonality or cycles in the data.",
            "How regular is this series?",
        ),
    ),
    "statistics": Topic(
        2,
        (
            "Give a statistical summary of the series.",
            "What is a typical value, and how widely do the values spread?",
            "Describe the centre and the range of these data.",
        ),
    ),
    "anomaly": Topic(
        2,
        (
            "Are there any unusual values in this series?",
            "Point out anything that looks like an anomaly, and say why.",
            "Which observations, if any, would you want to verify?",
        ),
    ),
    "extremes": Topic(
        1,
        (
            "When is the series at its highest and at its lowest?",
            "Describe the extremes of this series.",
            "How far apart are the largest and the smallest value, and where are they?",
        ),
    ),
    "variability": Topic(
        1,
        (
            "How volatile is this series?",
            "Does the variability change over time?",
            "How much of the movement here looks like noise?",
        ),
    ),
    "change": Topic(
        1,
        (
            "Does the behaviour of the series change at any point?",
            "Can this series be divided into distinct phases?",
            "Are there any shifts in level or turning points?",
        ),
    ),
    "continuation": Topic(
        2,
        (
            "How is this series likely to go on?",
            "What would you expect the next values to look like, and why?",
            "What do these data suggest about the near future?",
        ),
        ("forecast",),
    ),
    "interpretation": Topic(
        1,
        (
            "What might explain the behaviour of this series?",
            "What do these data tell us about the thing that was measured?",
            "Which practical conclusions can be drawn from this series?",
        ),
        ("advice", "world"),
    ),
    "modelling": Topic(
        1,
        (
            "Which kind of forecasting model would suit this series?",
            "How would you prepare this series for modelling?",
            "What would make this series easy or hard to forecast?",
        ),
        ("advice",),
    ),
    RELATION: Topic(
        4,
        (
            "How are these channels related?",
            "Compare the channels with each other.",
            "Do these series move together?",
        ),
    ),
}

STYLES = {
    "plain": Style(4, 150, ("",)),
    "brief": Style(2, 50, ("Keep it short.", "Answer in a sentence or two.")),
    "detailed": Style(2, 300, ("Go into detail.", "Give a thorough analysis.")),
    "list": Style(1, 150, ("Answer in bullet points.", "List your findings.")),
    "reasoned": Style(1, 250, ("Reason step by step.", "Explain how you reach your conclusion.")),
    "lay": Style(1, 120, ("Avoid jargon.", "Explain it to someone who knows no statistics.")),
    "technical": Style(1, 200, ("Write for a statistician.", "Be precise, and quote figures.")),
}
