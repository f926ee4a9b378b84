"""Recomputes the answers on channels, faults, calendars and several steps with pandas, and nothing of the product."""

import itertools
import re

import numpy as np
import pandas as pd

STATISTICS = {"mean": "mean", "average": "mean", "maximum": "max", "peak": "max", "minimum": "min"}
PERIODS = {"day": "D", "week": "W-SUN", "month": "M", "quarter": "Q", "year": "Y"}
NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]\d+)?"
TRUTHS = {}


def truth(function):
    """It gives a verdict or a name, or a number and how far off the answer may be."""
    TRUTHS[function.__name__] = function
    return function


def mistakes(example):
    found = []
    for number, turn in enumerate((example.meta, *example.meta["follow_ups"])):
        if turn["family"] not in TRUTHS:
            continue
        table = _table([example.series[index] for index in turn["series"]], example.meta.get("generator", {}))
        expected = TRUTHS[turn["family"]](table, **turn["given"])
        reply = "".join(example.messages[2 * number + 1].parts)
        found += [f"{example.id} {turn['family']}: {why}\n{reply}" for why in _mark(turn, expected, reply)]
    return found


def _mark(turn, expected, reply):
    def is_right(value):
        if isinstance(expected, tuple):
            return not isinstance(value, str) and abs(value - expected[0]) <= expected[1]
        return value == expected

    last = reply.rpartition("\nAnswer: ")[2]
    states_answer = turn["form"] != "open" or (turn["answer_kind"] != "verdict" and turn.get("follows") != "why")
    if not is_right(turn["value"]):
        yield f"{turn['value']} should be {expected}"
    if turn["form"] == "true_false":
        if last != str(bool(is_right(turn["claim"]))):
            yield f"the claim is {turn['claim']}, and the truth {expected}"
    elif turn["form"] == "numeric":
        if not (re.fullmatch(NUMBER, last) and is_right(float(last))):
            yield f"the number should be {expected}"
    elif states_answer and turn["answer"] not in last:
        yield f"the reply does not say {turn['answer']}"
    for part, base, percent in re.findall(rf"({NUMBER}) / ({NUMBER}) is \w+ ({NUMBER})%", reply):
        if abs(100 * float(part) / float(base) - float(percent)) > (0.051 if "." in percent else 0.51):
            yield f"{part} / {base} is not {percent}%"


def _table(series, facts):
    first = series[0]
    table = pd.DataFrame({one.name: one.values for one in series})
    if first.start and first.freq:
        start, offset = pd.Timestamp(first.start).tz_localize(None), pd.tseries.frequencies.to_offset(first.freq)
        table.index = pd.date_range(start, periods=len(table), freq=offset)
    table.attrs = facts
    return table


def _level(value, x):
    """Numbers are printed to three digits of the range, and a difference has two such errors."""
    return value, 0.0101 * np.ptp(x)


def _in_words(names):
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


# Channels


def _pairs(table):
    matrix = table.corr()
    return {pair: matrix.at[pair] for pair in itertools.combinations(table.columns, 2)}


@truth
def odd_one_out(table):
    matrix = table.corr()
    odd = [name for name in table if (matrix.drop(index=name, columns=name) > 0.5).all(axis=None)]
    return odd[0] if len(odd) == 1 and table.attrs.get("odd_one", odd[0]) == odd[0] else None


@truth
def absent_odd_one(table):
    return "false_premise" if min(_pairs(table).values()) > 0.7 else None


@truth
def moves_with(table, a):
    return _in_words([name for name in table if name != a and table[a].corr(table[name]) > 0.45])


@truth
def pair_in_step(table, a, b):
    return "yes" if table[a].corr(table[b]) > 0.4 else "no"


@truth
def closest_pair(table):
    pairs = _pairs(table)
    return _in_words(max(pairs, key=pairs.get))


