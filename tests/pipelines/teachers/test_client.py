"""One teacher, through its real SDK, against a server that misbehaves."""

import base64
import json
import time
from contextlib import closing
from email.utils import formatdate

import google.auth
import google.auth.credentials
import numpy as np
import pytest
from google import genai

from tsllm.pipelines.teachers.cache import ReplyCache
from tsllm.pipelines.teachers.exchange import Reply, Request
from tsllm.pipelines.teachers.failures import http_failure
from tsllm.pipelines.teachers.options import Teacher
from tsllm.pipelines.teachers.plots import Plot
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import locate

from teacher_support import KINDS, Raw, Said, error

both = pytest.mark.parametrize("kind", KINDS)
REQUEST = Request("Be brief.", "What is it?")
ANSWER = "It is a recording."


def first(count, reply):
    return lambda call, number: reply if number < count else None


def sampling(call):
    return call.body.get("generationConfig", call.body)


@both
def test_a_request_has_its_vendors_sampling_the_key_and_a_limit(kind, serve, connect, key):
    server = serve()
    assert connect(server, kind, price={"input": 1, "output": 10}).ask(REQUEST, 1) == Reply(
        ANSWER, "complete", 500, 20, 7e-4
    )
    (call,) = server.calls
    settings = sampling(call)
    wanted = (0.7, 40) if kind == "openai" else (None, None)
    assert (settings.get("temperature"), settings.get("top_k", settings.get("topK"))) == wanted
    assert settings.get("max_tokens", settings.get("maxOutputTokens")) == 2048
    assert key in call.headers.get("x-goog-api-key", call.headers.get("authorization"))


@both
def test_a_plot_arrives_as_a_png(kind, serve, connect):
    server = serve()
    connect(server, kind).ask(Request("", "Look.", Plot(["cost $x^$"], [np.array([1.0, np.nan, 3.0])])), 1)
    body = server.calls[0].body
    if kind == "openai":
        image = base64.b64decode(body["messages"][1]["content"][1]["image_url"]["url"].partition(",")[2])
    else:
        image = base64.urlsafe_b64decode(body["contents"][0]["parts"][1]["inlineData"]["data"])
    assert image.startswith(b"\x89PNG")


PASSING = {
    "429": (error(429, "slow down"), "requests_per_minute"),
    "500": (error(500, "oops"), "Check the server"),
    "html": (Raw(502, b"<html>Bad gateway</html>"), "Check the server"),
    "time-out": (Raw(200, {}, delay=3), "timeout"),
    "cut": (Raw(None), "is running"),
    "not json": (Raw(200, b"{not json"), "base_url"),
    "empty": (Said(" "), "Check the server"),
    "no content": (Raw(200, {}), "base_url"),
    "a list": (Raw(200, [1]), "base_url"),
    "wrong types": (Raw(200, {"choices": [{"message": {"content": 7}}], "candidates": 7}), "base_url"),
}


@both
@pytest.mark.parametrize("fault", PASSING)
def test_a_passing_fault_is_retried_and_a_lasting_one_gives_one_line(kind, fault, serve, connect):
    reply, remedy = PASSING[fault]
    server = serve(lambda call, number: reply if number != 1 else None)
    client = connect(server, kind, retries=1, timeout=1 if fault == "time-out" else 60)
    assert client.ask(REQUEST, 1).text == ANSWER
    with pytest.raises(UserError, match=f"tried 2 times.*{remedy}") as caught:
        client.ask(REQUEST, 2)
    assert "\n" not in str(caught.value)
    assert len(server.calls) == 4  # so the SDK adds no retries of its own


PER_DAY = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProjectPerModel"}]}]
FINAL = {
    "401": (error(401, "Incorrect API key provided: sk-dummy-0123456789"), "Check the key in .*_API_KEY"),
    "gemini's bad key": (error(400, "API key not valid.", details=[{"reason": "API_KEY_INVALID"}]), "Check the key"),
    "openai's quota": (error(429, "You exceeded your current quota", type="insufficient_quota"), "quota is spent"),
    "gemini's quota": (error(429, "You exceeded your current quota", details=PER_DAY), "quota is spent"),
    "no model": (error(404, "no such model"), "`model`"),
    "redirect": (Raw(307, b"", (("Location", "/elsewhere"),)), "`base_url`"),
    "a long wait": (error(429, "later", (("Retry-After", "86400"),)), "asks to wait 86,400 s"),
}


