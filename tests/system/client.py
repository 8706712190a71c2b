"""Drives the real Claude Code client against the mock API, with a cleared environment and a dummy key."""

import json
import os
import shlex
import socket
import time
from collections.abc import Callable

from home import Home
from mock_api import Mock

KEY = "dummy-key-for-the-local-mock-only"


class Client:
    def __init__(self, home: Home) -> None:
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this inside `unshare -n`, as .ci/run does"
        self.home, self.binary, self.project = home, os.environ["CLAUDE_BIN"], home.path / "project"
        self.project.mkdir()
        (self.project / "notes.txt").write_text("Some notes.\n")
        self.mock = Mock(self.project / "notes.txt")
        scratch = home.path.parent / "tmp"
        scratch.mkdir()
        self.env = home.env | {"TERM": "xterm-256color", "SHELL": "/bin/bash", "ANTHROPIC_API_KEY": KEY}
        self.env |= {"ANTHROPIC_BASE_URL": f"http://127.0.0.1:{self.mock.server_port}"}
        self.env |= dict.fromkeys(("TMPDIR", "CLAUDE_CODE_TMPDIR"), str(scratch))
        self.env |= dict.fromkeys(("DISABLE_TELEMETRY", "DISABLE_AUTOUPDATER", "DISABLE_ERROR_REPORTING"), "1")
        state = {"hasCompletedOnboarding": True, "theme": "dark", "customApiKeyResponses": {"approved": [KEY[-20:]]}}
        state["hasSeenAutoDefaultNudge"] = True
        state["projects"] = {str(self.project): {"hasTrustDialogAccepted": True}}
        permissions = {"allow": ["Bash(echo:*)", "Read", "Agent"], "defaultMode": "default"}
        home.config.mkdir(exist_ok=True)
        (home.config / ".claude.json").write_text(json.dumps(state))
        (home.config / "settings.json").write_text(json.dumps({"permissions": permissions}, indent=2))

    def argv(self, *words: str) -> list[str]:
        return ["env", "-i", *(f"{name}={value}" for name, value in self.env.items()), self.binary, *words]

    def use_oldest(self) -> None:
        """Switches to the oldest client that is tested, which has no modules."""
        self.binary = os.environ["OLDEST_CLAUDE_BIN"]

    def subscribe(self) -> None:
        """Signs in as a subscriber, in place of the API key."""
        self.env.pop("ANTHROPIC_API_KEY", None)
        self.env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy-token-for-the-local-mock-only"

    def cli(self, *words: str) -> str:
        return self.home.run(*self.argv(*words), cwd=self.project)

    def tmux(self, *words: str) -> str:
        return self.home.run("tmux", "-u", "-f", "/dev/null", "-S", self.home.path.parent / "tmux.sock", *words)

    def screen(self) -> str:
        return self.tmux("capture-pane", "-p", "-S", "-500")

    def wait(self, holds: Callable[[str], object]) -> str:
        deadline = time.monotonic() + 40
        while not holds(screen := self.screen()):
            assert time.monotonic() < deadline, f"timed out on this screen:\n{screen}"
            time.sleep(0.05)
        return screen

    def wait_for(self, text: str, times: int = 1) -> str:
        return self.wait(lambda screen: screen.count(text) >= times)

    def start(self, *words: str) -> None:
        self.launch(*words)
        self.settle()

    def launch(self, *words: str, columns: int = 130) -> None:
        self.stop()
        script = f"{shlex.join(self.argv(*words))}; echo CLIENT-EXITED; sleep 600"
        self.tmux("new-session", "-d", "-x", str(columns), "-y", "400", "-c", str(self.project), script)

    def settle(self) -> None:
        """Waits until the client takes input."""
        self.wait_for("❯")
        time.sleep(1.5)
        if "Make auto mode your default" in self.screen():
            self.tmux("send-keys", "Escape")
            time.sleep(0.7)

    def send(self, text: str) -> None:
        self.tmux("send-keys", "-l", text)
        time.sleep(0.4)
        self.tmux("send-keys", "Enter")

    def quit(self) -> None:
        self.send("/exit")
        self.wait_for("CLIENT-EXITED")

    def stop(self) -> None:
        """Ends the tmux server on this client's own socket."""
        path = self.home.path.parent / "tmux.sock"
        if path.exists():
            self.tmux("kill-server")
            path.unlink(missing_ok=True)
