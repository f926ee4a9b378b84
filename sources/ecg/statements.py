"""What PTB-XL's cardiologists say of an ECG, in words."""

import ast
from typing import Any, Literal, NamedTuple

from upath import UPath

from tsllm.schemas.errors import UserError, excerpt
from tsllm.sources.published_tables import PublishedTable

Level = Literal["superclass", "subclass", "diagnostic", "form", "rhythm", "all"]

_GROUPS = ("diagnostic", "form", "rhythm")
_SUPERCLASSES = {
    "NORM": "normal ECG",
    "MI": "myocardial infarction",
    "STTC": "ST/T change",
    "CD": "conduction disturbance",
    "HYP": "hypertrophy",
}
# The other subclasses share their name with a statement.
_SUBCLASSES = {
    "STTC": "other ST/T change",
    "LAFB/LPFB": "left fascicular block",
    "_AVB": "AV block",
    "ISCA": "ischemic in anterior or lateral leads",
    "ISCI": "ischemic in inferior leads",
}
_AXES = {
    "MID": "normal axis",
    "LAD": "left axis deviation",
    "ALAD": "extreme left axis deviation",
    "RAD": "right axis deviation",
    "ARAD": "extreme right axis deviation",
    "AXL": "horizontal axis",
    "AXR": "vertical axis",
    "SAG": "sagittal axis",
}
_NOISES = ("baseline_drift", "static_noise", "burst_noise", "electrodes_problems")


class Statement(NamedTuple):
    """A coded finding of PTB-XL, with its description and the classes that it belongs to."""

    description: str
    groups: tuple[str, ...]
    superclass: str
    subclass: str


class Statements:
    """The table scp_statements.csv, which gives the meaning of each code."""

    def __init__(self, file: UPath) -> None:
        table = PublishedTable(file, ("description", *_GROUPS, "diagnostic_class", "diagnostic_subclass"))
        flags = zip(*(table.numbers(group) == 1 for group in _GROUPS), strict=True)
        groups = [tuple(group for group, flag in zip(_GROUPS, row, strict=True) if flag) for row in flags]
        classes = map(str.upper, table.texts("diagnostic_class")), table.texts("diagnostic_subclass")
        statements = map(Statement, table.texts("description"), groups, *classes)
        self._by_code = dict(
            zip(table.texts(min(table.sheet.unnamed, default=table.columns[0])), statements, strict=True)
        )

    def classes(self, level: Level) -> tuple[str, ...]:
        """Lists the labels of one level, in the table's order."""
        return tuple(dict.fromkeys(filter(None, (self.label(code, level) for code in self._by_code))))

    def label(self, code: str, level: Level) -> str | None:
        statement = self._by_code[code]
        if level == "superclass":
            return _SUPERCLASSES.get(statement.superclass, statement.superclass) or None
        if level == "subclass":
            namesake = self._by_code.get(statement.subclass)
            return (
                _SUBCLASSES.get(statement.subclass, namesake.description if namesake else statement.subclass) or None
            )
        return statement.description if level == "all" or level in statement.groups else None

    def parse(self, cell: str) -> dict[str, float]:
        """Parses a cell into codes and likelihoods. A likelihood of 0 only means that none was given."""
        try:
            codes = {str(code): float(likelihood) for code, likelihood in ast.literal_eval(cell).items()}
        except (ValueError, SyntaxError, AttributeError, TypeError, RecursionError, MemoryError):
            raise UserError(f"{excerpt(cell)} is not written like {{'NORM': 100.0}}.") from None
        if unknown := sorted(codes.keys() - self._by_code.keys()):
            raise UserError(f"scp_statements.csv does not list the code {excerpt(unknown[0])}.")
        return codes

    def facts(self, codes: dict[str, float], row: dict[str, Any]) -> dict[str, Any]:
        """Returns a record's `facts`. Nearly all of them reveal its labels, so prompts must not show them."""
        stated = {code: self._by_code[code] for code in codes}
        stages = [row["infarction_stadium1"], row["infarction_stadium2"]]
        found = {
            "statements": [
                {"code": code, "description": one.description, "likelihood": codes[code] or None, "groups": one.groups}
                for code, one in stated.items()
            ],
            "superclasses": [name for name in _SUPERCLASSES if any(s.superclass == name for s in stated.values())],
            "heart_axis": _AXES.get(row["heart_axis"], row["heart_axis"]),
            "infarction_stages": [stage for stage in stages if stage not in ("", "unknown")],
            "noise": {kind.replace("_", " "): row[kind].strip(" ,") for kind in _NOISES if row[kind].strip(" ,")},
            "extra_beats": row["extra_beats"],
            "pacemaker": bool(row["pacemaker"]),
        }
        always = {"fold": row["fold"], "validated_by_human": row["validated_by_human"].lower() in ("true", "1")}
        return {key: value for key, value in found.items() if value} | always
