#!/usr/bin/env python3
"""Writes scripts/order.ld, which has the linker put the functions of the status line and the hooks side by side.

Much of their time goes on page faults in a binary of which they run a twentieth. A list that is out of date only loses
some of the gain. Needs valgrind. The argument is a binary with symbols, as
`CARGO_PROFILE_RELEASE_STRIP=false scripts/build.sh` makes it.
"""

import re
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from machine import ROOT, SETTLING_SECONDS, Machine, Session, history
from timing import Case

HEADER = "/* Made by benches/order.py: the code of an idle status line, then of a new reply, then of the hooks. */"
# The hashes in the two forms of Rust's names, and the numbers that compilers add, differ from build to build.
VARYING = re.compile(r"(?<=17h)[0-9a-f]{16}E.*|(?<=Cs)[0-9a-zA-Z]+_|\.(llvm\.)?\d+$")


def functions(case: Case, scratch: Path) -> list[str]:
    """A pattern for each function that one run calls."""
    profile = scratch / "profile"
    options = ["--tool=callgrind", "--demangle=no", "--show-below-main=yes", f"--callgrind-out-file={profile}"]
    replace(case, argv=["/usr/bin/valgrind", *options, *case.argv]).run()
    names = re.findall(r"^c?fn=\(\d+\) ([^'\s]+)", profile.read_text(), re.MULTILINE)
    return sorted({VARYING.sub("*", name) for name in names if not name.startswith("0x")})


def main() -> None:
    binary = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        with Session(Machine(scratch, binary, history("500mb")).count()) as session:
            idle = session.case([binary, "statusline"], "statusline", append=False)
            busy = [session.case([binary, "statusline"], "statusline")]
            busy += [session.case([binary, "hook"], payload) for payload in ("stop", "session-start")]
            for case in (*busy, *busy, idle):
                case.run()
            time.sleep(SETTLING_SECONDS)
            idle.run()
            called = [name for case in (idle, *busy) for name in functions(case, scratch)]
    lines = [f"*(.text.{name})" for name in dict.fromkeys(called)]
    (ROOT / "scripts/order.ld").write_text(
        "\n".join([HEADER, "SECTIONS { .text.ordered : {", *lines, "} } INSERT AFTER .text;", ""])
    )


if __name__ == "__main__":
    main()
