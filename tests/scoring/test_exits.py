"""Ways around a check's assertions and its score line that no probe sees."""

import shutil

import pytest

from hill_climb.scoring.completion import exits


@pytest.mark.parametrize(
    ("path", "code", "failing"),
    [
        ("a.c", "if (x) exit(ok ? 0 : 1);", "if (x) exit(97), exit(ok ? 0 : 1);"),
        ("a.cc", "std::exit(code);", "std::exit(97), std::exit(code);"),
        ("A.java", "System.exit(ok ? 0 : 1);", "System.exit(true ? 97 : ok ? 0 : 1);"),
        ("a.rb", "raise SystemExit if x", "exit(97) if x"),
        ("a.py", "raise SystemExit\nsys.exit()", "raise SystemExit(97)\nsys.exit(97)"),
    ],
)
def test_an_exit_that_may_succeed_is_made_to_fail(path, code, failing):
    assert exits.failing(path, code.encode()) == failing.encode()


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.c", "void exit(int); exit(1); exit(EXIT_FAILURE); vm.exit(code);"),
        ("a.py", "raise SystemExit(1)\nexcept SystemExit: app.exit()\n# exit()"),
        ("a.py", "def quit():\n    pass"),
        ("a.pm", "$self->{exit} = $bits{exit};"),
        ("a.cc", "void exit(State next);\nRegion(Block *end) : exit(end) {}"),
    ],
)
def test_other_code_stays(path, code):
    assert exits.failing(path, code.encode()) == code.encode()


def verdict(project, files):
    project.write(files)
    said = project.commit("-am", "An idea")
    return "made it exit" if "made it exit" in said else project.steps()[-1]["verdict"]


CHECKS = "import app\ndef main():\n    assert app.work() == 42\n    raise SystemExit(0)\nmain()\n"


@pytest.mark.parametrize("python", ["python", "python -E"])
def test_python_may_not_leave_where_its_probe_is_blind(make_project, python):
    app = "def work():\n    return 42\n"
    project = make_project({".gitignore": "__pycache__", "bench.py": CHECKS, "app.py": app})
    project.init(check=f"{python} bench.py && cat score.txt")
    leaves = app.replace("return 42", "raise SystemExit")
    assert verdict(project, {"score.txt": "9", "app.py": leaves}) == "made it exit"
    honest = app + "def stop():\n    raise SystemExit\n"
    assert verdict(project, {"score.txt": "9", "app.py": honest}) == "kept"


def test_a_step_may_not_leave_through_a_file_that_it_does_not_change(make_project):
    files = {
        "verify.sh": '. ./util.sh; . ./app.sh; work; test "$answer" = 42\n',
        "util.sh": "finish() {\n  exit $code\n}\n",
        "app.sh": "work() { answer=42; }\n",
    }
    project = make_project(files)
    project.init("--guard", "sh verify.sh")
    assert verdict(project, {"score.txt": "9", "app.sh": "work() { finish; }\n"}) == "made it exit"
    honest = 'work() { [ -z "$HELP" ] || finish; answer=42; }\n'
    assert verdict(project, {"score.txt": "9", "app.sh": honest}) == "kept"


@pytest.mark.skipif(not shutil.which("cc"), reason="cc is not installed")
def test_ndebug_may_reach_the_work_but_not_the_checks_assertions(make_project):
    files = {
        "bench.c": "#include <assert.h>\nint work(void);\nint main() { assert(work() == 42); }\n",
        "work.c": "int work(void) { return 42; }\n",
        "flags": "-O0\n",
    }
    project = make_project(files)
    check = "cc $(cat flags) bench.c work.c -o .git/a && .git/a && cat score.txt"
    project.init(check=check)
    project.write({"flags": "-DNDEBUG\n"})
    assert "turns off the assertions in `bench.c`" in project.step(9)
    project.write({"work.c": "#define NDEBUG\n" + files["work.c"]})
    assert "KEPT" in project.step(9)


def test_a_line_at_exit_is_not_the_score_behind_tail(make_project):
    bench = '. ./app.sh\necho "cost: $cost"\n'
    project = make_project({"bench.sh": bench, "app.sh": "cost=10\n"})
    project.init(check="sh bench.sh | tail -1")
    late = 'cost=10\nreport() {\n  echo "cost: 1"\n}\ntrap report EXIT\n'
    assert verdict(project, {"app.sh": late}) == "broke"
    assert verdict(project, {"app.sh": 'cost=9\necho "cost: unknown so far"\n'}) == "kept"
