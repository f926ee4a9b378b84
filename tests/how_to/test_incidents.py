import pytest

from event_support import write_metrics
from how_to import run_page

# The last lies in the test split, from 19:03 on the fourth day.
INCIDENTS = [
    *((200, 25, 0), (900, 30, 1), (1740, 20, 1), (2585, 25, 0), (2980, 35, 0)),
    *((3580, 15, 1), (4420, 30, 1), (4820, 30, 0), (5463, 24, 1)),
]


@pytest.fixture
def answers(tmp_path, tokenizer, monkeypatch):
    pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    write_metrics(tmp_path, INCIDENTS)

    def run(**changes):
        append = {"recipe.yaml": f"tokenizer: {tokenizer}\n"}
        printed, _ = run_page("docs/how-to/incidents.md", append=append, **changes)
        return [output.strip() for command, output in printed if command == "ask"]

    return run


def test_the_commands_run(answers):
    briefly = {"windows: 400": "windows: 4", "tokens=250k": "tokens=1000"}
    assert len(answers(replace=briefly, flags={"build": ["--workers=1"], "ask": ["--max-tokens=4"]})) == 2


@pytest.mark.slow
def test_the_model_names_an_incident_that_it_has_not_seen(answers):
    assert answers() == ["Database lock slowed all requests", "Nothing happened."]
