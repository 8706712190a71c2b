"""A stand-in on loopback for the npm registry and PyPI, which serves what scripts/release.py packed."""

import base64
import hashlib
import json
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any


def manifest_of(tarball: Path) -> Any:
    with tarfile.open(tarball) as archive:
        file = archive.extractfile("package/package.json")
        assert file
        return json.load(file)


class Registry(ThreadingHTTPServer):
    daemon_threads = True

    def __init__(self, dist: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.env = {"npm_config_registry": self.url, "npm_config_audit": "false", "npm_config_update_notifier": "false"}
        self.env |= dict.fromkeys(("UV_DEFAULT_INDEX", "PIP_INDEX_URL"), f"{self.url}/simple")
        self.pages = {"/marketplace.json": (dist / "marketplace-npm.json").read_bytes()}
        self.published: dict[str, bytes] = {}
        for tarball in (dist / "npm").iterdir():
            self.add_npm_package(tarball)
        wheels = sorted((dist / "wheels").iterdir())
        self.pages |= {f"/{wheel.name}": wheel.read_bytes() for wheel in wheels}
        self.pages["/simple/xptally/"] = "".join(f'<a href="/{w.name}">{w.name}</a>' for w in wheels).encode()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def add_npm_package(self, tarball: Path) -> None:
        manifest, content = manifest_of(tarball), tarball.read_bytes()
        name, version = manifest["name"], manifest["version"]
        path = f"/{name}/-/{tarball.name}"
        integrity = f"sha512-{base64.b64encode(hashlib.sha512(content).digest()).decode()}"
        manifest["dist"] = {"tarball": self.url + path, "integrity": integrity}
        manifest["_hasShrinkwrap"] = name == "xptally"
        document = {"name": name, "dist-tags": {"latest": version}, "versions": {version: manifest}}
        self.pages |= {path: content, f"/{name}": json.dumps(document).encode()}


class Handler(BaseHTTPRequestHandler):
    server: Registry

    def log_message(self, *_: object) -> None:
        pass

    def do_HEAD(self) -> None:
        self.send_response(200 if self.path in self.server.pages else 404)
        self.send_header("content-type", "text/html" if self.path.endswith("/") else "application/json")
        self.send_header("content-length", str(len(self.server.pages.get(self.path, b""))))
        self.end_headers()

    def do_GET(self) -> None:
        self.do_HEAD()
        self.wfile.write(self.server.pages.get(self.path, b""))

    def do_PUT(self) -> None:
        document = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.published |= {name: base64.b64decode(f["data"]) for name, f in document["_attachments"].items()}
        self.send_response(200)
        self.send_header("content-length", "0")
        self.end_headers()
