"""The SubagentStart hook with `brief_agents` on, in trees of 100,000 files."""

import json
from collections.abc import Callable
from pathlib import Path

from machine import ROOT
from timing import Case

FILES = 100_000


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


def case(binary: Path, scratch: Path, layout: Callable[[int], str]) -> Case:
    home, project = scratch / layout.__name__ / "home", scratch / layout.__name__ / "project"
    plant(project, layout)
    home.mkdir()
    (home / "config.toml").write_text("brief_agents = true")
    payload = home / "payload.json"
    payload.write_text(json.dumps({"hook_event_name": "SubagentStart", "cwd": str(project)}))
    env = {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / "client"), "XPTALLY_HOME": str(home)}
    hook = Case([binary, "hook"], env, payload)
    if "npm run test" not in hook.output():
        raise SystemExit(f"the hook gave no briefing: {hook.output()}")
    return hook
