"""Runs Beam's job server or its worker pool, and prints its address. As shipped, both listen on every interface."""

import sys
import threading

import grpc._server
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.runners.portability.fn_api_runner.worker_handlers import ExternalWorkerHandler
from apache_beam.runners.portability.local_job_service import LocalJobServicer
from apache_beam.runners.worker.worker_pool_main import BeamFnExternalWorkerPoolServicer


def with_two_workers(self, *arguments, run=FnApiRunner.run_via_runner_api):
    """The job server has no option for this, and would ask the pool for one."""
    self._num_workers = 2
    return run(self, *arguments)


if __name__ == "__main__":
    FnApiRunner.run_via_runner_api = with_two_workers
    listen = grpc._server._Server.add_insecure_port
    grpc._server._Server.add_insecure_port = lambda self, at: listen(self, "127.0.0.1:" + at.rpartition(":")[2])
    ExternalWorkerHandler.host_from_worker = lambda self: "127.0.0.1"
    if sys.argv[1] == "jobs":
        server = LocalJobServicer()
        port = server.start_grpc_server(0)
    else:
        address, server = BeamFnExternalWorkerPoolServicer.start(use_process=True)
        port = address.rpartition(":")[2]
    print(f"127.0.0.1:{port}", flush=True)
    threading.Event().wait()
