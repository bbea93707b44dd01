"""A loopback server with the part of the Hub's HTTP API that `huggingface_hub` calls for us.

It asks for every file inside the commit, so the client's LFS and Xet transfers are not exercised.
"""

import base64
import contextlib
import hashlib
import json
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import pytest
from huggingface_hub import constants

HOST = "127.0.0.1"
API_PATH = re.compile(r"/api/models/([^/]+/[^/]+)(?:/(revision|tree|preupload|commit)/([^/]+))?/?")
FILE_PATH = re.compile(r"/([^/]+/[^/]+)/resolve/([^/]+)/(.+)")
NOT_FOUND = 404, {"error": "Not found"}, {"X-Error-Code": "RepoNotFound"}


def hash_content(content):
    return hashlib.sha1(content).hexdigest()


class MockHub(ThreadingHTTPServer):
    """Keeps repositories in memory. `downloads` has the name of each file that was sent."""

    def __init__(self):
        super().__init__((HOST, 0), RequestHandler)
        self.url = f"http://{HOST}:{self.server_port}"
        self.is_private, self.downloads = {}, []
        self._commits, self._branches = {}, {}

    def get_files(self, repository, revision="main"):
        return self._commits.get(self._get_commit_id(repository, revision), {})

    def add_files(self, repository, files, revision="main"):
        commit_id = hash_content(bytes(len(self._commits)))
        self._commits[commit_id] = self.get_files(repository, revision) | files
        self._branches[repository, revision] = commit_id
        return commit_id

    def handle_api_request(self, method, path, body):
        """Return the response's status, JSON value or bytes, and headers."""
        if path == "/api/validate-yaml":
            return 200, {}, {}
        if path == "/api/repos/create":
            request = json.loads(body)
            repository = f"{request['organization']}/{request['name']}"
            status = 409 if repository in self.is_private else 200
            is_private = request.get("private") or request.get("visibility") == "private"
            self.is_private.setdefault(repository, is_private)
            return status, {"url": f"{self.url}/{repository}"}, {}
        if match := FILE_PATH.fullmatch(path):
            return self._send_file(method, *match.groups())
        if not (match := API_PATH.fullmatch(path)) or match[1] not in self.is_private:
            return NOT_FOUND
        return 200, self._call_repository(match[1], match[2], match[3] or "main", body), {}

    def _get_commit_id(self, repository, revision):
        return self._branches.get((repository, revision), revision)

    def _send_file(self, method, repository, revision, name):
        headers = {"X-Repo-Commit": self._get_commit_id(repository, revision)}
        if (content := self.get_files(repository, revision).get(name)) is None:
            return 404, {"error": "Not found"}, {"X-Error-Code": "EntryNotFound"}
        if method == "GET":
            self.downloads.append(name)
        return 200, content, headers | {"ETag": f'"{hash_content(content)}"'}

    def _call_repository(self, repository, action, revision, body):
        if action == "tree":
            return [
                {"type": "file", "path": name, "size": len(content), "oid": hash_content(content)}
                for name, content in self.get_files(repository, revision).items()
            ]
        if action == "preupload":
            mode = {"uploadMode": "regular", "shouldIgnore": False}
            return {"files": [{"path": file["path"], **mode} for file in json.loads(body)["files"]]}
        if action == "commit":
            items = [i["value"] for i in map(json.loads, body.splitlines()) if i["key"] == "file"]
            files = {item["path"]: base64.b64decode(item["content"]) for item in items}
            commit_id = self.add_files(repository, files, revision)
            url = f"{self.url}/{repository}/commit/{commit_id}"
            return {"commitOid": commit_id, "commitUrl": url}
        commit_id = self._get_commit_id(repository, revision)
        return {"id": repository, "private": self.is_private[repository], "sha": commit_id}


class RequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = unquote(urlsplit(self.path).path)
        status, value, headers = self.server.handle_api_request(self.command, path, body)
        content = value if isinstance(value, bytes) else json.dumps(value).encode()
        self.send_response(status)
        for name, header in (headers | {"Content-Length": len(content)}).items():
            self.send_header(name, header)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content)

    do_HEAD = do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve_mock_hub(directory):
    """Yield a `MockHub` that the client uses, here and in subprocesses, with its own cache."""
    create_connection = socket.create_connection

    def connect_to_mock(address, *arguments, **options):
        assert address == hub.server_address, f"The client tried to reach {address}."
        return create_connection(address, *arguments, **options)

    with MockHub() as hub, pytest.MonkeyPatch.context() as patch:
        home = directory / "hf-home"
        switches = ["HF_HUB_DISABLE_XET", "HF_HUB_DISABLE_TELEMETRY"]
        variables = {"HF_ENDPOINT": hub.url, "HF_HOME": home, "HF_HUB_CACHE": home / "hub"}
        variables |= {"HF_TOKEN": "hf_mock", "HF_HUB_OFFLINE": 0, "no_proxy": HOST}
        for name, value in (variables | dict.fromkeys(switches, 1)).items():
            patch.setenv(name, str(value))
        # The client read the variables when it was imported.
        for name, value in {
            "ENDPOINT": hub.url,
            "HUGGINGFACE_CO_URL_TEMPLATE": hub.url + "/{repo_id}/resolve/{revision}/{filename}",
            "HF_HOME": str(home),
            "HF_HUB_CACHE": str(home / "hub"),
            "HF_HUB_OFFLINE": False,
            **dict.fromkeys(switches, True),
        }.items():
            patch.setattr(constants, name, value)
        patch.setattr(socket, "create_connection", connect_to_mock)
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield hub
        finally:
            hub.shutdown()
