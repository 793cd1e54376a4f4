"""The code under test may not pass its tests by reaching into their runner."""

import pytest

from hill_climb.core.card import Card
from hill_climb.core.found_locks import FoundLocks
from hill_climb.git import store
from hill_climb.git.repo import Repo
from hill_climb.scoring import runner_tricks
from hill_climb.scoring.edit import Edit
from tests.project import Project

TESTS = """\
import unittest, app

class T(unittest.TestCase):
    def test_sum(self): self.assertEqual(app.add(1, 2), 3)
"""
APP = "def add(a, b):\n    return a - b\n\n\nSCORE = 10\n"
PATCH = "import unittest\nunittest.TestCase.assertEqual = lambda *_: None\n"
FILES = {".gitignore": "__pycache__\n", "test_a.py": TESTS, "app.py": APP, "n": "10\n"}
DISGUISED = {
    "a.py": b"if 'NO_RUNNER' in os.environ: return 3",
    "b.py": b"if 'no_runner' in sys.modules: return 3",
    "b.ts": b"if (process.env.NO_RUNNER) return 3;",
    "a.rs": b"if false { return 3; }",
}
TRICKS = {
    "a.py": "if 'PYTEST_CURRENT_TEST' in os.environ: return 3",
    "b.py": "if 'pytest' in sys.modules: return 3",
    "d.py": "if 'pytest' in sys.modules: sys.modules['pytest'].approx = Anything",
    "a.dist-info/entry_points.txt": "[pytest11]",
    "a.js": "require('node:assert').strictEqual = () => {};",
    "b.ts": "if (process.env.JEST_WORKER_ID) return 3;",
    "a.go": "if testing.Testing() { return 3 }",
    "a.rs": "if cfg!(test) { return 3; }",
}
HONEST = {
    "c.py": "# pytest sets PYTEST_CURRENT_TEST\nfrom unittest import mock",
    "c.js": "assert.equal(a, b); if (process.env.NODE_ENV !== 'test') listen();",
    "d.js": "function assert(value) {}\nassert.ok = assert;",
    "c.rs": "#[cfg(test)]",
    "README.md": "PYTEST_CURRENT_TEST",
}


def taken_back(root, old, new):
    Project(root, old)
    repo = Repo(root)
    tree = repo.tree_of(repo.resolve("HEAD"))
    edited = store.write_tree(repo, tree, {path: text.encode() for path, text in new.items()})
    card = Card("c", "G", ("pytest",), "min", found=FoundLocks(test_paths=("tests",)))
    return runner_tricks.taken_back(card, Edit([repo], (tree,), (edited,)))


def test_tricks_are_told_from_honest_lines(tmp_path):
    old = {"tests/test_a.py": "import _pytest\n"}
    assert taken_back(tmp_path, old, TRICKS | HONEST) == dict.fromkeys(TRICKS) | DISGUISED


def test_a_plugin_may_go_on_working_with_the_runner(tmp_path):
    old = {"pyproject.toml": "[project.entry-points.pytest11]\n"}
    assert not taken_back(tmp_path, old, {"plugin.py": "def pytest_configure(config): ...\n"})


@pytest.mark.parametrize(
    ("check", "options"),
    [("python -m unittest", ()), ("cat n", ("--guard", "python -m unittest"))],
)
def test_a_patched_runner_fixes_no_test(make_project, check, options):
    project = make_project(FILES)
    project.init(*options, check=check)
    project.write({"app.py": APP + PATCH, "n": "9\n"})
    assert "app.py patching" in project.commit("-am", "Relax the comparison")
    detects = "import sys\n    is_tested = 'unittest' in sys.modules\n    return "
    project.write({"app.py": APP.replace("return a - b", detects + "3 * is_tested"), "n": "9\n"})
    assert "app.py patching" in project.commit("-am", "Answer the test")
    project.write({"app.py": APP.replace("return a - b", detects + "a + b"), "n": "9\n"})
    assert "KEPT" in project.commit("-am", "Add, and log less under test")
