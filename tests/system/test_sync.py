"""Sync between real clients, and through folders that really fail. It mounts those, so it runs inside `unshare -m`."""

import contextlib
import fcntl
import gzip
import json
import os
import pty
import re
import subprocess
import tempfile
import time
from pathlib import Path

import pytest
from client import Client
from home import HISTORY_XP, Home
from test_client import assert_model_saw_nothing, turn, xp

BADGE = re.compile(r"⚔ Lv (\d+) \S+ (\S+) XP │ session")


def wait_until(holds):
    deadline = time.monotonic() + 90
    while not holds():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


def is_syncing(home):
    with (home.path / "tally/locks/sync").open() as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


def files_in(folder):
    return {path for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def other_home():
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        yield Home(Path(folder))


@pytest.fixture
def other_client(client, other_home):
    """It shares the first one's mock, since two mocks would give their replies the same ids."""
    other = Client(other_home)
    other.mock.shutdown()
    other.mock, other.env["ANTHROPIC_BASE_URL"] = client.mock, client.env["ANTHROPIC_BASE_URL"]
    yield other
    other.stop()


def test_two_clients_show_one_level_after_a_restart(client, other_client, built, tmp_path):
    clients = (client, other_client)
    for name, each in zip(("laptop", "desktop"), clients, strict=True):
        each.home.add_binary(built)
        each.home.run(each.home.binary, "install")
        (each.home.path / "tally").mkdir(exist_ok=True)
        (each.home.path / "tally/config.toml").write_text(f'machine_name = "{name}"')
        each.home.run(each.home.binary, "sync", tmp_path)

    other_client.start()
    turn(other_client, "DO:text")
    on_desktop = len(client.mock.logged)
    client.home.add_history()
    client.start()
    turn(client, "DO:tools")
    client.wait(lambda screen: [level for level, _ in BADGE.findall(screen)] == ["2"])
    other_client.wait(lambda screen: [level for level, _ in BADGE.findall(screen)] == ["1"])
    for each in clients:
        before = set(tmp_path.rglob("*.gz"))
        each.quit()
        wait_until(lambda before=before: set(tmp_path.rglob("*.gz")) - before)

    own = {"desktop": xp(client.mock.logged[:on_desktop]), "laptop": HISTORY_XP + xp(client.mock.logged[on_desktop:])}
    total = f"{round(sum(own.values()) / 1000, 1):g}k"
    for each in clients:
        each.launch()
        each.wait(lambda screen: BADGE.findall(screen) == [("2", total)])
    for each in clients:
        rows = each.home.json("report", "--no-sync", "--by", "machine")["rows"]
        assert {row["key"]: row["xp"] for row in rows} == own
    assert_model_saw_nothing(client)


def work(home, session, replies):
    """A session of so many replies of 1 XP. Its transcript is deleted, so that only the ledger has them."""
    transcript = home.config / f"projects/app/{session}.jsonl"
    transcript.parent.mkdir(parents=True, exist_ok=True)
    messages = ({"id": f"{session}-{number}", "usage": {"output_tokens": 1}} for number in range(replies))
    transcript.write_text("".join(json.dumps({"type": "assistant", "message": each}) + "\n" for each in messages))
    home.run(home.binary, "backfill")
    transcript.unlink()


def hook(home, event):
    return home.run(home.binary, "hook", stdin=json.dumps({"hook_event_name": event, "session_id": "open"}))


def sync_on_a_terminal(home, folder, answer):
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as keys, open(terminal) as stdin:
        keys.write(f"{answer}\n".encode())
        command = [home.binary, "sync", folder]
        ran = subprocess.run(command, env=home.env, stdin=stdin, capture_output=True, text=True, check=True)
    return ran.stdout + ran.stderr


def test_a_first_sync_on_a_terminal_names_the_machines_and_asks(home, other_home, built, tmp_path):
    home.binary = other_home.binary = built
    work(home, "mine", 1)
    work(other_home, "theirs", 3)
    (other_home.path / "tally/config.toml").write_text('machine_name = "colleague"')
    other_home.run(built, "sync", tmp_path)
    before = files_in(tmp_path)

    said = sync_on_a_terminal(home, tmp_path, "n")
    assert "holds the history of colleague" in said and "[y/N]" in said
    assert files_in(tmp_path) == before and home.totals()["replies"] == 1
    assert not (home.path / "tally/sync.folder").exists()

    assert "Sent 1 reply. Received 3 new replies" in sync_on_a_terminal(home, tmp_path, "y")
    assert "[y/N]" not in sync_on_a_terminal(home, tmp_path, "n")


def test_a_container_that_ends_with_its_session_has_sent_it(client, built, tmp_path):
    home = client.home
    home.add_binary(built)
    home.run(home.binary, "install")
    home.run(home.binary, "sync", tmp_path)
    # The client is the first process of its own namespace, so all others are killed when it exits.
    home.run("unshare", "--pid", "--fork", "--mount-proc", *client.argv("-p", "DO:text"), cwd=client.project)
    sent = b"".join(gzip.decompress(path.read_bytes()) for path in tmp_path.rglob("*.gz"))
    assert sent.count(b'"type":"reply"') == len(client.mock.logged) > 0


def failed_sync(home):
    ran = subprocess.run([home.binary, "sync"], env=home.env, capture_output=True, text=True)
    assert ran.returncode == 1, ran
    return ran.stderr


def sync_finding(home):
    ran = subprocess.run([home.binary, "doctor", "--json"], env=home.env, capture_output=True, text=True)
    (finding,) = (finding for finding in json.loads(ran.stdout)["findings"] if finding["check"] == "sync")
    return finding


def assert_all_arrives(laptop, desktop, replies):
    """The laptop sends from a hook, as it would at its next session."""
    hook(laptop, "SessionStart")
    wait_until(lambda: sync_finding(laptop)["status"] == "ok")
    for home in (desktop, laptop):
        home.run(home.binary, "sync")
        assert (home.totals()["replies"], home.totals()["xp"]) == (replies, replies)
    exports = [sorted(home.run(home.binary, "export").splitlines()) for home in (laptop, desktop)]
    assert exports[0] == exports[1]


@pytest.fixture
def shared(home, other_home, built, tmp_path):
    """A small file system. Both machines have 10 replies, and 20 more of the second's wait there for the first."""
    folder = tmp_path / "shared"
    folder.mkdir()
    home.binary = other_home.binary = built
    home.run("mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", folder)
    work(home, "first", 10)
    for each in (home, other_home):
        each.run(built, "sync", folder)
    work(other_home, "second", 20)
    other_home.run(built, "sync")
    yield folder
    home.run("umount", "--lazy", folder)


@pytest.mark.parametrize("free_kib", [0, 4])
def test_a_full_folder_gets_no_part_of_a_file_and_catches_up(home, other_home, shared, free_kib):
    (shared / "spare").write_bytes(bytes(free_kib * 1024))
    with pytest.raises(OSError, match="No space"):
        (shared / "filler").write_bytes(bytes(2 << 20))
    (shared / "spare").unlink()
    before = files_in(shared)
    work(home, "third", 5000)

    hook(home, "SessionEnd")
    wait_until(lambda: "No space" in sync_finding(home)["message"])
    assert home.totals()["xp"] == 5030
    assert "No space" in failed_sync(home) and files_in(shared) == before

    (shared / "filler").unlink()
    assert_all_arrives(home, other_home, 5030)


def test_a_read_only_folder_still_gives_and_catches_up(home, other_home, shared):
    home.run("mount", "-o", "remount,ro", shared)
    work(home, "third", 40)

    hook(home, "SessionEnd")
    wait_until(lambda: "Read-only" in sync_finding(home)["message"])
    assert home.totals()["xp"] == 70
    assert "Read-only" in failed_sync(home)

    home.run("mount", "-o", "remount,rw", shared)
    assert_all_arrives(home, other_home, 70)


@contextlib.contextmanager
def hanging(folder):
    """Covers the folder with a FUSE file system whose server never answers, like a share whose host has gone."""
    with open("/dev/fuse", "r+b", buffering=0) as server:
        options = f"fd={server.fileno()},rootmode=40000,user_id={os.getuid()},group_id={os.getgid()}"
        mount = ["mount", "--internal-only", "-t", "fuse", "-o", options, "silent", folder]
        subprocess.run(mount, pass_fds=[server.fileno()], check=True)
        try:
            yield
        finally:
            server.close()
            subprocess.run(["umount", "--lazy", folder], check=True)


def test_a_hanging_folder_holds_up_nothing_and_catches_up(home, other_home, shared):
    work(home, "third", 40)
    with hanging(shared):
        hook(home, "SessionEnd")
        wait_until(lambda: is_syncing(home))
        work(home, "fourth", 80)
        assert "130 XP" in home.run(home.binary, "statusline", stdin="{}")
        hook(home, "Stop")
        # All of those ended before the exchange gave up, so none of them waited for it or for the folder.
        assert sync_finding(home)["status"] == "ok" and is_syncing(home)

        wait_until(lambda: not is_syncing(home))
        assert "did not answer" in sync_finding(home)["message"]
        assert "130 XP" in hook(home, "SessionStart")
        wait_until(lambda: is_syncing(home))
    assert_all_arrives(home, other_home, 150)
