"""Numbers such as -999 that may stand for a missing value. They are told by how they sit among the other values."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.sources.table.numbers import Missing, numbers_among
from tsllm.sources.table.options import wildcard
from tsllm.sources.table.questions import Remedy
from tsllm.sources.table.sheet import Mask, Sheet

_MOST_SERIES = 100
_MOST_MARKERS = 3  # at one end of a column's values
# What a converter gives when it overflows, and what people type beside nines.
_TELLING = (
    {2.0**bits - 1 for bits in (8, 15, 16, 31, 32)}
    | {2.0**15, 2.0**31, 1e20}
    | {float(digit * n) for digit in "78" for n in (3, 4, 5)}
)


def without_markers(
    sheet: Sheet, columns: Mapping[str, Floats], missing: Missing, together: bool, ids: Sequence[str] = ()
) -> dict[str, Floats]:
    """Asks about all markers at once, where the user has not decided. Columns that are steps are judged `together`.

    A repeated -999 leaves no doubt, so a table that has one, and only markers of nines, gets counted gaps instead.
    """
    undecided = {name: values for name, values in columns.items() if not _is_decided(name, missing)}
    common = find_markers(np.concatenate(list(undecided.values()))) if together and undecided else []
    found = {
        name: [m for m in common if m in own] if together else find_markers(own) for name, own in undecided.items()
    }
    found = {name: markers for name, markers in found.items() if markers}
    hidden = {} if together else _hidden_markers(sheet, ids, undecided, found)
    if not (found or hidden):
        return {}
    for name, values in undecided.items() if not together else ():  # a table that marks gaps has other such columns
        if name not in found and (only := _only_value(values)) >= 99 and _is_nines(only):
            found[name] = [only]
    markers = sorted({marker for own in found.values() for marker in own})
    # A marker of one column may be a value of another, as -1 is among temperatures.
    is_shared = not any(
        marker in own and np.nanmin(own) < marker
        for name, own in undecided.items()
        for marker in set(markers) - set(found.get(name, ()))
    )
    marked = {name: np.isin(own, markers if is_shared else found.get(name, [])) for name, own in undecided.items()}
    for name, mask in hidden.items():
        marked[name] |= mask
        found[name] = sorted({*found.get(name, ()), *undecided[name][mask].tolist()})
        markers, is_shared = sorted({*markers, *found[name]}), False
    cells = np.concatenate([undecided[name][mask] for name, mask in marked.items()])
    if all(map(_is_nines, markers)) and np.count_nonzero((cells <= -99) | (cells > 999)) > 1:
        sheet.dropped += {f"values of {' or '.join(map(_text, markers))}, which mark gaps": len(cells)}
        return {name: np.where(marked[name], np.nan, values) for name, values in undecided.items()}
    by_column = {name: list(map(_text, own)) for name, own in found.items()}
    as_gaps = Remedy({"missing": list(map(_text, markers)) if is_shared else by_column}, "if so")
    as_values = Remedy({"missing": {name: [] for name in found} if missing else []}, "if not")
    name = next(iter(found))
    raise sheet.fault(name, marked[name].argmax(), "may mark a missing value.", as_gaps, as_values)


def _hidden_markers(
    sheet: Sheet, ids: Sequence[str], columns: Mapping[str, Floats], found: Mapping[str, list[float]]
) -> dict[str, Mask]:
    """The cells that mark gaps in one series of a long table, while another series ranges over them.

    Among many series some values stand apart by chance, so only a table of few series is searched, and only for
    repeated numbers that look chosen.
    """
    if not ids or sheet.frame.select(ids).gather_every(len(sheet.rows) // 2000 + 1).n_unique() > _MOST_SERIES:
        return {}
    numbers = sheet.series_numbers(ids)
    order = np.argsort(numbers, kind="stable")
    hidden: dict[str, Mask] = {}
    for rows in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
        for name, values in columns.items():
            own = values[rows]
            for marker in set(find_markers(own)) - set(found.get(name, ())):
                is_chosen = _is_nines(marker) or abs(marker) in _TELLING or (marker < 0 and marker % 100 == 0)
                if is_chosen and abs(marker) > 99 and 1 < np.count_nonzero(own == marker) < len(own) / 2:
                    hidden.setdefault(name, np.zeros(len(values), np.bool_))[rows[own == marker]] = True
    return hidden


def _only_value(values: Floats) -> float:
    """NaN if there are several, or none."""
    distinct = np.unique(values[~np.isnan(values)])
    return float(distinct[0]) if len(distinct) == 1 else np.nan


def _text(marker: float) -> str:
    return repr(marker).removesuffix(".0")


def _is_decided(column: str, missing: Missing) -> bool:
    """The option lists a number for this column, or nothing at all."""
    if not missing:
        return missing is not None
    lists = missing.items() if isinstance(missing, Mapping) else [("*", missing)]
    return any(wildcard(key).fullmatch(column) and (not marks or len(numbers_among(marks))) for key, marks in lists)


def find_markers(values: Floats) -> list[float]:
    low, high = float(np.fmin.reduce(values, initial=np.inf)), float(np.fmax.reduce(values, initial=-np.inf))
    if not (low <= -0.9 or high >= 99):
        return []
    if low == high:  # nothing to compare with, so only the digits speak
        is_telling = (_is_nines(low) and (low < -9 or low > 999)) or (low in _TELLING and low > 999)
        return [low] if is_telling or (low <= -100 and low % 1 == 0) else []
    ordered = np.sort(values[np.isfinite(values)])
    found = _markers_at_start(ordered) + [-marker for marker in _markers_at_start(-ordered[::-1], is_low=False)]
    return found + find_markers(values[~np.isin(values, found)]) if 0 < len(found) < len(set(ordered)) else found


def _markers_at_start(ordered: Floats, is_low: bool = True) -> list[float]:
    """The first few different values, if they stand apart from the rest. High values come here negated."""
    markers: list[tuple[float, int]] = []
    rest = ordered
    while len(markers) < _MOST_MARKERS and len(rest) and rest[0] <= -0.9:
        count = int(rest.searchsorted(rest[0], "right"))
        markers.append((float(rest[0]), count))
        if not len(rest := rest[count:]) or not (count > 1 or _is_nines(markers[-1][0]) or len(markers) == 1):
            break
        if all(_stands_apart(marker, count, rest, is_low) for marker, count in markers):
            return [marker for marker, _ in markers]
    return []


def _stands_apart(marker: float, count: int, rest: Floats, is_low: bool) -> bool:
    nearest, farthest = float(rest[0]), float(rest[-1])
    gap, spread = nearest - marker, farthest - nearest
    if nearest <= marker / 3:  # then only as 999 beside directions of up to 360
        return _is_nines(marker) and marker <= -99 and count > 1 and gap > spread and len(np.unique(rest)) >= 20
    if _is_nines(marker) and marker <= (-99 if is_low else -999):
        return True
    variety = 1 + int(np.count_nonzero(rest[1:] != rest[:-1]))
    if variety >= 8 and (-marker in _TELLING or marker < -1e29) and gap > 100 * max(spread, abs(nearest)):
        return True
    if not is_low:  # a series may well jump up to one level, so that takes telling digits or a vast distance
        is_telling = (_is_nines(marker) and marker <= -99) or -marker in _TELLING
        return count > 1 and variety >= 3 and (is_telling or (variety >= 8 and gap > 100 * max(spread, -nearest)))
    if count == 1:
        return nearest >= 0 and variety >= 5 and gap > 20 * spread and marker < -3 * farthest and marker > -1e15
    if variety >= 3 and gap > (spread / 2 if nearest >= 0 else 2 * spread):
        return True
    # The only negative value of a count or an amount, and unlike the values next to it or far commoner.
    is_commoner = count >= 3 * np.count_nonzero((rest > 0) & (rest <= rest[rest > 0][:1].sum()))
    is_odd = marker <= -5 or _is_nines(marker) or (marker == -1 and (rest % 1).any())
    return nearest >= 0 and variety >= 10 and bool(is_odd or (count >= 3 and is_commoner))


def _is_nines(marker: float) -> bool:
    return bool(re.fullmatch(r"-?(9+\.(0|9+)|0\.99+)", repr(marker)))
