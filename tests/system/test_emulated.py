"""The Windows binary under wine and the Arm binary under qemu, each from its release archive.

These need XPTALLY_BINARIES, a WINEPREFIX of their own and PWSH_BIN, as .ci/run sets them.
"""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from home import HISTORY_XP, ROOT

pytestmark = pytest.mark.emulated
WINE = Path("/usr/lib/wine")
CASES = ROOT / "tests/cases"
FOLDER_VARIABLES = {"USERPROFILE": "", "APPDATA": "Roaming", "LOCALAPPDATA": "Local"}


class Machine:
    """Runs a program of another system in a temporary home."""

    def __init__(self, home, runner, binary):
        self.home, self.runner, self.binary = home, runner, binary
        self.env = home.env | {"NO_COLOR": "1"}

    def path(self, path):
        return str(path)

    def start(self, *argv, stdin=""):
        # Files, not pipes: wine's own services would keep a pipe open.
        files = [self.home.path.parent / f"{name}-{time.monotonic_ns()}" for name in ("in", "out")]
        files[0].write_text(stdin)
        with files[0].open() as source, files[1].open("w") as sink:
            process = subprocess.Popen(
                [self.runner, *argv], env=self.env, cwd=self.home.path, stdin=source, stdout=sink, stderr=sink
            )
        return process, files[1]

    def finish(self, started):
        process, output = started
        assert process.wait(timeout=120) == 0, output.read_text()
        return output.read_text()

    def run(self, *words, stdin=""):
        return self.finish(self.start(self.binary, *words, stdin=stdin))

    def json(self, *words):
        return json.loads(self.run(*words, "--json"))

    def xp(self):
        return self.json("report", "--no-sync")["totals"]["xp"]

    def payload(self, event, transcript):
        return json.dumps({"hook_event_name": event, "session_id": "s1", "transcript_path": self.path(transcript)})


class Windows(Machine):
    def __init__(self, home, binary):
        super().__init__(home, WINE / "wine64", binary)
        for name in ("CLAUDE_CONFIG_DIR", "XPTALLY_HOME", "XPTALLY_MANAGED_SETTINGS_DIR"):
            self.env[name] = self.path(self.env[name])
        self.env |= {"WINEPREFIX": os.environ["WINEPREFIX"], "WINEDEBUG": "-all"}

    def path(self, path):
        return "Z:" + str(path).replace("/", "\\")


@pytest.fixture(scope="module")
def wine_server():
    """One server for all tests, which would otherwise start anew for every program."""
    env = {"WINEPREFIX": os.environ["WINEPREFIX"], "WINEDEBUG": "-all", "HOME": os.environ["HOME"]}
    subprocess.run([WINE / "wineserver", "--persistent"], env=env, check=True)
    subprocess.run([WINE / "wine64", "cmd", "/c", "exit"], env=env, check=True, stdout=subprocess.DEVNULL)
    yield
    subprocess.run([WINE / "wineserver", "--kill"], env=env, check=True)


@pytest.fixture
def windows(home, dist, wine_server):
    return Windows(home, home.unpack(next(dist.glob("*-windows-gnu.zip"))) / "xptally.exe")


@pytest.fixture
def arm(home, dist):
    # Without a folder of Arm libraries, qemu runs only a static binary.
    return Machine(home, "qemu-aarch64", home.unpack(next(dist.glob("*-aarch64-unknown-linux-gnu.tar.gz"))) / "xptally")


@pytest.fixture(params=["windows", "arm"])
def machine(request):
    return request.getfixturevalue(request.param)


def add_replies(transcript, numbers):
    with transcript.open("a") as file:
        for number in numbers:
            message = {"id": str(number), "usage": {"output_tokens": 1}}
            print(json.dumps({"type": "assistant", "message": message}), file=file)


def test_every_case_gives_its_totals(home, machine):
    for expected in sorted(CASES.glob("*/expected.json")):
        machine.env["XPTALLY_HOME"] = machine.path(home.path / expected.parent.name)
        machine.run("backfill", machine.path(expected.parent / "projects"))
        assert machine.json("report")["totals"] == json.loads(expected.read_text())["totals"], expected


def test_racing_processes_a_deleted_log_and_a_repair(home, machine):
    transcript = home.add_history()
    add_replies(transcript, range(500))
    verbs = ["hook", "statusline", "backfill"] * 3
    racing = [machine.start(machine.binary, verb, stdin=machine.payload("Stop", transcript)) for verb in verbs]
    for started in racing:
        machine.finish(started)
    assert machine.xp() == HISTORY_XP + 500
    assert machine.json("backfill")["bytes_read"] == 0

    transcript.unlink()
    for leftover in (home.path / "tally").glob("ledger.db-*"):
        leftover.unlink()
    (home.path / "tally/ledger.db").write_text("not a database")
    assert machine.json("doctor", "--repair")["repair"]["totals"]["xp"] == HISTORY_XP + 500


