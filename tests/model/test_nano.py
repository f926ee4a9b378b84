"""The model that ships with tsllm."""

import csv
import io

import numpy as np
import pytest
from typer.testing import CliRunner

from tsllm.cli.main import app
from tsllm.model.files import find_model, read_config
from tsllm.model.repertoire import Repertoire
from tsllm.model.training.preset import Stage, load_preset
from tsllm.pipelines.recipes import builtin_recipes
from tsllm.schemas.checkpoint import History
from tsllm.schemas.options import parse_yaml
from tsllm.schemas.storage import locate

FOLDER = find_model("nano")
STEPS = np.arange(300)
WEEK = np.array([0, 5, 7, 6, 20, 35, -15])


def tsllm(*arguments):
    done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0
    return done.stdout


def table(tmp_path, **columns):
    noise = np.random.default_rng(0)
    values = np.stack([one + noise.normal(size=len(one)) for one in columns.values()], axis=1)
    rows = [[np.datetime64("2023-01-01") + day, *row] for day, row in enumerate(values.round(2))]
    text = "".join(",".join(map(str, row)) + "\n" for row in [["date", *columns], *rows])
    (tmp_path / "table.csv").write_text(text.replace("nan", ""))
    return tmp_path / "table.csv"


def test_it_fits_in_16_megabytes():
    assert sum(file.stat().st_size for file in FOLDER.iterdir()) <= 16_000_000


def test_the_preset_and_the_recipe_are_those_that_made_it():
    preset, stages = load_preset("nano"), History.read(locate(FOLDER)).stages
    assert read_config(FOLDER, "nano").model == preset.model
    for stage in stages[:3]:
        assert Stage.parse(stage.settings, "nano") == preset.stage(stage.name)
    assert Stage.parse(stages[-1].settings, "nano") == load_preset("nano-quiz").stage("finetune")
    for stage, name in zip(stages[-2:], ("nano", "nano-quiz"), strict=True):
        corpus, recipe = stage.corpus, parse_yaml(builtin_recipes()[name], name)
        assert [part.name for part in corpus.parts] == [part["name"] for part in recipe["parts"]]
        assert {part.terms for part in corpus.parts} == {"open"}
        assert set(corpus.holdout) == {"gift_eval", "context_is_key", "time_series_exam"}


@pytest.fixture
def weekly_errors(tmp_path):
    steps = np.arange(340)
    truth = 100 + 0.1 * steps + WEEK[steps % 7]
    printed = tsllm("forecast", table(tmp_path, units=truth[:300]), "--model", "nano", "--horizon", 40)
    forecast = [float(row["forecast"]) for row in csv.DictReader(io.StringIO(printed))]
    return forecast - truth[300:]


def test_it_repeats_a_weekly_pattern(weekly_errors):
    assert weekly_errors.std() < 2  # the pattern's standard deviation is 15


@pytest.mark.xfail(strict=True, reason="it flattens a slow trend under a strong cycle, and misses by 2.1")
def test_it_forecasts_a_weekly_pattern_on_a_trend(weekly_errors):
    assert np.abs(weekly_errors).mean() < 2


def test_it_forecasts_counts_in_whole_numbers(tmp_path):
    counts = np.random.default_rng(0).poisson(2, 200)
    (tmp_path / "counts.csv").write_text("units\n" + "\n".join(map(str, counts)))
    printed = tsllm("forecast", tmp_path / "counts.csv", "--model", "nano", "--horizon", 1)
    (row,) = csv.DictReader(io.StringIO(printed))
    assert all(float(value).is_integer() for name, value in row.items() if name.startswith("q0."))
    assert [float(row[name]) for name in ("q0.2", "forecast", "q0.9")] == [1, 2, 4]  # the Poisson distribution's own


def test_it_answers_for_each_column_and_says_what_it_was_asked(tmp_path):
    falling = np.where(STEPS % 50 == 7, np.nan, 90 - 0.1 * STEPS)
    file = table(tmp_path, up=50 + 0.1 * STEPS, down=falling, flat=np.full(300, 20.0))
    assert tsllm("ask", "nano", file, "Are sales going up?").splitlines() == [
        "What is the overall direction of the series?",
        "up: Upward.",
        "down: Downward.",
        "flat: No clear trend.",
    ]


def test_it_compares_the_scales_of_two_series_by_their_names(tmp_path):
    file = table(tmp_path, calm=50 + WEEK[STEPS % 7], wild=200 + 4 * WEEK[STEPS % 7])
    assert tsllm("ask", "nano", file, "Which is more variable?").splitlines()[1] == "wild."


def test_it_declines_a_question_that_it_does_not_know(tmp_path):
    printed = tsllm("ask", "nano", table(tmp_path, x=STEPS), "Is this good?", "--choice", "yes", "--choice", "no")
    assert printed.startswith("That is outside what I know.")


@pytest.mark.parametrize(
    ("values", "reply"),
    [
        (np.arange(10.0), "x: That takes 32 to 1,200 steps, and there are 10."),
        (np.arange(2000.0), "x: That takes 32 to 1,200 steps, and there are 2,000. Use --last N."),
        (np.where(STEPS % 2 == 1, STEPS, np.nan)[1:], "x: I cannot tell. 50% of the values are missing."),
    ],
)
def test_it_declines_a_series_unlike_those_that_it_has_seen(tmp_path, values, reply):
    file = table(tmp_path, x=values, y=np.arange(len(values)))
    assert tsllm("ask", "nano", file, "Trend?").splitlines()[1] == reply


def test_each_known_question_is_matched_to_itself():
    repertoire = Repertoire.read(FOLDER)
    assert [repertoire.match(known.text) for known in repertoire.questions] == list(repertoire.questions)


@pytest.mark.parametrize(
    "question",
    ["When did the level shift?", "What is the maximum?", "Why is it rising?", "Should I buy?", "Write a haiku."],
)
def test_figures_causes_and_other_subjects_match_no_question(question):
    assert Repertoire.read(FOLDER).match(question) is None
