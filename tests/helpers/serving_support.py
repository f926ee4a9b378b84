"""Runs the server on a free loopback port, in a thread of the test."""

import socket
import threading
from contextlib import contextmanager

import uvicorn


@contextmanager
def running(app):
    """Gives the base URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_level="critical"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        finally:
            server.should_exit = True
            thread.join()
