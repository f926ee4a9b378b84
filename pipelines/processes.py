"""What the processes that a build starts have in common."""

import os
import signal
import threading
import time


def follow_driver(driver: int) -> None:
    """Leaves Ctrl-C to the driver, and does not outlive it."""

    def watch() -> None:
        while os.getppid() == driver:
            time.sleep(0.1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