@both
@pytest.mark.parametrize("fault", FINAL)
def test_a_final_fault_stops_at_once_without_showing_the_key(kind, fault, serve, connect, key):
    server = serve(lambda call, number: FINAL[fault][0])
    client = connect(server, kind)
    for attempt in (1, 2):
        with pytest.raises(UserError, match=FINAL[fault][1]) as caught:
            client.ask(REQUEST, attempt)
    assert len(server.calls) == 1
    assert key not in str(caught.value)


@both
def test_retry_after_holds_back_every_request(kind, serve, connect):
    server = serve(first(1, error(429, "slow down", (("Retry-After", "0.6"),))))
    client = connect(server, kind)
    early = client.start(REQUEST, 1)
    while not (server.calls and client.pool._clients["fake"]._limiter._resume > time.monotonic()):
        time.sleep(0.005)
    client.ask(REQUEST, 2)
    early.result()
    assert len(server.calls) == 3
    assert all(call.time >= server.calls[0].time + 0.6 for call in server.calls[1:])


def test_a_wait_is_also_read_from_a_date_and_from_geminis_details():
    assert 28 < http_failure(429, "", "", {"retry-after": formatdate(time.time() + 30)}).retry_after <= 30
    per_minute = str([{"quotaId": "GenerateRequestsPerMinute"}, {"retryDelay": "37s"}])
    failure = http_failure(429, "You exceeded your current quota", per_minute, {})
    assert (failure.cause, failure.retry_after) == ("rate", 37)


@both
@pytest.mark.parametrize("said", [Said(None, "blocked"), Said(None, "truncated"), Said("Half a", "truncated")])
def test_a_reply_that_is_no_answer_is_paid_for_once(kind, said, serve, connect):
    server = serve(lambda call, number: said)
    for _ in range(2):
        reply = connect(server, kind).ask(REQUEST, 1)
        assert (reply.text, reply.ending) == (said.text or "", said.ending)
    assert len(server.calls) == 1


def test_settings_that_an_endpoint_refuses_are_left_out_from_then_on(serve, connect):
    objections = {
        "top_k": "Unknown parameter: 'top_k'.",
        "max_tokens": "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
        "temperature": "'temperature' does not support 0.7 with this model.",
    }
    server = serve(
        lambda call, _: next((error(400, why) for name, why in objections.items() if name in call.body), None)
    )
    client = connect(server)
    assert [client.ask(REQUEST, attempt).text for attempt in (1, 2)] == [ANSWER] * 2
    assert len(server.calls) == 5
    assert server.calls[-1].body.keys() == {"model", "messages", "seed", "max_completion_tokens"}


def test_a_prompt_that_is_too_long_is_counted_and_asked_again_next_time(serve, connect):
    server = serve(first(1, error(400, "This model's maximum context length is 512 tokens. Lower max_tokens.")))
    assert [connect(server).ask(REQUEST, 1).ending for _ in range(2)] == ["prompt too long", "complete"]


def test_one_request_that_always_breaks_the_server_does_not_stop_the_others(serve, connect):
    server = serve(lambda call, _: error(500, "cannot parse") if call.prompt == "poison" else None)
    client = connect(server, retries=1)
    for attempt in range(10):
        client.ask(REQUEST, attempt)
    assert client.ask(Request("", "poison"), 1).ending == "server error"
    assert client.ask(REQUEST, 11).text == ANSWER
    server.script = None
    assert connect(server).ask(Request("", "poison"), 1).text == ANSWER


@pytest.mark.parametrize("fault", [error(503, "down"), Said("")])
def test_an_outage_stops_the_build_and_is_not_cached_as_a_reply(fault, serve, connect):
    server = serve(lambda call, number: fault if 10 <= number < 12 else None)
    server.probe = fault
    client = connect(server, retries=1)
    with pytest.raises(UserError, match=r"HTTP 503|an empty reply"):
        for attempt in range(11):
            client.ask(REQUEST, attempt)
    assert connect(server).ask(REQUEST, 10).text == ANSWER


