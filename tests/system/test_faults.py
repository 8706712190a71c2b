"""Inputs on which a release was wrong. Each is a folder under the shared data's `faults`, with a `fault.json`.

That file has the command, and the right result in words. Here the words are put as what the command must print.
"""

import json
import re
import shutil
import unicodedata

import pytest
from test_data import SHARED

FOLDERS = sorted(path.parent for path in SHARED.glob("faults/*/fault.json"))


def matching(pattern):
    return lambda printed: re.fullmatch(pattern, printed, re.DOTALL)


def with_fields(**fields):
    return lambda printed: fields.items() <= json.loads(printed).items()


def a_badge_within(columns, wide="WF"):
    def fits(printed):
        cells = sum(2 if unicodedata.east_asian_width(character) in wide else 1 for character in printed)
        return "Lv 32" in printed and cells <= columns

    return fits


def without_a_false_warning(printed):
    return "Lv 2" in printed and "% full" not in printed and set(re.findall(r"ctx \S+", printed)) <= {"ctx 30%"}


def with_a_models_own_window(printed):
    limits = json.loads(printed.splitlines()[0])
    windows = {"seven_day": 0, "seven_day_opus": 1}
    return dict(limits["windows"]) == windows and not limits["past"] and printed.endswith('\n"full"')


# A text is all that is printed, and a function says whether that is right.
RIGHT = {
    "agent-kinds-as-unknown": "none",
    "agent-type-from-parent": '[["Explore",900],["(main)",50]]',
    "bedrock-regional": with_fields(cost_usd=1.26),
    "context-after-compact": matching("(ctx 3%)?"),
    "context-of-iterations": "[50001]",
    "context-past-window": without_a_false_warning,
    "context-zero": "ctx 42%",
    "cowork-folder": with_fields(replies=1, xp=1000),
    "drive-letter-case": matching(r'\[\["[cC]:[^"]*",300\]\]'),
    "forget-same-folder-name": '[["b","Kept"]]',
    "fork-steals-parent": matching(r"[^\n]*\+500 XP this turn[^\n]*\n\[[^\n]*\]\n1500"),
    "gateway-zero-usage": matching(r"(?!.*no gaps)Coverage.*replies without usage: 20\n.*"),
    "inference-geo-us": with_fields(cost_usd=1.1),
    "known-kinds-as-unknown": "",
    "limit-during-subagent": "5h 95%!",
    "limit-early-reset": "[0,100,1]",
    "limit-hit-without-reading": '{"guessed_block":false,"windows":[["five_hour","full"]],"past":[]}\n40',
    "limit-imported": "[100,1]",
    "limit-is-epoch": matching("(5h 0% │ )?7d 14%"),
    "limit-model-window": with_a_models_own_window,
    "limit-other-account": "[3,100,1]",
    "limit-other-provider": "[]\n[100,1]",
    "limit-over-100": matching(r'(?!.*full in)5h 10[01]%[^\n]*\n\[10[01],"full"\]'),
    "limit-spend-window": matching(r"\[.* 93%!?\]"),
    "limit-two-logins": "5h 95%!",
    "mcp-two-names": matching(r'(\["[^"]+"\])\n\1'),
    "model-thinking-suffix": '{"cost_usd":10,"unpriced_models":[]}',
    "model-version-first": '{"cost_usd":9,"unpriced_models":[]}',
    "session-relocated": '[["/w/api,trunk",900],["/w/app,main",100]]\n  cd /w/api\n  claude --resume s1',
    "stale-session-id": matching(r"(?!.*\+0 XP)(.*\n)?1500"),
    "stats-inflated-logs": matching("2000|null"),
    "stats-utc-days": "[4,1]",
    "stdin-open": "1 badge, 0 waits",
    "submodule-worktree": '[["/top/lib",300]]',
    "symlinked-project": with_fields(replies=2, xp=120),
    "teammate-as-main": matching(r'\[\["tester",900\],\["\(main\)",100\]\]\n\[\["s1","go"\],\["s2","[^"]+"\]\]'),
    "throttle-as-hit": "[]",
    "title-foreign-summary": matching(
        r'\[\["s1","(Fix the login form|Login form repair)"\],\["s2","Write the invoice export"\]\]'
    ),
    "title-slash-command": '[["s1","/review 4711"]]\n100',
    "title-two-sessions-one-file": '[100,"first"]\n"second"',
    "top-hides-largest": "big",
    "width-ambiguous": a_badge_within(69, wide="WFA"),
    "width-margin": a_badge_within(64),
    "worktree-project": '300\n[["/w/app/.claude/worktrees/fix",200],["/w/app",100]]\n[["/w/app",300]]',
    "wrapped-orphan": "gone",
    "zero-usage-unsaid": matching(r".*\b19 (more )?replies[^\n]* usage.*"),
}

# Run afterwards, where the right result says more than the command shows.
FURTHER = {
    "fork-steals-parent": "xptally report --json | jq .totals.xp",
    "limit-hit-without-reading": 'xptally limits --json | jq "(.windows[].resets_at | fromdate) - $now | . / 60"',
    "limit-model-window": "xptally limits --json | jq '.windows[] | select(.name == \"seven_day_opus\") | .forecast'",
    "title-two-sessions-one-file": "xptally report --by session --json | jq '.rows[] | select(.key==\"s2\") | .title'",
    "worktree-project": "xptally report --by repo --json | jq -c '[.rows[] | [.key, .xp]]'",
}

# Its own command reads a clock. This asks instead whether the status line waits on a pipe that stays open.
INSTEAD = {
    "stdin-open": "mkfifo pipe; exec 3<>pipe; cat payload.json >&3; "
    "badges=$(strace -o trace -e trace=poll,ppoll xptally statusline <&3 | grep -c Lv); "
    "echo \"$badges badge, $(grep -c 'fd=0, events=POLLIN.*tv_nsec=[1-9]' trace) waits\"",
}


def is_right(name, printed):
    right = RIGHT[name]
    return printed == right if isinstance(right, str) else bool(right(printed))


def test_every_fault_is_there_and_what_the_release_printed_would_not_pass():
    assert {folder.name for folder in FOLDERS} == RIGHT.keys()
    got = {folder.name: json.loads((folder / "fault.json").read_text())["got"] for folder in FOLDERS}
    assert [name for name in got if is_right(name, got[name])] == []


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_it_gives_its_right_result(home, built, folder):
    fault, copy = json.loads((folder / "fault.json").read_text()), home.path.parent / "fault"
    shutil.copytree(folder, copy, symlinks=True)
    home.add_binary(built)
    home.env |= {"CLAUDE_CONFIG_DIR": str(copy), "NO_COLOR": "1", "PATH": f"{home.binary.parent}:{home.env['PATH']}"}
    command = f"{INSTEAD.get(folder.name, fault['command'])}\n{FURTHER.get(folder.name, '')}"
    # With its errors, so that a command which fails cannot pass for one that rightly prints nothing.
    printed = home.run("sh", "-c", f"exec 2>&1\n{command}", cwd=copy).rstrip("\n")
    assert is_right(folder.name, printed), f"{fault['why']}\nright: {fault['right']}\nprinted: {printed}"