def test_on_windows_install_hooks_badge_upgrade_and_uninstall(home, windows):
    transcript = home.add_history()
    assert "\\\\?\\" not in windows.run("install") + windows.run("backfill")
    hook = json.loads((home.config / "xptally-plugin/hooks/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][0]
    assert hook["command"] == windows.path(home.path / "tally/bin/xptally.exe")
    assert "Lv 2" in windows.finish(
        windows.start(hook["command"], *hook["args"], stdin=windows.payload("SessionStart", transcript))
    )
    add_replies(transcript, range(7))
    said = windows.finish(windows.start(hook["command"], *hook["args"], stdin=windows.payload("Stop", transcript)))
    assert "+7 XP this turn" in said
    assert "2.7k XP" in windows.run("statusline", stdin=windows.payload("", transcript))
    diagnosis = windows.run("doctor")
    assert "Nothing needs action" in diagnosis and "\\\\?\\" not in diagnosis

    # Windows replaces no program while it runs. This one waits for its input.
    argv = [windows.runner, hook["command"], "import", "-"]
    with subprocess.Popen(argv, env=windows.env, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as running:
        time.sleep(2)
        with windows.binary.open("ab") as file:
            file.write(b"another version")
        assert "runs a copy of this binary" in windows.run("install") and running.poll() is None
    assert (home.path / "tally/bin/xptally.exe").read_bytes().endswith(b"another version")

    windows.run("uninstall")
    assert home.settings() == {} and windows.xp() == HISTORY_XP + 7


def test_the_status_line_for_windows_means_the_same_to_bash_and_powershell(home, windows, built):
    """The shells are Linux's, so the command loses its drive and finds a Linux binary in the copy's place."""
    folder = home.path / "O'Neil’s $files (1)"
    windows.env["XPTALLY_HOME"] = windows.path(folder)
    theirs = "xptally statusline --segments level,xp --wrap 'echo \"it is $((1+1))\"'"
    home.add_history()
    (home.config / "settings.json").write_text(json.dumps({"statusLine": {"type": "command", "command": theirs}}))
    windows.run("install")
    shutil.copy(built, folder / "bin/xptally.exe")
    home.run(built, "backfill")
    script = home.settings()["statusLine"]["command"].removeprefix("Z:")
    home.env |= {"NO_COLOR": "1", "POWERSHELL_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    home.env["DOTNET_ROOT"] = str(Path(os.environ["PWSH_BIN"]).parents[1] / "lib/dotnet")
    for shell in (["bash", "-c"], [os.environ["PWSH_BIN"], "-NoProfile", "-Command"]):
        assert home.run(*shell, script, stdin="{}") == "⚔ Lv 2 2.7k XP\nit is 2\n"


def test_on_windows_a_wrapped_command_shows_and_is_ended_when_it_is_late(home, windows):
    bash = home.path / "bash.exe"
    subprocess.run(["x86_64-w64-mingw32-gcc", "-o", bash, Path(__file__).with_name("stand_in_shell.c")], check=True)
    windows.env["CLAUDE_CODE_GIT_BASH_PATH"] = windows.path(bash)
    (home.path / "tally").mkdir()
    (home.path / "tally/config.toml").write_text("wrapped_timeout_ms = 3000")
    assert windows.run("statusline", "--wrap-encoded", "echo%20%22a%22").endswith('\nran echo "a"\n')
    assert "Lv 1" in windows.run("statusline", "--wrap", "tick")
    time.sleep(0.5)
    ticks = (home.path / "ticks").stat().st_size
    time.sleep(0.5)
    assert (home.path / "ticks").stat().st_size == ticks > 0


def test_on_windows_the_plugins_launcher_finds_the_binary_of_its_npm_package(home, windows, dist):
    plugin = home.path / "my plugin"
    binary = plugin / "node_modules/xptally-win32-x64"
    binary.mkdir(parents=True)
    for pattern, folder in (("xptally-[0-9]*.tgz", plugin), ("xptally-win32-*.tgz", binary)):
        home.run("tar", "--strip-components=1", "-xzf", next((dist / "npm").glob(pattern)), "-C", folder)
    launcher = ("cmd.exe", "/d", "/c", "call", windows.path(plugin / "plugin/launch.cmd"))
    payload = windows.payload("Stop", home.add_history())
    assert "session 2.7k" in json.loads(windows.finish(windows.start(*launcher, stdin=payload)))["systemMessage"]
    assert "session +2.7k" in windows.finish(windows.start(*launcher, "statusline", stdin=payload))


def test_on_windows_the_desktop_apps_logs_are_counted_into_a_ledger_outside_app_data(home, windows):
    package = home.path / "Local/Packages/Claude_1/LocalCache"
    logs = package / "Roaming/Claude/claude-code-sessions/a/.claude/projects"
    shutil.copytree(CASES / "partial-output/projects", logs)
    # Wine sets these itself when it starts a program.
    lines = [f'@set "{name}={windows.path(home.path / folder)}"' for name, folder in FOLDER_VARIABLES.items()]
    lines += ["@set XPTALLY_HOME=", "@set CLAUDE_CONFIG_DIR=", f'@"{windows.path(windows.binary)}" report --json %*']
    (home.path / "report.cmd").write_text("\r\n".join(lines))

    def xp(*words):
        said = windows.finish(windows.start("cmd.exe", "/d", "/c", "report.cmd", *words))
        return json.loads(said[said.index("{") :])["totals"]["xp"]

    assert xp() == HISTORY_XP
    (package / "Local").mkdir()
    (home.path / ".local/share/xptally").rename(package / "Local/xptally")
    assert xp("--no-sync") == HISTORY_XP
    assert (home.path / ".local/share/xptally/ledger.db").exists() and not (package / "Local/xptally").exists()
