"""A Hugging Face Hub on loopback: repositories with history, LFS storage, and faults on request."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "dummy-hub-token"
_LFS = (".parquet", ".safetensors")
_REPO = r"(?P<repo>[^/]+/[^/]+?)"


@dataclass
class Repo:
    private: bool
    history: list[dict[str, bytes]] = field(default_factory=lambda: [{".gitattributes": b"*.parquet filter=lfs\n"}])

    @property
    def files(self):
        return self.history[-1]

    @property
    def head(self):
        return hashlib.sha1(repr((id(self), len(self.history))).encode()).hexdigest()

    def write(self, path, data):
        self.history.append(self.files | {path: data})


class Hub(ThreadingHTTPServer):
    """`fault(route)` may return a status, "drop" (before the request is handled) or "drop after"."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.objects, self.received, self.routes = {}, {}, [], []
        self.fault = lambda route: None
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def fail(self, route, *faults):
        """The next requests to `route` meet these faults in turn."""
        left, earlier = list(faults), self.fault
        self.fault = lambda name: left.pop(0) if name == route and left else earlier(name)


def _entry(path, data):
    entry = {"type": "file", "path": path, "size": len(data)}
    entry["oid"] = hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
    if path.endswith(_LFS):
        entry["lfs"] = {"oid": hashlib.sha256(data).hexdigest(), "size": len(data), "pointerSize": 130}
    return entry


