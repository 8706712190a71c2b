"""The hooks' command under PowerShell, which the client uses on Windows without Git Bash.

test_emulated.py has the status line's command, which only the binary for Windows writes, and runs launch.cmd itself.
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from home import ROOT


@pytest.mark.parametrize("root", ["{folder}", "${{env:CLAUDE_PLUGIN_ROOT}}"])
def test_it_gives_the_payload_to_launch_cmd(home, root):
    """Linux cannot run a .cmd, so each file that PowerShell might choose is a script that says its name."""
    folder = home.path / "my plugin"
    for path in shutil.copytree(ROOT / "plugin", folder / "plugin").glob("launch*"):
        path.write_text(f'#!/bin/sh\necho {path.name} "$(cat)"\n')
        path.chmod(0o755)
    events = json.loads((ROOT / "hooks/hooks.json").read_text())["hooks"].values()
    (command,) = {hook["command"] for groups in events for group in groups for hook in group["hooks"]}
    powershell = Path(os.environ["PWSH_BIN"])
    home.env |= {"POWERSHELL_TELEMETRY_OPTOUT": "1", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1"}
    home.env |= {"DOTNET_ROOT": str(powershell.parents[1] / "lib/dotnet"), "CLAUDE_PLUGIN_ROOT": str(folder)}
    script = command.replace("${CLAUDE_PLUGIN_ROOT}", root.format(folder=folder))
    said = home.run(powershell, "-NoProfile", "-NonInteractive", "-Command", script, stdin='{"cwd": "é"}')
    assert said == 'launch.cmd {"cwd": "é"}\n'
