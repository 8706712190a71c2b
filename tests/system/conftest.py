import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from client import Client
from home import ROOT, Home
from registry import Registry


def pytest_configure(config):
    config.addinivalue_line("markers", "client: runs the real client; set for every test that uses its fixture")
    config.addinivalue_line("markers", "emulated: runs another system's binary")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "client" in item.fixturenames:
            item.add_marker("client")


@pytest.fixture(scope="session")
def built():
    """The binary under test: XPTALLY_BIN, or else a release build."""
    if ready := os.environ.get("XPTALLY_BIN"):
        return Path(ready).resolve()
    return Path(
        subprocess.run([ROOT / "scripts/build.sh"], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
    )


@pytest.fixture(scope="session")
def dist(built, tmp_path_factory):
    """The packages of the binary under test, and of the other systems' binaries that XPTALLY_BINARIES holds."""
    folder = tmp_path_factory.mktemp("dist")
    if others := os.environ.get("XPTALLY_BINARIES"):
        shutil.copytree(others, folder / "binaries")
    native = folder / "binaries/x86_64-unknown-linux-gnu"
    native.mkdir(parents=True, exist_ok=True)
    shutil.copy(built, native / "xptally")
    pack = [
        sys.executable,
        ROOT / "scripts/release.py",
        "--dist",
        folder,
        "pack",
        "--address",
        "https://example.com/v/",
    ]
    # Without a PATH, so that no npm has a say in what the packages hold.
    subprocess.run(pack, env=os.environ | {"PATH": ""}, check=True)
    return folder


@pytest.fixture
def registry(dist):
    registry = Registry(dist)
    yield registry
    registry.shutdown()
    registry.server_close()


@pytest.fixture
def home():
    # Not pytest's own folder: its name has the test's in it, and the client sends paths to the API.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        yield Home(Path(folder))


@pytest.fixture(params=[11, 12])
def npm(request, home):
    """Puts this major version of npm first on the home's PATH, with a Node that it runs on."""
    folders = [Path(os.environ[name]).parent for name in (f"NPM_{request.param}_BIN", "NODE_BIN")]
    home.env["PATH"] = os.pathsep.join([*map(str, folders), home.env["PATH"]])
    assert home.run("npm", "--version").startswith(f"{request.param}.")
    return request.param


@pytest.fixture
def client(home):
    client = Client(home)
    yield client
    client.stop()
    client.mock.shutdown()
