"""The real huggingface_hub client, against a Hub on loopback."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tsllm import pipelines
from tsllm.pipelines.publishing.hub import release, repository
from tsllm.schemas.errors import UserError

from hub_support import Repo
from sharing_support import edit_manifest, synthetic, write_table
from support import examples, part, run_tsllm

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Use 'content=:DeprecationWarning")]

REPO = "lab/corpus"


@pytest.fixture(scope="module")
def original(tmp_path_factory, tokenizer):
    parts, folder = [synthetic("first", 60), synthetic("second", 60, "foundations")], tmp_path_factory.mktemp("first")
    pipelines.build({"tokenizer": tokenizer, "shard_examples": 25, "parts": parts}, folder, workers=1, progress=False)
    return folder


@pytest.fixture
def corpus(original, tmp_path):
    """A copy in the place where `build` writes."""
    return shutil.copytree(original, tmp_path / "corpus")


def files_of(hub):
    return hub.repos["dataset", REPO].files


def shards_in(files):
    return {path: data for path, data in files.items() if path.endswith(".parquet")}


def local_shards(corpus):
    return {file.relative_to(corpus).as_posix(): file.read_bytes() for file in corpus.glob("*/*/*.parquet")}


def set_terms(corpus, **terms):
    edit_manifest(corpus, lambda manifest: [one.update(terms=terms[one["name"]]) for one in manifest["parts"]])


def test_a_corpus_arrives_private_in_one_commit_without_its_working_files(hub, corpus):
    pipelines.report(corpus)
    done = pipelines.publish(corpus, REPO)
    repo = hub.repos["dataset", REPO]
    assert repo.private and len(repo.history) == 2 and done.commits == 1
    assert shards_in(repo.files) == local_shards(corpus)
    assert repo.files.keys() - local_shards(corpus).keys() == {".gitattributes", "README.md", "manifest.json"}
    assert f'load_dataset("{REPO}", "first")' in repo.files["README.md"].decode()


def test_publishing_again_sends_and_commits_nothing(hub, corpus):
    pipelines.publish(corpus, REPO)
    hub.routes.clear()
    done = pipelines.publish(corpus, REPO)
    assert (done.added, done.removed, done.commits) == (0, 0, 0)
    assert not {"preupload", "put", "commit"} & set(hub.routes)


def test_publish_fail_halfway_resume_change_a_part_and_load(hub, build, corpus, tmp_path):
    first = local_shards(corpus)
    hub.fault = lambda route: 403 if route == "put" and len(hub.received) >= len(first) // 2 else None
    failed = run_tsllm("publish", corpus, REPO)
    assert failed.returncode == 1 and "HTTP 403" in failed.stderr and "Traceback" not in failed.stderr
    assert len(hub.received) == len(first) // 2 and files_of(hub).keys() == {".gitattributes"}

    hub.fault = lambda route: None
    assert run_tsllm("publish", corpus, REPO).stdout.startswith(f"{hub.url}/datasets/{REPO} (private)")
    assert len(hub.received) == len(set(hub.received)) == len(first)

    build(synthetic("first", 60), synthetic("second", 40, "forecasting"), shard_examples=25)
    second = local_shards(corpus)
    done = pipelines.publish(corpus, REPO)
    assert len(hub.received) - len(first) == sum(path.startswith("second/") for path in second)
    assert done.removed == len(first.keys() - second.keys()) > 0
    assert [shards_in(files) for files in hub.repos["dataset", REPO].history] == [{}, first, second]

    script = (
        f"import datasets, json; print(json.dumps(list(datasets.load_dataset('{REPO}', 'second')['train']['id'])))"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=tmp_path)
    assert loaded.returncode == 0, loaded.stderr
    assert sorted(json.loads(loaded.stdout)) == [example.id for example in examples(corpus, "second", "train")]
    assert run_tsllm("verify", f"hf://datasets/{REPO}").returncode == 0


@pytest.mark.parametrize(
    ("route", "fault"),
    [
        ("create", 429),
        ("create", "drop after"),
        ("info", "drop"),
        ("tree", 503),
        ("put", "drop"),
        ("batch", 429),
        ("commit", 429),
        ("commit", "drop"),
        ("commit", "drop after"),
    ],
)
def test_a_rate_limit_or_a_dropped_connection_is_outlasted(hub, corpus, route, fault):
    hub.fail(route, fault)
    pipelines.publish(corpus, REPO)
    assert shards_in(files_of(hub)) == local_shards(corpus)
    assert len(hub.repos["dataset", REPO].history) == 2 and len(hub.received) == len(local_shards(corpus))


def test_a_hub_that_stays_down_ends_in_a_message(hub, corpus):
    hub.fault = lambda route: 503 if route == "commit" else None
    with pytest.raises(UserError, match=r"kept failing \(HTTP 503\). Publish again"):
        pipelines.publish(corpus, REPO)


def test_a_change_of_many_commits_never_mixes_two_builds(hub, build, corpus, monkeypatch):
    monkeypatch.setattr(repository, "COMMIT_FILES", 3)
    assert pipelines.publish(corpus, REPO).commits > 3 and hub.routes.count("tree") == 1
    first = local_shards(corpus)
    build(synthetic("first", 60), synthetic("second", 70, "forecasting"), shard_examples=25)
    second = local_shards(corpus)
    hub.fail("commit", None, "drop after", None, 403)
    with pytest.raises(UserError, match="403"):
        pipelines.publish(corpus, REPO)
    pipelines.publish(corpus, REPO)

    history = hub.repos["dataset", REPO].history
    assert len(history) > 8 and shards_in(history[-1]) == second and "manifest.json" in history[-1]
    for files in history[1:]:
        shards = shards_in(files)
        assert shards.items() <= first.items() or shards.items() <= second.items()
        assert shards in (first, second) if "manifest.json" in files else b"unfinished" in files["README.md"]
    assert len(hub.received) == len(set(hub.received))


def test_a_damaged_corpus_reaches_no_server(hub, corpus):
    next(corpus.glob("first/train/*.parquet")).write_bytes(b"PAR1")
    with pytest.raises(UserError, match=r"not whole, so nothing was sent: first/train/.*truncated"):
        pipelines.publish(corpus, REPO)
    assert not hub.routes


def test_a_restricted_part_is_refused_by_name_and_can_be_skipped(hub, corpus):
    set_terms(corpus, first="open", second="restricted")
    removal = {"record": "a", "channel": None, "reason": "a copy", "matched": "patient 7 of part 'second'"}
    edit_manifest(corpus, lambda manifest: manifest["parts"][0].update(removed=[removal]))
    with pytest.raises(UserError, match=r"(?s)Restricted.*second.*--skip second"):
        pipelines.publish(corpus, REPO, confirm=["second"])
    assert not hub.routes
    pipelines.publish(corpus, REPO, skip=["second"])
    assert not any(
        "second" in path or b"second" in data for path, data in files_of(hub).items() if "first/" not in path
    )
    assert pipelines.verify(f"hf://datasets/{REPO}") == []


def test_a_public_upload_needs_the_users_word_for_each_unknown_part(hub, corpus):
    set_terms(corpus, first="unknown", second="unknown")
    with pytest.raises(UserError, match=r"(?s)terms of second .*`--confirm second`"):
        pipelines.publish(corpus, REPO, public=True, confirm=["first"])
    with pytest.raises(UserError, match="Did you mean 'second'"):
        pipelines.publish(corpus, REPO, public=True, confirm=["first", "secnd"])
    assert not hub.routes
    pipelines.publish(corpus, REPO, public=True, confirm=["first", "second"])
    assert not hub.repos["dataset", REPO].private


@pytest.mark.parametrize(("private", "message"), [(False, "is public. Add `--public`"), (True, "earlier commits")])
def test_a_repository_of_the_other_visibility_is_refused(hub, corpus, private, message):
    set_terms(corpus, first="open", second="open")
    hub.repos["dataset", REPO] = Repo(private)
    with pytest.raises(UserError, match=message):
        pipelines.publish(corpus, REPO, public=private)
    assert not hub.received and hub.repos["dataset", REPO].private == private


def test_what_the_user_added_on_the_hub_is_kept(hub, build, corpus):
    pipelines.publish(corpus, REPO)
    repo = hub.repos["dataset", REPO]
    repo.write("README.md", repo.files["README.md"] + b"\n## Our notes\n")
    repo.write("LICENSE", b"Ours")
    pipelines.publish(build(synthetic("first", 20)), REPO)
    assert repo.files["README.md"].endswith(b"-->\n\n## Our notes\n") and b"second" not in repo.files["README.md"]
    assert repo.files["LICENSE"] == b"Ours" and shards_in(repo.files) == local_shards(corpus)


def test_what_the_user_adds_to_the_card_during_an_upload_is_kept(hub, build, corpus):
    pipelines.publish(corpus, REPO)
    repo = hub.repos["dataset", REPO]

    def edit(route):
        if route == "put" and b"Our notes" not in repo.files["README.md"]:
            repo.write("README.md", repo.files["README.md"] + b"Our notes")

    hub.fault = edit
    pipelines.publish(build(synthetic("first", 20)), REPO)
    assert repo.files["README.md"].endswith(b"-->\nOur notes") and shards_in(repo.files) == local_shards(corpus)


def test_someone_elses_card_is_replaced_only_on_request(hub, corpus):
    repo = hub.repos["dataset", REPO] = Repo(True)
    repo.write("README.md", b"# Another dataset")
    with pytest.raises(UserError, match="--replace-card"):
        pipelines.publish(corpus, REPO)
    assert not hub.received
    pipelines.publish(corpus, REPO, replace_card=True)
    assert b"## Statistics" in repo.files["README.md"]


def test_foreign_data_that_would_load_with_the_corpus_is_refused(hub, corpus):
    repo = hub.repos["dataset", REPO] = Repo(True)
    repo.write("first/train/mine.parquet", b"PAR1")
    with pytest.raises(UserError, match=r"no build wrote \(first/train/mine.parquet\)"):
        pipelines.publish(corpus, REPO)


def test_a_file_that_the_hub_ignores_is_reported(hub, corpus):
    repo = hub.repos["dataset", REPO] = Repo(True)
    repo.write(".gitignore", b"manifest.json")
    with pytest.raises(UserError, match=r"did not take manifest\.json"):
        pipelines.publish(corpus, REPO)


def test_without_a_token_the_message_says_how_to_sign_in(hub, corpus, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    with pytest.raises(UserError, match=r"HTTP 401.*hf auth login"):
        pipelines.publish(corpus, REPO)


def test_nothing_published_holds_a_local_path(hub, build, tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    source = {"kind": "table", "path": write_table(tmp_path / "sales.csv"), "citation": f"See {tmp_path}/notes.txt"}
    pipelines.publish(build(part("sales", source, "forecasting", examples=20)), REPO)
    for path, data in files_of(hub).items():
        text = str(pq.read_table(pa.BufferReader(data)).to_pylist()) if path.endswith(".parquet") else data.decode()
        assert tmp_path.name not in text and str(tmp_path.parent) not in text, path
    assert "See notes.txt" in files_of(hub)["README.md"].decode()


def test_a_key_typed_into_the_recipe_stops_the_upload(hub, build, monkeypatch):
    monkeypatch.setenv("TEACHER_API_KEY", "dummy-0123456789abcdef")
    corpus = build(synthetic("first", citation="from dummy-0123456789abcdef"))
    with pytest.raises(UserError, match=r"holds the value of \$TEACHER_API_KEY") as raised:
        pipelines.publish(corpus, REPO)
    assert not hub.routes and "0123456789" not in str(raised.value)


def test_the_card_says_which_parts_a_model_wrote(hub, corpus):
    def teach(manifest):
        manifest["recipe"]["teachers"] = [{"name": "big", "kind": "openai", "model": "org/big-70b"}]
        manifest["parts"][1]["units"][0]["teachers"] = {"big": {"accepted": 7, "rejected": {"wrong number": 2}}}

    edit_manifest(corpus, teach)
    pipelines.publish(corpus, REPO)
    assert "| second | org/big-70b | 7 | 0 | 2 |" in files_of(hub)["README.md"].decode()


@pytest.mark.parametrize("name", ["corpus", "https://huggingface.co/datasets/lab/corpus", "lab/my corpus", "a/b/c"])
def test_a_bad_name_is_refused(hub, corpus, name):
    with pytest.raises(UserError, match="OWNER/NAME"):
        pipelines.publish(corpus, name)


def test_a_folder_over_the_hubs_limit_is_refused_before_any_request(hub, corpus, monkeypatch):
    monkeypatch.setattr(release, "FOLDER_FILES", 1)
    with pytest.raises(UserError, match=r"/train has \d+ files, and the Hub takes at most 1 in a folder"):
        pipelines.publish(corpus, REPO)
    assert not hub.routes


def test_a_refusal_by_xet_is_not_retried(hub, corpus):
    """In a process of its own, since hf_xet reads its settings once."""
    pytest.importorskip("hf_xet")
    hub.fault = lambda route: 403 if route == "xet" else None
    done = run_tsllm("publish", corpus, REPO, env=os.environ | {"HF_HUB_DISABLE_XET": "0"})
    assert "xet" in hub.routes and "Trying again" not in done.stderr
    assert done.stderr.splitlines()[-1].startswith(f"Error: The Hub refused {REPO}: HTTP 403. Sign in")


def test_the_card_names_its_licence(hub, corpus):
    pipelines.publish(corpus, REPO)
    assert "license: other\nlicense_name: per-source\n" in files_of(hub)["README.md"].decode()
