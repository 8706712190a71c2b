"""The packages, and the ways to build the committed HEAD, each followed by the main job."""

import hashlib
import json
import shutil
import subprocess
import tomllib
import zipfile
from pathlib import Path

from home import HISTORY_XP, QUICK_BUILD, ROOT
from registry import manifest_of

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]


def assert_main_job(home):
    """Runs the hook and the status line as the client would, from what `install` wrote."""
    transcript, settings = home.add_history(), home.settings()
    plugin = settings["extraKnownMarketplaces"]["xptally"]["source"]["path"]
    with open(f"{plugin}/hooks/hooks.json") as file:
        hook = json.load(file)["hooks"]["Stop"][0]["hooks"][0]
    payload = json.dumps({"hook_event_name": "Stop", "session_id": "s1", "transcript_path": str(transcript)})
    assert "session 2.7k" in home.run(hook["command"], *hook["args"], stdin=payload)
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
    (home.path / "crate").mkdir()
    crate = Path(QUICK_BUILD["CARGO_TARGET_DIR"]) / f"package/xptally-{VERSION}.crate"
    # With the package's old file times, cargo would take an earlier build for this one.
    home.run("tar", "--touch", "-xzf", crate, "-C", "crate")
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


def test_the_binary_the_plugin_and_every_package_have_one_version(home, built, dist):
    assert home.run(built, "--version").split() == ["xptally", VERSION]
    plugin = home.path / "plugin.tar.gz"
    shutil.copy(dist / f"npm/xptally-{VERSION}.tgz", plugin)
    folder = home.unpack(plugin)
    versions = [json.loads((folder / ".claude-plugin/plugin.json").read_text())["version"]]
    versions += [
        entry["version"] for entry in json.loads((folder / "npm-shrinkwrap.json").read_text())["packages"].values()
    ]
    for manifest in map(manifest_of, (dist / "npm").iterdir()):
        versions += [manifest["version"], *manifest.get("optionalDependencies", {}).values()]
    assert set(versions) == {VERSION}
    systems = len(list((dist / "binaries").iterdir()))
    wheels, sums = list((dist / "wheels").iterdir()), list(dist.glob(f"xptally-{VERSION}-*.sha256"))
    assert len(wheels) == len(sums) == systems
    for wheel in wheels:
        assert f"\nVersion: {VERSION}\n" in zipfile.Path(wheel, f"xptally-{VERSION}.dist-info/METADATA").read_text()
    for digest, name in (path.read_text().split() for path in sums):
        assert hashlib.sha256((dist / name).read_bytes()).hexdigest() == digest


def test_npm_passes_on_the_exit_status_and_names_a_missing_binary(home, registry):
    home.env |= registry.env
    home.run("npm", "install", "--prefix", home.path / "tools", "xptally")

    def xptally(*words):
        argv = [home.path / "tools/node_modules/.bin/xptally", *words]
        return subprocess.run(argv, env=home.env, capture_output=True, text=True)

    assert xptally("no-such-command").returncode == 2
    (binary,) = (home.path / "tools").rglob("xptally-*")
    shutil.rmtree(binary)
    ran = xptally()
    assert ran.returncode == 1 and "the package xptally-linux-x64 is missing" in ran.stderr


def test_an_archive_for_another_system_is_refused_and_the_old_binary_stays(home, built, dist):
    home.add_binary(built)
    folder = home.unpack(dist / f"xptally-{VERSION}-x86_64-unknown-linux-gnu.tar.gz")
    (folder / "xptally").write_bytes(b"\xcf\xfa\xed\xfe" + bytes(100))
    ran = subprocess.run([folder / "install.sh"], env=home.env, capture_output=True, text=True)
    assert ran.returncode == 1 and "Get the archive for Linux x86_64" in ran.stderr
    assert [path.read_bytes() for path in home.binary.parent.iterdir()] == [built.read_bytes()]
