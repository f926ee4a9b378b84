"""What is caught before a job is submitted, what travels with it, and a unit that runs twice."""

import logging
import sys
import threading
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.metadata import version

import pytest

from tsllm import pipelines
from tsllm.pipelines.engine.jobs import Jobs
from tsllm.pipelines.engine.local import LocalRunner
from tsllm.pipelines.remote.logs import beam_logs
from tsllm.pipelines.remote.shipping import pack_plugins, unpack_plugins, write_wheel
from tsllm.pipelines.tasks.forecasting import Forecasting
from tsllm.pipelines.transforms.workspace import Workspace
from tsllm.schemas.errors import UserError

from sharing_support import rows_of, synthetic, write_table
from support import part

FLINK = ["--runner=FlinkRunner", "--flink_master=127.0.0.1:1"]


@pytest.fixture
def refused(tmp_path, tokenizer, monkeypatch):
    """The message for a build that must stop before any stage."""
    monkeypatch.setattr(Jobs, "run", lambda *arguments, **options: pytest.fail("a stage was started"))

    def attempt(*options, parts=(synthetic("one"),), out=tmp_path / "corpus", workers=None, **recipe):  # noqa: B008
        with pytest.raises(UserError) as raised:
            recipe = {"tokenizer": tokenizer, "parts": list(parts), **recipe}
            pipelines.build(recipe, out, beam_options=options, workers=workers)
        assert not (tmp_path / "corpus").exists()
        return str(raised.value)

    return attempt


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--regoin=us-central1"], "no option --regoin. Did you mean --region?"),
        (["--out", "there"], "go before the `--`"),
        (["--runner=FnApiRunner", "stray"], "unexpected 'stray'"),
        (["--runner=FlinckRunner"], "Did you mean 'FlinkRunner'?"),
        (["--runner=FnApiRunner", "--direct_num_workers=two"], "--direct_num_workers: invalid int value: 'two'."),
        (["--project=mine"], "--project has no effect on a local build"),
        (["--runner=PortableRunner"], "--job_endpoint=HOST:PORT"),
        ([*FLINK, "--flink_mastr=x"], "Did you mean --flink_master?"),
        ([*FLINK, "--streaming"], "--streaming does not suit a build"),
        ([*FLINK, "--checkpointing_mode", "EXACTLY_ONCE"], "--out is "),
    ],
)
def test_a_mistake_in_the_options_is_named(refused, options, message):
    assert message in refused(*options)


def test_workers_is_for_local_builds(refused):
    assert "--max_num_workers" in refused("--runner=FnApiRunner", workers=4)


def test_dataflow_without_the_gcp_extra_names_the_extra(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "apache_beam.runners.dataflow.internal.apiclient", None)
    assert 'pip install "tsllm[gcp]"' in refused("--runner=DataflowRunner")


def test_a_local_input_is_refused_for_a_cluster_unless_it_is_said_to_be_mounted(refused, tmp_path):
    table, out = write_table(tmp_path / "sales.csv"), f"file://{tmp_path}/corpus"
    sales = [part("sales", {"kind": "table", "path": table}, "forecasting")]
    assert f"Part 'sales': path is {table}, which FlinkRunner's workers" in refused(*FLINK, parts=sales, out=out)
    held = [{"kind": "table", "path": str(table)}]
    assert f"Holdout table: path is {table}" in refused(*FLINK, out=out, holdout=held)
    mounted = [part("sales", {"kind": "table", "path": f"file://{tmp_path}/absent.csv"}, "forecasting")]
    assert "does not exist" in refused(*FLINK, parts=mounted, out=out)


def test_a_named_runner_on_this_machine_gives_the_same_rows(build, tokenizer, tmp_path):
    recipe, out = {"tokenizer": tokenizer, "parts": [synthetic("one")]}, f"file://{tmp_path}/named"
    pipelines.build(recipe, out, beam_options=["--runner", "FnApiRunner"], progress=False)
    assert rows_of(out) == rows_of(build(synthetic("one")))


class Whimsical(Forecasting):
    """Like a teacher, it says something else each time."""

    def make(self, *arguments):
        example = super().make(*arguments)
        example.meta["whim"] = uuid.uuid4().hex
        return example


