"""Both trees are scored as a checkout writes them, however their files lie on disk."""

import pytest

from tests.engine.test_fair_control import attempt, climbing


@pytest.mark.parametrize("attribute", ["ident", "text eol=crlf", "text=auto"])
def test_a_file_that_git_would_expand_makes_no_gain_no_loss_and_no_noise(tmp_path, attribute):
    files = {".gitattributes": f"*.txt {attribute}\n", "a.txt": "$Id$\naa\n" + "b\n" * 9}
    project = climbing(tmp_path, files, check="wc -c <a.txt")

    shorter = attempt(project, {"a.txt": "$Id$\na\n" + "b\n" * 9})
    as_long = attempt(project, {"a.txt": "$Id$\nc\n" + "b\n" * 9})

    assert (shorter["verdict"], shorter["gain"]) == ("kept", 1)
    assert as_long["verdict"] == "undone"
    assert not project.status()["noisy"]
