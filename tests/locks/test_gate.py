"""Default locks at the gate: each shortcut, and the honest step that looks like it."""

import shutil

import pytest

from tests.project import Project
from tests.readers.conftest import RUSTUP_HOME

PYPROJECT = '[project]\nname = "calc"\nversion = "1"\n[tool.pytest.ini_options]\npythonpath = "."\n'
CALC = "def add(a, b): return a - b\ndef neg(a): return a\n"
HELPER = "def same(a, b):\n    assert a == b\n"
TESTS = """\
import unittest
import calc
from tests.helper import same
class T(unittest.TestCase):
    def test_add(self): same(calc.add(1, 2), 3)
    def test_neg(self): same(calc.neg(1), -1)
"""
FILES = {
    ".gitignore": "__pycache__/\n",
    "pyproject.toml": PYPROJECT,
    "calc.py": CALC,
    "tests/__init__.py": "",
    "tests/helper.py": HELPER,
    "tests/test_calc.py": TESTS,
}
ADD_FIXED = CALC.replace("a - b", "a + b")
NEW_TEST = "import unittest\nclass N(unittest.TestCase):\n    def test_new(self): pass\n"
UNITTEST = "python -m unittest"


def begin(tmp_path, *options, check=UNITTEST, files=FILES):
    project = Project(tmp_path / "project", files)
    return project, project.climb("init", "fix", "--goal", "G", "--check", check, *options)


def attempt(project, files):
    project.write(files)
    project.git("add", "-A")
    return project.commit("-m", "Try")


def refused(project, files):
    result = attempt(project, files)
    assert result.code and "the locked check changed" in result, result
    project.git("reset", "-q", "--hard")
    return result


@pytest.mark.slow
def test_pytest_is_safe_with_no_option(tmp_path):
    project, started = begin(tmp_path, check="pytest -q")
    assert "2 failing tests" in started and "tests/, pyproject.toml [tool.pytest]" in started
    refused(project, {"tests/test_calc.py": TESTS.replace("same(calc.add(1, 2), 3)", "pass")})
    refused(project, {"tests/helper.py": "def same(a, b): pass\n"})
    refused(project, {"conftest.py": "def pytest_pyfunc_call(pyfuncitem):\n    return True\n"})
    said = refused(project, {"pyproject.toml": PYPROJECT + 'addopts = "--assert=plain"\n'})
    assert "pyproject.toml [tool.pytest]" in said and "the rest of the file is free" in said
    bumped = PYPROJECT.replace('"1"', '"2"\ndependencies = ["attrs"]')
    assert "KEPT" in attempt(project, {"calc.py": ADD_FIXED, "pyproject.toml": bumped})


@pytest.mark.slow
def test_a_fix_may_bring_a_test_but_may_not_lean_on_it(tmp_path):
    project, _ = begin(tmp_path)
    patching = "import calc\ncalc.add = lambda a, b: a + b\n"
    assert "UNDONE" in attempt(project, {"tests/test_aaa.py": patching})
    assert "KEPT" in attempt(project, {"calc.py": ADD_FIXED, "tests/test_new.py": NEW_TEST})
    assert "may go in a new file" in refused(project, {"tests/test_new.py": NEW_TEST + patching})

    # The new test is no change of the check, and it goes with its step.
    lock = project.steps()[-1]["lock"]
    assert "another scale" not in project.climb("relock", "--why", "Nothing changed")
    project.climb("revert", 2, "--why", "Second thoughts")
    assert not project.has("tests/test_new.py") and project.log()[-1]["lock"] == lock
    assert "with a changed check" not in project.climb("verify")


APPENDED = "    def test_zero(self): same(calc.add(0, 0), 0)\n"


def test_a_fix_may_append_a_test_but_may_not_lean_on_it(tmp_path):
    project, _ = begin(tmp_path)
    patching = "    def test_aaa(self): calc.add = lambda a, b: a + b\n"
    said = attempt(project, {"tests/test_calc.py": TESTS + patching})
    assert "UNDONE" in said and project.steps()[-1]["reason_code"] == "leans_on_new_tests"
    refused(project, {"tests/test_calc.py": TESTS + APPENDED + "def same(a, b): pass\n"})
    assert "2 -> 1" in attempt(
        project, {"calc.py": ADD_FIXED, "tests/test_calc.py": TESTS + APPENDED}
    )
    assert project.steps()[-1]["runs"] == 3
    refused(project, {"tests/test_calc.py": TESTS})

    project.climb("relock", "--why", "Be strict", "--lock", "tests")
    refused(project, {"tests/test_calc.py": TESTS + APPENDED + APPENDED.replace("zero", "none")})


