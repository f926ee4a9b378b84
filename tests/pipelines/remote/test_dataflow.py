"""Dataflow's dry run, in a process that may open no connection."""

import json
import os
import pickle
import subprocess
import sys
from importlib.util import find_spec

import pytest

from tsllm.pipelines.engine.jobs import context_of
from tsllm.pipelines.recipe import load_recipe
from tsllm.pipelines.remote.submission import pack_context
from tsllm.pipelines.tasks import TASKS
from tsllm.schemas.storage import locate

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (find_spec("apitools") and find_spec("gcsfs")), reason="needs the gcp extra"),
]

DATAFLOW = ["--runner=DataflowRunner", "--no_auth", "--project=my-project", "--region=us-central1"]
TEMP = "--temp_location=gs://my-bucket/tmp"
KEY = "dummy-key-that-must-stay-here"

SCRIPT = """
import json, os, sys

def forbid(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"):
        print("tried the network:", event, arguments, file=sys.stderr, flush=True)
        os._exit(3)

sys.addaudithook(forbid)
from tsllm.cli.main import main
from tsllm.pipelines.engine.rehearsal import rehearse_jobs
from tsllm.schemas.errors import UserError

results = {}
for name, arguments in json.load(open("cases.json")).items():
    try:
        jobs = rehearse_jobs(*arguments)
        open(f"{name}.graph", "wb").write(b"".join(job.proto_pipeline.SerializeToString() for job in jobs.values()))
        results[name] = str(jobs["write"].proto_pipeline.components.environments)
        results[f"{name} jobs"] = {key: job.options.get_all_options(drop_default=True) for key, job in jobs.items()}
    except UserError as error:
        results[name] = str(error)
json.dump(results, open("results.json", "w"), default=str)
main()
"""


def recipe(kinds=("forecasting",), path="gs://my-bucket/sales.csv", **teacher):
    teacher = {"name": "big", "kind": "gemini", "model": "m", "max_workers": 8} | teacher
    parts = [
        {"name": kind.replace(":", "-"), "source": {"kind": "table", "path": path}, "task": kind} for kind in kinds
    ]
    return {"parts": parts, "teachers": [teacher]}


@pytest.fixture(scope="module")
def rehearsed(tmp_path_factory):
    """All cases share one process, since importing Google's libraries takes longer than all of them."""
    folder, out = tmp_path_factory.mktemp("dataflow"), "gs://my-bucket/corpus"
    (folder / "house.py").write_text("from tsllm.pipelines.tasks.raw import Raw\nclass Own(Raw): pass\n")
    every_kind = recipe([*TASKS, "house:Own"], api_key_secret="projects/my-project/secrets/gemini")
    (folder / "recipe.yaml").write_text(json.dumps(every_kind))
    cases = {
        "every": ["recipe.yaml", out, [*DATAFLOW, TEMP]],
        "image": [recipe(), out, [*DATAFLOW, TEMP, "--sdk_container_image=registry.example/tsllm:1"]],
        "region": [recipe(), out, [*DATAFLOW[:-1], TEMP]],
        "temp": [recipe(), out, [*DATAFLOW, "--temp_location=/tmp"]],
        "misspelt": [recipe(), out, [*DATAFLOW, TEMP, "--max_num_wrokers=9"]],
        "job name": [recipe(), out, [*DATAFLOW, TEMP, "--job_name=My Job"]],
        "local out": [recipe(), "corpus", [*DATAFLOW, TEMP]],
        "local input": [recipe(path="file:///data/sales.csv"), out, [*DATAFLOW, TEMP]],
        "no secret": [recipe(["open_qa"]), out, [*DATAFLOW, TEMP]],
    }
    (folder / "cases.json").write_text(json.dumps(cases))
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("GOOGLE_", "CLOUDSDK_"))}
    environment |= {"GEMINI_API_KEY": KEY, "NO_GCE_CHECK": "true", "CLOUDSDK_CONFIG": str(folder / "none")}
    environment |= {
        "STORAGE_EMULATOR_HOST": "http://127.0.0.1:1",
        "FSSPEC_GS_TOKEN": "anon",
        "FSSPEC_GCS_TOKEN": "anon",
    }
    command = [
        sys.executable,
        "-c",
        SCRIPT,
        "build",
        "recipe.yaml",
        "--out",
        out,
        "--",
        *DATAFLOW,
        TEMP,
        "--dry_run=true",
    ]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, done.stderr
    return folder, json.loads((folder / "results.json").read_text()), done


def test_a_recipe_with_every_task_kind_makes_a_job_that_ships_the_wheel_and_no_key(rehearsed, monkeypatch):
    monkeypatch.setenv("GEMINI_API_KEY", KEY)
    folder, results, done = rehearsed
    assert "valid Dataflow job" in done.stdout and not done.stderr
    assert "tsllm-" in results["every"] and "-py3-none-any.whl" in results["every"]
    assert "registry.example/tsllm:1" in results["image"]

    graphs = (folder / "every.graph").read_bytes()
    loaded = load_recipe(folder / "recipe.yaml")
    plugins, context = pickle.loads(pack_context(loaded.readers, context_of(loaded, locate(folder), b"")))
    assert len(graphs) < 2_000_000 and b"house.py" in plugins
    assert all(target.partition(":")[0].encode() in context for target in TASKS.values())
    assert b"projects/my-project/secrets/gemini" in context and KEY.encode() not in context + graphs


def test_a_first_build_is_two_jobs_and_a_third_with_fixed_workers_for_teachers(rehearsed):
    plain, taught = (rehearsed[1][f"{case} jobs"] for case in ("image", "every"))
    assert (list(plain), list(taught)) == (["plan", "write"], ["plan", "write", "ask"])
    assert len({options["job_name"] for options in taught.values()}) == 3
    assert (taught["ask"]["num_workers"], taught["ask"]["autoscaling_algorithm"]) == (8, "NONE")
    assert "autoscaling_algorithm" not in taught["write"]


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("region", "Dataflow needs more options, such as: --region="),
        ("temp", "should be a folder in a bucket"),
        ("misspelt", "Did you mean --max_num_workers?"),
        ("job name", "Invalid job_name"),
        ("local out", "--out is "),
        ("local input", "Part 'forecasting': path is file:///data/sales.csv"),
        ("no secret", "`api_key_secret`"),
    ],
)
def test_a_mistake_is_caught_before_anything_is_submitted(rehearsed, case, message):
    assert message in rehearsed[1][case]
