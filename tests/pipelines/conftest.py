"""Servers on loopback, with dummy credentials. No client looks for real ones."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
import uuid
import venv
from contextlib import ExitStack
from pathlib import Path

import pytest

from hub_support import TOKEN, Hub

TOP = Path(__file__).parents[2]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    from huggingface_hub import constants

    from tsllm.pipelines.publishing.hub import retry

    server = Hub()
    variables = {"HF_ENDPOINT": server.url, "HF_TOKEN": TOKEN, "HF_HOME": str(tmp_path / "hf"), "HF_HUB_OFFLINE": "0"}
    switches = ("HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_PROGRESS_BARS")
    # `datasets` would otherwise count each download at an address of its own.
    for name, value in (variables | dict.fromkeys(switches, "1") | {"HF_UPDATE_DOWNLOAD_COUNTS": "0"}).items():
        monkeypatch.setenv(name, value)
    in_this_process = {
        "ENDPOINT": server.url,
        "HUGGINGFACE_CO_URL_TEMPLATE": server.url + "/{repo_id}/resolve/{revision}/{filename}",
        "HF_TOKEN_PATH": str(tmp_path / "hf" / "token"),
        "HF_HUB_OFFLINE": False,
    }
    for name, value in (in_this_process | dict.fromkeys(switches, True)).items():
        monkeypatch.setattr(constants, name, value)
    monkeypatch.setattr(retry, "_BACKOFF", lambda state: 0)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    """Points this process and its children at an S3 server."""
    s3fs = pytest.importorskip("s3fs")
    server = pytest.importorskip("moto.server").ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    nothing = str(tmp_path_factory.mktemp("aws") / "none")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_S3"))]:
            patch.delenv(name)
        variables = {
            "AWS_ACCESS_KEY_ID": "dummy",
            "AWS_SECRET_ACCESS_KEY": "dummy",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_CONFIG_FILE": nothing,
            "AWS_SHARED_CREDENTIALS_FILE": nothing,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        for name, value in variables.items():
            patch.setenv(name, value)
        server.start()
        patch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
        s3fs.S3FileSystem.clear_instance_cache()
        yield s3fs.S3FileSystem()
        s3fs.S3FileSystem.clear_instance_cache()
    server.stop()


@pytest.fixture
def bucket(s3):
    from tsllm.schemas.storage import locate

    name = uuid.uuid4().hex
    s3.mkdir(name)
    return locate(f"s3://{name}")


@pytest.fixture(scope="module")
def worker_python(tmp_path_factory):
    """An environment with the dependencies and the built wheel, and no way to the checkout."""
    folder = tmp_path_factory.mktemp("workers")
    source = folder / "source"
    for name in ("analysis", "cli", "evaluation", "model", "pipelines", "schemas", "sources", "templates"):
        shutil.copytree(TOP / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(TOP / name, source)
    run = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, source]
    subprocess.run(run, check=True, capture_output=True)
    shutil.rmtree(source)
    venv.create(folder / "env", symlinks=True)
    packages = next((folder / "env").glob("lib/*/site-packages"))
    install = ["pip", "install", "--no-deps", "--no-index", "--target", packages, next(folder.glob("*.whl"))]
    subprocess.run([sys.executable, "-m", *install], check=True, capture_output=True)
    # A folder named here has its own .pth files left unread, so an editable install stays out of sight.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib") + "\n")
    return folder / "env" / "bin" / "python"


@pytest.fixture(scope="module")
def cluster(worker_python, s3, tmp_path_factory):
    """The options for Beam's portable job server, with a pool that starts each worker as a process."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["PATH"] = f"{worker_python.parent}{os.pathsep}{environment['PATH']}"
    folder = tmp_path_factory.mktemp("cluster")
    script = shutil.copy(TOP / "tests/helpers/beam_servers.py", folder)
    with ExitStack() as stack:
        servers = []
        for role in ("jobs", "pool"):
            options = {"cwd": folder, "env": environment, "stdout": subprocess.PIPE, "text": True}
            log = stack.enter_context((folder / f"{role}.log").open("w"))
            server = subprocess.Popen([worker_python, script, role], stderr=log, start_new_session=True, **options)
            stack.enter_context(server)
            stack.callback(os.killpg, server.pid, signal.SIGKILL)
            servers.append(server)
        jobs, pool = (server.stdout.readline().strip() for server in servers)
        assert jobs and pool, f"see the logs in {folder}"
        yield [
            *("--runner=PortableRunner", f"--job_endpoint={jobs}"),
            *("--environment_type=EXTERNAL", f"--environment_config={pool}"),
        ]
