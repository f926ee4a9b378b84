import json
import re
import shutil
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from tsllm import pipelines
from tsllm.pipelines.publishing.report.balance import Balance
from tsllm.pipelines.publishing.report.plots import HEIGHT, WIDTH, plot
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Series

from labelled_support import write_ptbxl
from sharing_support import edit_manifest, synthetic
from support import examples, part, run_tsllm
from texts_support import weekdays, write_headlines, write_news_stocks

HEADLINE = "<script>document.title='ran'</script><img src=//127.0.0.1:1/x.png> & co"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, tokenizer):
    folder = tmp_path_factory.mktemp("report")
    news = write_news_stocks(folder / "news", days=300)
    write_headlines(
        folder / "news", [[HEADLINE, f"{day} 10:30:00-05:00", "ACME"] for day in weekdays("2012-01-02", 300)]
    )
    parts = [
        part("news", {"kind": "news_stocks", "terms": "restricted", **news}, "contextual_forecasting", examples=12),
        part("ecg", {"kind": "ptbxl", **write_ptbxl(folder / "ptb-xl")}, "classification"),
        synthetic("sums", 40, "foundations"),
        synthetic("asked", 60, "grounded_qa"),
    ]
    pipelines.build({"tokenizer": tokenizer, "parts": parts}, folder / "corpus", workers=1, progress=False)

    def add_history(manifest):
        work = {"replies": 8, "accepted": 6, "rejected": {"wrong number": 2}, "cost": 1.5}
        work |= {"repaired": 3, "citations": 40, "unverifiable": 5}
        manifest["parts"][2]["units"][0]["teachers"] = {"big": work}
        shares = {"large": {"possible": 900, "examples": 30}, HEADLINE: {"possible": 100, "examples": 10}}
        manifest["parts"][2]["datasets"] = shares
        manifest["parts"][2]["dropped"] = {"matches held-out data": 1234}
        manifest["parts"][2]["removed"] = [{"record": HEADLINE, "channel": None, "reason": "copy", "matched": "m4/H1"}]

    edit_manifest(folder / "corpus", add_history)
    return folder / "corpus"


def section(page, name):
    html = re.search(rf'<section id="{name}">(.*?)</section>', page, re.DOTALL)[1]
    return " ".join(re.sub(r"<[^>]+>", " ", html).split())


def points(path):
    """The runs of a path, as absolute points."""
    runs = [np.array(re.findall(r"-?\d+", run), dtype=int).reshape(-1, 2) for run in path.split("M")[1:]]
    return [run.cumsum(axis=0)[1:].tolist() for run in runs]


def test_the_page_has_the_figures_of_the_manifest(corpus):
    page, figures = pipelines.report(corpus).read_text("utf-8"), pipelines.stats(corpus)
    for name, row in [("Total All All", figures["total"]), ("ecg ECG classification", figures["parts"]["ecg"])]:
        cells = "{total_tokens:,} {response_tokens:,} {text_tokens:,} / {series_tokens:,} {examples:,}".format(**row)
        assert f"{name} {cells}" in section(page, "tokens")
    share = figures["parts"]["news"]["total_tokens"] / figures["total"]["total_tokens"]
    assert f"Finance {share:.1%}" in section(page, "mixture")
    assert "matches held-out data 1,234" in section(page, "drops") and "copy m4/H1" in section(page, "holdout")
    assert "sums big 8 6 3 0 40 5 25.0% wrong number: 2 0 / 0 1.50" in section(page, "teachers")
    assert all(f"· {task} · train" in section(page, "part-3") for task in ("to_text", "from_text", "statistics"))
    assert "<script" not in page and str(corpus.parent) not in page
    assert pipelines.verify(corpus) == []


def test_the_page_shows_the_balance_of_datasets_families_labels_and_wordings(corpus):
    page = pipelines.report(corpus).read_text("utf-8")
    assert "sums 2 datasets large 75.0%" in section(page, "datasets")
    rows = examples(corpus, "asked", "train")
    families = Counter(turn["family"] for row in rows for turn in [row.meta, *row.meta.get("follow_ups", [])])
    assert f"asked: {families.total()} questions in {len(families)} families" in section(page, "answers")
    for family, count in families.items():
        assert f" {family} {count / families.total():.1%}" in section(page, "answers")
    rows = examples(corpus, "ecg", "train")
    labels = Counter(label for row in rows for label in row.meta["labels"])
    assert f"{rows[0].dataset} {len(labels)} " in section(page, "answers")
    assert f" {max(labels.values()) / labels.total():.0%}" in section(page, "answers").partition("ecg: labels")[2]
    wordings = Counter(row.meta["template"] for row in rows)
    cells = f"{len(rows)} {len(wordings)} {max(wordings.values()) / len(rows):.1%}"
    assert f"ecg classification {cells}" in section(page, "wordings")


