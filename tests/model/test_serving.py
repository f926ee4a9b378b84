import asyncio
import http.client
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from string import ascii_lowercase

import numpy as np
import openai
import pandas as pd
import pytest
import requests
from typer.testing import CliRunner

from tsllm.cli.main import app as cli
from tsllm.model import TsLLM, forecast
from tsllm.model.forecasters import load_forecaster
from tsllm.model.serving import batching
from tsllm.model.serving.app import create_app
from tsllm.model.serving.forecasting import ForecastRequest, run_forecasts
from tsllm.schemas.errors import UserError

from forecasting_support import Level, write_sales
from model_support import random_model, wave
from serving_support import running
from support import ROOT

VALUES = wave(64).tolist()
MODEL = random_model()


@pytest.fixture(scope="module")
def url():
    with running(create_app(MODEL, "small", most_bytes=200_000)) as base:
        yield base


@pytest.fixture(scope="module")
def client(url):
    with openai.OpenAI(base_url=url, api_key="unused", max_retries=0) as opened:
        yield opened


def asking(text="Rising?", **series):
    parts = [{"type": "series", "series": {"values": VALUES} | series}, {"type": "text", "text": text}]
    return {"role": "user", "content": parts}


def test_the_openai_client_gets_the_answer_of_ask_whole_or_streamed(client):
    assert [model.id for model in client.models.list()] == [client.models.retrieve("small").id] == ["small"]
    messages = [asking(), {"role": "assistant", "content": "Yes."}, {"role": "user", "content": "Why?"}]
    request = {"model": "small", "messages": messages, "max_tokens": 12, "temperature": 0.7, "seed": 3}
    expected = MODEL.ask(VALUES, "Why?", earlier=[("Rising?", "Yes.")], max_tokens=12, temperature=0.7, seed=3)
    whole = client.chat.completions.create(**request)
    assert (whole.choices[0].message.content, whole.choices[0].finish_reason) == (expected, "length")
    *chunks, last = client.chat.completions.create(**request, stream=True, stream_options={"include_usage": True})
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == expected
    assert last.usage == whole.usage and whole.usage.completion_tokens == 12
    chosen = client.chat.completions.create(model="small", messages=[asking()], extra_body={"choices": ["up", "no"]})
    assert chosen.choices[0].message.content == MODEL.ask(VALUES, "Rising?", choices=["up", "no"])


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"messages": [{"role": "user", "content": "Hello"}]}, "no user message has a series"),
        ({"messages": [asking(), {"role": "user", "content": "x"}]}, "alternate"),
        ({"messages": [asking(values=[None, None])]}, "no value"),
        ({"messages": [asking(values=["high"])]}, "values.0: Input should be a valid number"),
        ({"messages": [asking(values=[1, 1e300])]}, "the limit is 1e"),
        ({"messages": [asking(values=[1] * 30_000)]}, "this model holds 512"),
        ({"messages": [asking(start="2024-01-01")]}, "needs a `freq`"),
        ({"messages": [asking(frequency="D")]}, "Did you mean 'freq'"),
        ({"messages": [asking("\ud8000\ud800")]}, "valid string"),
        ({"messages": [asking()], "n": 2}, "n: Input should be 1"),
        ({"messages": [asking()], "stop": ["."]}, "not supported"),
    ],
)
def test_a_bad_question_gets_a_reason(url, body, message, stream):
    response = requests.post(f"{url}/chat/completions", json=body | {"stream": stream})
    assert response.status_code == 400 and message in response.json()["error"]["message"]


def test_another_models_name_is_not_answered(client):
    with pytest.raises(openai.NotFoundError, match="has the model 'small'"):
        client.chat.completions.create(model="gpt", messages=[asking()])


def test_a_table_as_rows_or_columns_gets_the_forecast_of_its_file(url, tmp_path):
    table = pd.read_csv(write_sales(tmp_path / "data.csv", days=40))
    options = {"horizon": 7, "id": "store", "values": "units", "covariates": "price", "mode": "regress_first"}
    expected = forecast(tmp_path / "data.csv", MODEL, **options).to_pandas()
    rows = json.loads(table.to_json(orient="records"))
    for data in (rows, {name: [row[name] for row in rows] for name in table}):
        found = pd.DataFrame(requests.post(f"{url}/forecast", json={"data": data} | options).json()["forecasts"])
        pd.testing.assert_frame_equal(found.astype({"time": expected.time.dtype}), expected)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"data": {"x": VALUES}, "horizon": 5000}, "horizon"),
        ({"data": dict.fromkeys(ascii_lowercase, VALUES), "horizon": 4000}, "104,000 rows"),
        ({"data": VALUES, "horizon": 1}, "data: should be columns"),
        ({"data": {"x": VALUES}, "horizon": 1, "events": "log.csv"}, "unknown key 'events'"),
        ({"data": "sales.csv", "horizon": 1}, "should be columns"),
        ({"data": [{"x": 1}, {"y": 1}], "horizon": 1}, "row 2 has other keys"),
        ({"data": [], "horizon": 1}, "no rows"),
        ({"data": {"x": VALUES}, "horizon": 1, "mode": "best"}, "'best' is unknown"),
    ],
)
def test_a_bad_table_gets_a_reason(url, body, message):
    response = requests.post(f"{url}/forecast", json=body)
    assert response.status_code == 400 and message in response.json()["error"]["message"]


