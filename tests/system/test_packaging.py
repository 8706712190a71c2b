"""The packages, and the ways to build the committed HEAD, each followed by the main job."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from home import HISTORY_XP, ROOT, TARGET_DIR
from registry import Registry, manifest_of

VERSION = tomllib.loads((ROOT / "Cargo.toml").read_text())["package"]["version"]
# What `uname -sm` prints, and the binary that belongs to it.
TARGETS = [
    ("Linux x86_64", "x86_64-unknown-linux-gnu"),
    ("Linux aarch64", "aarch64-unknown-linux-gnu"),
    ("Darwin x86_64", "x86_64-apple-darwin"),
    ("Darwin arm64", "aarch64-apple-darwin"),
    ("MINGW64_NT-10.0-26100 x86_64", "x86_64-pc-windows-gnu"),
]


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
    """The test is of the way in, so its build is not optimised, and shares its crates with `cargo test`."""
    home.run("cargo", "install", "--debug", "--locked", "--root", home.path / ".cargo", *source, building=True)
    home.binary = home.path / ".cargo/bin/xptally"
    home.run(home.binary, "install")


def test_install_sh_on_a_bare_machine_and_again(home):
    said = home.run(ROOT / "install.sh", building=True)
    assert "install Claude Code if you have not" in said and "No transcripts" in said and "to your PATH" in said
    assert "nothing changed" in home.run(ROOT / "install.sh", building=True)
    assert_main_job(home)
    for path in filter(Path.is_file, home.config.rglob("*")):
        assert str(ROOT) not in path.read_text() and str(TARGET_DIR) not in path.read_text(), path


def test_cargo_install_from_the_package(home):
    home.run("cargo", "package", "--locked", "--no-verify", cwd=home.clone(), building=True)
    (home.path / "crate").mkdir()
    crate = TARGET_DIR / f"package/xptally-{VERSION}.crate"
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
    wheels, sums = list((dist / "wheels").iterdir()), list(dist.glob("*.sha256"))
    assert len(wheels) == len(sums) - 1 == systems
    for wheel in wheels:
        assert f"\nVersion: {VERSION}\n" in zipfile.Path(wheel, f"xptally-{VERSION}.dist-info/METADATA").read_text()
    for digest, name in (path.read_text().split() for path in sums):
        assert hashlib.sha256((dist / name).read_bytes()).hexdigest() == digest


def test_npm_passes_on_the_exit_status_and_names_a_missing_binary(home, registry, npm):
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


def test_npm_publishes_the_very_files_that_were_packed(home, registry, dist, npm):
    home.env |= registry.env
    (home.path / ".npmrc").write_text(f"{registry.url.removeprefix('http:')}/:_authToken=dummy")
    registry.pages.clear()
    tarballs = list((dist / "npm").iterdir())
    for tarball in tarballs:
        home.run("npm", "publish", tarball)
    assert registry.published == {tarball.name: tarball.read_bytes() for tarball in tarballs}


def test_the_marketplace_names_the_plugins_archive_and_its_hash(dist):
    archive = dist / f"xptally-plugin-{VERSION}.zip"
    assert json.loads((dist / "marketplace.json").read_text())["plugins"][0]["source"] == {
        "source": "archive",
        "url": f"https://example.com/v/{archive.name}",
        "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
    }


@pytest.fixture(scope="module")
def whole_dist(tmp_path_factory):
    """A release for all five systems, whose binaries are scripts that print their target."""
    folder = tmp_path_factory.mktemp("whole")
    for target in {target for _, target in TARGETS}:
        binary = folder / "binaries" / target / ("xptally.exe" if "windows" in target else "xptally")
        binary.parent.mkdir(parents=True)
        binary.write_text(f"#!/bin/sh\necho {target}\n")
    subprocess.run([sys.executable, ROOT / "scripts/release.py", "--dist", folder, "pack"], check=True)
    return folder


@pytest.mark.parametrize(("uname", "target"), TARGETS)
def test_the_launcher_takes_its_systems_binary_from_the_plugins_archive(home, whole_dist, uname, target):
    with zipfile.ZipFile(whole_dist / f"xptally-plugin-{VERSION}.zip") as archive:
        for entry in archive.infolist():
            os.chmod(archive.extract(entry, home.path / "plugin"), entry.external_attr >> 16)
    hook = json.loads((home.path / "plugin/hooks/hooks.json").read_text())["hooks"]["Stop"][0]["hooks"][0]
    home.env["CLAUDE_PLUGIN_ROOT"] = str(home.path / "plugin")
    for shell in ("sh", "bash"):
        assert home.run(shell, "-c", f"uname() {{ echo {uname}; }}; {hook['command']}") == f"{target}\n"


def test_windows_on_arm_gets_the_x64_binary(home, whole_dist, npm):
    registry = Registry(whole_dist)
    home.env |= registry.env
    home.run("npm", "install", "--prefix", "tools", "--os", "win32", "--cpu", "arm64", "xptally")
    registry.shutdown()
    registry.server_close()
    script = """
        Object.defineProperties(process, { platform: { value: "win32" }, arch: { value: "arm64" } });
        require("node:child_process").spawnSync = (path) => (console.log(path), { signal: null, status: 0 });
        require("./tools/node_modules/xptally/cli.js");
    """
    assert home.run("node", "--eval", script).endswith("/xptally-win32-x64/xptally.exe\n")
    assert list((whole_dist / "wheels").glob("*win_arm64.whl"))
