"""Downloads over HTTP, several at once. Each goes on where an earlier try or run stopped."""

import hashlib
import os
import re
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib import metadata
from pathlib import Path

import requests
from requests.adapters import HTTPAdapter
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TaskID, TextColumn, TransferSpeedColumn
from urllib3.exceptions import HTTPError
from urllib3.util import Retry

from tsllm.sources.fetching.archives import require_intact
from tsllm.sources.fetching.providers import DownloadError, Remote

RETRY = Retry(5, backoff_factor=1, status_forcelist=(408, 429, 500, 502, 503, 504), raise_on_status=False)
PARALLEL_FILES = 4  # research hosts limit each client
_TIMEOUT_SECONDS = 60
_BLOCK_BYTES = 1 << 20
_MOST_STALLED_TRIES = 3


class Downloader:
    """Keeps partial files in `folder`, and shows a progress bar for each download that is under way."""

    def __init__(self, folder: Path, progress: bool) -> None:
        self._folder = folder
        self._interrupted = threading.Event()
        self._session = requests.Session()
        # Zenodo answers 403 to the default of `requests`, and asks clients to name themselves.
        self._session.headers["User-Agent"] = f"tsllm/{metadata.version('tsllm')}"
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, HTTPAdapter(max_retries=RETRY))
        columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn(), TransferSpeedColumn()
        self._bars = Progress(*columns, console=Console(stderr=True), transient=True, disable=not progress)
        self._bars.start()

    def close(self) -> None:
        self._bars.stop()
        self._session.close()
        for version in self._folder.glob("*.version"):
            if not version.with_suffix(".part").exists():
                version.unlink()

    def get_all(self, remotes: Sequence[Remote], use: Callable[[Path, Remote], None]) -> None:
        """Calls `use` with each whole file. After a failure no download starts, but those under way finish."""

        def work(number: int, remote: Remote) -> None:
            use(self.get(remote, f"{number}/{len(remotes)} {remote.name}"), remote)

        threads = ThreadPoolExecutor(PARALLEL_FILES)
        try:
            try:
                for done in as_completed([threads.submit(work, *job) for job in enumerate(remotes, 1)]):
                    done.result()
            except Exception:
                threads.shutdown(cancel_futures=True)
                raise
        except KeyboardInterrupt:
            self._interrupted.set()
            raise
        finally:
            threads.shutdown(cancel_futures=True)

    def get(self, remote: Remote, title: str) -> Path:
        """Downloads a file into the folder of partial downloads, and returns its path once it is complete."""
        # The Hub's addresses change with every commit, but a file with the same digest is the same file.
        identity = f"{remote.sha256} {remote.name}" if remote.sha256 else remote.url
        part = self._folder / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.part"
        part.touch()
        bar = self._bars.add_task(title, total=remote.size)
        furthest, stalled = part.stat().st_size, 0
        while not self._continue(remote, part, bar):
            size = part.stat().st_size
            furthest, stalled = max(size, furthest), 0 if size > furthest else stalled + 1
            if stalled == _MOST_STALLED_TRIES:
                raise DownloadError(f"The download of {remote.url} keeps breaking off. Run fetch again to resume it.")
        self._bars.remove_task(bar)
        require_intact(part, remote)
        return part

    def _continue(self, remote: Remote, part: Path, bar: TaskID) -> bool:
        """Append what is missing. False if the connection broke first."""
        version = part.with_suffix(".version")
        # The bytes so far count only if the server can tell that its file is still the same, or a digest will.
        known = version.read_text("ascii", "ignore").strip("\0") if version.exists() else ""
        have = part.stat().st_size if known or remote.sha256 else 0
        headers = {"Accept-Encoding": "identity"}
        if have:
            headers |= {"Range": f"bytes={have}-"} | ({} if remote.sha256 else {"If-Range": known})
        with self._request(remote.url, headers) as response:
            if response.status_code == 416:  # nothing lies after these bytes
                if response.headers.get("Content-Range", f"bytes */{remote.size}") == f"bytes */{have}":
                    return True
                part.write_bytes(b"")
                return False
            resumed = re.match(r"bytes (\d+)-\d+/(\d+)", response.headers.get("Content-Range", ""))
            start, total = map(int, resumed.groups()) if resumed else (0, _length_of(response))
            with part.open("r+b") as file:
                file.truncate(min(start, have))
                if start > have:
                    return False
                file.seek(start)
                version.write_text(_version_of(response))
                self._bars.update(bar, completed=start, total=total or remote.size)
                try:
                    while block := response.raw.read1(_BLOCK_BYTES, decode_content=True):
                        file.write(block)
                        self._bars.advance(bar, len(block))
                        if self._interrupted.is_set():
                            raise InterruptedError
                except HTTPError:
                    return False
                file.flush()
                os.fsync(file.fileno())
                return total in (None, file.tell())

    def _request(self, url: str, headers: dict[str, str]) -> requests.Response:
        try:
            response = self._session.get(url, headers=headers, stream=True, timeout=_TIMEOUT_SECONDS)
        except requests.RequestException as error:
            remedy = "Check the connection, and run fetch again to resume."
            raise DownloadError(f"Cannot reach {url} ({type(error).__name__}). {remedy}") from error
        if response.status_code == 416 or (
            response.ok and "text/html" not in response.headers.get("Content-Type", "")
        ):
            return response
        response.close()
        answer = "a web page, not the file" if response.ok else f"{response.status_code} {response.reason}"
        remedy = "Check the name, or download it by hand from the page that `tsllm sources` shows."
        if response.status_code in (RETRY.status_forcelist or ()):
            remedy = "Run fetch again later to resume."
        raise DownloadError(f"{url} answers with {answer}. {remedy}", response.status_code)


def _length_of(response: requests.Response) -> int | None:
    length = response.headers.get("Content-Length", "")
    return int(length) if length.isdigit() and "Content-Encoding" not in response.headers else None


def _version_of(response: requests.Response) -> str:
    """What If-Range may send: a strong ETag, or else the time of the last change."""
    if "Content-Encoding" in response.headers:
        return ""
    etag = response.headers.get("ETag", "")
    return etag if etag.startswith('"') else response.headers.get("Last-Modified", "")
