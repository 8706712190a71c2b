import os
import subprocess
import tempfile
from pathlib import Path

import pytest
from client import Client
from home import ROOT, Home


@pytest.fixture(scope="session")
def built():
    """The binary under test: XPTALLY_BIN, or else a release build."""
    if ready := os.environ.get("XPTALLY_BIN"):
        return Path(ready).resolve()
    return Path(
        subprocess.run([ROOT / "scripts/build.sh"], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
    )


@pytest.fixture
def home():
    # Not pytest's own folder: its name has the test's in it, and the client sends paths to the API.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        yield Home(Path(folder))


@pytest.fixture
def client(home):
    client = Client(home)
    yield client
    client.stop()
    client.mock.shutdown()
