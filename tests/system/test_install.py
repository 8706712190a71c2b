"""From nothing to a badge in the real client, by every package, and out again. No Rust is on the PATH."""

import json
import re
import shutil
import sys
import time
from pathlib import Path

import pytest
from home import ROOT
from test_client import assert_model_saw_nothing, turn, xp

TOOLS = Path(sys.executable).parent
BADGE = re.compile(r"⚔ Lv 2 \S+ (\S+) XP │ session")


def by_npm(home, client, registry, dist):
    home.env["PATH"] += f":{Path(shutil.which('npx')).parent}"
    home.run("npx", "--yes", "xptally", "install")


def by_uvx(home, client, registry, dist):
    home.run(TOOLS / "uvx", "--python", sys.executable, "xptally", "install")


def by_pipx(home, client, registry, dist):
    home.run("env", f"PATH={TOOLS}:{home.env['PATH']}", "pipx", "install", "xptally")
    home.run(home.binary, "install")


def by_archive(home, client, registry, dist):
    home.run(home.unpack(next(dist.glob("*-x86_64-unknown-linux-gnu.tar.gz"))) / "install.sh")


def by_plugin(home, client, registry, dist):
    client.env |= registry.env
    client.cli("plugin", "marketplace", "add", f"{registry.url}/marketplace.json")
    client.cli("plugin", "install", "xptally@xptally")


@pytest.mark.parametrize("install", [by_npm, by_uvx, by_pipx, by_archive, by_plugin])
def test_each_way_in_gives_the_badge_and_outlasts_its_cache(home, client, registry, dist, install):
    assert not shutil.which("cargo", path=home.env["PATH"])
    home.add_history()
    home.env |= registry.env
    began = time.monotonic()
    install(home, client, registry, dist)
    for cache in (".npm", ".cache", ".local/share/pipx", "unpacked", ".claude/plugins/npm-cache"):
        shutil.rmtree(home.path / cache, ignore_errors=True)
    registry.pages.clear()

    client.launch()
    client.wait(lambda screen: BADGE.findall(screen) == ["2.7k"])
    print(f"{install.__name__}: a badge with the history after {time.monotonic() - began:.1f} s")
    client.settle()
    turn(client, "DO:text")
    client.wait(lambda screen: BADGE.findall(screen) == ["3.1k"])
    client.quit()
    assert_model_saw_nothing(client)


def test_the_plugins_archive_needs_neither_npm_nor_git(home, client, dist):
    """The client downloads an archive from no loopback address, so this gives it the file."""
    home.add_history()
    tools = home.path / "tools"
    tools.mkdir()
    for name in ("sh", "bash", "uname"):
        (tools / name).symlink_to(shutil.which(name))
    client.env["PATH"] = str(tools)
    client.cli("plugin", "validate", str(dist / "marketplace.json"))
    client.launch("--plugin-dir", str(next(dist.glob("xptally-plugin-*.zip"))))
    client.wait(lambda screen: BADGE.findall(screen) == ["2.7k"])
    client.settle()
    turn(client, "DO:text")
    client.quit()
    assert_model_saw_nothing(client)


@pytest.mark.parametrize("oldest", [False, True])
def test_the_plugin_from_npm_brings_its_binary_with_either_npm(home, client, registry, dist, npm, oldest):
    client.env["PATH"] = home.env["PATH"]
    if oldest:
        client.use_oldest()
    elif npm == 12:
        client.env["npm_config_allow_remote"] = "all"
    by_plugin(home, client, registry, dist)
    client.cli("-p", "DO:text")
    (home.binary,) = (home.config / "plugins/cache").rglob("xptally-linux-x64/xptally")
    assert home.totals()["xp"] == xp(client.mock.logged) > 0


def test_the_users_marketplaces_stay_under_their_other_name(home, client, built):
    theirs = home.path / "theirs"
    (theirs / ".claude-plugin").mkdir(parents=True)
    marketplace = {"name": "theirs", "owner": {"name": "A team"}, "plugins": []}
    (theirs / ".claude-plugin/marketplace.json").write_text(json.dumps(marketplace))
    entry = {"theirs": {"source": {"source": "directory", "path": str(theirs)}}}
    (home.config / "settings.json").write_text(json.dumps(home.settings() | {"additionalMarketplaces": entry}))
    home.run(built, "install")
    client.start()
    turn(client, "DO:text")
    client.quit()
    assert set(json.loads((home.config / "plugins/known_marketplaces.json").read_text())) >= {"theirs", "xptally"}


def test_npx_shows_the_card(home, client, registry, npm):
    home.add_history()
    home.env |= registry.env
    assert "Lv 2" in home.run("npx", "--yes", "xptally")


def test_the_plugin_alone_on_a_client_without_modules(home, client, registry, dist, built):
    client.use_oldest()
    by_plugin(home, client, registry, dist)
    client.start()
    turn(client, "DO:text")
    client.send("/xptally:report")
    screen = client.wait_for("Cache hits")
    assert "blocked by hook" in screen and "error" not in screen.lower() and "│ session +" not in screen
    client.quit()

    home.add_binary(built)
    home.run(home.binary, "install")
    client.start()
    turn(client, "DO:text")
    assert client.wait_for("│ session +").count("XP this turn") == 1
    client.quit()
    assert home.totals()["xp"] == xp(client.mock.logged)
    assert_model_saw_nothing(client)


def test_a_session_upgrades_the_first_releases_ledger_with_its_history_whole(home, client, built):
    home.add_binary(built)
    home.run(home.binary, "install")
    stored, tally = ROOT / "tests/formats/v1", Path(home.env["XPTALLY_HOME"])
    shutil.rmtree(tally, ignore_errors=True)
    tally.mkdir()
    shutil.copy(stored / "ledger.db", tally)
    client.start()
    turn(client, "DO:tools")
    total = json.loads((stored / "report.json").read_text())["totals"]["xp"] + xp(client.mock.logged)
    client.wait(lambda screen: f" {round(total / 1000, 1):g}k XP │" in screen)
    client.quit()
    assert home.totals()["xp"] == total and home.json("doctor")["ok"]


@pytest.mark.parametrize(("through_client", "lists"), [(False, None), (True, None), (True, "elsewhere")])
def test_uninstall_leaves_no_trace_in_the_client(home, client, registry, dist, built, through_client, lists):
    if lists:
        for env in (home.env, client.env):
            env["CLAUDE_CODE_PLUGIN_CACHE_DIR"] = f"~/{lists}"
    lists = home.path / lists if lists else home.config / "plugins"
    home.add_binary(built)
    if through_client:
        by_plugin(home, client, registry, dist)
    else:
        home.run(home.binary, "install")
    client.start()
    client.wait_for("│ session +")
    client.quit()
    assert "xptally" in json.loads((lists / "known_marketplaces.json").read_text())

    home.run(home.binary, "uninstall")
    assert "xptally" not in client.cli("plugin", "list") + client.cli("plugin", "marketplace", "list")
    client.start()
    client.send("/plugin")
    screen = client.wait_for("Marketplaces")
    assert not re.search(r"xptally|Errors \(|Lv \d", screen), screen
