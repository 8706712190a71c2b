"""A file system that really fills up. This mounts one, so it runs inside `unshare -m`."""

import json
import shutil
import subprocess

import pytest
from home import HISTORY_XP, ROOT


@pytest.fixture
def disk(home, built):
    home.binary, folder = built, home.path / "tally"
    folder.mkdir()
    home.run("mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", folder)
    yield folder
    home.run("umount", folder)


@pytest.mark.parametrize("free_kib", [0, 4, 32, 40])
@pytest.mark.parametrize("left_behind", [(), ("ledger.db-shm",)])
def test_the_badge_stays_true_and_counting_resumes(home, disk, free_kib, left_behind):
    transcript = home.add_history()
    home.run(home.binary, "backfill")
    for name in left_behind:
        (disk / name).unlink()
    with transcript.open("a") as file:
        for number in range(2000):
            message = {"id": str(number), "usage": {"output_tokens": 1}}
            print(json.dumps({"type": "assistant", "message": message}), file=file)
    (disk / "spare").write_bytes(bytes(free_kib * 1024))
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(4 << 20))
    (disk / "spare").unlink()

    payload = json.dumps({"hook_event_name": "Stop", "session_id": "s1", "transcript_path": str(transcript)})
    for verb, total in (("statusline", "2.7k XP"), ("hook", "session 2.7k")):
        said = home.run(home.binary, verb, stdin=payload)
        assert total in said and "not counting" in said
    failed = subprocess.run([home.binary, "backfill"], env=home.env, capture_output=True, text=True)
    assert failed.returncode == 1 and "ledger.db" in failed.stderr

    (disk / "filler").unlink()
    home.run(home.binary, "hook", stdin=payload)
    assert home.totals()["xp"] == HISTORY_XP + 2000
    assert home.json("doctor", "--repair")["repair"]["set_aside"] is None


@pytest.mark.parametrize("free_kib", [0, 64, 160, 240])
def test_a_ledger_of_format_1_stays_whole_until_there_is_room_to_migrate_it(home, disk, free_kib):
    released = ROOT / "tests/formats/v1"
    shutil.copyfile(released / "ledger.db", disk / "ledger.db")
    totals = json.loads((released / "report.json").read_text())["totals"]
    (disk / "spare").write_bytes(bytes(free_kib * 1024))
    with pytest.raises(OSError, match="No space"):
        (disk / "filler").write_bytes(bytes(4 << 20))
    (disk / "spare").unlink()

    failed = subprocess.run([home.binary, "report"], env=home.env, capture_output=True, text=True)
    assert failed.returncode == 1 and "disk is full" in failed.stderr and not failed.stdout
    (disk / "filler").unlink()
    assert home.totals() == totals and (disk / "ledger.before-migration.db").exists()
    assert home.json("doctor", "--repair")["repair"]["set_aside"] is None
