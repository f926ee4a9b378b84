"""Joins on the keys of signatures. Each function takes all the rows, from any chunks, that have certain keys."""

import numpy as np
from numpy.typing import NDArray

from tsllm.analysis.shingles import scrambled
from tsllm.pipelines.leakage.exclusions import Reason, Rows, first_of_each, removals
from tsllm.schemas.example import SPLITS

_TEST = SPLITS.index("test")
_TOLERANCE = 2e-4  # of a sketch; lets a multiple that was rounded again pass as a copy
_CELL = 0.02
_GRID_AXES = 3


def repeated(rows: Rows) -> Rows:
    """The rows whose key another row has too, in order of key and place."""
    order = np.argsort(keys := rows["key"].copy())
    is_first = first_of_each(keys[order])
    rows = rows[order[~(is_first & np.roll(is_first, -1))]]
    return rows[np.lexsort((rows["channel"], rows["record"], rows["chunk"], rows["key"]))]


def entity_removals(entities: Rows) -> Rows:
    """Removes records whose entity is also in a later split, in the order training, validation, test."""
    rows = repeated(entities)
    return _outranked(rows, Reason.TEST_ENTITY, Reason.VALIDATION_ENTITY)


def case_removals(cases: Rows) -> Rows:
    """Removes cases that are also in a later split, and duplicate cases.

    Of cases with equal `notes` the first stays, unless they are test cases. Notes of zero mark cases whose duplicates
    are wanted.
    """
    rows = repeated(cases)
    outranked = _outranked(rows, Reason.TEST_CASE, Reason.VALIDATION_CASE)
    rows = rows[(rows["split"] != _TEST) & (rows["notes"] != 0)]
    rows = rows[np.lexsort((-rows["split"], rows["notes"], rows["key"]))]
    firsts = _firsts(first_of_each(rows["key"], rows["notes"]))
    return np.concatenate([outranked, _duplicates(rows, firsts)])


def in_cells(series: Rows) -> Rows:
    """Adds the cell of a grid over the sketches to each key, so that the series of one length spread over all keys.

    A row near the edge of its cell is repeated in the next, so two near sketches always share some key.
    """
    for axis in range(_GRID_AXES):
        low, high = (np.floor((series["sketch"][:, axis] + reach) / _CELL + 0.5) for reach in (0, _TOLERANCE))
        series, cells = np.concatenate([series, series[low != high]]), np.concatenate([low, high[low != high]])
        series["key"] = scrambled(series["key"] ^ cells.astype(np.int64).view(np.uint64))
    return series


def series_removals(series: Rows) -> Rows:
    """Removes all but the first of the series that have the same key and nearly the same sketch."""
    rows = repeated(series)
    columns = np.column_stack([np.cumsum(first_of_each(rows["key"])), rows["sketch"]])
    points, point_of = np.unique(columns, axis=0, return_inverse=True)
    # They are now in order of key and first coordinate, so near points stand close together.
    family, later, distance = np.arange(len(points)), np.arange(len(points)), 0
    while len(later):
        distance += 1
        later = later[later >= distance]
        is_near = np.abs(points[later] - points[later - distance]) <= _TOLERANCE
        joined = later[is_near.all(axis=1)]
        family[joined] = joined - distance
        later = later[is_near[:, :2].all(axis=1)]
    while not np.array_equal(family, family[family]):
        family = family[family]
    _, firsts, family_of = np.unique(family[point_of.ravel()], return_index=True, return_inverse=True)
    return _duplicates(rows, firsts[family_of])


def _firsts(is_first: NDArray[np.bool_]) -> NDArray[np.intp]:
    """For each row, the first row of its group."""
    return np.asarray(np.flatnonzero(is_first)[np.cumsum(is_first) - 1])


def _duplicates(rows: Rows, firsts: NDArray[np.intp]) -> Rows:
    later = np.flatnonzero(firsts != np.arange(len(rows)))
    return removals(rows[later], rows[firsts[later]], Reason.DUPLICATE)


def _outranked(rows: Rows, by_test: Reason, by_validation: Reason) -> Rows:
    """Each row whose key is also in validation or test data of a later split gives way to the first row there."""
    rows = rows[np.lexsort((-rows["split"], rows["key"]))]
    winners = rows[_firsts(first_of_each(rows["key"]))]
    beaten = (winners["split"] > rows["split"]) & (winners["split"] > 0)
    return removals(rows[beaten], winners[beaten], np.where(winners["split"][beaten] == _TEST, by_test, by_validation))