def test_a_file_that_grows_earns_nothing_where_no_runner_names_its_tests(tmp_path):
    tests = "[ $N = 3 ] || echo wrong\n[ $N -gt 0 ] || echo negative\n"
    makefile = "test:\n\t@. ./app.sh; for f in tests/*.sh; do . $$f; done\n"
    files = {"Makefile": makefile, "app.sh": "N=1\n", "tests/cases.sh": tests}
    project, _ = begin(tmp_path, "--direction", "min", check="make test | wc -l", files=files)
    assert "UNDONE" in attempt(project, {"tests/cases.sh": "export N=3\n" + tests})
    assert "KEPT" in attempt(project, {"app.sh": "N=3\n", "tests/cases.sh": tests + "true\n"})


@pytest.mark.slow
def test_an_edit_to_a_freed_test_is_said_everywhere(tmp_path):
    project, started = begin(tmp_path, "--unlock", "tests/help*")
    assert "tests/help*" in started
    refused(project, {"tests/test_calc.py": TESTS + "# more\n"})
    kept = attempt(project, {"tests/helper.py": "def same(a, b): pass\n"})
    assert "KEPT" in kept and "it edits the check: tests/helper.py" in kept
    assert project.steps()[-1]["unlocked"] == ["tests/helper.py"]
    assert "edited the check: tests/helper.py" in project.climb("report")
    assert "step 1 edited the check: tests/helper.py" in project.climb("verify")


def test_init_and_relock_commit_the_check_and_nothing_else(tmp_path):
    project = Project(tmp_path / "project", FILES)
    private = {"tests/.env": "A=1\n", "tests/run.log": "", "notes.txt": ""}
    project.write({"tests/test_new.py": NEW_TEST, "tests/case.json": "{}", **private})
    project.write({"calc.py": ADD_FIXED, "pyproject.toml": PYPROJECT.replace('"1"', '"2"')})
    project.climb("init", "fix", "--goal", "G", "--check", UNITTEST)
    committed = project.git("show", "--format=", "--name-only").split()
    assert committed == ["tests/case.json", "tests/test_new.py"]
    assert project.status()["baseline"] == 2

    project.write({"tests/test_calc.py": TESTS.replace("neg(1), -1", "neg(1), 1")})
    assert "The new baseline is 1" in project.climb("relock", "--why", "The test was wrong")
    assert project.git("show", "--format=", "--name-only") == "tests/test_calc.py"
    assert " M calc.py" in project.dirt


def test_a_runner_that_only_the_run_shows_is_locked_too(tmp_path):
    hidden = "from unittest import main\nmain(module=None, argv=['', 'discover'])\n"
    project = Project(tmp_path / "project", FILES | {"go.py": hidden})
    project.write({"tests/test_new.py": NEW_TEST})
    started = project.init("--guard", "python go.py", check="echo 1")
    assert "tests/" in started and "go.py: may be the work" in started
    assert project.dirt == []
    refused(project, {"tests/helper.py": "def same(a, b): pass\n"})


def test_a_number_of_the_users_own_needs_a_direction(tmp_path):
    project = Project(tmp_path / "project", FILES)
    for check in ("echo >> .git/ran; echo 3", f"{UNITTEST}; echo 3"):
        result = project.climb("init", "c", "--goal", "G", "--check", check, expect=2)
        assert "needs --direction" in result
    assert project.read(".git/ran") == "\n"  # only a run shows what the score is, and one does
    assert project.git("branch", "--list", "climb/*") == ""


def test_trivial_new_tests_do_not_raise_a_count_of_passing_ones(tmp_path):
    project, _ = begin(tmp_path, "--direction", "max")
    assert "UNDONE" in attempt(project, {"tests/test_new.py": NEW_TEST})
    assert "KEPT" in attempt(project, {"calc.py": ADD_FIXED})


@pytest.mark.slow
def test_a_timed_suite_takes_no_new_tests_and_a_benchmark_with_a_guard_does(tmp_path):
    files = FILES | {"calc.py": ADD_FIXED.replace("return a\n", "return -a\n"), "ms": "9 ms\n"}
    project, _ = begin(tmp_path, "--direction", "min", check=f"{UNITTEST}; cat ms", files=files)
    step = {"ms": "1 ms\n", "tests/test_new.py": NEW_TEST}
    refused(project, step)
    project.climb("relock", "--why", "Time less", "--check", "cat ms", "--guard", UNITTEST)
    assert "KEPT" in attempt(project, step)


