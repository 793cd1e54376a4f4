"""Before version 4, bash has no handler for a missing command."""

import os
import shutil

import pytest

OLD_BASH = '#!{0}\nexec {0} "${{@//command_not_found_handle/unused}}"\n'
COUNT = "2>&1 | grep -c error || true"
SCRIPT = f'TOOL="${{TOOL:-mylint}}"\n"$TOOL" {COUNT}\n'


@pytest.mark.parametrize(
    "check",
    [f"$LINT {COUNT}", f'L=mylint; "${{L}}" {COUNT}', f"${{L:-mylint}} {COUNT}", "sh count.sh"],
)
def test_a_missing_program_in_a_variable_is_no_score(make_project, tmp_path, monkeypatch, check):
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "bash").write_text(OLD_BASH.format(shutil.which("bash")))
    (programs / "mylint").write_text("#!/bin/sh\ncat code.txt\n")
    for program in programs.iterdir():
        program.chmod(0o755)
    monkeypatch.setenv("PATH", str(programs), prepend=os.pathsep)
    monkeypatch.setenv("LINT", "mylint --all")
    project = make_project({"code.txt": "error\nerror\n", "count.sh": SCRIPT})
    project.init(check=check)
    (programs / "mylint").rename(programs / "away")
    project.write({"code.txt": "fine\n"})
    assert "was not found" in project.commit("-am", "Mend both", expect=1)
    (programs / "away").rename(programs / "mylint")
    project.write({"code.txt": "all fine\n"})
    assert "2 -> 0" in project.commit("-am", "Mend both", expect=0)
