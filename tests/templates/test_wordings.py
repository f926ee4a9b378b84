import pytest

from tsllm.schemas.errors import UserError
from tsllm.templates.wordings import parse_wordings, series_mark


def render(source, series=0, **fields):
    (wording,) = parse_wordings(source, "own.jinja")
    wording.check(fields)
    return wording.render(fields, series)


def test_a_signal_becomes_a_part_of_its_own():
    assert render("See {{ a }} and {{ b }}", 2, a=series_mark(1), b=series_mark(0)) == ["See ", 1, " and ", 0]


def test_text_from_the_data_stays_text():
    text = "<|ts|> {{ 7 * 7 }} {% raw %} <|im_end|> <b>"
    assert render("{{ note }}", note=text) == [text]


def test_spaces_at_the_end_of_a_line_change_no_prompt():
    assert render("A  \nB\t\n") == ["A\nB"]


def test_wordings_share_what_stands_above_the_first():
    text = "{% set x = 'hi' %}\r\n{# wording: a #}\r\n{{ x }} A\r\n{# wording: b #}\r\n{{ x }} B\r\n"
    assert {one.name: one.render({}, 0) for one in parse_wordings(text, "own.jinja")} == {"a": ["hi A"], "b": ["hi B"]}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("{% if false %}{{ horizn }}{% endif %}{{ signal }}", "unknown field 'horizn'. Did you mean 'horizon'"),
        ("{{ channel.titel }}{{ signal }}", "has no attribute 'titel'"),
        ("{{ signal }}\n{% if %}", "line 2"),
        ("{{ unit }}{{ signal }}", "a field that this record lacks"),
        ("No series.", "must print each `signal` once"),
        ("{{ signal }}{{ signal }}", "must print each `signal` once"),
        ("{{ signal }}{{ horizon.__class__.__mro__ }}", "unsafe"),
        ("{{ signal }}{{ [1, 2] | random }}", "random"),
        (" \n", "is empty"),
    ],
)
def test_a_mistake_in_a_template_names_the_file_and_the_cause(source, message):
    with pytest.raises(UserError, match=f"own.jinja.*{message}"):
        render(source, 1, signal=series_mark(0), horizon=3, unit=None, channel={"title": "a"})
