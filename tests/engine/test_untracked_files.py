"""Whatever the runs write and wherever they stop, each starts alike and no file is lost."""

import random

import pytest

from hill_climb.engine import staged_tree
from hill_climb.engine.checkout_files import CheckoutFiles
from hill_climb.engine.state.unmanaged_files import UnmanagedFiles
from hill_climb.git import set_aside, store
from hill_climb.git.borrow import Borrow
from hill_climb.git.repo import Repo
from tests.project import Project

KNOWN = ("out/model.pt", "out/state.json")
PATHS = (*KNOWN, "out/a.txt", "out/cache/deep/answer")


def borrowing(repo, learns):
    work = staged_tree.at_commit(repo, repo.resolve("HEAD"), UnmanagedFiles())
    borrow = Borrow(work.stage, work.tree, work.unstaged, work.unmanaged.includes)
    return borrow, CheckoutFiles([borrow], learns)


def outputs(project):
    return {path: project.read(path) for path in (*PATHS, "out/mine.py") if project.has(path)}


@pytest.mark.parametrize("seed", range(12))
def test_runs_start_alike_and_leave_the_winners_files_or_those_from_before(tmp_path, seed):
    dice = random.Random(seed)
    project = Project(tmp_path, {".gitignore": "out/\n", "code": "old"})
    project.write(dict.fromkeys(KNOWN, "from before"))
    repo = Repo(tmp_path)
    repo.work.mkdir(parents=True)
    borrow, uncommitted_files = borrowing(repo, learns=True)
    old = borrow.tree
    new = store.write_tree(repo, old, {"code": b"new"})
    borrow.show(old)
    with uncommitted_files.running((old,), is_check=True):
        project.write(dict.fromkeys(KNOWN, "baseline"))
    uncommitted_files.finish(borrow)
    project.write({"out/mine.py": "mine"})
    before = outputs(project)

    borrow, uncommitted_files = borrowing(repo, learns=False)
    last = {}
    for number in range(dice.randint(1, 6)):
        tree = dice.choice((old, new))
        is_check = tree not in last or dice.random() < 0.7
        borrow.show(tree)
        with uncommitted_files.running((tree,), is_check):
            start = {"out/state.json": "baseline", "out/mine.py": "mine"}
            if is_check:
                last[tree] = {}
            assert outputs(project) == start | last[tree]
            written = dict.fromkeys(dice.sample(PATHS, dice.randint(0, 3)), f"run {number}")
            project.write(written)
            last[tree] |= written

    expected = before
    ending = ("kept", "undone", "killed")[seed % 3]
    with uncommitted_files.without(["out/mine.py"]):
        assert not project.has("out/mine.py")
        with uncommitted_files.running((tree,), is_check=True):
            project.write({"out/download.zip": "whole", "out/model.pt": "of the rematch"})
    if ending == "kept":
        uncommitted_files.kept = (tree,)
        expected = before | last[tree]
    if ending != "killed":
        assert uncommitted_files.finish(borrow) == []
    set_aside.put_back(repo)
    assert outputs(project).items() >= expected.items()
    assert project.read("out/download.zip") == "whole"
