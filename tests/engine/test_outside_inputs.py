"""A record goes stale when a file outside the repository changes, if the project names it."""

import pytest

ADD = "echo $(($(cat score.txt) + $(cat {})))"


@pytest.mark.parametrize("named_in", ["command", "script", "folder"])
def test_a_real_gain_is_kept_though_an_input_got_worse(make_project, tmp_path, named_in):
    load = tmp_path / "inputs" / "load.txt"
    load.parent.mkdir()
    load.write_text("0\n")
    scripts = {
        "script": ADD.format("../inputs/load.txt"),
        "folder": f'from="{load.parent}"\n' + ADD.format("$from/load.txt"),
    }
    project = make_project({"sum.sh": scripts.get(named_in, "")})
    if named_in == "command":
        project.init(check=ADD.format(load))
    else:
        project.init(check="sh sum.sh")
    project.step(11, expect=1)
    assert project.steps()[-1]["runs"] == 1
    load.write_text("5\n")
    assert "15 -> 14" in project.step(9, expect=0)
