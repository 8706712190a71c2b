"""A temporary user: a home with a space in its name, and an environment that leads nowhere else."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
COUNTERS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
HISTORY_XP = 2726
# A test that builds shares what has been compiled already.
TARGET_DIR = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target"))


class Home:
    def __init__(self, folder: Path) -> None:
        self.path = folder.resolve() / "my home"
        self.config, self.binary = self.path / ".claude", self.path / ".local/bin/xptally"
        self.path.mkdir()
        self.env = {"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "TZ": "UTC", "HOME": str(self.path)}
        self.env |= {"CLAUDE_CONFIG_DIR": str(self.config), "XPTALLY_HOME": str(self.path / "tally")}
        self.env["XPTALLY_MANAGED_SETTINGS_DIR"] = str(self.path / "managed")

    def run(self, *argv: str | Path, cwd: Path | None = None, stdin: str = "", building: bool = False) -> str:
        """Only a build gets the machine's toolchain."""
        env = self.env
        if building:
            tools = {name: str(Path.home() / f".{name[:-5].lower()}") for name in ("CARGO_HOME", "RUSTUP_HOME")}
            env = tools | dict(os.environ) | env | {"PATH": os.environ["PATH"], "CARGO_TARGET_DIR": str(TARGET_DIR)}
        ran = subprocess.run(argv, env=env, cwd=cwd or self.path, input=stdin, capture_output=True, text=True)
        assert ran.returncode == 0, f"{argv} exited {ran.returncode}:\n{ran.stdout}\n{ran.stderr}"
        return ran.stdout

    def json(self, *words: str | Path) -> Any:
        return json.loads(self.run(self.binary, *words, "--json"))

    def totals(self) -> Any:
        return self.json("report", "--no-sync")["totals"]

    def settings(self) -> Any:
        return json.loads((self.config / "settings.json").read_text())

    def add_history(self) -> Path:
        """Adds a transcript of HISTORY_XP, and returns its path."""
        shutil.copytree(ROOT / "tests/cases/partial-output/projects", self.config / "projects", dirs_exist_ok=True)
        return self.config / "projects/-home-user-app/s1.jsonl"

    def clone(self) -> Path:
        self.run("git", "clone", "--quiet", ROOT, "clone")
        return self.path / "clone"

    def unpack(self, archive: Path) -> Path:
        """Unpacks an archive of one folder, and returns that folder."""
        shutil.unpack_archive(archive, self.path / "unpacked")
        (folder,) = (self.path / "unpacked").iterdir()
        return folder

    def add_binary(self, built: Path) -> None:
        self.binary.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(built, self.binary)
