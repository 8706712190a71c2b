"""What a run waits for, as strace sees it. No clock is involved."""

import os
import re
import subprocess

import pytest


@pytest.mark.parametrize(("payload", "waits"), [(b'{"session_id": "s1"}\n', 0), (b'{"model": {}', 1)])
def test_an_open_pipe_is_waited_for_only_while_the_payload_is_not_whole(home, built, payload, waits):
    reader, writer = os.pipe()
    os.write(writer, payload)
    argv = ["strace", "-e", "trace=poll,ppoll", built, "statusline"]
    trace = subprocess.run(argv, stdin=reader, env=home.env, capture_output=True, text=True, check=True).stderr
    os.close(reader)
    os.close(writer)
    assert len(re.findall(r"fd=0, events=POLLIN.*tv_nsec=[1-9]", trace)) == waits, trace
