"""Passes a runner's warnings and errors on to the user."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

WORKER_SAYS = "tsllm says"  # marks a user's mistake in a worker's exception


class _Forwarder(logging.Handler):
    """Beam reports a job's own messages, such as an exceeded quota, through the loggers of its runners."""

    def emit(self, record: logging.LogRecord) -> None:
        # A user's mistake is reported once, as a line, when the job has ended.
        message = record.getMessage()
        is_of_our_wheel = record.name.endswith(".stager") and "tsllm-" in message  # which runs on any platform
        if record.name.startswith("apache_beam.runners.") and WORKER_SAYS not in message and not is_of_our_wheel:
            logging.getLogger("tsllm").log(record.levelno, "Beam: %s", message)


@contextmanager
def beam_logs() -> Iterator[None]:
    """With a handler in place, Beam also leaves the root logger's set-up alone."""
    root, handler = logging.getLogger(), _Forwarder(logging.WARNING)

    def matters(record: logging.LogRecord) -> bool:
        return not str(record.msg).startswith("apitools not found")  # an extra that a local build does not use

    root.addHandler(handler)
    root.addFilter(matters)
    try:
        yield
    finally:
        root.removeHandler(handler)
        root.removeFilter(matters)
