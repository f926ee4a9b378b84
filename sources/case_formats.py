"""The file formats of the UCR and UEA archives: one labelled case on each line."""

import re
from collections.abc import Iterator
from typing import Any

from tsllm.schemas.errors import UserError, excerpt
from tsllm.sources.lines import Line, read_header

Case = tuple[str | None, list[list[bytes]]]  # the label, and the cells of each channel

_STAMPED_VALUE = re.compile(rb"\([^()]*,([^(),]*)\)")


def read_layout(lines: Iterator[Line], suffix: str) -> dict[str, Any]:
    """Reads the header, if the format has one, and returns how to split a row."""
    if suffix == ".ts":
        tags = dict(read_header(lines, ".ts"))
        switched_on = {tag for tag, value in tags.items() if value.lower().startswith("true")}
        return {
            "format": "ts",
            "stamped": "timestamps" in switched_on,
            "labelled": bool({"classlabel", "targetlabel"} & switched_on),
            "regression": "targetlabel" in switched_on,
            "declared": tags.get("classlabel", "").split()[1:],
        }
    if suffix == ".arff":
        attributes = [value for tag, value in read_header(lines, ".arff") if tag == "attribute"]
        if len(attributes) < 2:
            raise UserError("an .arff file needs attributes for the values and for the class.")
        nominal = re.match(r"[^{]*\{(.*)\}", attributes[-1])
        return {
            "format": "relational" if attributes[0].lower().endswith("relational") else "arff",
            "regression": not nominal and not attributes[-1].lower().endswith("string"),
            "declared": [_unquote(label) for label in nominal[1].split(",")] if nominal else [],
        }
    return {"format": "delimited", "regression": False, "declared": []}


def split_case(line: Line, layout: dict[str, Any]) -> Case:
    """Splits a line into its label and the cells of each channel, as `layout` from `read_layout` says."""
    text = line.text
    match layout["format"]:
        case "delimited":
            label, *cells = text.split(_separator(text))
            return plain_label(label.decode(errors="replace").strip()), [cells]
        case "arff":
            *cells, label = text.split(b",")
            return _unquote(label.decode(errors="replace")), [cells]
        case "relational":
            values, quote, label = text[1:].partition(text[:1])
            if text[:1] not in b"'\"" or not quote:
                raise UserError(f"line {line.number}: the values are not in quotes. The file may be cut short.")
            channels = [channel.split(b",") for channel in values.split(b"\\n") if channel]
            return _unquote(label.decode(errors="replace").strip(", ")), channels
    return _split_ts(line, layout)


def _separator(text: bytes) -> bytes | None:
    """None stands for any white space."""
    if b"," in text:
        return b","
    return b"\t" if b"\t" in text else None


def _split_ts(line: Line, layout: dict[str, Any]) -> Case:
    values, label = line.text, None
    if layout["labelled"]:
        values, _, tail = values.rpartition(b":")
        if not values or not tail or b"," in tail:
            raise UserError(f"line {line.number} has no label after its last colon. The file may be cut short.")
        label = tail.decode(errors="replace").strip()
    if layout["stamped"]:  # a time can hold colons, so channels part only between brackets
        return label, [_STAMPED_VALUE.findall(channel) for channel in re.split(rb"(?<=\))\s*:", values)]
    return label, [channel.split(b",") for channel in values.split(b":")]


def check_label(label: str, declared: set[str], line: Line) -> None:
    """Raises an error if the header declares classes and this label is not among them."""
    if declared and plain_label(label).lower() not in declared:
        raise UserError(
            f"line {line.number}: the label {excerpt(label)} is not in the header. The file may be cut short."
        )


def plain_label(label: str) -> str:
    """Writes a whole number plainly, so that `1.0000000e+00` is the class `1`."""
    try:
        return str(int(float(label))) if float(label).is_integer() else label
    except ValueError:
        return label


def _unquote(text: str) -> str:
    return text.strip().strip("'\"")
