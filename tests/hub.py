"""A stand-in for the Hub on loopback, with enough of its protocol for the real client to upload and download."""

import base64
import hashlib
import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import yaml

TOKEN, READER = "hf_writer", "hf_reader"


@dataclass
class Stored:
    private: bool
    commits: dict = field(default_factory=dict)
    """The files of each, by its hash, oldest first."""

    def files(self, revision="main"):
        return self.commits[self.sha(revision)] if self.commits else {}

    def sha(self, revision):
        return next(reversed(self.commits), "0" * 40) if revision == "main" else revision

    def commit(self, files):
        self.commits[sha := hashlib.sha1(f"{id(self)} {len(self.commits)}".encode()).hexdigest()] = files
        return sha


class Hub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.blobs, self.requests = {}, {}, []
        self.faults = {}
        """For a part of a path: the statuses that its next requests get. None drops the connection."""
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, name, folder):
        self.repos[name] = Stored(private=False)
        self.repos[name].commit({file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()})

    def environment(self, home):
        own = {"HF_ENDPOINT": self.url, "HF_HOME": str(home), "HF_HUB_CACHE": str(home / "hub"), "HF_TOKEN": TOKEN}
        return own | {"HF_HUB_DISABLE_XET": "1", "HF_HUB_OFFLINE": "0", "NO_PROXY": "127.0.0.1"}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, path = self.server, unquote(urlsplit(self.path).path)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        hub.requests.append((self.command, path, self.body))
        for part, statuses in hub.faults.items():
            if part in path and statuses:
                return (status := statuses.pop(0)) and self._reply(b"<h1>Trouble</h1>", status)
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.command == "PUT":
            hub.blobs[path.rpartition("/")[2]] = self.body
            return self._reply({})
        if self.command == "POST" and token != TOKEN:
            return self._reply({"error": "Not allowed"}, 403 if token == READER else 401)
        if path == "/api/repos/create":
            return self._create(json.loads(self.body))
        if path == "/api/validate-yaml":
            return self._reply({})
        name, verb, rest = re.match(r"(?:/api/models)?/([^/]+/[^/]+?)(?:\.git)?(?:/([^/]+)/?(.*))?$", path).groups()
        repo = hub.repos.get(name)
        if repo is None or (repo.private and token not in (TOKEN, READER)):
            return self._missing("RepoNotFound")
        revision, _, file = (rest or "main").partition("/")
        if verb in ("resolve", "tree", "revision") and revision not in ("main", *repo.commits):
            return self._missing("RevisionNotFound")
        return getattr(self, f"_{verb or 'revision'}", lambda *_: self._missing(""))(name, repo, revision, file)

    do_HEAD = do_POST = do_PUT = do_GET

    def _create(self, asked):
        name = f"{asked.get('organization') or 'me'}/{asked['name']}"
        status = 409 if name in self.server.repos else 200
        self.server.repos.setdefault(name, Stored(asked.get("private") or asked.get("visibility") == "private"))
        self._reply({"url": f"{self.server.url}/{name}"}, status)

    def _revision(self, name, repo, revision, file):
        files = [{"rfilename": path} for path in repo.files(revision)]
        card = yaml.safe_load(repo.files(revision).get("README.md", b"").partition(b"\n---\n")[0])
        self._reply(
            {"id": name, "private": repo.private, "sha": repo.sha(revision), "siblings": files, "cardData": card}
        )

    def _tree(self, name, repo, revision, file):
        files = {} if file else repo.files(revision)
        self._reply(
            [{"type": "file", "path": path, "size": len(data), "oid": _oid(data)} for path, data in files.items()]
        )

    def _resolve(self, name, repo, revision, file):
        commit = {"X-Repo-Commit": repo.sha(revision)}
        if (data := repo.files(revision).get(file)) is None:
            return self._reply({}, 404, {"X-Error-Code": "EntryNotFound", **commit})
        return self._reply(data, 200, {"ETag": f'"{_oid(data)}"', **commit})

    def _preupload(self, *_):
        paths = [file["path"] for file in json.loads(self.body)["files"]]
        modes = {path: "lfs" if path.startswith("model.") else "regular" for path in paths}
        self._reply({"files": [{"path": path, "uploadMode": modes[path], "shouldIgnore": False} for path in paths]})

    def _info(self, *_):
        objects = json.loads(self.body)["objects"]
        places = [{"actions": {"upload": {"href": f"{self.server.url}/lfs/{one['oid']}"}}, **one} for one in objects]
        self._reply({"transfer": "basic", "objects": places})

    def _commit(self, name, repo, *_):
        files = dict(repo.files())
        for line in map(json.loads, self.body.splitlines()):
            kind, value = line["key"], line["value"]
            if kind == "deletedFile":
                del files[value["path"]]
            elif kind != "header":
                is_large = kind == "lfsFile"
                files[value["path"]] = (
                    self.server.blobs[value["oid"]] if is_large else base64.b64decode(value["content"])
                )
        sha = repo.commit(files)
        self._reply({"commitUrl": f"{self.server.url}/{name}/commit/{sha}", "commitOid": sha})

    def _missing(self, code):
        self._reply({"error": "Not found"}, 404, {"X-Error-Code": code})

    def _reply(self, content, status=200, headers=None):
        data = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(data), "Content-Type": "application/json", **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(data)

    def log_message(self, *arguments):
        pass


def _oid(data):
    return hashlib.sha256(data).hexdigest()
