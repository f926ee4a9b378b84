"""Questions that have no answer."""

from grounded_truth.events import _gaps, _has_no_jump, has_anomaly
from grounded_truth.shapes import has_cycle, trend_direction


def _premise(is_false):
    return "false_premise" if is_false else "true"


def absent_spike(x):
    return _premise("no" in has_anomaly(x))


def absent_shift(x):
    return _premise(_has_no_jump(x))


def absent_cycle(x):
    return _premise("no" in has_cycle(x))


def absent_gap(x):
    return _premise(not _gaps(x))


def wrong_direction(x, claimed):
    return _premise(trend_direction(x)[0] == {"upward": "down", "downward": "up"}[claimed])


def outside_window(x, step):
    return "not_in_data" if step >= len(x) else "in the data"


def unknown_cause(x, extreme, at):
    return "not_in_data" if x[at] == (x.max() if extreme == "peak" else x.min()) else "no such extreme"


def absent_channel(x, other):
    return "not_in_data"
