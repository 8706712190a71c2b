#!/usr/bin/env python3
"""Times the SubagentStart hook with `brief_agents` on, with and without its cache, in trees of 100,000 files.

Prints the table of docs/context.md, and exits 1 if a target is missed.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from timing import Case, race

ROOT = Path(__file__).resolve().parents[1]
FILES = 100_000
WARM_MS, COLD_MS = 5, 300


def monorepo(number: int) -> str:
    """1,000 packages of 100 files in 10 folders, each with a manifest, a README and ignore rules."""
    package, file = divmod(number, 100)
    named = {0: "package.json", 1: "README.md", 2: ".gitignore"}
    return f"packages/p{package}/" + named.get(file, f"src/m{file % 10}/f{file}.ts")


def flat(number: int) -> str:
    """All files but the manifest in one folder."""
    return f"data/{number}.csv" if number else "package.json"


def plant(root: Path, layout: Callable[[int], str]) -> None:
    readme = (ROOT / "docs/counting.md").read_text()
    for number in range(FILES):
        path = root / layout(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        manifest = {"name": f"p{number}", "scripts": {"test": "true"}, "dependencies": {f"d{number}": "1"}}
        contents = {"package.json": json.dumps(manifest), "README.md": readme, ".gitignore": "dist/\n*.log\n.env*\n"}
        path.write_text(contents.get(path.name, ""))


def hook(binary: Path, scratch: Path, name: str, keep_cache: bool) -> Case:
    home = scratch / name
    home.mkdir()
    (home / "config.toml").write_text("brief_agents = true")
    payload = home / "payload.json"
    payload.write_text(json.dumps({"hook_event_name": "SubagentStart", "cwd": str(scratch / "project")}))
    env = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / "client"), "XPTALLY_HOME": str(home)}
    case = Case([binary, "hook"], env, payload)
    if not keep_cache:
        case.prepare = lambda: shutil.rmtree(home / "cache", ignore_errors=True)
    if "npm run test" not in case.output():
        raise SystemExit(f"the hook gave no briefing: {case.output()}")
    return case


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, help="time this binary, and build none")
    binary = parser.parse_args().binary
    if not binary:
        binary = Path(subprocess.check_output([ROOT / "scripts/build.sh"], text=True).strip())
    missed = False
    print("| Tree | Cache | Median | Target |\n|---|---|---|---|")
    for layout in (monorepo, flat):
        with tempfile.TemporaryDirectory() as folder:
            scratch = Path(folder)
            plant(scratch / "project", layout)
            warm = hook(binary.resolve(), scratch, "warm", keep_cache=True)
            cold = hook(binary.resolve(), scratch, "cold", keep_cache=False)
            race([warm, cold], rounds=30)
            for name, case, most in (("warm", warm, WARM_MS), ("cold", cold, COLD_MS)):
                met = case.median * 1000 <= most
                missed |= not met
                print(f"| {layout.__name__} | {name} | {case} | ≤ {most} ms{'' if met else ' **missed**'} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
