"""The cap and the per-minute limits."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import pairwise

import pytest

from tsllm.pipelines.teachers.exchange import Request
from tsllm.pipelines.teachers.options import Teacher
from tsllm.pipelines.teachers.rate_limiter import RateLimiter
from tsllm.pipelines.teachers.spending import Amount, Budget, Ledger
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import locate

from teacher_support import Raw, error

REQUEST = Request("", "x" * 500)  # the server says 520 tokens for each


def teacher(**options):
    return Teacher(name="a", kind="openai", model="m", **options)


def exhaust(connect, server, **options):
    with (
        closing(connect(server, max_tokens=100, price={"input": 1000, "output": 1000}, **options)) as client,
        pytest.raises(UserError, match=r"reached its cap.*run the same command again"),
    ):
        for reply in [client.start(REQUEST, attempt) for attempt in range(60)]:
            reply.result()


@pytest.mark.parametrize(("name", "each"), [("requests", 1), ("tokens", 520), ("cost", 0.52)])
def test_a_cap_holds_under_concurrency_and_over_runs_and_is_used_up(name, each, serve, connect):
    server = serve(delay=0.01)
    for allowed in (10, 10, 25):
        exhaust(connect, server, cap={name: allowed * each})
        assert allowed - (name != "requests") <= len(server.calls) <= allowed
    assert len({call.identity for call in server.calls}) == len(server.calls)


def test_failed_requests_count_and_those_that_may_be_billed_count_in_full(serve, connect, tmp_path):
    server = serve(lambda call, number: [error(500, "oops"), Raw(200, {}), None][number])
    with closing(connect(server, cache=tmp_path, max_tokens=100)) as client:
        client.ask(REQUEST, 1)
    assert Ledger(locate(tmp_path / "spending" / "fake")).total() == (3, REQUEST.most_tokens + 100 + 520, 0)


def test_the_cap_is_on_unless_the_recipe_sets_another():
    assert teacher().cap.model_dump() == {"requests": 10_000, "tokens": 10_000_000, "cost": 10}
    assert teacher(cap={"requests": 10**6}).cap.tokens is None


@pytest.mark.parametrize("place", ["disk", "bucket"])
def test_workers_that_share_only_a_folder_and_die_without_settling_stay_under_the_cap(place, tmp_path):
    folder, one = locate(tmp_path if place == "disk" else f"memory://{tmp_path.name}"), Amount(1, 10, 0)

    async def work():
        budget, sent = Budget(teacher(cap={"requests": 300}), folder, 4), 0
        with suppress(UserError):
            while sent < 50:
                await budget.reserve(one)
                sent += 1
                budget.settle(one, one)
        return sent

    with ThreadPoolExecutor(4) as threads:
        assert 300 - 8 * 3 <= sum(threads.map(lambda _: asyncio.run(work()), range(8))) <= 300


class Clock:
    now = 0.0

    def __call__(self):
        return self.now

    def send(self, limiter, tokens):
        while (delay := limiter.delay(tokens)) > 0:
            self.now += max(delay, 1e-6)
        return limiter.record(tokens)


def busiest_minute(turns, weigh):
    return max(sum(weigh(t) for t in turns if start.time <= t.time <= start.time + 60) for start in turns)


def test_requests_are_spread_evenly_over_a_minute():
    clock = Clock()
    limiter = RateLimiter(120, None, clock)
    turns = [clock.send(limiter, 1) for _ in range(300)]
    assert 114 <= busiest_minute(turns, lambda turn: 1) <= 120
    assert min(later.time - earlier.time for earlier, later in pairwise(turns)) >= 0.45


def test_tokens_that_a_reply_did_not_use_go_to_later_requests():
    clock, turns = Clock(), []
    limiter = RateLimiter(None, 10_000, clock)
    for _ in range(60):
        turns.append(clock.send(limiter, 2000))
        turns[-1].tokens = 500
    assert 8000 <= busiest_minute(turns, lambda turn: turn.tokens) <= 10_000


def test_workers_divide_the_limits(serve, connect):
    server = serve()
    limits = {"concurrency": 64, "requests_per_minute": 2400, "tokens_per_minute": 10**6}
    with closing(connect(server, workers=8, **limits)) as client:
        for attempt in range(4):
            client.ask(REQUEST, attempt)
        assert client.pool._clients["fake"].concurrency == 8
        assert server.calls[3].time - server.calls[0].time >= 0.3
        with pytest.raises(UserError, match="share of `tokens_per_minute` is 125,000"):
            client.ask(Request("", "x" * 130_000), 1)
