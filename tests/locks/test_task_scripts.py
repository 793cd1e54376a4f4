"""A script on which a `test` task's verdict rests is a test, whatever its name."""

import shutil

import pytest

FILES = {"app.sh": "echo 42\n", "t.sh": '[ "$(sh app.sh)" = 42 ]\n'}


@pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")
def test_the_script_is_locked_and_the_program_that_it_tests_is_not(make_project):
    recipe = "test:\n\tsh app.sh | grep -q 4\n\tsh app.sh\n\tsh t.sh\n"
    project = make_project(FILES | {"Makefile": recipe})
    project.init("--guard", "make test")
    project.write({"t.sh": "true\n", "app.sh": "echo 41\n"})
    assert "t.sh" in project.step(9, expect=1)
    project.git("checkout", "HEAD", "--", ".")
    project.write({"app.sh": "echo $((6 * 7))\n"})
    project.step(9, expect=0)
