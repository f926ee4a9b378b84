"""Decides what each column of a sheet is for: from the options, or else from its name and content."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.schemas.example import Split
from tsllm.sources.table.dates import looks_like_date
from tsllm.sources.table.numbers import NumberReader, holds_lists
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.times import find_time_columns

SPLIT_WORDS: dict[str, Split] = {
    "train": "train",
    "training": "train",
    "dev": "validation",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
    "testing": "test",
}
_USUAL_NAMES = {"label": ("label", "class"), "text": ("text",), "question": ("question",), "answer": ("answer",)}
_ID_SUFFIX = re.compile(r"(^|[ _-])(?i:id)$|[a-z]I[dD]$")
_ID_NAME = re.compile(
    r"(?i)(series|case|item|sku|product|brand|store|shop|ticker|symbol|sensor|device|machine|meter|station|site|"
    r"patient|subject|region|country|city|location|variable|metric|channel)([ _]?(name|code|nbr|number))?|name"
)
_ENTITY_NAME = re.compile(r"(?i)(patient|subject|participant|person|user)([ _]?id)?")
_LEAST_STEPS = 4
_SURELY_STEPS = 12


@dataclass
class Columns:
    by_rows: bool = False  # each row holds a whole series
    time: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    covariates: list[str] = field(default_factory=list)
    past_covariates: list[str] = field(default_factory=list)
    steps: dict[str, list[str]] = field(default_factory=dict)  # by rows: each channel's columns
    entity: str | None = None
    label: str | None = None
    text: str | None = None
    question: str | None = None
    answer: str | None = None
    split: str | None = None


def wildcard(pattern: str) -> re.Pattern[str]:
    """Only `*` is special, since brackets are common in column names."""
    return re.compile("(.*)".join(map(re.escape, " ".join(pattern.split()).split("*"))), re.IGNORECASE)


def find_columns(key: str, patterns: Sequence[str], columns: Sequence[str]) -> list[str]:
    found: list[str] = []
    for pattern in patterns:
        hits = [pattern] if pattern in columns else list(filter(wildcard(pattern).fullmatch, columns))
        if not hits:
            raise UserError(f"{key}: there is no column {pattern!r}. {suggest(pattern, columns)}")
        found += hits
    return list(dict.fromkeys(found))


def assign_columns(sheet: Sheet, numbers: NumberReader, options: TableOptions) -> Columns:
    roles, free = _named_columns(sheet, options)
    frame = sheet.frame

    def take(found: Sequence[str]) -> list[str]:
        free[:] = [column for column in free if column not in found]
        return list(found)

    take([column for column in free if _is_row_counter(sheet, numbers, column)])
    lists = [column for column in roles.values or free if holds_lists(frame[column])]
    if options.time is None and not lists and options.layout != "rows":
        roles.time = take(find_time_columns(sheet, numbers, free))
    if options.id is None:
        roles.ids = take(_id_columns(sheet, numbers, free, roles.time))

    numeric = roles.values or [column for column in free if numbers.is_numeric(column)]
    roles.by_rows = bool(lists) or _runs_along_rows(sheet, roles, numeric, options)
    if roles.by_rows:
        roles.steps = {column: [column] for column in lists} or _step_columns(numeric) or {"value": numeric}
        roles.values = [column for columns in roles.steps.values() for column in columns]
    else:
        roles.values = [column for column in numeric if not _ID_SUFFIX.search(column) or column in roles.values]
        if not roles.time and frame.select(roles.ids or pl.lit(0)).n_unique() == len(frame):
            roles.ids = roles.ids if options.id else []
        if roles.label and not options.label and _varies(frame, roles.label, roles.ids):
            roles.label = None  # flags on single steps, such as anomalies
    if not roles.values:
        raise UserError(f"no column holds numbers. The columns are: {listing(map(repr, frame.columns))}.")
    return roles


def _named_columns(sheet: Sheet, options: TableOptions) -> tuple[Columns, list[str]]:
    """The columns that an option or a usual name gives a role, and the rest."""
    names = sheet.frame.columns
    lists = {
        key: find_columns(key, getattr(options, key) or (), names)
        for key in ("ignore", "time", "id", "covariates", "past_covariates")
    }
    singles = {
        key: find_columns(key, [wanted], names)[0]
        for key in ("entity", *_USUAL_NAMES)
        if (wanted := getattr(options, key))
    }
    taken = {*singles.values(), *(column for columns in lists.values() for column in columns)}
    values = [column for column in find_columns("values", options.values, names) if column not in taken]
    free = [column for column in names if column not in taken and column not in values]
    for column in free:
        for key, usual in _USUAL_NAMES.items():
            if column.lower() in usual:
                singles.setdefault(key, column)
        if column.lower() == "split" and sheet.strings(column).str.to_lowercase().is_in(list(SPLIT_WORDS)).all():
            singles["split"] = column
    if ("question" in singles) != ("answer" in singles):
        if options.question or options.answer:
            raise UserError("the options `question` and `answer` go together. Name both columns.")
        singles = {key: column for key, column in singles.items() if key not in ("question", "answer")}
    free = [column for column in free if column not in singles.values()]
    roles = Columns(False, lists["time"], lists["id"], values, lists["covariates"], lists["past_covariates"])
    for key, column in singles.items():
        setattr(roles, key, column)
    roles.entity = roles.entity or next(filter(_ENTITY_NAME.fullmatch, [*roles.ids, *free, *lists["ignore"]]), None)
    return roles, free


def _is_row_counter(sheet: Sheet, numbers: NumberReader, column: str) -> bool:
    """The index that pandas or a database writes. Without a header no column is taken for one."""
    unnamed = column in sheet.unnamed and len(sheet.unnamed) < sheet.frame.width
    if not (unnamed or column.lower() in ("index", "row", "#")) or not numbers.is_whole(column):
        return False
    return sheet.frame[column].n_unique() == len(sheet.frame)


def _varies(frame: pl.DataFrame, column: str, ids: Sequence[str]) -> bool:
    filled = frame.drop_nulls(column)
    return filled.select([*ids, column]).n_unique() > (filled.select(ids).n_unique() if ids else 1)


def _id_columns(sheet: Sheet, numbers: NumberReader, free: Sequence[str], time: Sequence[str]) -> list[str]:
    """Columns named like ids, and then whichever tell apart the rows that share a time."""
    frame = sheet.frame
    plain = [column for column in free if not frame[column].dtype.is_nested() and not holds_lists(frame[column])]
    words = [column for column in plain if not numbers.is_numeric(column)]
    whole = [column for column in plain if column not in words and numbers.is_whole(column)]
    named = [c for c in plain if c in words + whole and (_ID_SUFFIX.search(c) or _ID_NAME.fullmatch(c))]
    if not time:
        return named or [c for c in words if c == frame.columns[0] and frame[c].n_unique() == len(frame)]

    def repeats(ids: Sequence[str]) -> int:
        return len(frame) - frame.select([*time, *ids]).n_unique()

    def groups_rows(ids: Sequence[str]) -> bool:
        return 2 * frame.select(ids).n_unique() <= len(frame)

    ids = [c for c in named if (c in words or _ID_SUFFIX.search(c) or repeats([])) and groups_rows([c])]
    leading = [column for column in whole if frame.columns.index(column) < frame.columns.index(time[0])]
    while 4 * repeats(ids) >= len(frame):
        candidates = [c for c in [*words, *leading] if c not in ids and groups_rows([*ids, c])]
        best = min(candidates, key=lambda c: (repeats([*ids, c]), frame[c].n_unique()), default=None)
        if best is None or repeats([*ids, best]) == repeats(ids):
            break
        ids.append(best)
    # Guessed ids must explain the repeats; a category in a log of transactions does not.
    return sorted(ids if 20 * repeats(ids) < len(frame) else set(ids) & set(named), key=str.lower)


def _step_columns(numeric: Sequence[str]) -> dict[str, list[str]]:
    """Runs of columns such as t0, t1, t2 or 2024-01, 2024-02. Each run is a channel."""
    dated = [column for column in numeric if looks_like_date(column)]
    if len(dated) >= _LEAST_STEPS:
        return {"value": dated}
    runs: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for column in numeric:
        if match := re.fullmatch(r"(.*?)[ _.]?([0-9]{1,9})", column):
            runs[match[1]].append((int(match[2]), column))
    found = {name: [column for _, column in sorted(run)] for name, run in runs.items() if len(run) >= _LEAST_STEPS}
    return {"value": next(iter(found.values()))} if len(found) == 1 else found


def _runs_along_rows(sheet: Sheet, roles: Columns, numeric: Sequence[str], options: TableOptions) -> bool:
    if options.layout or roles.time:
        return options.layout == "rows"
    frame = sheet.frame
    steps = max(_step_columns(numeric).values(), key=len, default=[])
    row_each = bool(roles.ids) and frame.select(roles.ids).n_unique() == len(frame)
    labels_vary = roles.label is not None and _varies(frame, roles.label, [] if row_each else roles.ids)
    if steps and (looks_like_date(steps[0]) or row_each or labels_vary):
        return True
    if steps and (roles.label or roles.question) and (len(steps) >= _SURELY_STEPS or not roles.ids):
        return len(steps) >= _SURELY_STEPS or roles.question is not None
    if labels_vary:
        raise UserError(
            f"the column {roles.label!r} changes from row to row. If each row is a case, set `layout: rows`; "
            "if a case takes several rows, name the column that tells cases apart with `id`."
        )
    return False