def test_the_same_request_from_two_examples_is_sent_once(serve, connect):
    server = serve(delay=0.1)
    client = connect(server)
    assert len({reply.result() for reply in [client.start(REQUEST, 1) for _ in range(4)]}) == 1
    assert len(server.calls) == 1


def test_the_cache_needs_no_key_and_no_server_and_works_on_a_bucket(serve, connect, monkeypatch, tmp_path):
    bucket = f"memory://{tmp_path.name}/replies"
    connect(serve(), cache=bucket, server_id="mine").ask(REQUEST, 1)
    monkeypatch.delenv("OPENAI_API_KEY")
    moved = serve()
    assert connect(moved, cache=bucket, server_id="mine", api_key_env="OPENAI_API_KEY").ask(REQUEST, 1).text == ANSWER
    assert not moved.calls


def test_everything_that_changes_a_reply_changes_its_key_and_nothing_else_does():
    def key(request=REQUEST, attempt=1, **options):
        return request.key(
            Teacher(**{"name": "a", "kind": "openai", "model": "m", "max_tokens": 1024} | options), attempt
        )

    # Users' caches hold keys like this one.
    assert key() == "66fe2491871b31a33bc256a69e1cc0951214477825b165c1f05bca377dab4d88"
    changes = {"model": "n", "kind": "gemini", "temperature": 0, "top_k": None, "max_tokens": 9, "extra": {"top_p": 1}}
    others = [key(**{name: value}) for name, value in changes.items()]
    others += [key(attempt=2), key(base_url="http://127.0.0.1:1"), key(Request("", REQUEST.prompt))]
    others += [key(Request(REQUEST.system, REQUEST.prompt, Plot(["a"], [np.arange(n * 1.0)]))) for n in (2, 3)]
    assert len({key(), *others}) == len(others) + 1
    assert key(name="b", concurrency=1, cap={"requests": 1}, price={"input": 1, "output": 1}, timeout=1) == key()