def test_texts_that_differ_only_in_their_numbers_count_as_one():
    balance = Balance()
    for prompt, answer in [("Mean of 3?", "up"), ("Mean of -1,024.5?", "up"), ("Sum?", "down"), ("Sum?", "up")]:
        meta = json.dumps({"family": "trend", "answer_class": answer})
        messages = [{"role": "user", "content": [{"text": prompt}, {"text": None}]}]
        balance.add("d", "t", meta, pa.scalar(messages))
    assert balance.families == {"trend": {"up": 3, "down": 1}}
    assert (balance.tasks["t"].distinct_prompts, balance.tasks["t"].distinct_answers) == (2, None)


def test_without_examples_the_page_holds_no_data(corpus, tmp_path):
    page = pipelines.report(corpus, tmp_path / "figures.html", examples=0).read_text("utf-8")
    assert "<svg" not in page and "<article" not in page


def test_restricted_rows_are_shown_only_on_request(corpus, tmp_path):
    def gallery_of_news(**options):
        page = pipelines.report(corpus, tmp_path / "report.html", **options).read_text("utf-8")
        assert "classification · train" in section(page, "part-2")
        return section(page, "part-1")

    by_default = gallery_of_news()
    assert "ACME" not in by_default and "may not be passed on" in by_default
    assert "ACME" in gallery_of_news(examples=1)


def test_the_report_replaces_no_other_kind_of_file_and_names_a_damaged_part(corpus, tmp_path):
    with pytest.raises(UserError, match=r"ends in \.html"):
        pipelines.report(corpus, corpus / "manifest.json")
    copy = shutil.copytree(corpus, tmp_path / "copy")
    next(copy.glob("ecg/train/*")).write_bytes(b"PAR1")
    with pytest.raises(UserError, match=r"part 'ecg'.*tsllm verify"):
        pipelines.report(copy)


def test_a_forecast_starts_where_its_history_ends():
    history, target = Series("y", np.arange(7.0)), Series("y", np.array([7.0, 8.0]), offset=7, scale_from=0)
    drawn = plot(target, [history, target])
    [context], [line] = points(drawn.context), points(drawn.line)
    assert context[0] == [0, HEIGHT] and context[-1] == line[0] and line[-1] == [WIDTH, 0]
    assert (drawn.origin, drawn.low, drawn.high) == (0.75, "0", "8")


def test_an_imputation_lies_in_the_gap_that_it_fills():
    masked = Series("y", np.array([0, 1, np.nan, np.nan, 4]), offset=10)
    drawn = plot(Series("y", np.array([2.0, 3.0]), offset=12, scale_from=0), [masked])
    assert points(drawn.context) == [[[0, 400], [1000, 300]], [[4000, 0]]]
    assert points(drawn.line) == [[[2000, 200], [3000, 100]]] and drawn.origin is None


def test_a_long_series_keeps_its_spike():
    values = np.zeros(100_001)
    values[50_000] = 1
    [line] = points(plot(Series("y", values), []).line)
    assert [WIDTH // 2, 0] in line and len(line) <= 2002


@pytest.mark.parametrize("values", [[], [np.nan] * 3, [5.0], [5.0, 5.0], [-1.7e308, 1.7e308], [1e9, 1e9 + 1]])
def test_odd_series_stay_inside_the_plot(values):
    drawn = plot(Series("y", np.array(values)), [])
    flat = [point for run in points(drawn.line) for point in run]
    assert len(flat) == np.isfinite(values).sum() and all(0 <= x <= WIDTH and 0 <= y <= HEIGHT for x, y in flat)
    assert (drawn.high != drawn.low) == (len(set(np.nan_to_num(values))) > 1)


@pytest.mark.slow
def test_in_a_browser_the_page_is_silent_fits_and_shows_markup_as_text(corpus, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    file = tmp_path / "report.html"
    assert run_tsllm("report", corpus, "--out", file, "--examples", 3).stdout.strip() == str(file)
    with playwright.sync_playwright() as driver:
        offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
        browser = driver.chromium.launch(executable_path=chromium, args=offline)
        for width in (1280, 375):
            page, events = browser.new_page(viewport={"width": width, "height": 800}), []
            for event in ("console", "pageerror", "request", "dialog"):
                page.on(event, lambda what, events=events: events.append(getattr(what, "url", what)))
            page.goto(file.as_uri(), wait_until="networkidle")
            assert events == [file.as_uri()]
            assert page.title() != "ran" and page.locator("script, img").count() == 0
            assert HEADLINE in page.inner_text("#part-1") and HEADLINE in page.inner_text("#holdout")
            assert page.evaluate("document.documentElement.scrollWidth") <= width
            leads = [lead.bounding_box() for lead in page.locator("#part-2 article").first.locator("svg").all()]
            assert len(leads) == 12 and all(box["width"] > 0.65 * width and box["height"] >= 48 for box in leads)
            assert len({box["x"] for box in leads}) == 1
        browser.close()
