from tsllm.model.serving.app import create_app

from how_to import run_page
from serving_support import running


def test_the_guide_gets_an_answer_and_a_forecast():
    with running(create_app("nano", "nano")) as url:
        started = {"tsllm serve nano\n": "", "http://127.0.0.1:8000/v1": url}
        _, names = run_page("docs/how-to/ask-over-http.md", replace=started)
    assert names["reply"].choices[0].message.content.endswith("orders: Upward.")
    assert len(names["rows"]) == 7 and abs(names["rows"][0]["forecast"] - 221) < 5
