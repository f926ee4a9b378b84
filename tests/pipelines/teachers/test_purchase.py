"""What a build is told before it pays."""

import logging
from contextlib import closing

import pytest

from tsllm.pipelines.teachers import Purchase, Quote, Request, Teacher, TeacherPool
from tsllm.pipelines.teachers.pool import replies_of
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import locate

from teacher_support import Raw, error

PRICE = {"input": 1000, "output": 2000}


@pytest.fixture(params=["disk", "bucket"])
def corpus(request, tmp_path):
    return locate(tmp_path if request.param == "disk" else f"memory://{tmp_path.name}")


def plan(teacher, corpus, **parts):
    """Each part asks about the subjects that its letters name."""
    purchase = Purchase([teacher], corpus)
    for name, subjects in parts.items():
        keys = [Request("", "", subject=subject).key(teacher, 1) for subject in subjects]
        purchase.add(name, [list(Quote(key, teacher.name, 100, 50)) for key in keys])
    return purchase


def buy(teacher, corpus, subjects):
    with closing(TeacherPool(replies_of(corpus))) as pool:
        for subject in subjects:
            pool.ask(teacher, Request("", "", subject=subject), 1).result()


def test_only_a_build_that_both_drops_and_buys_answers_waits_for_the_flag(serve, corpus):
    teacher = Teacher(**serve().teacher(price=PRICE, cap={"requests": 99}))
    plan(teacher, corpus, qa="abcd").approve()
    buy(teacher, corpus, "abc")  # it was interrupted before d
    for harmless in ("abcdef", "a", "abce"):
        assert plan(teacher, corpus, qa=harmless).figures()["replaced"] == 0
    figures = {"requests": 3, "cached": 1, "replaced": 2, "teacher_tokens": 450, "cost": 0.6}
    assert plan(teacher, corpus, qa="axyz").figures() == figures
    for parts in ({"qa": "axyz"}, {"renamed": "axyz"}):
        with pytest.raises(UserError, match=r"replace 2 answers.*cost of about 0\.6.*--replace-answers"):
            plan(teacher, corpus, **parts).approve()
    plan(teacher, corpus, qa="axyz").approve(replace=True)
    plan(teacher, corpus, qa="axyz").approve()  # so that it can resume


def test_an_unknown_price_is_not_zero(serve):
    teacher = Teacher(**serve().teacher())
    assert plan(teacher, None, qa="ab").figures("qa")["cost"] is None
    assert plan(teacher, None, qa="").figures("qa")["cost"] == 0


def test_one_probe_is_sent_and_only_when_there_is_something_to_buy(serve, corpus):
    server = serve()
    teacher = Teacher(**server.teacher())
    for subjects, probes in (("a", 1), ("a", 1), ("ab", 2)):
        purchase = plan(teacher, corpus, qa=subjects)
        purchase.probe_new()
        purchase.approve()
        buy(teacher, corpus, subjects)
        assert len(server.probes) == probes


def test_a_remote_build_stops_only_for_what_its_workers_would_meet_too(serve, tmp_path, caplog):
    server = serve()
    teachers, server.probe = [Teacher(**server.teacher())], Raw(None)
    with caplog.at_level(logging.WARNING):
        Purchase(teachers, locate(tmp_path), remote=True).probe_new()
    assert "the workers may reach it" in caplog.text
    with pytest.raises(UserError, match="no connection"):
        Purchase(teachers, locate(tmp_path)).probe_new()
    server.probe = error(404, "no such model")
    with pytest.raises(UserError, match="`model`"):
        Purchase(teachers, locate(tmp_path), remote=True).probe_new()