@truth
def in_step_when(table, a, b):
    quarters = [table.iloc[rows] for rows in np.array_split(np.arange(len(table)), 4)]
    return ("first", "second", "third", "fourth")[np.argmax([one[a].corr(one[b]) for one in quarters])]


def _best_lag(a, b):
    """The shift at which the changes of two series match best, and that match."""
    a, b = (np.diff(one) - np.diff(one).mean() for one in (a, b))
    lags = np.arange(1 - len(a), len(a))
    matches = np.abs(np.correlate(b, a, "full")) / np.sqrt((a @ a) * (b @ b)) * (np.abs(lags) <= len(a) // 4)
    return lags[matches.argmax()], matches.max()


@truth
def leading_channel(table):
    if "leader" in table.attrs:
        return table.attrs["leader"]
    lags = {a: [_best_lag(table[a], table[b]) for b in table if b != a] for a in table}
    return max(table, key=lambda name: sum(np.sign(lag) for lag, match in lags[name] if match > 0.4))


@truth
def follower_delay(table, a, b):
    return _best_lag(table[a], table[b])[0], 0


@truth
def reading_at_extreme(table, a, b, extreme):
    return _level(table[b][table[a].idxmax() if extreme == "highest" else table[a].idxmin()], table[b])


@truth
def mean_while_high(table, a, b, limit):
    return _level(table[b][table[a] > limit].mean(), table[b])


# Faults


def _box(values):
    """The start of the stretch that, with a level of its own, fits best. None if it explains little."""
    n, totals = len(values), np.concatenate([[0], np.cumsum(values - values.mean())])
    starts, stops = np.triu_indices(n + 1, 1)
    starts, stops = starts[starts >= n // 10], stops[starts >= n // 10]
    sums, widths = totals[stops] - totals[starts], stops - starts
    explained = sums**2 * n / (widths * (n - widths))
    best = explained.argmax()
    noise = np.sqrt(max(n * values.var() - explained[best], 1e-300) / n)
    size = abs(sums[best]) * n / (widths[best] * (n - widths[best])) / noise
    return int(starts[best]) if size > 2.6 and size * np.sqrt(widths[best]) > 5.9 else None


def _onsets(table):
    """In time order. Generated faults are known, and planted ones are sought by brute force."""
    if "fault" in table.attrs:
        return {one["channel"]: one["at"] for one in (table.attrs["fault"] or {"affected": []})["affected"]}
    starts = {name: _box(table[name].to_numpy()) for name in table}
    return dict(sorted(((name, at) for name, at in starts.items() if at is not None), key=lambda item: item[1]))


@truth
def fault_origin(table, channels):
    return next(iter(_onsets(table)), "false_premise")


@truth
def fault_onset(table, channels):
    return (min(onsets.values()), 2) if (onsets := _onsets(table)) else "false_premise"


@truth
def fault_path(table, channels):
    names = list(_onsets(table))
    return ", then ".join(names) if len(names) > 1 else ("false_premise", "contained")[len(names)]


@truth
def fault_reach(table, channels):
    return len(_onsets(table)), 0


@truth
def fault_reaches(table, a):
    return "yes" if a in _onsets(table) else "no"


@truth
def fault_delay(table, a):
    onsets = _onsets(table)
    return onsets[a] - min(onsets.values()), 3


# Calendar


def _in_period(table, unit, step, later=0):
    """The values of the period that holds a step, or of a later one. That period must be whole."""
    periods = table.index.to_period(PERIODS[unit])
    period, freq = periods[step] + later, table.index.freq
    assert table.index[0] - freq < period.start_time and table.index[-1] + freq > period.end_time
    return table.iloc[:, 0][periods == period]


def _each(table, unit, statistic, first, count):
    groups = [_in_period(table, unit, first, later) for later in range(count)]
    return pd.Series({table.index.get_loc(one.index[0]): one.agg(STATISTICS[statistic]) for one in groups})


@truth
def period_statistic(table, statistic, period, unit):
    return _level(_in_period(table, unit, period).agg(STATISTICS[statistic]), table)


@truth
def ranked_period(table, rank, periods, **run):
    return _each(table, **run).sort_values().index[{"lowest": 0, "highest": -1, "second-highest": -2}[rank]], 0


@truth
def periods_beyond(table, side, limit, periods, **run):
    return _beyond(_each(table, **run), side, limit).sum(), 0


def _two_means(table, first, second, unit):
    return _in_period(table, unit, first).mean(), _in_period(table, unit, second).mean()


@truth
def higher_period(table, **given):
    first, second = _two_means(table, **given)
    return "close" if abs(first - second) < 0.02 * np.ptp(table) else "first" if first > second else "second"


@truth
def period_change(table, **given):
    first, second = _two_means(table, **given)
    return _level(second - first, table)


def _percent(base, new, x):
    return 100 * (new / base - 1), 0.51 + 0.51 * np.ptp(x) / base * (1 + new / base)


@truth
def period_percent_change(table, **given):
    return _percent(*_two_means(table, **given), table)


def _extreme(table, labels, rank):
    means = table.iloc[:, 0].groupby(labels).mean()
    return means.idxmax() if rank == "highest" else means.idxmin()


@truth
def extreme_weekday(table, rank):
    return _extreme(table, table.index.day_name(), rank)


@truth
def extreme_month(table, rank):
    return _extreme(table, table.index.month_name(), rank)


@truth
def extreme_hour(table, rank):
    return _extreme(table, table.index.strftime("%H:%M"), rank)


@truth
def weekend_gap(table):
    means = table.iloc[:, 0].groupby(table.index.dayofweek >= 5).mean()
    return _level(means[True] - means[False], table)


@truth
def hours_statistic(table, statistic, opens, closes, days):
    x = table.iloc[:, 0].between_time(opens, f"{closes}:59")
    if days != "across all days":
        x = x[(x.index.dayofweek >= 5) == (days == "at weekends")]
    return _level(x.agg(STATISTICS[statistic]), table)


@truth
def too_coarse(table, rank):
    return "not_in_data" if table.index.normalize().is_unique else None


@truth
def outside_period(table, statistic, period, unit):
    asked = (table.index[0] + period * table.index.freq).to_period(PERIODS[unit])
    return "not_in_data" if asked.start_time > table.index[-1] else None


# Several steps


def _values(table):
    return table.iloc[:, 0].to_numpy()


def _beyond(x, side, limit):
    return x > limit if side == "above" else x < limit


@truth
def longest_spell(table, side, limit):
    return max(len(list(run)) * met for met, run in itertools.groupby(_beyond(_values(table), side, limit))), 0


@truth
def alert_fires(table, side, limit, wait):
    return "yes" if longest_spell(table, side, limit)[0] >= wait else "no"


@truth
def between_extremes(table):
    return abs(_values(table).argmax() - _values(table).argmin()), 0


@truth
def fall_after_peak(table):
    x = _values(table)
    return _level(x.max() - x[x.argmax() :].min(), x)


@truth
def recovery_time(table, limit):
    x = _values(table)
    return np.flatnonzero(x[x.argmin() :] > limit)[0], 0


@truth
def mean_excess(table, side, limit):
    x = _values(table)
    return _level(np.abs(x[_beyond(x, side, limit)] - limit).mean(), x)


@truth
def peak_over_mean(table):
    x = _values(table)
    return _percent(x.mean(), x.max(), x)


@truth
def start_to_end_percent(table, count):
    x = _values(table)
    return _percent(x[:count].mean(), x[-count:].mean(), x)


@truth
def beats_by_margin(table, start_1, end_1, start_2, end_2, margin):
    x = _values(table)
    return "yes" if x[start_1 : end_1 + 1].mean() - x[start_2 : end_2 + 1].mean() > margin else "no"
