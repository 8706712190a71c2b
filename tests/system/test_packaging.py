"""Every way to get the binary, each followed by the main job. These build the committed HEAD."""

import json
import shutil
import tarfile

from home import HISTORY_XP, ROOT


def assert_main_job(home):
    """Runs the hook and the status line as the client would, from what `install` wrote."""
    transcript, settings = home.add_history(), home.settings()
    plugin = settings["extraKnownMarketplaces"]["xptally"]["source"]["path"]
    with open(f"{plugin}/hooks/hooks.json") as file:
        hook = json.load(file)["hooks"]["Stop"][0]["hooks"][0]["command"]
    payload = json.dumps({"hook_event_name": "Stop", "session_id": "s1", "transcript_path": str(transcript)})
    assert "2.7k XP" in home.run("env", f"CLAUDE_PLUGIN_ROOT={plugin}", "sh", "-c", hook, stdin=payload)
    badge = home.run("sh", "-c", settings["statusLine"]["command"], stdin=payload)
    assert "2.7k XP" in badge and home.totals()["xp"] == HISTORY_XP and home.json("doctor")["ok"]
    return badge


def cargo_install(home, *source):
    home.run("cargo", "install", "--locked", "--root", home.path / ".cargo", *source, building=True)
    home.binary = home.path / ".cargo/bin/xptally"
    home.run(home.binary, "install")


def test_install_sh_on_a_bare_machine_and_again(home):
    clone = home.clone()
    said = home.run(clone / "install.sh", building=True)
    assert "install Claude Code if you have not" in said and "No transcripts" in said and "to your PATH" in said
    assert "nothing changed" in home.run(clone / "install.sh", building=True)
    shutil.rmtree(clone)
    assert_main_job(home)


def test_cargo_install_from_the_package(home):
    home.run("cargo", "package", "--locked", "--no-verify", cwd=home.clone(), building=True)
    with tarfile.open(
        max((ROOT / "target/system/package").glob("*.crate"), key=lambda path: path.stat().st_mtime)
    ) as crate:
        crate.extractall(home.path / "crate", filter="data")
    cargo_install(home, "--path", next((home.path / "crate").iterdir()))
    shutil.rmtree(home.path / "crate")
    shutil.rmtree(home.path / "clone")
    assert_main_job(home)


def test_cargo_install_from_git_over_an_earlier_installation(home, built):
    home.add_binary(built)
    transcript, earlier = home.add_history(), home.binary
    original = json.dumps({"statusLine": {"type": "command", "command": "echo THEIRS"}})
    (home.config / "settings.json").write_text(original)
    home.run(earlier, "install")
    home.run(earlier, "backfill")
    transcript.unlink()
    (home.config / "xptally-plugin/hooks/hooks.json").write_text("{}")

    cargo_install(home, "--git", ROOT.as_uri())
    earlier.unlink()
    assert home.totals()["xp"] == HISTORY_XP
    assert assert_main_job(home).count("THEIRS") == 1
    home.run(home.binary, "uninstall")
    assert (home.config / "settings.json").read_text() == original
