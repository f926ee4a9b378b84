import numpy as np
import pytest
from typer.testing import CliRunner

from tsllm.analysis.verification import verify_answers
from tsllm.cli.main import app
from tsllm.pipelines.tasks.describing import voice
from tsllm.schemas.errors import UserError

from support import ROOT, blocks, part, walks, write_tsf


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.fixture
def parts(tmp_path):
    source = write_tsf(tmp_path / "walks.tsf", walks(6))
    return [part(kind, source, kind, examples=30) for kind in ("description", "generation", "forecasting")]


def test_every_citation_is_recomputed_from_the_shards(build, parts):
    corpus = build(*parts)
    reports = verify_answers(corpus)
    assert reports["description"].cited_examples == reports["description"].examples > 25
    assert (reports["generation"].cited_examples, reports["forecasting"].cited_examples) == (30, 0)
    assert all(report.agree == report.citations for report in reports.values())
    assert "No citation disagrees" in run("verify", corpus, "--answers").output


def test_a_planted_disagreement_is_caught(build, parts, monkeypatch):
    honest = voice.format_number

    def inflated(value, *arguments, **options):
        return honest(value * 1.1 if isinstance(value, float) else value, *arguments, **options)

    monkeypatch.setattr(voice, "format_number", inflated)
    corpus = build(parts[0])
    monkeypatch.undo()
    result = run("verify", corpus, "--answers")
    assert "is whole" in result.output and ", but it is " in result.output
    assert isinstance(result.exception, UserError) and "disagree" in str(result.exception)


def test_a_corpus_without_citations_says_so():
    corpus = next((ROOT / "tests/stored").rglob("manifest.json")).parent
    assert "nothing to recompute" in run("verify", corpus, "--answers").output


def test_describe_tells_a_table_and_draws_it(tmp_path, monkeypatch):
    days = np.arange("2023-01-02", "2023-05-22", dtype="datetime64[D]")
    noise = np.random.default_rng(0).normal(size=(2, len(days)))
    visits = (500 - 200 * (np.arange(len(days)) % 7 >= 5) + 10 * noise[0]).round()
    visits[72] = 1500
    rows = [f"{day},{count:.0f},{other:.2f}" for day, count, other in zip(days, visits, noise[1], strict=True)]
    (tmp_path / "shop.csv").write_text("\n".join(["date,visits,other", *rows]))
    monkeypatch.chdir(tmp_path)
    said = run("describe", "shop.csv", "--values", "visits", "--plot").stdout
    assert "eekend" in said and "15 March" in said and "1,500" in said and "other" not in said.split()
    assert (tmp_path / "shop.description.png").read_bytes().startswith(b"\x89PNG")
    assert "|cycle(x, 7)}" in run("describe", "shop.csv", "--citations").stdout
    assert "1,500" not in run("describe", "shop.csv", "--last", 28).stdout


@pytest.mark.parametrize("page", ["docs/reference/expressions.md", "docs/reference/descriptions.md"])
def test_the_manuals_examples_run(page):
    for code in blocks(page, "python"):
        if "@function" not in code:  # which would change the list of functions for other tests
            exec(code, {})
