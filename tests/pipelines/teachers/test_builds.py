"""Whole builds with a teacher: what they cost, what they keep, and how they stop."""

import json
import logging
import pickle
import re
import shutil
import signal
import subprocess
import threading
import time
from collections import Counter

import pytest

from tsllm import pipelines
from tsllm.analysis import check_example
from tsllm.pipelines.recipe import load_recipe
from tsllm.pipelines.teachers import checker
from tsllm.pipelines.teachers.checks import Verdict
from tsllm.schemas.errors import UserError

from support import ROOT, TSLLM, examples, manifest_of, part, run_tsllm, text_of
from teacher_support import KINDS, Raw, Said, error, write_series


@pytest.fixture
def questions(tmp_path):
    write_series(tmp_path / "data" / "a.csv")

    def make(count=12, folder="data", **options):
        source = {"kind": "table", "path": tmp_path / folder}
        return part("qa", source, {"kind": "open_qa", "length": [32, 64], **options}, examples=count)

    return make


def repeats(server):
    return len(server.calls) - len({call.identity for call in server.calls})


def rows(corpus):
    return [(example.id, example.messages, example.meta) for example in examples(corpus)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_build_finishes_through_every_kind_of_bad_reply_and_counts_them(kind, serve, build, questions):
    faults = [error(429, "slow"), error(500, "oops"), Raw(200, {}, delay=3), Raw(200, b"<html>"), Raw(None)]
    faults.append(Said(""))
    bad = {
        "blocked": Said(None, "blocked"),
        "truncated": Said("It goes", "truncated"),
        "refusal": Said("I'm sorry, I can't help with that."),
        "speaks of an image": Said("The plot shows a wave."),
        "false citation": Said("Its mean is {9000|mean(x)}."),
    }
    script = [*faults, *bad.values()]
    server = serve(lambda call, number: script[number // 2] if number % 2 and number < 2 * len(script) else None)
    attempts = len(bad) + 1  # one example's retries may meet every bad reply
    corpus = build(questions(20, attempts=attempts), teachers=[server.teacher(kind, timeout=1.5, concurrency=1)])
    work = pipelines.stats(corpus)["parts"]["qa"]["teachers"]["fake"]
    assert (work["accepted"], work["unchecked"], work["rejected"]) == (20, 0, dict.fromkeys(bad, 1))
    assert all(e.meta["claims_checked"] == 2 and e.meta["teacher"] == "fake" for e in examples(corpus))


def test_an_example_is_dropped_after_its_attempts_by_teacher_and_reason(serve, build, questions):
    good, bad = serve(lambda call, _: Said("It wanders.")), serve(lambda call, _: Said("Its maximum is {-5|max(x)}."))
    teachers = [good.teacher(name="good"), bad.teacher("gemini", name="bad"), serve().teacher(name="unused")]
    corpus = build(questions(60, teachers={"good": 3, "bad": 1}, attempts=2), teachers=teachers)
    figures = pipelines.stats(corpus)["parts"]["qa"]
    lost = sum(
        count for reason, count in figures["dropped"].items() if reason.startswith("teacher bad: false citation")
    )
    assert 7 <= lost <= 24
    assert (len(bad.calls), len(good.calls), figures["examples"]) == (2 * lost, 60 - lost, 60 - lost)
    assert figures["teachers"].keys() == {"good", "bad"}
    assert figures["teachers"]["good"]["unchecked"] == 60 - lost


@pytest.mark.parametrize("kind", KINDS)
def test_a_rejected_reply_goes_back_once_with_the_true_values(kind, serve, build, questions):
    def script(call, number):
        if call.correction is None:
            return Said("It reaches {-5|max(x)}.")
        return Said("It reaches {{{}|max(x)}}.".format(re.search(r"max\(x\)}: it is ([\d.]+\d)", call.correction)[1]))

    server = serve(script)
    corpus = build(questions(6), teachers=[server.teacher(kind)])
    work = manifest_of(corpus)["parts"][0]["units"][0]["teachers"]["fake"]
    assert (len(server.calls), work["repaired"], work["citations"]) == (12, 6, 6)
    for example in examples(corpus):
        assert text_of(example, "assistant") == f"It reaches {example.series[0].values.max():g}."
        assert [result.verdict for _, result in check_example(example)] == [True]


def test_a_judges_objection_is_repaired_and_no_ruling_is_paid_for_twice(serve, build, questions):
    writer = serve(lambda call, _: None if "off the point" in (call.correction or "") else Said("Cats are nice."))
    judge = serve(lambda call, _: Said("FAIL: It is off the point." if "Cats" in call.prompt else "Fine.\n**PASS**"))
    teachers = [writer.teacher(), judge.teacher("gemini", name="judge")]
    for attempts in (2, 3):
        corpus = build(questions(5, judge="judge", attempts=attempts), teachers=teachers)
        assert (len(writer.calls), len(judge.calls)) == (10, 10)
    assert [text_of(example, "assistant")[:12] for example in examples(corpus)] == ["It starts at"] * 5
    assert pipelines.stats(corpus)["parts"]["qa"]["teachers"]["fake"]["rejected"] == {"failed by the judge": 5}
    assert not any("{" in call.prompt for call in judge.calls)


def test_least_claims_rejects_answers_with_nothing_to_check(serve, build, questions):
    server = serve(lambda call, _: Said("It wanders."))
    with pytest.raises(UserError, match="too few checked claims"):
        build(questions(2, least_claims=1), teachers=[server.teacher()])


def test_no_change_short_of_a_new_request_repeats_a_call(serve, build, questions, tmp_path, monkeypatch):
    server = serve()
    teachers = [server.teacher()]
    build(questions(12), teachers=teachers)

    template = tmp_path / "mine.jinja"
    template.write_text("Mine: {% for c in channels %}{{ c.signal }}{% endfor %} {{ question }}")
    corpus = build(questions(12, templates=str(template)), teachers=teachers)
    assert len(server.calls) == 12
    assert all(text_of(example, "user").startswith("Mine") for example in examples(corpus))

    build(questions(20), teachers=teachers)
    assert len(server.calls) == 20

    (tmp_path / "data" / "a.csv").rename(tmp_path / "data" / "renamed.csv")
    (tmp_path / "data").rename(tmp_path / "moved")
    corpus = build(questions(20, folder="moved"), teachers=teachers)
    assert (len(server.calls), {example.dataset for example in examples(corpus)}) == (20, {"moved"})
    (tmp_path / "moved").rename(tmp_path / "data")

    judged, verify = Counter(), checker.check_reply

    def stricter(text, evidence):
        judged[id(evidence), text] += 1
        return Verdict("new rule") if judged[id(evidence), text] == 1 else verify(text, evidence)

    monkeypatch.setattr(checker, "check_reply", stricter)
    before = len(server.calls)
    corpus = build(questions(20, attempts=3), teachers=teachers)  # new checks also change the fingerprint
    assert {example.meta["attempt"] for example in examples(corpus)} == {2}
    assert (len(server.calls), repeats(server)) == (before + 20, 0)


def test_new_rows_replace_few_answers_and_only_with_the_flag(serve, questions, tmp_path, tokenizer):
    server = serve()
    teacher = server.teacher(price={"input": 1, "output": 1})
    recipe = {"tokenizer": tokenizer, "parts": [questions(60)], "teachers": [teacher]}
    options = {"out": tmp_path / "corpus", "workers": 1, "progress": False}
    pipelines.build(recipe, **options)
    write_series(tmp_path / "data" / "a.csv", rows=624)
    total = pipelines.estimate(recipe, **options)["total"]
    assert 1 <= total["replaced"] == total["requests"] == 60 - total["cached"] <= 15
    with pytest.raises(UserError, match=f"replace {total['replaced']} answers.*cost of about {total['cost']}"):
        pipelines.build(recipe, **options)
    assert len(server.calls) == 60
    pipelines.build(recipe, replace_answers=True, **options)
    assert len(server.calls) == 60 + total["requests"]


def test_the_first_releases_answers_are_not_replaced_unasked(serve, build, questions, tmp_path):
    stored, server = ROOT / "tests/stored/v1", serve()
    corpus = shutil.copytree(stored / "corpus", tmp_path / "corpus")
    shutil.copytree(stored / "replies", corpus / ".tsllm/replies")
    before = rows(corpus)
    with pytest.raises(UserError, match=r"replace 4 answers.*an unknown cost.*before teachers cited"):
        build(questions(4) | {"name": "taught"}, teachers=[server.teacher()])
    assert (rows(corpus), server.calls) == (before, [])


def test_what_a_server_failed_to_answer_is_asked_again_by_the_next_build(serve, build, questions):
    server = serve(lambda call, number: Said("") if number == 12 else None)
    teachers = [server.teacher(retries=0, concurrency=1)]
    assert [len(examples(build(questions(15), teachers=teachers))) for _ in range(2)] == [14, 15]
    assert len(server.calls) == 16


def test_limits_rebuild_nothing_and_no_build_deletes_a_reply(serve, build, questions):
    server = serve()
    corpus = build(questions(), teachers=[server.teacher(server_id="mine")])
    manifest, replies = manifest_of(corpus), sorted(corpus.glob(".tsllm/replies/*/*.json"))
    limits = {"concurrency": 2, "cap": {"requests": 0}, "requests_per_minute": 1, "timeout": 9, "server_id": "mine"}
    assert manifest_of(build(questions(), teachers=[serve().teacher(**limits)])) == manifest
    build(part("other", "synthetic", "raw", examples=2))
    assert sorted(corpus.glob(".tsllm/replies/*/*.json")) == replies != []


def test_the_cap_stops_a_build_that_then_resumes_to_the_same_rows(serve, build, questions):
    server = serve(delay=0.02)
    for _ in range(2):
        with pytest.raises(UserError, match="cap of 17 requests"):
            build(questions(40), teachers=[server.teacher(cap={"requests": 17})], shard_examples=5)
        assert (len(server.calls), len(server.probes)) == (16, 1)
    resumed = build(questions(40), teachers=[server.teacher(cap={"requests": 42})], shard_examples=5)
    assert (len(server.calls), repeats(server)) == (40, 0)
    assert server.most_busy <= 8
    assert rows(resumed) == rows(build(questions(40), teachers=[serve().teacher(concurrency=1)], out="whole"))


def test_two_corpora_share_a_cache_named_relative_to_the_recipe(serve, questions, tmp_path, tokenizer):
    server, recipe = serve(), tmp_path / "recipe.yaml"
    recipe.write_text(
        json.dumps({"tokenizer": tokenizer, "parts": [questions()], "teachers": [server.teacher(cache="kept")]})
    )
    for out in ("one", "two"):
        pipelines.build(recipe, tmp_path / out, workers=1, progress=False)
    assert (len(server.calls), len(server.probes), len(list(tmp_path.glob("kept/*/*.json")))) == (12, 1, 13)


def test_the_key_reaches_only_the_server(serve, build, questions, key, caplog, tokenizer):
    server = serve(lambda call, number: Said(f"You sent {call.headers['authorization']}.") if number < 2 else None)
    with caplog.at_level(logging.DEBUG):
        corpus = build(questions(), teachers=[server.teacher()])
    assert all(call.headers["authorization"] == f"Bearer {key}" for call in server.calls)
    written = b"".join(file.read_bytes() for file in corpus.rglob("*") if file.is_file())
    shipped = pickle.dumps(load_recipe({"parts": [questions()], "teachers": [server.teacher()]}).parts)
    assert key.encode() not in written + shipped + caplog.text.encode() + repr(rows(corpus)).encode()


def test_a_dry_run_estimates_the_cost_without_a_call_or_a_key(serve, questions, tokenizer, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    server = serve()
    teacher = server.teacher(price={"input": 2, "output": 2}, api_key_env="OPENAI_API_KEY")
    recipe = {"tokenizer": tokenizer, "parts": [questions(50)], "teachers": [teacher]}
    total = pipelines.estimate(recipe, workers=1, progress=False)["total"]
    assert (total["requests"], server.calls) == (50, [])
    assert 2500 < total["teacher_tokens"] / 50 < 5000
    assert total["cost"] == pytest.approx(total["teacher_tokens"] * 2e-6, abs=1e-4)


@pytest.fixture
def command(questions, tmp_path, tokenizer):
    def make(teacher, count):
        recipe = tmp_path / "recipe.yaml"
        recipe.write_text(json.dumps({"tokenizer": tokenizer, "parts": [questions(count)], "teachers": [teacher]}))
        return ["build", str(recipe), "--out", str(tmp_path / "corpus")]

    return make


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "stop"), [("openai", "SIGKILL"), ("gemini", "SIGKILL"), ("openai", "SIGINT")])
def test_a_killed_build_repeats_only_the_calls_that_were_in_flight(kind, stop, serve, command, tmp_path):
    release = threading.Event()
    server = serve(lambda call, number: (number >= 30 and (release.wait(60) or release.set())) and None)
    arguments = command(server.teacher(kind, concurrency=4), 60)
    with subprocess.Popen([*TSLLM, *arguments], stderr=subprocess.PIPE, text=True) as process:
        while len(server.calls) < 34 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(getattr(signal, stop))
        if stop == "SIGINT":
            assert any("already paid for" in line for line in process.stderr)
        else:
            process.wait()
        release.set()
        assert "Traceback" not in process.communicate()[1]
    in_flight = Counter(call.identity for call in server.calls[30:])
    assert len(in_flight) == 4
    assert run_tsllm(*arguments).returncode == 0
    repeated = Counter(call.identity for call in server.calls) - Counter({call.identity for call in server.calls})
    assert repeated == (in_flight if stop == "SIGKILL" else Counter())
    assert len(examples(tmp_path / "corpus")) == 60


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_bad_key_ends_the_command_with_one_message(kind, serve, command, key):
    server = serve(lambda call, _: server.probe)
    server.probe = error(401, f"Incorrect API key: {key}")
    result = run_tsllm(*command(server.teacher(kind), 100))
    assert (result.returncode, result.stderr.count("Error:")) == (1, 1)
    assert "Check the key in" in result.stderr.splitlines()[-1]
    assert key not in result.stderr and "Traceback" not in result.stderr
    assert (len(server.probes), server.calls) == (1, [])


@pytest.mark.slow
def test_replies_that_workers_check_give_the_same_rows(serve, build, questions, tmp_path, tokenizer):
    server = serve(lambda call, number: None if call.correction or len(call.prompt) % 2 else Said("It is 7."))
    alone = rows(build(questions(), teachers=[server.teacher()]))
    recipe = {"tokenizer": tokenizer, "parts": [questions()], "teachers": [server.teacher()]}
    pipelines.build(recipe, tmp_path / "shared", workers=2, progress=False)
    assert rows(tmp_path / "shared") == alone and {meta["attempt"] for *_, meta in alone} == {1, 2}


def test_a_high_concurrency_is_reached_once_a_reply_has_been_accepted(serve, build, questions):
    everyone = threading.Barrier(64)

    def script(call, number):
        if 1 <= number < 65:
            everyone.wait(120)
        return error(500, "oops") if number == 70 else None

    server = serve(script)
    with pytest.raises(UserError, match="cap of 90 requests"):
        build(questions(100), teachers=[server.teacher(concurrency=64, cap={"requests": 90})])
    assert (len(server.calls), server.most_busy) == (89, 64)


def test_a_teacher_whose_every_reply_is_truncated_is_stopped_within_100_requests(serve, build, questions):
    server = serve(lambda call, _: Said("It goes", "truncated"), delay=0.02)
    with pytest.raises(UserError, match=r"in a row.*'truncated'. Raise its `max_tokens`"):
        build(questions(400), teachers=[server.teacher(concurrency=1000)])
    assert len(server.calls) + len(server.probes) <= 100


@pytest.mark.slow
def test_a_named_runner_asks_with_its_share_of_the_limits(serve, command, tmp_path):
    server, runner = serve(delay=0.05), ["--", "--runner=FnApiRunner", "--direct_running_mode=in_memory"]
    result = run_tsllm(*command(server.teacher(requests_per_minute=60_000, max_workers=4), 20), *runner)
    assert result.returncode == 0, result.stderr
    assert (len(examples(tmp_path / "corpus")), server.most_busy) == (20, 2)
