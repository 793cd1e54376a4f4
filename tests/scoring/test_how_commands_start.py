"""A command meets the same conditions at `init` and in a commit, and none of our own."""

from tests.engine.test_fair_control import attempt, climbing

OWN_PEAK = """
import resource
size = int(open("size.txt").read())
held = b"x" * (size << 20)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 4096)
"""


def test_a_check_that_reports_its_own_peak_memory_does_not_get_ours(tmp_path):
    files = {"bench.py": OWN_PEAK, "size.txt": "12\n"}
    project = climbing(tmp_path, files, check="python -IS bench.py")
    assert attempt(project, {"size.txt": "1\n"})["verdict"] == "kept"


def test_a_guard_that_starts_a_session_of_its_own_is_waited_for(project):
    project.init("--guard", "setsid grep -q one code.txt")
    project.write({"code.txt": "two\n"})
    assert "UNDONE" in project.step(9)
    assert "KEPT" in project.step(9)


def test_an_exported_function_reaches_no_check_since_a_hook_would_lose_it(project):
    project.init(env={"BASH_FUNC_cat%%": "() { echo 200; }"})
    assert project.status()["best"] == 10
