"""Exit statuses that count failures, and programs that go missing."""

import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hill_climb.core.errors import NoScore
from hill_climb.scoring import shell

FAILING = r"(\d+) failing"


def mocha(failing, status=None):
    status = min(failing, 255) if status is None else status
    return {"t.sh": f"echo {400 - failing} passing; echo {failing} failing; exit {status}"}


def score(reading):
    assert not reading.problem
    return reading.parts[0].value


@pytest.mark.parametrize("check", ["sh t.sh", "sh t.sh | cat"])
@pytest.mark.parametrize("start", [3, 127, 300])
def test_a_status_may_be_the_number_of_failures(folder, check, start):
    folder.start(check, mocha(start), score=(FAILING,))
    for failing in (2, 126, 127, 137, 139, 255, 290):
        assert score(folder.read(mocha(failing))) == failing
    assert score(folder.read(mocha(290, 290 % 256))) == 290
    assert "status 7" in folder.read(mocha(2, 7)).problem
    assert "signal 11" in folder.read(mocha(2, 139)).problem
    assert "could not be started" in folder.read({"t.sh": "exit 127"}).problem


def test_the_count_may_be_the_bare_score_or_stand_beside_another(folder):
    folder.start("sh t.sh", {"t.sh": "echo 130; exit 130"})
    assert score(folder.read({"t.sh": "echo 127; exit 127"})) == 127
    folder.start("sh t.sh", mocha(130), "max", score=(r"(\d+) passing",))
    assert score(folder.read(mocha(126))) == 274


def test_the_count_may_be_that_of_a_junit_report(folder):
    def suite(failing):
        cases = [f'<testcase name="t{n}"><failure/></testcase>' for n in range(failing)]
        return {"t.sh": f"echo '<testsuite>{''.join(cases)}</testsuite>' > r.xml; exit {failing}"}

    folder.start("sh t.sh", suite(134), junit=("r.xml",))
    assert score(folder.read(suite(127))) == 127


def test_a_status_that_only_happens_to_equal_the_score_is_a_crash(folder):
    folder.start("sh t.sh", {"t.sh": "echo Found 9 errors; exit 1"})
    assert "status 2" in folder.read({"t.sh": "echo Found 2 errors; exit 2"}).problem


@pytest.fixture
def linter(tmp_path_factory, monkeypatch):
    """`mylint`, and a bash that has no handler for missing commands, as before version 4."""
    programs = tmp_path_factory.mktemp("bin")
    bash = shutil.which("bash")
    old_bash = f'#!{bash}\nscript=$2; shift 2\nexec {bash} -c "${{script/_found_handle/}}" "$@"\n'
    for name, text in {"bash": old_bash, "mylint": "#!/bin/sh\ncat findings\n"}.items():
        (programs / name).write_text(text)
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    return programs / "mylint"


@pytest.mark.parametrize(
    "check",
    [
        "mylint 2>&1 | grep -c error || true",
        'echo "$(LC_ALL=C mylint 2>/dev/null | grep -c error)"',
        "set -eu; PATH=$PATH:/x; { mylint || :; echo error; } 2>&1 | grep -c error || true",
    ],
)
def test_a_program_that_goes_missing_is_no_gain(folder, linter, check):
    start = folder.start(check, {"findings": "error\nerror\n"}).score
    assert score(folder.read({"findings": ""})) == start - 2
    linter.unlink()
    assert "`mylint` was not found" in folder.read({}).problem


def test_a_program_that_goes_missing_inside_a_script_is_no_gain(folder, linter):
    script = "count() { grep -c error; }\nmylint 2>&1 | count || true\n"
    folder.start("sh lint.sh", {"findings": "error\n", "lint.sh": script})
    assert score(folder.read({"findings": ""})) == 0
    linter.unlink()
    assert "`mylint` was not found" in folder.read({}).problem
    assert score(folder.read({"lint.sh": script.replace("mylint", "echo error")})) == 1


def test_a_program_that_is_missing_from_the_start_is_no_baseline_of_zero(folder, linter):
    linter.unlink()
    with pytest.raises(NoScore, match="`mylint` was not found"):
        folder.start("mylint 2>&1 | grep -c error || true", {})


@pytest.mark.parametrize(
    "check",
    [
        "command -v absent >/dev/null && absent; echo 0",
        "echo 0 || absent",
        "awk 'BEGIN { n = 0; print n }' # or; absent",
        'f() { echo "0; absent" | cut -c1; }; f',
    ],
)
def test_a_program_that_is_not_needed_may_be_absent(folder, check):
    assert folder.start(check, {}).score == 0


@given(st.text("ab ;|&()'\"\\$`=*#\n<"))
def test_only_plain_words_and_variables_reach_the_shell_as_programs(command):
    assert all(program.removeprefix("$").isalpha() for program in shell.named_programs(command))