STORED = {"format_version": 1, "text": "Yes.", "ending": "complete", "prompt_tokens": 1, "completion_tokens": 1}
DAMAGE = {
    "cut": '{"format_version": 1, "te',
    "nested": "[" * 100_000,
    "cost": json.dumps(STORED | {"cost": "much"}),
    "ending": json.dumps(STORED | {"cost": None, "ending": ["complete"]}),
    "tokens": json.dumps(STORED | {"cost": None, "prompt_tokens": 10**400}),
    "an outage": json.dumps(STORED | {"cost": None, "text": ""}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_reply_is_asked_again_and_a_newer_one_is_left_alone(damage, serve, connect, tmp_path):
    server = serve()
    connect(server).ask(REQUEST, 1)
    (file,) = (tmp_path / "replies").glob("*/*.json")
    file.write_text(DAMAGE[damage])
    assert connect(server).ask(REQUEST, 1).text == ANSWER
    file.write_text(json.dumps({"format_version": 2}))
    with pytest.raises(UserError, match="newer tsllm"):
        connect(server).ask(REQUEST, 1)
    assert len(server.calls) == 2


@both
def test_a_local_teacher_is_not_reached_through_a_proxy(kind, serve, connect, monkeypatch):
    server, proxy = serve(), serve()
    for name in ("http_proxy", "HTTP_PROXY"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{proxy.server_port}")
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with closing(connect(server, kind)) as client:
        client.ask(REQUEST, 1)
    assert (len(server.calls), len(proxy.calls)) == (1, 0)


def test_two_local_servers_with_one_model_name_share_no_reply(serve, connect):
    servers = [serve(lambda call, _: Said("First.")), serve(lambda call, _: Said("Second."))]
    assert [connect(server).ask(REQUEST, 1).text for server in servers * 2] == ["First.", "Second."] * 2
    assert [len(server.calls) for server in servers] == [1, 1]


def test_the_first_releases_local_replies_go_to_one_server_only(serve, connect, tmp_path):
    one, other = serve(), serve()
    key = REQUEST.key(Teacher(**one.teacher(server_id="local")), 1)
    ReplyCache(locate(tmp_path / "replies")).put(key, "m", Reply("Old.", "complete", 1, 1))
    assert [connect(server).ask(REQUEST, 1).text for server in (one, other, one)] == ["Old.", ANSWER, "Old."]
    assert not one.calls


def test_a_higher_limit_asks_again_for_truncated_replies_alone(serve, connect):
    server = serve(first(1, Said("Half a", "truncated")))
    requests = [Request("", "Say it.", subject=name) for name in "ab"]
    for limit, endings in [(10, ["truncated", "complete"])] * 2 + [(20, ["complete", "complete"])]:
        assert [connect(server, max_tokens=limit).ask(request, 1).ending for request in requests] == endings
    assert len(server.calls) == 3


@both
def test_thoughts_that_only_the_total_counts_are_paid_for(kind, serve, connect):
    choices = [{"message": {"content": "Yes."}, "finish_reason": "stop"}]
    candidates = [{"content": {"parts": [{"text": "Hm.", "thought": True}, {"text": "Yes."}]}, "finishReason": "STOP"}]
    body = {
        "choices": choices,
        "usage": {"prompt_tokens": 100, "completion_tokens": 2, "total_tokens": 902},
        "candidates": candidates,
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 2, "totalTokenCount": 902},
    }
    reply = connect(serve(lambda call, _: Raw(200, body)), kind, price={"input": 0, "output": 1000}).ask(REQUEST, 1)
    assert (reply.text, reply.completion_tokens, reply.cost) == ("Yes.", 802, 0.802)


@both
def test_a_service_tier_is_requested_and_shares_the_cache(kind, serve, connect):
    server = serve()
    for options in ({"service_tier": "flex"}, {}):
        connect(server, kind, **options).ask(REQUEST, 1)
    (call,) = server.calls
    assert call.body.get("service_tier", call.body.get("serviceTier")) == "flex"


def test_a_gemini_request_is_what_the_sdks_own_call_sends(serve, connect):
    safety = [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "BLOCK_NONE"}]
    extra = {"thinking_config": {"thinking_level": "low"}, "top_p": 0.9, "safety_settings": safety}
    server = serve()
    connect(server, "gemini", extra=extra, temperature=0.5, top_k=3, service_tier="flex").ask(REQUEST, 1)
    (ours,) = server.calls
    options = {"temperature": 0.5, "top_k": 3, "seed": sampling(ours)["seed"], "max_output_tokens": 2048}
    config = extra | options | {"system_instruction": REQUEST.system, "service_tier": "flex"}
    with genai.Client(api_key="dummy", http_options={"base_url": server.teacher("gemini")["base_url"]}) as client:
        client.models.generate_content(model="m", contents=REQUEST.prompt, config=config)
    assert (ours.path, ours.body) == (server.calls[1].path, server.calls[1].body)


class DummyAccount(google.auth.credentials.Credentials):
    def refresh(self, request):
        self.token = "dummy-token"


def test_vertex_signs_with_the_default_account_and_sends_no_key(serve, connect, monkeypatch, key):
    monkeypatch.setattr(google.auth, "default", lambda scopes: (DummyAccount(), None))
    server = serve()
    assert connect(server, "gemini", vertex={"project": "p"}, service_tier="flex").ask(REQUEST, 1).text == ANSWER
    (call,) = server.calls
    assert call.path.endswith("/projects/p/locations/global/publishers/google/models/m:generateContent")
    assert call.headers["authorization"] == "Bearer dummy-token"
    assert call.headers["x-vertex-ai-llm-shared-request-type"] == "flex"
    assert key not in str(call.headers)


def test_vertex_without_an_account_says_how_to_sign_in(serve, connect, monkeypatch):
    def none(scopes):
        raise google.auth.exceptions.DefaultCredentialsError

    monkeypatch.setattr(google.auth, "default", none)
    with pytest.raises(UserError, match=r"no Google credentials.*gcloud auth application-default login"):
        connect(serve(), "gemini", vertex={"project": "p"}).ask(REQUEST, 1)