def test_a_large_request_is_refused_before_its_body_is_sent(url):
    connection = http.client.HTTPConnection(url.split("/")[2], timeout=60)
    headers = {"Content-Length": "1000000000", "Content-Type": "application/json"}
    connection.request("POST", "/v1/forecast", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()
    chunks = [b" " * 200_001]  # sent with no length
    assert (
        requests.post(f"{url}/forecast", data=iter(chunks), headers={"Content-Type": "application/json"}).status_code
        == 413
    )


def test_without_a_key_only_requests_to_a_loopback_name_are_answered(url):
    statuses = [requests.get(f"{url}/models", headers={"Host": host}).status_code for host in ("a.test", "[::1]:80")]
    assert statuses == [400, 200]


def test_a_key_is_asked_of_every_request_and_a_forecaster_does_not_chat():
    with running(create_app("naive", "naive", key="secret")) as url:
        for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Bearer é"}):
            assert requests.get(f"{url}/models", headers=headers).status_code == 401
        with openai.OpenAI(base_url=url, api_key="secret") as client, pytest.raises(openai.BadRequestError) as refusal:
            client.chat.completions.create(model="naive", messages=[asking()])
        assert "only forecasts" in str(refusal.value)


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_another_address_than_loopback_needs_a_key(host, monkeypatch):
    monkeypatch.setenv("TSLLM_API_KEY", " ")
    monkeypatch.setattr("socket.create_server", lambda *_, **__: pytest.fail("it tried to listen"))
    with pytest.raises(UserError, match="needs a key"):
        CliRunner().invoke(cli, ["serve", "naive", "--host", host], catch_exceptions=False)


def test_nano_declines_over_http_too():
    with running(create_app(TsLLM.from_pretrained("nano"), "nano")) as url:
        for extra in ({}, {"task": "qa"}, {"choices": ["yes", "no"]}):
            body = {"messages": [asking("Write a haiku.")]} | extra
            (choice,) = requests.post(f"{url}/chat/completions", json=body).json()["choices"]
            assert "outside what I know" in choice["message"]["content"]


def test_waiting_jobs_share_a_batch_and_a_bad_one_fails_alone(monkeypatch):
    monkeypatch.setattr(batching, "MOST_WAITING", 5)
    batches = []

    def invert(jobs):
        batches.append(list(jobs))
        return [1 / job for job in jobs]

    async def submit_all():
        with ThreadPoolExecutor(1) as thread:
            batcher = batching.Batcher(invert, thread)
            futures = [batcher.submit(job) for job in (1, 2, 0, 4, 5)]
            with pytest.raises(batching.Overloaded):
                batcher.submit(6)
            futures.pop().cancel()
            return await asyncio.gather(*futures, return_exceptions=True)

    one, half, error, quarter = asyncio.run(submit_all())
    assert batches[0] == [1, 2, 0, 4] and (one, half, quarter) == (1, 0.5, 0.25)
    assert isinstance(error, ZeroDivisionError)


def test_forecasts_of_different_clients_are_never_pooled():
    def job(seed):
        promotion = np.random.default_rng(seed).integers(2, size=60)
        data = {"y": [*(10 + seed * promotion[:-3]).tolist(), None, None, None], "promo": promotion.tolist()}
        return ForecastRequest(data=data, horizon=3, covariates="promo", pool=True, mode="regress_first").job()

    jobs, model = [job(1), job(30)], load_forecaster(Level())
    for own, together in zip(jobs, run_forecasts(model, jobs), strict=True):
        assert together.to_polars().equals(run_forecasts(model, [own])[0].to_polars())


@pytest.mark.slow
def test_concurrent_clients_get_the_answers_that_they_get_alone():
    command = [sys.executable, ROOT / "benchmarks/serving.py", "--seconds", "3"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0 and "0 errors, 0 different" in done.stdout, done.stdout + done.stderr
