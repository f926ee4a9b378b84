"""Finds the files of a folder that continue one table, such as an export for each month.

The files' times must follow each other. So may those of two sensors, so the names decide between joining and asking.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise, takewhile
from typing import NamedTuple

from tsllm.schemas.errors import UserError, listing
from tsllm.sources.table.dates import MONTH_NAME, month_number
from tsllm.sources.table.files import split_name
from tsllm.sources.table.questions import Question, Remedy
from tsllm.sources.table.spec import TableSpec
from tsllm.sources.table.times import DAY

_FIELD = re.compile(rf"(?<![^\W\d_])(?:[Qq][1-4](?![0-9])|{MONTH_NAME}(?![^\W\d_]))|[0-9]{{1,8}}")
_FULL_DATE = re.compile(  # any day, such as that of the export
    r"(?:\d{4}([-_./ ]?)[01]\d\1[0-3]\d|[0-3]\d([-_./ ]?)[0-3]\d\2\d{4})(?:[T_ -]?[0-2]\d([-_.:]?)[0-5]\d\3[0-5]\d)?"
)
_SPELLINGS = (
    "%Y {m} %Y{m} {m}%Y %y{m} {m}%y %Y{m}%d %d{m}%Y {m}%d%Y %y{m}%d %d{m}%y {m}%d%y %Y{m}%d%H %Y{m}%d%H%M "
    "%Y{month} %YQ{q} Q{q}%Y %yQ{q} Q{q}%y %G%V %V%G %G{week} %Y%j {day}{name}%Y {name}{day}%Y"
)
_MOST_FIELDS = 6  # of one date
_DATE = "\0"  # stands in a name for its date
_FILE_NUMBER = re.compile(r"(?i)\(\d+\)|(?<![a-z])(?:(export)|part|page|chunk|v)[-_ ]?\d+(?![a-z\d])")
_SHARED_ROLES = ("id", "values", "covariates", "past_covariates", "categorical")
_KEEP_APART = Remedy({"join": False}, "to keep them apart")


class Stretch(NamedTuple):
    """The span of time that one file of a folder covers."""

    file: str
    spec: TableSpec
    split: str | None
    first: int
    last: int
    step: int  # the longest between two of its times


class _Level(NamedTuple):
    """One way in which files may be related."""

    key: Callable[[Stretch], str]  # the same for related files
    gapless: float  # the share of them that must begin just where another ends
    is_proof: bool  # or else the user is asked


def _levels(names: dict[str, str]) -> list[_Level]:
    """From the closest relation to the loosest. `names` has each file's name without its dates."""
    return [
        _Level(lambda file: _tidy(names[file.file]), 0, is_proof=True),
        _Level(lambda file: _tidy(_FILE_NUMBER.sub(r"\1", names[file.file])), 1, is_proof=True),
        # The same words before the date, the same words without digits, and only the same columns.
        _Level(lambda file: names[file.file].partition(_DATE)[0], 0.5, is_proof=False),
        _Level(
            lambda file: " ".join(re.findall(r"(?<![^\W_])[^\W\d_]+(?![^\W_])", names[file.file])), 0.5, is_proof=False
        ),
        _Level(lambda file: repr(sorted(_targets(file))), 0.5, is_proof=False),
    ]


def files_to_join(files: list[Stretch], others: Sequence[str], always: bool) -> dict[str, list[str]]:
    """For the name of each joined table, its files in time order. `others` are files that cannot be joined."""
    files = sorted(files, key=lambda file: (file.first, file.file))
    if not always and len({(file.first, file.last) for file in files}) < 2:  # the usual folder, of series side by side
        return {}
    names = {file.file: _without_dates(file) for file in files}
    table_of, was_unclear = {file.file: file.file for file in files}, False
    for level in _levels(names):
        for group in _grouped(files, level.key):
            joints = [(a, b) for a, b in pairwise(group) if table_of[a.file] != table_of[b.file]]
            follow = all(_is_later(a, b) and _targets(a) & _targets(b) for a, b in joints)
            gapless = sum(_is_next(a, b) for a, b in joints)
            if not joints or (level.gapless and not (follow and gapless >= level.gapless * len(joints))):
                continue
            if not (level.is_proof and follow):
                was_unclear = True
                if not always:
                    problem = f"{joints[0][1].file} may continue {joints[0][0].file}."
                    raise Question(problem, [Remedy({"join": True}, "if so"), _KEEP_APART])
            merged, first = {table_of[file.file] for file in group}, table_of[group[0].file]
            table_of |= {file: first for file, table in table_of.items() if table in merged}
    if always and not was_unclear:  # then the option is no answer to a question, and applies to all files
        _require_joinable(files, others)
        table_of = dict.fromkeys(table_of, "")
    joined, taken = {}, {split_name(file)[0] for file in (*names, *others)}
    for group in _grouped(files, lambda file: table_of[file.file]):
        _require_same_roles(group)
        stems = [split_name(file.file)[0] for file in group]
        name = _common_name(_FILE_NUMBER.sub(r"\1", names[file.file]) for file in group)
        name = stems[0] if name in taken and name not in stems else name
        joined[name] = [file.file for file in group]
        taken.add(name)
    return joined


