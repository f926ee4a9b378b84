"""What a recipe may say of its teachers. No test here sends a request."""

import pytest

from tsllm.pipelines.recipe import load_recipe
from tsllm.pipelines.tasks.open_qa import OpenQa
from tsllm.pipelines.teachers import secrets
from tsllm.pipelines.teachers.options import Teacher
from tsllm.schemas.errors import UserError
from tsllm.sources import About

from support import part

TEACHER = {"name": "a", "kind": "openai", "model": "m"}
HOSTED = "https://llm.example/v1"


def load(task="open_qa", *teachers):
    return load_recipe({"parts": [part("qa", "synthetic", task)], "teachers": list(teachers)}).parts[0].task


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"api_key": "sk-secret-1"}, "may hold no `api_key`"),
        ({"api_key_env": "sk-secret-1"}, "not the key itself"),
        ({"api_key_secret": "sk-secret-1"}, "not the key itself"),
        ({"base_url": "https://me:sk-secret-1@llm.example/v1"}, "no password"),
        ({"base_url": "https://llm.example/v1?key=sk-secret-1"}, "no query"),
        ({"extra": {"api_key": "sk-secret-1"}}, "cannot be set"),
        ({"extra": {"n": 5}}, "cannot be set"),
        ({"base_url": "localhost:8000"}, "write it like"),
        ({"cap": {"cost": 5}}, "needs `price"),
        ({"cap": {}}, "at least one"),
        ({"cap": None}, "cap"),
        ({"kind": "claude"}, "'openai' or 'gemini'"),
        ({"concurency": 4}, "Did you mean 'concurrency'"),
        ({"vertex": {"project": "p"}}, "needs `kind: gemini`"),
        ({"kind": "gemini", "vertex": {"project": "p"}, "base_url": HOSTED}, "your Google credentials would go"),
        ({"kind": "gemini", "vertex": {"project": "p", "location": "a.example/"}}, "location"),
        ({"kind": "gemini", "extra": {"http_options": {"base_url": HOSTED}}}, "cannot be set"),
        ({"name": "../x"}, "cannot name a teacher"),
    ],
)
def test_a_mistake_is_named_and_a_pasted_key_is_not_repeated(options, message):
    with pytest.raises(UserError, match=message) as caught:
        load("open_qa", TEACHER | options)
    assert "sk-secret" not in str(caught.value)


@pytest.mark.parametrize(
    ("task", "teachers", "message"),
    [
        ("open_qa", [], "needs an LLM"),
        ("open_qa", [TEACHER, TEACHER], "two teachers"),
        ({"kind": "open_qa", "teachers": "A1"}, [TEACHER], "none named 'A1'"),
        ({"kind": "open_qa", "teachers": {"a": 0}}, [TEACHER], "above 0"),
        ({"kind": "open_qa", "types": ["trends"]}, [TEACHER], "Did you mean 'trend'"),
        ({"kind": "open_qa", "types": "relation", "channels": 1}, [TEACHER], "two channels"),
        ({"kind": "open_qa", "judge": "b"}, [TEACHER], "judge: the recipe has none named 'b'"),
        ({"kind": "report", "styles": "narrative"}, [], "needs an LLM"),
        ({"kind": "report", "styles": "summary"}, [TEACHER], "no style 'summary'"),
    ],
)
def test_a_part_that_cannot_be_taught_is_refused(task, teachers, message):
    with pytest.raises(UserError, match=message):
        load(task, *teachers)


@pytest.mark.parametrize(
    ("url", "is_local"),
    [
        ("http://127.0.0.1:8011/v1", True),
        ("http://localhost/v1", True),
        ("http://[::1]:1/v1", True),
        ("http://localhost.example/v1", False),
        ("http://127.0.0.1.example/v1", False),
        (HOSTED, False),
        (None, False),
    ],
)
@pytest.mark.parametrize("terms", [{"credentialed": True}, {"terms": "restricted"}])
def test_restricted_records_leave_the_machine_only_if_the_part_says_so(url, is_local, terms):
    source, teachers = About("", "", **terms), [TEACHER | {"base_url": url}]
    assert OpenQa(send_credentialed=True).with_teachers(teachers, source).ensemble["a"].is_local == is_local
    if is_local:
        OpenQa().with_teachers(teachers, source)
    else:
        with pytest.raises(UserError, match="send_credentialed"):
            OpenQa().with_teachers(teachers, source)


def test_the_sdks_variable_for_the_address_counts_in_that_check(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", HOSTED)
    with pytest.raises(UserError, match="not on this machine"):
        OpenQa().with_teachers([TEACHER], About("", "", credentialed=True))


def test_a_vendors_key_goes_to_another_host_only_by_name(key, monkeypatch, tmp_path):
    assert Teacher(**TEACHER).read_key() == key
    assert Teacher(**TEACHER, base_url=HOSTED).read_key() is None
    assert Teacher(**TEACHER, base_url=HOSTED, api_key_env="OPENAI_API_KEY").read_key() == key
    (tmp_path / "secret").write_text("from-a-file\n")
    assert Teacher(**TEACHER, api_key_secret=str(tmp_path / "secret")).read_key() == "from-a-file"
    monkeypatch.setenv("OPENAI_API_KEY", " ")
    with pytest.raises(UserError, match="Set the variable OPENAI_API_KEY"):
        Teacher(**TEACHER).read_key()


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({}, None),
        ({"base_url": "http://127.0.0.1:1/v1"}, "base_url"),
        ({"api_key_secret": None}, "api_key_secret"),
        ({"cache": "here"}, "bucket"),
        ({"max_workers": None}, None),
        ({"max_workers": None, "requests_per_minute": 60}, "max_workers"),
        ({"max_workers": 9}, "concurrency"),
    ],
)
def test_remote_workers_need_an_address_a_secret_and_a_declared_number(change, problem):
    ready = TEACHER | {"api_key_secret": "projects/p/secrets/s", "max_workers": 4}
    found = load("open_qa", ready | change).remote_problem()
    assert found is None if problem is None else problem in found


def test_vertex_needs_no_secret_on_workers_and_shares_the_developer_apis_replies():
    gemini = TEACHER | {"kind": "gemini"}
    vertex = gemini | {"vertex": {"project": "p", "location": "europe-west4"}, "max_workers": 1}
    assert load("open_qa", vertex).remote_problem() is None
    assert Teacher(**vertex).base_url == "https://europe-west4-aiplatform.googleapis.com"
    assert Teacher(**vertex).model_dump() == Teacher(**gemini).model_dump()
    assert Teacher(**vertex).read_key() is None


def test_a_secret_is_read_from_a_file_or_from_the_secret_manager(tmp_path, monkeypatch):
    (tmp_path / "key").write_text("dummy-key\n")
    assert secrets.read_secret(str(tmp_path / "key")) == "dummy-key"
    monkeypatch.setattr(secrets, "_from_secret_manager", lambda name: name)
    assert secrets.read_secret("projects/p/secrets/s") == "projects/p/secrets/s/versions/latest"
    assert secrets.read_secret("projects/p/secrets/s/versions/3") == "projects/p/secrets/s/versions/3"


def test_a_key_given_in_place_of_its_reference_is_not_echoed():
    with pytest.raises(UserError, match="says where a key is kept") as raised:
        secrets.read_secret("dummy-key-typed-here")
    assert "typed-here" not in str(raised.value)
