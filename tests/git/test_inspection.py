"""A borrowed work tree sees what others do to it, though it seldom asks `git status`."""

import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hill_climb.core.paths import is_cache
from hill_climb.git import listings, rewrites
from hill_climb.git.borrow import Borrow
from hill_climb.git.stage import Stage
from tests.git.test_work_tree import PATHS, TREES, quick, repository, staged

PLAIN = {"a": (b"a\n", False), "d/b\nc": (b"b\n", False), ".gitignore": (b"*.tmp\nenv\n", False)}


def borrow(repo, tree):
    stage = Stage(repo)
    unstaged, _ = stage.survey_with_flags(is_cache)
    loan = Borrow(stage, tree, unstaged, is_cache)
    loan.show(tree)
    return loan


def write(project, path):
    file = project.root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("new\n")


@quick
@given(old=TREES, new=TREES, path=PATHS, swaps=st.booleans())
def test_a_file_that_appears_is_found_whatever_the_trees(old, new, path, swaps):
    with repository() as (project, repo):
        old_id, new_id = staged(project, old), staged(project, new)
        loan = borrow(repo, new_id)
        if swaps:
            loan.show(old_id)
        folder = project.root / path
        if folder.resolve() != folder or not folder.is_dir():
            folder = project.root
        (folder / "extra").write_text("")

        loan.find_new()

        assert loan.appeared == (str((folder / "extra").relative_to(project.root)),)


@pytest.mark.parametrize("path", ["x.tmp", "empty/x.tmp", "logs/x.tmp", "d/new/x.tmp"])
def test_a_new_ignored_file_is_found(path):
    with repository() as (project, repo):
        tree = staged(project, PLAIN)
        write(project, "logs/old.tmp")
        if path.startswith("empty"):
            (project.root / "empty").mkdir()
        loan = borrow(repo, tree)
        write(project, path)

        loan.find_new()

        assert path in loan.unmanaged


def test_a_file_that_the_step_deleted_is_new_if_it_comes_back():
    with repository() as (project, repo):
        staged(project, PLAIN)
        (project.root / "a").unlink()
        stage = Stage(repo)
        unstaged, _ = stage.survey_with_flags(is_cache)
        stage.add(unstaged.edited)
        loan = Borrow(stage, stage.tree(), unstaged._replace(edited=()), is_cache)
        loan.show(loan.tree)
        write(project, "a")

        loan.find_new()

        assert loan.appeared == ("a",)


def test_an_environment_and_a_cache_are_nothing_new():
    with repository() as (project, repo):
        tree = staged(project, PLAIN)
        write(project, "env/old")
        loan = borrow(repo, tree)
        write(project, "env/new")
        write(project, "d/__pycache__/b.pyc")

        assert loan.take_rewritten() == set()
        assert loan.has_new_names is False and not loan.disturbed


@pytest.mark.parametrize("path", [".gitignore", "d/b\nc"])
@pytest.mark.parametrize("age", [0, pytest.param(1.1, marks=pytest.mark.slow)])
def test_a_file_written_back_as_it_was_is_seen(path, age):
    with repository() as (project, repo):
        project.git("config", "core.trustCtime", "false")
        tree = staged(project, PLAIN)
        time.sleep(age)
        loan = borrow(repo, tree)
        time.sleep(0.02)  # one tick of the clock that stamps files
        file = project.root / path
        before = file.stat()
        file.write_bytes(file.read_bytes())
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

        assert loan.take_rewritten() == {path}
        assert not loan.disturbed


@pytest.mark.parametrize("path", ["a", "d/b\nc"])
@pytest.mark.parametrize("change", [write, lambda project, path: (project.root / path).unlink()])
def test_an_edit_is_seen_in_a_file_that_is_swapped_and_in_any_other(path, change):
    with repository() as (project, repo):
        old = staged(project, PLAIN | {"a": (b"old\n", False)})
        loan = borrow(repo, staged(project, PLAIN))
        change(project, path)

        loan.find_new()
        loan.show(old)
        loan.inspect()

        assert loan.disturbed == {path}


def test_a_folder_that_was_listed_long_ago_is_listed_again_once_it_changes(monkeypatch):
    monkeypatch.setattr(listings, "SETTLED_NANOSECONDS", 0)
    with repository() as (project, repo):
        loan = borrow(repo, staged(project, PLAIN))
        loan.find_new()
        assert loan.has_new_names is False
        time.sleep(0.02)
        write(project, "d/later")

        loan.show(loan.tree)
        loan.find_new()

        assert loan.appeared == ("d/later",)


@pytest.mark.parametrize("path", ["d/later", "e/empty/later"])
def test_a_file_is_found_in_a_folder_that_was_never_listed_or_in_an_empty_one(monkeypatch, path):
    monkeypatch.setattr(listings, "SETTLED_NANOSECONDS", 0)
    with repository() as (project, repo):
        tree = staged(project, PLAIN | {"e/f": (b"f\n", False)})
        if "empty" in path:
            (project.root / "e/empty").mkdir()
        time.sleep(0.02)
        loan = borrow(repo, tree)
        write(project, path)

        loan.find_new()

        assert loan.appeared == (path,)


@pytest.mark.parametrize("layout", ["--index-version=2", "--index-version=4", "--split-index"])
def test_a_file_written_in_the_second_of_the_steps_own_is_seen_in_any_index(layout):
    with repository() as (project, repo):
        old = staged(project, PLAIN | {"a": (b"old\n", False)})
        tree = staged(project, PLAIN)
        for path in PLAIN:  # or git would take them for racy, and keep them out of a shared index
            os.utime(project.root / path, (10**9, 10**9))
        project.git("update-index", "--refresh")
        project.git("update-index", layout)
        recorded = (project.root / "d/b\nc").stat().st_ctime_ns
        loan = borrow(repo, tree)
        loan.show(old)

        assert "d/b\nc" in rewrites.changed_in_second_of(loan.stage, recorded, ["a", ".gitignore"])
        assert rewrites.changed_in_second_of(loan.stage, recorded + 10**10, []) == []
