"""Times a command, and watches its memory."""

import contextlib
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
