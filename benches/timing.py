"""Times whole processes side by side: each round runs every case once, so that noise falls on all alike."""

import contextlib
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path


def wait_for_detached() -> None:
    """A part runs as the first process of its namespace, so what a command left running has become its child."""
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()


@dataclass
class Case:
    argv: list[str | Path]
    env: dict[str, str]
    stdin: Path = Path(os.devnull)
    # Runs before each run, and is not timed.
    prepare: Callable[[], object] = lambda: None
    seconds: list[float] = field(default_factory=list)

    def run(self) -> float:
        self.prepare()
        argv = [str(word) for word in self.argv]
        with self.stdin.open("rb") as stdin, open(os.devnull, "wb") as null:
            files = [(os.POSIX_SPAWN_DUP2, file.fileno(), fd) for fd, file in enumerate((stdin, null, null))]
            began = time.perf_counter()
            _, status = os.waitpid(os.posix_spawn(argv[0], argv, self.env, file_actions=files), 0)
            seconds = time.perf_counter() - began
        wait_for_detached()
        if status:
            raise SystemExit(f"{argv} failed with status {status}")
        return seconds

    def output(self) -> str:
        self.prepare()
        with self.stdin.open("rb") as stdin:
            ran = subprocess.run(self.argv, env=self.env, stdin=stdin, capture_output=True, text=True, check=True)
        wait_for_detached()
        return ran.stdout

    def peak_mb(self) -> float:
        """By GNU time, because a process that Python starts inherits Python's own peak."""
        with tempfile.NamedTemporaryFile("r") as report:
            Case(["/usr/bin/time", "-f%M", "-o", report.name, *self.argv], self.env, self.stdin, self.prepare).run()
            return int(report.read()) * 1024 / 1e6

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        return f"{self.median:.2f} s" if self.median >= 1 else f"{self.median * 1000:.3g} ms"


def race(cases: list[Case], rounds: int) -> None:
    """A first round warms the caches. The order is shuffled, so that no case always follows a heavy one."""
    for case in cases:
        case.run()
    dice = random.Random(0)
    for _ in range(rounds):
        for case in dice.sample(cases, len(cases)):
            case.seconds.append(case.run())
