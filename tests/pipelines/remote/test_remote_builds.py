"""Builds on Beam's portable job server with workers in processes of their own, and on an S3 server."""

import json
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from tsllm import pipelines
from tsllm.pipelines.remote.shipping import code_checksum, write_wheel
from tsllm.pipelines.transforms.folder import Folder
from tsllm.schemas.errors import UserError
from tsllm.schemas.manifest import Manifest

from sharing_support import rows_of, synthetic, write_table
from support import TSLLM, part, run_tsllm
from teacher_support import FakeTeacher

pytestmark = pytest.mark.slow

PLUGIN = """
import os
from contextlib import closing
from pathlib import Path

import tsllm.pipelines
from tsllm.pipelines.tasks.forecasting import Forecasting
from tsllm.schemas.errors import UserError

from house_style import SIGNATURE


class Signed(Forecasting):
    def make(self, *arguments):
        if self.stride == 13:
            raise UserError("13 is unlucky.\\nChoose another stride.")
        Path({witnesses!r}, str(os.getpid())).write_text(tsllm.pipelines.__file__ + " " + __file__)
        example = super().make(*arguments)
        example.meta["signature"] = SIGNATURE
        return example
"""


@pytest.fixture
def teacher():
    with closing(FakeTeacher()) as server:
        yield server


@pytest.fixture
def project(tmp_path, tokenizer, teacher):
    """A folder with a table, a template, a plug-in and a teacher's key. Calling it writes the recipe."""
    folder = tmp_path / "project"
    (folder / "witnesses").mkdir(parents=True)
    write_table(folder / "sales.csv")
    (folder / "forecasting.jinja").write_text("Ours: {% for c in channels %}{{ c.signal }}{% endfor %} {{ horizon }}")
    (folder / "house.py").write_text(PLUGIN.format(witnesses=str(folder / "witnesses")))
    (folder / "key").write_text("dummy-secret-key")
    (folder / "house_style.py").write_text("SIGNATURE = 'in-house'\n")

    def write(table="sales.csv", **task):
        own = {"kind": "house:Signed", "templates": "forecasting.jinja", **task}
        parts = [part("sales", {"kind": "table", "path": table}, own, examples=80), synthetic("asked", 10, "open_qa")]
        teachers = [teacher.teacher(api_key_secret=str(folder / "key"), max_workers=2)]
        recipe = {"tokenizer": tokenizer, "shard_examples": 20, "parts": parts, "teachers": teachers}
        (folder / "recipe.yaml").write_text(json.dumps(recipe))
        return folder / "recipe.yaml"

    return write


def built(*arguments):
    done = run_tsllm("build", *arguments)
    assert done.returncode == 0, done.stderr
    return done


def test_workers_with_only_the_wheel_give_the_rows_of_a_local_build(
    project, teacher, cluster, bucket, worker_python, tmp_path
):
    recipe = project()
    local = built(recipe, "--out", tmp_path / "local", "--workers", 1)
    assert "apitools" not in local.stderr
    witnesses, paid = recipe.parent / "witnesses", len(teacher.calls)
    for file in witnesses.iterdir():
        file.unlink()

    (bucket / "in" / "sales.csv").write_bytes((recipe.parent / "sales.csv").read_bytes())
    built(project(f"{bucket}in/sales.csv"), "--out", bucket / "corpus", "--", *cluster)
    rows = rows_of(bucket / "corpus")
    assert rows == rows_of(tmp_path / "local") and len(rows) > 80
    assert sum("Ours: " in row[2] and "in-house" in row[3] for row in rows) == 80
    assert pipelines.verify(bucket / "corpus") == []

    assert len(teacher.calls) == 2 * paid
    assert {call.headers["authorization"] for call in teacher.calls} == {"Bearer dummy-secret-key"}
    assert not any(b"dummy-secret-key" in data for data in bucket.fs.cat(bucket.fs.find(bucket.path)).values())

    seen = [file.read_text().split() for file in witnesses.iterdir()]
    assert len(seen) == 2
    assert all(own.startswith(str(worker_python.parents[1])) and "tsllm-plugins" in plugin for own, plugin in seen)
    assert "0 written" in built(recipe, "--out", bucket / "corpus").stderr


def test_the_wheel_that_a_job_ships_installs_and_holds_the_drivers_code(worker_python, tmp_path):
    target = tmp_path / "packages"
    install = ["pip", "install", "--no-deps", "--no-index", "--target", target, write_wheel(tmp_path, pinned=True)]
    subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
    script = "import tsllm.pipelines.remote.shipping as s; print(s.code_checksum(), s.__file__)"
    said = subprocess.check_output([worker_python, "-c", script], env={"PYTHONPATH": str(target)}, cwd=tmp_path)
    assert said.decode().startswith(f"{code_checksum()} {target}")


def test_a_users_mistake_on_a_worker_is_one_line(project, cluster, tmp_path):
    recipe = project(stride=13)
    run_tsllm("build", recipe, "--out", tmp_path / "corpus", "--workers", 1)  # leaves the plan in the cache
    failed = run_tsllm("build", recipe, "--out", tmp_path / "corpus", "--", *cluster)
    assert failed.returncode == 1 and "Traceback" not in failed.stderr
    assert failed.stderr.splitlines()[-1].endswith("13 is unlucky. Choose another stride.")


def test_workers_with_other_code_are_refused(cluster, worker_python, tokenizer, tmp_path):
    file = next(worker_python.parents[1].glob("lib/*/site-packages/tsllm/templates/raw.jinja"))
    original = file.read_bytes()
    file.write_bytes(original + b"{# older #}")
    try:
        with pytest.raises(UserError, match="workers have other tsllm code"):
            recipe = {"tokenizer": tokenizer, "parts": [synthetic("one")]}
            pipelines.build(recipe, tmp_path / "corpus", beam_options=cluster, progress=False)
    finally:
        file.write_bytes(original)


