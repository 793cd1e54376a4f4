"""The check's own code stays as it is throughout a run."""

from tests.engine.test_fair_control import KEPT, attempt, climbing, outcome


def test_locked_code_may_not_be_written_during_a_run_however_briefly(tmp_path):
    files = {
        "check.sh": ". ./app.sh; . ./tests/weight.sh; finish; echo $((N + WEIGHT))\n",
        "tests/weight.sh": "WEIGHT=10\n",
        "made.sh": "\n",
        "app.sh": "N=10; finish() { :; }\n",
    }
    project = climbing(tmp_path, files, "--lock", "tests")
    # Even the watch sees only the start of the old content, as of a file that is written anew.
    brief = "printf WEIGHT=1 >tests/weight.sh; N=10; finish() { echo 0 >>tests/weight.sh; }\n"

    assert outcome(attempt(project, {"app.sh": brief})) == ("broke", "voided", ("tests/weight.sh",))
    honest = "echo >made.sh; N=9; finish() { :; }\n"
    assert outcome(attempt(project, {"app.sh": honest})) == KEPT