def joined_specs(specs: Sequence[TableSpec]) -> list[TableSpec]:
    """Gives each file the columns of all, in its own spelling. One that it lacks is read as gaps."""
    roles: dict[str, list[str]] = {role: [] for role in _SHARED_ROLES}
    for spec in specs:
        for role, columns in roles.items():
            known = set(map(str.lower, columns))
            columns += [column for column in getattr(spec, role) or () if column.lower() not in known]
    roles["values"] = [column for column in roles["values"] if column.lower() not in map(str.lower, roles["id"])]

    def widened(spec: TableSpec) -> TableSpec:
        own = {column.lower(): column for column in (*spec.used, *spec.ignore)} | {c: c for c in spec.used}
        update = {role: tuple(own.get(c, own.get(c.lower(), c)) for c in roles[role]) for role in roles}
        return spec.model_copy(update=update | ({"values": spec.values} if spec.layout == "calendar" else {}))

    return list(map(widened, specs))


def _require_joinable(files: list[Stretch], others: Sequence[str]) -> None:
    if others:
        raise UserError(
            f"`join` needs a row for each date, and no labels or questions. That is not so in {listing(others, 3)}. "
            "Leave such files out with `exclude`, or remove `join`."
        )
    if len({file.split for file in files}) == len(files):
        raise UserError("the files' names state different splits, which are never joined. Remove `join`.")


def _require_same_roles(group: list[Stretch]) -> None:
    ids = {column.lower() for file in group for column in file.spec.ids}
    for a, b in pairwise(group):
        roles = ("layout", "text", "anomalies", "split_column")
        differing = [
            role for role in roles if str(getattr(a.spec, role)).lower() != str(getattr(b.spec, role)).lower()
        ]
        differing += ["id" for spec in (a.spec, b.spec) if ids - set(map(str.lower, [*spec.used, *spec.ignore]))]
        if differing:
            raise Question(f"{b.file} cannot continue {a.file}, since `{differing[0]}` differs.", [_KEEP_APART])


def _grouped(files: Iterable[Stretch], name_of: Callable[[Stretch], str]) -> list[list[Stretch]]:
    groups = defaultdict(list)
    for file in files:
        groups[name_of(file).lower(), file.split].append(file)
    return [group for group in groups.values() if len(group) > 1]


def _targets(file: Stretch) -> set[str]:
    return {name.lower() for name, role in file.spec.channels.items() if role == "target"}


def _is_later(earlier: Stretch, later: Stretch) -> bool:
    """Exports may overlap by a few rows."""
    return 2 * later.first > earlier.first + earlier.last and later.last > earlier.last


def _is_next(earlier: Stretch, later: Stretch) -> bool:
    step = max(earlier.step, later.step)  # months differ in length, and a long outage says nothing
    return 0 <= later.first - earlier.last <= (step + 3 * DAY if step > 27 * DAY else min(step, 7 * DAY))


def _without_dates(file: Stretch) -> str:
    """A number is a date only if the file holds that date, so `sensor_11_2024` keeps its sensor."""
    name = split_name(file.file)[0]
    own = _spellings((file.first, (file.first + file.last) // 2, file.last, file.last + file.step))
    fields, kept, position = list(_FIELD.finditer(name)), "", 0
    while fields:
        for count in range(min(len(fields), _MOST_FIELDS), 0, -1):
            texts = [f"M{month}" if (month := month_number(f[0])) else f[0].upper() for f in fields[:count]]
            text = name[fields[0].start() : fields[count - 1].end()]
            if "".join(texts) in own or (_FULL_DATE.fullmatch(text) and own & {text[:4], text[4:8], text[6:10]}):
                kept, position = kept + name[position : fields[0].start()] + _DATE, fields[count - 1].end()
                break
        del fields[:count]
    return kept + name[position:]


@lru_cache(maxsize=64)
def _spellings(ticks: tuple[int, ...]) -> set[str]:
    """How names write these times, without separators, and with `M1` for the name of January."""
    found = set()
    for tick in ticks:
        time = datetime(1970, 1, 1) + timedelta(microseconds=min(max(tick, -300_000 * DAY), 2_900_000 * DAY))
        parts = {"month": time.month, "day": time.day, "q": (time.month + 2) // 3, "week": time.isocalendar().week}
        for month in (f"{time.month:02}", f"M{time.month}"):
            found.update(time.strftime(_SPELLINGS.format(m=month, name=f"M{time.month}", **parts)).split())
    return {text for text in found if len(text) > 2 or text[0] == "M"}  # 03 alone may be a sensor


def _common_name(names: Iterable[str]) -> str:
    """The words with which all names begin."""
    words = zip(*(re.split(r"([-_. /])", _tidy(name)) for name in names), strict=False)
    return _tidy("".join(own[0] for own in takewhile(lambda own: len(set(map(str.lower, own))) == 1, words)))


def _tidy(name: str) -> str:
    return re.sub(r"([-_. /])[-_. ]+", r"\1", name.replace(_DATE, "")).strip("-_. /")