@pytest.mark.parametrize("first_receipt_wins", [True, False])
def test_a_unit_that_runs_twice_at_once_leaves_one_whole_shard_and_counts_once(
    tmp_path, tokenizer, monkeypatch, first_receipt_wins
):
    """Both runs hand in their shards before either writes its receipt, and then the receipts land in each order."""
    together, waiting, put = threading.Barrier(2), [], Workspace.write

    def put_in_step(self, namespace, key, content):
        if namespace != "units":
            return put(self, namespace, key, content)
        waiting.append(content)
        if together.wait(30) == 0:
            assert waiting[-1] != waiting[-2]
            put(self, namespace, key, waiting[-2 if first_receipt_wins else -1])
        return None

    def run_twice(self, title, calls, call=LocalRunner.call):
        with ThreadPoolExecutor(2) as threads:
            return next(threads.map(lambda _: call(self, title, calls), range(2 if title == "Write" else 1)))

    monkeypatch.setattr(Workspace, "write", put_in_step)
    monkeypatch.setattr(LocalRunner, "call", run_twice)
    monkeypatch.setitem(pipelines.tasks.TASKS, "whimsical", "whimsical:Whimsical")
    monkeypatch.setitem(sys.modules, "whimsical", sys.modules[__name__])
    monkeypatch.setattr(Whimsical, "__module__", "whimsical")
    recipe, corpus = {"tokenizer": tokenizer, "parts": [synthetic("one", task="whimsical")]}, tmp_path / "corpus"
    manifest = pipelines.build(recipe, corpus, beam_options=["--job_name=twice"], workers=1, progress=False)
    assert waiting and pipelines.verify(corpus) == []
    assert manifest.counts.examples == len({row[0] for row in rows_of(corpus)}) == len(rows_of(corpus)) == 30
    assert len(list(corpus.rglob("*parquet*"))) == len(manifest.shards)


def test_the_shipped_wheel_holds_the_code_and_templates_and_pins_what_runs_here(tmp_path):
    def metadata(pinned):
        with zipfile.ZipFile(write_wheel(tmp_path, pinned=pinned)) as wheel:
            assert {"tsllm/pipelines/engine/writing.py", "tsllm/templates/raw.jinja"} <= set(wheel.namelist())
            assert not any(name.endswith(".pyc") for name in wheel.namelist())
            return wheel.read(f"tsllm-{version('tsllm')}.dist-info/METADATA").decode()

    pin = f"Requires-Dist: numpy=={version('numpy')}\n"
    assert pin in metadata(True) and pin not in metadata(False) and "torch" not in metadata(True)


@pytest.mark.parametrize("is_stale", [False, True])
def test_an_installed_plug_in_is_replaced_only_where_its_code_differs(tmp_path, monkeypatch, is_stale):
    name = f"plugin_{uuid.uuid4().hex}"
    (tmp_path / name).mkdir()
    (tmp_path / name / "__init__.py").write_text("class Own:\n    edition = 'new'\n")
    monkeypatch.syspath_prepend(tmp_path)
    packed = pack_plugins([import_module(name).Own])
    del sys.modules[name]
    if is_stale:
        (tmp_path / name / "__init__.py").write_text("class Own:\n    edition = 'older'\n")
    unpack_plugins(packed)
    module = import_module(name)
    assert module.Own.edition == "new" and module.__file__.startswith(str(tmp_path)) != is_stale


def test_a_runners_own_warnings_and_errors_reach_the_user(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("tsllm"), "propagate", True)
    dataflow = logging.getLogger("apache_beam.runners.dataflow.dataflow_runner")
    with beam_logs():
        dataflow.warning("JOB_MESSAGE_WARNING: %s", "Quota 'CPUS' exceeded.")
        dataflow.error("JOB_MESSAGE_ERROR: Startup of the worker pool failed.")
    shown = dict.fromkeys(record for record in caplog.records if record.name == "tsllm")  # caught on two loggers
    assert [record.message for record in shown] == [
        "Beam: JOB_MESSAGE_WARNING: Quota 'CPUS' exceeded.",
        "Beam: JOB_MESSAGE_ERROR: Startup of the worker pool failed.",
    ]
