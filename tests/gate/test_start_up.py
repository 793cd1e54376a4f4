"""What our own processes leave out as they start."""

import subprocess
import sys

import pytest

OURS = """
import sys
from pathlib import Path
from hill_climb.git import store
from hill_climb.git.repo import Repo
with store.flushing(Repo(Path.cwd())) as repo:
    tree = repo.tree_of(repo.resolve("HEAD"))
    print(oct(repo.entry(tree, "score.txt").mode), repo.size(repo.entry(tree, "score.txt").id))
"""
THEIRS = """
from pygit2.enums import FileMode
import pygit2
print(pygit2.Repository(".").head.peel().tree["score.txt"].filemode is FileMode.BLOB)
print(pygit2.Repository(".").config["core.bare"])
"""


def printed(project, program):
    result = project.run(sys.executable, "-c", program)
    assert result.code == 0, result.text
    return result.text.split()


def test_only_the_compiled_part_of_pygit2_is_loaded(project):
    program = OURS + 'print({"pygit2", "pygit2.enums", "ssl"} & set(sys.modules))'
    assert printed(project, program) == ["0o100644", "3", "set()"]


def test_a_program_may_use_all_of_pygit2_before_or_after_us(project):
    ours = ["0o100644", "3"]
    theirs = ["True", "false"]
    assert printed(project, OURS + THEIRS + OURS) == ours + theirs + ours
    assert printed(project, THEIRS + OURS + THEIRS) == theirs + ours + theirs


def test_a_machine_without_certificates_can_climb(climbing):
    nowhere = {"SSL_CERT_FILE": "/nowhere.pem", "SSL_CERT_DIR": "/nowhere"}
    assert climbing.step(9, env=nowhere).code == 0


@pytest.mark.parametrize("setting", ["", "SSL_CERT_FILE=/mine.pem"])
def test_the_programs_that_we_start_keep_the_users_certificates(setting):
    program = "import os, hill_climb.git.libgit2; os.system('env')"
    command = ["env", "-u", "SSL_CERT_FILE", *setting.split(), sys.executable, "-c", program]
    printed = subprocess.check_output(command, text=True).splitlines()
    assert [row for row in printed if row.startswith("SSL_CERT_FILE=")] == setting.split()


def test_the_gate_declares_its_records_the_quick_way():
    program = (
        "import typing; del typing.NamedTuple; "
        "import hill_climb.gate.hook, hill_climb.engine.step_verdict"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