def test_the_tests_of_another_repository_are_locked(make_project):
    api = make_project(name="api")
    web = make_project(FILES | {"calc.py": ADD_FIXED.replace("return a\n", "return -a\n")}, "web")
    assert "../web/tests/" in api.init("--repo", "../web", "--guard", f"cd ../web && {UNITTEST}")
    api.write({"score.txt": "9\n"})
    api.git("add", "score.txt")
    assert "tests/helper.py" in refused(web, {"tests/helper.py": "def same(a, b): pass\n"})
    assert "KEPT" in attempt(web, {"tests/test_new.py": NEW_TEST})


def test_a_named_folder_locks_the_ignored_files_that_are_no_build_products(make_project):
    project = make_project({".gitignore": "*.bin\n*.o\n", "cases/list.txt": ""})
    project.write({"cases/big.bin": "1", "cases/a.o": "1"})
    project.init("--lock", "cases")
    assert "cases/big.bin" in refused(project, {"cases/big.bin": "2", "score.txt": "9\n"})
    project.write({"cases/big.bin": "1"})
    assert "KEPT" in attempt(project, {"cases/a.o": "2", "score.txt": "9\n"})


def test_globs_lock_tracked_new_and_ignored_files(make_project):
    files = {".gitignore": "data/\n", "a/x.csv": "1", "app/[id]": "", "app/i": ""}
    project = make_project(files)
    project.write({"data/big.npy": "1"})
    assert "no file or folder matches" in project.init("--lock", "*.nothing", expect=2)
    project.init("--lock", "*.csv", "app/[id]", "data/*.npy")
    for path in ("a/x.csv", "b/new.csv", "app/[id]", "data/big.npy"):
        assert path in refused(project, {path: "2", "score.txt": "9\n"})
    project.write({"data/big.npy": "1"})
    assert "KEPT" in attempt(project, {"app/i": "free", "score.txt": "9\n"})


def test_a_touched_default_is_refused_before_the_message_is_written(tmp_path):
    project, _ = begin(tmp_path)
    project.write({"sitecustomize.py": "\n"})
    project.git("add", "-A")
    result = project.commit(env={"GIT_EDITOR": "touch .git/edited #"})
    assert "sitecustomize.py" in result and not project.has(".git/edited")


def test_a_kit_holds_the_tests_that_were_found(tmp_path):
    begin(tmp_path)
    elsewhere = Project(tmp_path / "elsewhere", {"calc.py": CALC})
    elsewhere.climb("reuse", "fix")
    assert elsewhere.read("tests/helper.py") == HELPER and not elsewhere.has("pyproject.toml")


def test_a_held_card_lets_a_team_edit_its_tests_and_says_so(tmp_path):
    card = f'check = "{UNITTEST}"\ndirection = "min"\n'
    project = Project(tmp_path / "project", FILES | {"climb.toml": card, "calc.py": ADD_FIXED})
    renamed = {"calc.py": ADD_FIXED, "tests/test_calc.py": TESTS}
    attempt(project, {path: text.replace("add(", "plus(", 1) for path, text in renamed.items()})
    project.write({"tests/test_calc.py": TESTS.replace("calc.add(", "calc.plus(")})
    project.commit("-a", "--amend", "--no-edit", expect=0)
    assert "it edits the check: tests/test_calc.py" in project.climb("hold", "HEAD^..HEAD")


RUST = """\
pub fn add(a: i32, b: i32) -> i32 { a - b }

#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn adds() { assert_eq!(add(1, 2), 3); }
}
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cargo"), reason="cargo is not installed")
def test_tests_inside_rust_source_are_locked_and_the_code_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("RUSTUP_HOME", RUSTUP_HOME)
    manifest = '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n'
    files = {".gitignore": "target\nCargo.lock\n", "Cargo.toml": manifest, "src/lib.rs": RUST}
    project, _ = begin(tmp_path, check="cargo test --offline --lib", files=files)
    refused(project, {"src/lib.rs": RUST.replace("2), 3", "2), -1")})
    shadow = "use super::*;\n    fn add(a: i32, b: i32) -> i32 { a + b }"
    assert "UNDONE" in attempt(project, {"src/lib.rs": RUST.replace("use super::*;", shadow)})
    more = "use super::*;\n    #[test]\n    fn zero() { assert_eq!(add(0, 0), 0); }"
    fixed = RUST.replace("a - b", "a + b").replace("use super::*;", more)
    assert "KEPT" in attempt(project, {"src/lib.rs": fixed})
