"""Times a command, and watches its memory."""

import contextlib
import os
import resource
import subprocess
import tempfile
import time
from typing import NamedTuple

import psutil


class Measurement(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest single process
    processor_seconds: float  # of all processes


def measure(command, **options):
    """Wall time with start-up; resident memory and processor time are sampled ten times a second."""
    with tempfile.TemporaryFile("w+") as output:
        began, peak, used = time.perf_counter(), 0, {}
        process = psutil.Popen([str(word) for word in command], stdout=output, stderr=subprocess.STDOUT, **options)
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                for one in [process, *process.children(recursive=True)]:
                    peak, used[one.pid] = max(peak, one.memory_info().rss), sum(one.cpu_times()[:2])
            time.sleep(0.1)
        seconds = time.perf_counter() - began
        if process.returncode:
            output.seek(0)
            raise SystemExit(f"{command} failed:\n{output.read()[-2000:]}")
    return Measurement(seconds, peak / 1e6, sum(used.values()))


def processor_seconds(command):
    """Of a command and the children that it waits for. It may write bytecode, which an installed package has."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr.decode()[-2000:]}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