def _entries(repo):
    folders = {str(folder) for path in repo.files for folder in PurePosixPath(path).parents} - {"."}
    listed = [{"type": "directory", "path": folder, "oid": "0" * 40, "size": 0} for folder in sorted(folders)]
    return listed + [_entry(path, data) for path, data in sorted(repo.files.items())]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    routes = (
        ("create", r"/api/repos/create"),
        ("validate", r"/api/validate-yaml"),
        ("put", r"/storage/(?P<oid>\w+)"),
        ("batch", rf"/(?:(?P<kind>dataset)s/)?{_REPO}\.git/info/lfs/objects/batch"),
        ("preupload", rf"/api/(?P<kind>\w+)s/{_REPO}/preupload/main"),
        ("xet", rf"/api/(?P<kind>\w+)s/{_REPO}/xet-write-token/\w+"),  # only ever a fault
        ("commit", rf"/api/(?P<kind>\w+)s/{_REPO}/commit/main"),
        ("tree", rf"/api/(?P<kind>\w+)s/{_REPO}/tree/[^/]+/?(?P<folder>.*)"),
        ("paths", rf"/api/(?P<kind>\w+)s/{_REPO}/paths-info/[^/]+"),
        ("info", rf"/api/(?P<kind>dataset|model)s/{_REPO}(?:/revision/[^/]+)?"),
        ("resolve", rf"/(?:(?P<kind>dataset)s/)?{_REPO}/resolve/[^/]+/(?P<path>.+)"),
    )

    def log_message(self, *arguments):
        pass

    def serve(self):
        hub, address = self.server, urlsplit(self.path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.query = parse_qs(address.query)
        matches = ((name, re.fullmatch(pattern, unquote(address.path))) for name, pattern in self.routes)
        route, found = next(((name, found) for name, found in matches if found), (None, None))
        with hub.lock:
            hub.routes.append(route)
            fault = hub.fault(route)
            if isinstance(fault, int):
                answer = fault, {"error": "Something is wrong"}, {"Retry-After": "0"} if fault == 429 else {}
            elif fault != "drop":
                answer = self.answer(route, found.groupdict()) if found else (404, {"error": "No such route"})
        if isinstance(fault, str):
            self.close_connection = True
        else:
            self.reply(*answer)

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def answer(self, route, given):
        signed_in = self.headers.get("Authorization") == f"Bearer {TOKEN}"
        if "repo" in given:
            self.name = given.pop("repo")
            given["repo"] = self.server.repos.get((given.pop("kind") or "model", self.name))
            if given["repo"] is None or (given["repo"].private and not signed_in):
                return 404 if signed_in else 401, {"error": "Repository not found"}, {"X-Error-Code": "RepoNotFound"}
        if route in ("create", "batch", "preupload", "commit") and not signed_in:
            return 401, {"error": "Invalid username or password."}
        return getattr(self, route)(**given)

    def reply(self, status, content, headers=()):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def create(self):
        asked = json.loads(self.body)
        kind, name = asked.get("type", "model"), f"{asked['organization']}/{asked['name']}"
        status = 409 if (kind, name) in self.server.repos else 200
        self.server.repos.setdefault((kind, name), Repo(asked.get("private") or asked.get("visibility") == "private"))
        return status, {"url": f"{self.server.url}/{'datasets/' if kind == 'dataset' else ''}{name}"}

    def validate(self):
        return 200, {}

    def info(self, repo):
        entries = [_entry(path, data) for path, data in repo.files.items()]
        siblings = [{"rfilename": entry["path"], "size": entry["size"]} for entry in entries]
        for sibling, entry in zip(siblings, entries, strict=True):
            if "lfs" in entry:
                sibling["lfs"] = entry["lfs"] | {"sha256": entry["lfs"]["oid"]}
        return 200, {"id": self.name, "sha": repo.head, "private": repo.private, "siblings": siblings}

    def tree(self, repo, folder):
        below = [entry for entry in _entries(repo) if entry["path"].startswith(f"{folder}/" if folder else "")]
        if not below:
            return 404, {"error": "No such folder"}, {"X-Error-Code": "EntryNotFound"}
        if self.query.get("recursive", ["false"])[0].lower() != "true":
            below = [entry for entry in below if entry["path"].rpartition("/")[0] == folder]
        return 200, below

    def paths(self, repo):
        wanted = parse_qs(self.body.decode())["paths"]
        return 200, [entry for entry in _entries(repo) if entry["path"] in wanted]

    def resolve(self, repo, path):
        headers = {"X-Repo-Commit": repo.head}
        if path not in repo.files:
            return 404, {"error": "No such file"}, headers | {"X-Error-Code": "EntryNotFound"}
        data = repo.files[path]
        headers["ETag"] = f'"{hashlib.sha256(data).hexdigest()}"'
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            return 206, data[int(wanted[1]) : int(wanted[2] or len(data)) + 1], headers
        return 200, data, headers

    def preupload(self, repo):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        ignored = repo.files.get(".gitignore", b"").decode().split()
        modes = [
            {"path": path, "uploadMode": "lfs" if path.endswith(_LFS) else "regular", "shouldIgnore": path in ignored}
            for path in paths
        ]
        return 200, {"files": modes}

    def batch(self, repo):
        objects = json.loads(self.body)["objects"]
        for one in objects:
            if one["oid"] not in self.server.objects:
                one["actions"] = {"upload": {"href": f"{self.server.url}/storage/{one['oid']}"}}
        return 200, {"transfer": "basic", "objects": objects}

    def put(self, oid):
        if hashlib.sha256(self.body).hexdigest() != oid:
            return 400, {"error": "The content does not match its checksum"}
        self.server.objects[oid] = self.body
        self.server.received.append(oid)
        return 200, {}

    def commit(self, repo):
        header, *operations = map(json.loads, self.body.splitlines())
        if header["value"].get("parentCommit", repo.head) != repo.head:
            return 412, {"error": "A commit has happened since."}
        files = dict(repo.files)
        for operation in operations:
            kind, value = operation["key"], operation["value"]
            if kind == "file":
                files[value["path"]] = base64.b64decode(value["content"])
            elif kind == "lfsFile" and value["oid"] in self.server.objects:
                files[value["path"]] = self.server.objects[value["oid"]]
            elif kind == "deletedFile" and value["path"] in files:
                del files[value["path"]]
            else:
                return 422, {"error": f"Cannot apply {kind} {value['path']}"}
        repo.history.append(files)
        return 200, {"commitOid": repo.head, "commitUrl": f"{self.server.url}/{self.name}/commit/{repo.head}"}
