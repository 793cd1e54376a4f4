"""What a killed process had running ends with it, and nothing else does."""

import os
import signal
import sys

import pytest

from hill_climb.system import processes
from hill_climb.system.orphans import ORPHAN_KILLER
from hill_climb.system.processes import is_alive
from tests.project import Project, wait_until

PROGRAM = """
import os, sys, threading, time
from pathlib import Path
from hill_climb.system import orphans, processes

def run(name, script):
    Path(name).mkdir()
    processes.run(processes.Job(["sh", "-c", script], Path(name), os.environ, Path(name), None))

def hang(name):
    # One leaves the group, and one drops the mark.
    run(name, "setsid sleep 600 & echo $! >ids; env -i sleep 600 & echo $! >>ids; >ready; wait")

run("first", "true")
if sys.argv[1] == "killer killed":
    os.killpg(orphans.ORPHAN_KILLER.starter.pid, 9)
    time.sleep(0.2)
if sys.argv[1] == "forked" and not os.fork():
    time.sleep(600)
threading.Thread(target=hang, args=["a"]).start()
hang("b")
"""


@pytest.mark.parametrize("history", ["plain", "killer killed", "forked"])
def test_all_that_runs_ends_after_a_kill(tmp_path, history):
    project = Project(tmp_path)
    with project.spawn(sys.executable, "-c", PROGRAM, history) as program:
        try:
            wait_until(lambda: project.has("a/ready") and project.has("b/ready"))
            running = [int(word) for name in "ab" for word in project.read(f"{name}/ids").split()]
            assert len(running) == 4 and all(map(is_alive, running))

            program.kill()

            wait_until(lambda: not any(map(is_alive, running)), 20)
        finally:
            os.killpg(program.pid, signal.SIGKILL)


def test_a_program_ends_at_once_if_ctrl_c_comes_as_it_starts(tmp_path, monkeypatch):
    groups = []

    def interrupt(mark, group=None):
        if group:
            groups.append(group)
            raise KeyboardInterrupt

    monkeypatch.setattr(ORPHAN_KILLER, "watch", interrupt)
    with pytest.raises(KeyboardInterrupt):
        processes.run(processes.Job(["sleep", "600"], tmp_path, os.environ, tmp_path, None))

    wait_until(lambda: not is_alive(groups[0]), 20)
