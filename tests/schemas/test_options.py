from typing import Annotated

import pytest

from tsllm.schemas.errors import UserError
from tsllm.schemas.options import Count, Options, Range, at_least, parse_yaml


class Settings(Options):
    size: Count = 1
    horizon: Annotated[Range, at_least(1)] = (1, 2)


@pytest.mark.parametrize(
    ("typed", "number"),
    [
        ("7", 7),
        ("10_000", 10**4),
        ("10,000", 10**4),
        ("1e6", 10**6),
        ("50k", 50_000),
        ("1.1M", 1_100_000),
        ("27B", 27e9),
    ],
)
def test_a_count_reads_as_people_type_it(typed, number):
    assert Settings.parse(parse_yaml(f"size: {typed}", "file"), "file").size == number


@pytest.mark.parametrize("typed", ["0", "-3", "1.5", "1,5", "true", "many", "0.0001k"])
def test_a_count_that_is_no_positive_whole_number_is_refused(typed):
    with pytest.raises(UserError, match="file: size: "):
        Settings.parse(parse_yaml(f"size: {typed}", "file"), "file")


def test_one_number_is_a_range_and_a_reversed_range_is_refused():
    assert Settings.parse({"horizon": 8}, "file").horizon == (8, 8)
    with pytest.raises(UserError, match=r"smaller number first, as in \[4, 8\]"):
        Settings.parse({"horizon": [8, 4]}, "file")


@pytest.mark.parametrize(
    ("text", "message"), [("a: 1\na: 2", "line 2.*duplicate key"), ("a:\n\tb: 1", "line 2.*spaces, not tabs")]
)
def test_bad_yaml_names_its_line(text, message):
    with pytest.raises(UserError, match=message):
        parse_yaml(text, "file")


def aliases(form, levels):
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} {form.replace('*', f'*a{n}')}\n" for n in range(levels))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 5000 + "]" * 5000, "nested more than 50 deep"),
        ("".join(" " * level + "a:\n" for level in range(1000)), "line 51: values are nested more than 50 deep"),
        (aliases("[*]", 2000), "nested more than 50 deep"),
        (aliases("[*, *, *, *, *, *, *, *, *]", 12), "line 7: aliases expand to more than 1,000,000 characters"),
        ("a: &a {b: *a}", r"the alias \*a stands inside"),
        ("1,2\n" * 300_000, "more than 1,000,000 characters"),
        ("? [[1]]\n: 2", "not valid YAML"),
    ],
    ids=["brackets", "indents", "chain", "bomb", "cycle", "table", "key"],
)
def test_yaml_past_a_limit_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        parse_yaml(text, "recipe.yaml")


def test_aliases_and_merges_within_the_limits_are_read():
    assert parse_yaml("a: &a {x: [1]}\nb: {<<: *a, y: *a}", "r")["b"] == {"x": [1], "y": {"x": [1]}}