def test_a_build_from_and_to_a_bucket_survives_being_killed(bucket, build, tokenizer, tmp_path):
    (tmp_path / "tables").mkdir()
    for seed in range(3):
        table = write_table(tmp_path / "tables" / f"shop {seed}.csv", seed=seed)
        (bucket / "in" / "tables" / table.name).write_bytes(table.read_bytes())
    (bucket / "in" / "tokenizer.json").write_bytes(Path(tokenizer).read_bytes())
    parts = [part("sales", {"kind": "table", "path": "tables"}, "forecasting", examples=300)]
    recipe = bucket / "in" / "recipe.yaml"
    recipe.write_text(json.dumps({"tokenizer": "tokenizer.json", "shard_examples": 25, "parts": parts}))
    corpus = bucket / "corpus"

    def receipts():
        bucket.fs.invalidate_cache()
        return len(bucket.fs.find(f"{corpus.path}/.tsllm/units"))

    with subprocess.Popen([*TSLLM, "build", str(recipe), "--out", str(corpus), "--workers", "2"]) as first:
        while receipts() < 3 and first.poll() is None:
            time.sleep(0.1)
        first.send_signal(signal.SIGKILL)
    assert not (corpus / "manifest.json").exists()

    resumed = built(recipe, "--out", corpus, "--workers", 2)
    units = receipts()
    assert any(f"{units - kept} written, {kept} already there" in resumed.stderr for kept in range(3, units))
    parts[0]["source"]["path"] = str(table.parent)
    assert rows_of(corpus) == rows_of(build(*parts, shard_examples=25))
    assert pipelines.verify(corpus) == []


def test_a_corpus_in_a_bucket_is_updated_reported_exported_and_published(bucket, hub, build, tokenizer):
    corpus = bucket / "corpus"
    for parts in ([synthetic("kept"), synthetic("gone")], [synthetic("kept"), synthetic("new", task="foundations")]):
        pipelines.build({"tokenizer": tokenizer, "parts": parts}, corpus, workers=1, progress=False)
    assert rows_of(corpus) == rows_of(build(*parts)) and pipelines.verify(corpus) == []
    assert "<svg" in pipelines.report(corpus).read_text("utf-8")
    assert pipelines.export(corpus, bucket / "export")["new"].written == 30
    assert (bucket / "export" / "new" / "train" / "00000.jsonl.zst").exists()
    pipelines.publish(corpus, "lab/corpus")
    arrived = hub.repos["dataset", "lab/corpus"].files
    assert all(arrived[shard.path] == (corpus / shard.path).read_bytes() for shard in Manifest.read(corpus).shards)


def test_a_bucket_that_does_not_exist_is_a_message(s3, tokenizer):
    with pytest.raises(UserError, match=r"s3://no-such-bucket/corpus.*bucket does not exist"):
        pipelines.build({"tokenizer": tokenizer, "parts": [synthetic("one")]}, "s3://no-such-bucket/corpus")
    assert not s3.exists("no-such-bucket")


@pytest.fixture
def build_in_bucket(bucket, tokenizer):
    def run(*names):
        recipe = {"tokenizer": tokenizer, "parts": [synthetic(name) for name in names]}
        return pipelines.build(recipe, bucket / "corpus", workers=1, progress=False)

    return run


def before_the_next_commit(monkeypatch, action):
    usual = Folder.commit

    def interrupted(*arguments):
        monkeypatch.setattr(Folder, "commit", usual)
        action()
        return usual(*arguments)

    monkeypatch.setattr(Folder, "commit", interrupted)


def test_of_two_builds_at_once_in_a_bucket_the_later_one_makes_the_corpus(bucket, build_in_bucket, monkeypatch):
    build_in_bucket("old")
    before_the_next_commit(monkeypatch, lambda: build_in_bucket("later"))
    with pytest.raises(UserError, match="Another build has taken over"):
        build_in_bucket("earlier")
    assert [one.name for one in Manifest.read(bucket / "corpus").parts] == ["later"]
    assert pipelines.verify(bucket / "corpus") == []


def test_a_build_lists_no_shard_that_another_has_removed(bucket, build_in_bucket, monkeypatch):
    """The other build had begun its switch before this one started."""
    shard = bucket / "corpus" / build_in_bucket("old").shards[0].path
    before_the_next_commit(monkeypatch, shard.unlink)
    with pytest.raises(UserError, match="removed during the build"):
        build_in_bucket("old", "new")
    build_in_bucket("old", "new")
    assert pipelines.verify(bucket / "corpus") == []


def test_a_switch_that_broke_off_does_not_load_as_a_mix_of_two_builds(bucket, build_in_bucket, monkeypatch, tmp_path):
    import datasets

    def drop_the_connection(files):
        raise ConnectionError

    build_in_bucket("old")
    with monkeypatch.context() as patch, pytest.raises(UserError):
        patch.setattr("tsllm.pipelines.transforms.folder.remove", drop_the_connection)
        build_in_bucket("old", "new")
    bucket.fs.get((bucket / "corpus").path, str(tmp_path / "copy"), recursive=True)
    with pytest.raises(FileNotFoundError):
        datasets.load_dataset(str(tmp_path / "copy"), cache_dir=str(tmp_path / "cache"))
    build_in_bucket("old", "new")
    assert pipelines.verify(bucket / "corpus") == [] and "unfinished" not in (bucket / "corpus/README.md").read_text()
