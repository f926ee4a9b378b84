"""Settings that users type: frozen, typed, and strict about unknown keys."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from tsllm.schemas.errors import UserError, suggest

MAX_YAML_DEPTH = 50
MAX_YAML_CHARACTERS = 1_000_000  # with every alias written out

Terms = Literal["open", "restricted", "unknown"]
"""Whether data may be passed on."""

_PASTED_SPACES = re.compile(r"^[ \xa0-]+|[:,][ \xa0]+", re.MULTILINE)  # a web page gives no-break spaces
_HINTS = {"\t": " Indent with spaces, not tabs.", "`": " Remove the lines of backticks."}
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}(,[0-9]{3})+")


class Options(BaseModel):
    """The base class of all settings that users type.

    An instance is frozen, and an unknown key is an error that suggests the nearest known one.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key {key!r}. {suggest(str(key), cls.model_fields)}")
        return given

    @classmethod
    def parse(cls, given: object, where: str) -> Self:
        """Validate `given`, or raise a UserError that starts with `where` and names the key."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise UserError(f"{where}: {_explain(error)}") from error


def _explain(error: ValidationError) -> str:
    first = error.errors()[0]
    key = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"]).lstrip(".")
    if first["type"] == "missing":
        return f"the key {key!r} is required."
    if first["type"] == "value_error":
        reason = str(first["ctx"]["error"])
    elif first["type"] in ("model_type", "dict_type"):
        reason = f"expected keys and values, such as {{key: value}}, not {first['input']!r:.60}."
    else:
        reason = f"{first['msg'].replace('Input should', 'should', 1)}, not {first['input']!r:.60}."
    return f"{key}: {reason}" if key else reason


Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str | int | float) else given)
]
"""One name or a list of them."""


def among(choices: Collection[str]) -> AfterValidator:
    """Returns a validator for `Annotated[Names, among(...)]`, which accepts one or more of `choices`."""

    def check(names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names or [""]:
            if name not in choices:
                raise ValueError(f"{name!r} is unknown. {suggest(name, choices)}")
        return names

    return AfterValidator(check)


def _spelt_out(given: Any) -> Any:
    if isinstance(given, bool):
        raise ValueError(f"should be a number, not {given}.")
    if isinstance(given, str) and (short := re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]{1,9})?) ?([kKMBG])", given)):
        return Decimal(short[1]) * {"K": 10**3, "M": 10**6, "B": 10**9, "G": 10**9}[short[2].upper()]
    return given.replace(",", "") if isinstance(given, str) and _THOUSANDS.fullmatch(given) else given


Count = Annotated[int, BeforeValidator(_spelt_out), Field(ge=1, le=10**15)]
"""A positive number, also written like 10,000, 50k, 1.5M or 27B."""


def _ascending(bounds: tuple[int, int]) -> tuple[int, int]:
    if bounds[0] > bounds[1]:
        raise ValueError(f"give the smaller number first, as in [{bounds[1]}, {bounds[0]}].")
    return bounds


def _pair(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else (given, given)


def at_least(least: int, most: int = 1 << 24) -> AfterValidator:
    """Returns a validator for `Annotated[Range, at_least(1)]`, which bounds both ends of the range."""

    def check(bounds: tuple[int, int]) -> tuple[int, int]:
        if bounds[0] < least or bounds[1] > most:
            raise ValueError(f"should be from {least} to {most:,}.")
        return bounds

    return AfterValidator(check)


Range = Annotated[tuple[int, int], BeforeValidator(_pair), AfterValidator(_ascending)]
"""One number, or the least and the greatest."""


def parse_yaml(text: str, where: str) -> Any:
    """Parses YAML 1.2, in which `no` stays a word and a repeated key is an error."""
    from ruamel.yaml import YAML  # slow to import, and a program that only reads data has no use for it
    from ruamel.yaml.error import MarkedYAMLError, YAMLError

    if len(text) > MAX_YAML_CHARACTERS:
        raise UserError(f"{where} has more than {MAX_YAML_CHARACTERS:,} characters, which is the limit for YAML.")
    text = _PASTED_SPACES.sub(lambda found: found[0].replace("\xa0", " "), text)
    try:
        _check_yaml_limits(text, where)
        return YAML(typ="safe", pure=True).load(text)
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1
        problem = str(error.problem).split(" with value")[0]
        hint = "".join(advice for character, advice in _HINTS.items() if repr(character) in problem)
        raise UserError(f"{where}, line {line}: not valid YAML: {problem}.{hint}") from error
    except (YAMLError, TypeError, ValueError) as error:
        raise UserError(f"{where}: not valid YAML: {str(error).splitlines()[0]}.") from error


def parse_phrases(text: str) -> Any:
    """Parses one of tsllm's own YAML files of phrases, in which every value is text.

    These are long and need no limits, so libyaml reads them, 25 times as fast as `parse_yaml` would.
    """
    import yaml

    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))


@dataclass
class _Extent:
    """The size and the depth of a YAML value, with its aliases written out."""

    characters: int
    depth: int


def _check_yaml_limits(text: str, where: str) -> None:
    """Works on the parser's events, which come one by one, so that no value has to be built first."""
    from ruamel.yaml import YAML, events

    anchors: dict[str | None, _Extent] = {}
    unclosed: list[_Extent] = []
    total = 0
    for event in YAML(typ="safe", pure=True).parse(text):
        place = f"{where}, line {event.start_mark.line + 1}"
        if isinstance(event, events.CollectionEndEvent):
            unclosed.pop()
        if not isinstance(event, events.NodeEvent):
            continue
        if isinstance(event, events.AliasEvent):
            value = anchors.get(event.anchor, _Extent(0, 0))  # loading reports an unknown alias
            if any(value is outer for outer in unclosed):
                raise UserError(f"{place}: the alias *{event.anchor} stands inside the value that it names.")
        elif isinstance(event, events.ScalarEvent):
            value = anchors[event.anchor] = _Extent(len(event.value) + 1, 0)
        else:
            value = anchors[event.anchor] = _Extent(1, 1)
        total += value.characters
        for levels, outer in enumerate(reversed(unclosed), 1):
            outer.characters += value.characters
            outer.depth = max(outer.depth, levels + value.depth)
        if len(unclosed) + value.depth > MAX_YAML_DEPTH:
            raise UserError(f"{place}: values are nested more than {MAX_YAML_DEPTH} deep, which is the limit.")
        if total > MAX_YAML_CHARACTERS:
            raise UserError(f"{place}: aliases expand to more than {MAX_YAML_CHARACTERS:,} characters, the limit.")
        if isinstance(event, events.CollectionStartEvent):
            unclosed.append(value)
