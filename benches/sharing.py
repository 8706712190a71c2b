"""Machines that share a folder through `xptally sync`."""

import os
import shutil
from pathlib import Path

from machine import Machine


def replay(machine: Machine, history: Path) -> None:
    """Syncs after each of a history's sessions, as its end would, so that the folder has as many files as in real use.

    The machine's own history is a scratch folder, which holds one session at a time.
    """
    projects = machine.histories[0] / "projects"
    for transcript in sorted(history.glob("projects/*/*.jsonl"), key=os.path.getmtime):
        for path in (transcript, *transcript.with_suffix("").rglob("*.jsonl")):
            link = projects / path.relative_to(history / "projects")
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(path)
        machine.xptally("sync").run()
        shutil.rmtree(projects)


def megabytes_in(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*.gz")) / 1e6
