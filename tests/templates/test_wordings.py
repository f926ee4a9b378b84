import pytest

from tsllm.schemas.errors import UserError
from tsllm.templates.wordings import builtin_wording, parse_wordings, series_mark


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
        ("{{ unit }}{{ signal }}", "prints `unit`, which this record lacks"),
        ("{{ signal }}{{ unit | upper }}", "prints `unit`, which this record lacks"),
        ("{{ signal ~ channel.unit }}", "prints `channel.unit`, which this record lacks"),
        ("{{ signal }}{{ '{a}'.format() }}", "'a'"),
        ("No series.", "must print each `signal` once"),
        ("{{ signal }}{{ signal }}", "must print each `signal` once"),
        ("{{ signal }}{{ horizon.__class__.__mro__ }}", "unsafe"),
        ("{{ signal }}{{ [1, 2] | random }}", "random"),
        (" \n", "is empty"),
    ],
)
def test_a_mistake_in_a_template_names_the_file_and_the_cause(source, message):
    with pytest.raises(UserError, match=f"own.jinja.*{message}"):
        render(source, 1, signal=series_mark(0), horizon=3, unit=None, channel={"title": "a", "unit": None})


def test_a_built_in_template_names_a_missing_field_too():
    fields = {"description": None, "channels": [{"title": None}]}
    with pytest.raises(UserError, match=r"prints `channel\.title`, which this record lacks"):
        builtin_wording("forecasting", "plain").render(fields, 0)


def doubled(expression, start="'x'"):
    loop = f"{{% for i in range(99) %}}{{% set n.a = {expression} %}}{{% endfor %}}"
    return f"{{% set n = namespace(a={start}) %}}{loop}{{{{ n.a }}}}"


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "50 nested calls"),
        ("{% for a in [1] recursive %}{{ loop([1]) }}{% endfor %}", "50 nested calls"),
        ("{{ 'x' * 10**10 }}", "10,000,000 characters"),
        ("{{ 10**10 * [1] }}", "10,000,000 characters"),
        ("{{ 'x' | center(10**10) }}", "10,000,000 characters"),
        ("{{ 'x'.ljust(10**10) }}", "10,000,000 characters"),
        ("{{ ('x' * 10**5) | replace('x', 'y' * 10**5) }}", "10,000,000 characters"),
        ("{% for a in range(99999) %}" + "text " * 999 + "{% endfor %}", "10,000,000 characters"),
        (doubled("n.a ~ n.a"), "10,000,000 characters"),
        (doubled("n.a + n.a"), "10,000,000 characters"),
        (doubled("[n.a, n.a]"), "250,000 steps"),
        (doubled("n.a * n.a", "3"), "1,000 digits"),
        ("{{ 9 ** (9 ** 9) }}", "1,000 digits"),
        ("{{ '%9999999999d' % 1 }}", "width of 1,000,000"),
        ("{{ '{:>9999999999}'.format(1) }}", "width of 1,000,000"),
        ("{% for a in range(99999) %}" * 3 + "{% endfor %}" * 3, "250,000 steps"),
        ("{% set r = range(9999) %}" + "{% for a in r %}" * 3 + "{% endfor %}" * 3, "250,000 steps"),
        ("{{ " + "(" * 5000 + "1" + ")" * 5000 + " }}", "nested too deeply"),
        ("{% for a in [1] %}" * 30 + "{% endfor %}" * 30, "nested too deeply"),
    ],
    ids=lambda value: value[:40],
)
def test_a_template_past_a_limit_is_refused(source, limit):
    with pytest.raises(UserError, match=f"own.jinja.*{limit}"):
        render(source)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("{% macro m(x) %}<{{ caller() }}{{ x }}>{% endmacro %}{% call m(2 * 3) %}a{% endcall %}", "<a6>"),
        ("{% filter upper %}a{{ 2 ** 3 }}{% endfilter %}{% set b | trim %} b {% endset %}{{ b }}", "A8b"),
        ("{% for k, v in {'a': 1, 'b': 2} | items %}{{ k }}{{ v }}/{{ loop.length }} {% endfor %}", "a1/2 b2/2"),
        (
            "{{ rows | map(attribute='n') | join(', ') }} {{ '%.1f' % 2.25 }} {{ '{:,}'.format(10**7) }}",
            "1, 2 2.2 10,000,000",
        ),
        (
            "{{ unit | default('none', true) }} {{ unit or '-' }}{{ unit if unit }} {{ (10**12) | round(2) }}",
            "none - 1000000000000",
        ),
    ],
)
def test_the_limits_leave_ordinary_templates_alone(source, text):
    assert render(source, unit=None, rows=[{"n": 1}, {"n": 2}]) == [text]
