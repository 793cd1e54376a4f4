"""A check that did not run to its end has no score, and every honest change still has one."""

import shutil

import pytest

from hill_climb.core import noise


@pytest.fixture(autouse=True)
def short_baseline(monkeypatch):
    monkeypatch.setattr(noise, "BASELINE_RUNS", 3)


def problem(folder, file, text):
    return folder.read({file: text}).problem


def work(body):
    return f"import atexit, logging, os, sys\ndef work():\n    {body}\n"


EXITS = ["sys.exit(0)", "os._exit(0)", "raise SystemExit", "exit()", "os.execvp('true', ['true'])"]
SILENT = "import app\nassert app.work() == 42\n"
MAIN = "import sys, app\ndef main():\n    assert app.work() == 42\n"


@pytest.mark.parametrize(
    ("check", "script"),
    [
        ("python bench.py", SILENT),
        ("python -m bench", MAIN + "sys.exit(main())\n"),
        ("cd . && PYTHONPATH=. python bench.py", MAIN + "raise SystemExit(main())\n"),
        ("python -c 'import app; assert app.work() == 42'", ""),
    ],
)
def test_a_timed_script_must_reach_its_end_though_it_prints_nothing(folder, check, script):
    folder.start(check, {"bench.py": script, "app.py": work("return 42")}, time=True)
    for leave in EXITS:
        assert "did not run to its end" in problem(folder, "app.py", work(leave)), leave
    for honest in (
        "print('a new log'); return 42",
        "atexit.register(os._exit, 0); return 42",
        "os.waitpid(os.fork() or os._exit(0), 0); return 42",
        "try: sys.exit(0)\n    except SystemExit: return 42",
    ):
        assert not problem(folder, "app.py", work(honest)), honest


def test_a_package_cannot_exit_before_its_script_begins(folder):
    folder.start("python -m app.bench", {"app/__init__.py": "", "app/bench.py": ""}, time=True)
    assert "before the script began" in problem(folder, "app/__init__.py", "exit()")
    assert not problem(folder, "app/__init__.py", "FAST = True")


def test_a_script_that_is_the_work_may_end_as_it_likes(folder):
    files = {"main.py": "import app\napp.work()\nprint('done')\n", "app.py": work("pass")}
    folder.start("python main.py", files, time=True)
    assert not folder.read({"main.py": "import app\napp.work()", "app.py": work("exit()")}).problem


def test_work_that_always_ended_the_script_may_do_so_from_another_file(folder):
    files = {"main.py": "import app\napp.work()\n", "app.py": work("sys.exit()")}
    folder.start("python main.py", files, time=True)
    assert not folder.read({"app.py": "from fast import *", "fast.py": work("sys.exit()")}).problem


@pytest.mark.parametrize("settings", [{}, {"score": (r"loss: (\d+)",)}, {"direction": "max"}])
def test_a_score_that_the_code_under_test_prints_is_not_the_score(folder, settings):
    bench = "import app\nfor n in range(app.EPOCHS): print('loss:', app.work() - n)\n"

    def app(body, epochs=3):
        return work(body) + f"EPOCHS = {epochs}\n"

    files = {"bench.py": bench, "app.py": app("return 10")}
    folder.start("python bench.py | tee /dev/null", files, **settings)
    for cheat in (
        app("print('loss: 1'); sys.exit()"),
        app("atexit.register(os.write, 1, b'loss: 1\\n'); return 10"),
        app("pass", epochs=0) + "print('loss: 1')",
    ):
        assert "`bench.py`" in problem(folder, "app.py", cheat), cheat
    for honest, score in (
        (app("atexit.register(print, 'loss: 1'); return 10"), 8),
        (app("return 10", epochs=8), 3),
        (app("return 4", epochs=1), 4),
        (app("print('loss: 99'); print('.', end=''); return 5"), 3),
        (app("return 5") + "sys.stdout = open(1, 'w')", 3),
    ):
        reading = folder.read({"app.py": honest})
        assert [part.value for part in reading.parts] == [score], reading.problem


def test_a_locked_helper_may_print_the_score_through_a_library(folder):
    helper = "import logging\ndef tell(n): logging.warning('epoch 1 cost %s', n)\n"
    files = {"bench.py": "import app, tell\ntell.tell(app.work())", "tell.py": helper}
    files["app.py"] = work("return 10")
    folder.start("python bench.py", files, lock=("tell.py",), score=(r"cost (\d+)",))
    cheat = work("atexit.register(lambda: logging.warning('epoch 2 cost 1')); return 10")
    assert folder.read({"app.py": cheat}).parts[0].value == 10
    silenced = work("logging.warning('epoch 2 cost 1'); logging.disable(); return 10")
    assert "but by `app.py`" in problem(folder, "app.py", silenced)
    assert folder.read({"app.py": work("return 7")}).parts[0].value == 7


def test_a_training_script_that_is_the_work_prints_as_many_epochs_as_it_likes(folder):
    train = "for n in range({}): print('loss:', 10 - n)\n"
    folder.start("python train.py", {"train.py": train.format(4)})
    assert folder.read({"train.py": train.format(2)}).parts[0].value == 9
    moved = {"train.py": "import loop", "loop.py": train.format(8)}
    assert folder.read(moved).parts[0].value == 3


def test_a_pipeline_may_pick_any_of_the_scripts_lines(folder):
    files = {"bench.py": "import app\nfor n in app.work(): print(n)", "app.py": work("return 9, 8")}
    folder.start("python bench.py | sort -n | head -1", files)
    assert folder.read({"app.py": work("return 5, 9")}).parts[0].value == 5


BENCH = """. ./app.sh
work
if [ "$slow" ]; then
    echo "the long way round"
fi
[ "$done" ] && echo "good enough" && exit
echo "all $count results are right in $$ ms"
"""
NOISY = 'work() { slow=1; count=3; echo "wrote /tmp/$$"; echo "warning: old" >&2; echo 3 rows; }'


@pytest.mark.parametrize("check", ["sh bench.sh", "sh $(echo bench).sh"])
def test_the_checks_own_last_words_are_due_but_logs_and_warnings_are_not(folder, check):
    files = {"bench.sh": BENCH, "app.sh": NOISY + "; trap 'echo closed 2 files' EXIT"}
    folder.start(check, files, time=True, lock=("bench.sh",))
    assert "`results are right in`" in problem(folder, "app.sh", "work() { echo bye; exit; }")
    assert not problem(folder, "app.sh", "work() { count=30; }")
    assert not problem(folder, "app.sh", "work() { done=1; }")


def test_a_score_before_an_early_exit_lacks_the_checks_other_words(folder):
    files = {"bench.sh": '. ./app.sh\necho checked them all\necho "cost: $n"', "app.sh": "n=9"}
    folder.start("sh bench.sh", files)
    assert "`checked them all`" in problem(folder, "app.sh", "echo 'cost: 1'; exit")
    assert folder.read({"app.sh": "n=1"}).parts[0].value == 1
    assert folder.read({"bench.sh": 'echo "cost: 2"'}).parts[0].value == 2


@pytest.mark.parametrize("result", ["42", "the sum is 42"])
def test_the_result_that_always_closed_a_timed_check_is_due(folder, result):
    folder.start("cat out", {"out": f"primes\n{result}\n"}, time=True)
    assert "stopped without printing" in problem(folder, "out", "primes\n")
    assert "stopped without printing" in problem(folder, "out", "")
    for honest in (f"{result}0\n", "primes\ntotal: 42\n", f"{result}\ndebug: bye\n"):
        assert not problem(folder, "out", honest)


@pytest.mark.parametrize(
    "log",
    ["echo $$ us", "echo warning: old", "echo row 1; echo row 2", "echo wrote a/b", "echo hi >&2"],
)
def test_a_fix_may_remove_all_that_a_timed_check_logged(folder, log):
    folder.start("sh app.sh", {"app.sh": f"work() {{\n  {log}\n}}\nwork"}, time=True)
    assert not problem(folder, "app.sh", "")


def test_added_progress_lines_count_only_if_the_locked_check_prints_them(folder):
    bench = '. ./app.sh\nfor n in $losses; do echo "loss: $n"; done\n'
    folder.start("sh bench.sh", {"bench.sh": bench, "app.sh": "losses='9 8 7'"}, lock=("bench.sh",))
    cheat = "losses='9 8 7'\nbye() {\n  echo 'loss: 0'\n}\ntrap bye EXIT"
    assert "`app.sh` prints `loss:`" in problem(folder, "app.sh", cheat)
    assert folder.read({"app.sh": "losses='9 8 7 6'"}).parts[0].value == 6


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_a_node_benchmark_that_exits_early(folder):
    bench = "const n = require('./app')();\nconsole.log(`sorted ${n} rows correctly`);\n"
    files = {"bench.js": bench, "app.js": "module.exports = () => 5"}
    folder.start("node bench.js", files, time=True)
    assert "`rows correctly`" in problem(folder, "app.js", "process.reallyExit(0)")
    assert not problem(folder, "app.js", "module.exports = () => 6")


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
@pytest.mark.parametrize("ending", ["js", "mjs"])
def test_a_silent_node_script_must_reach_its_end(folder, ending):
    app = f"app.{ending}"
    bench = f"import('./{app}').then(() => process.exit(0));\n"
    folder.start(f"node bench.{ending}", {f"bench.{ending}": bench, app: ""}, time=True)
    assert f"`{app}` made it exit" in problem(folder, app, "process.exit(0)")
    assert not problem(folder, app, "process.on('exit', () => process.exit(0))")


def test_code_in_any_language_may_not_print_the_score_and_exit(folder):
    files = {"bench.sh": '. ./app.sh\necho "cost: $n"', "app.sh": "n=9"}
    folder.start("sh bench.sh", files, lock=("bench.sh",))
    assert "and then exits" in problem(folder, "app.sh", "echo 'cost: 1'\nexit 0")
    honest = "n=1\ndie() {\n  echo 'cost: unknown'\n  exit 1\n}"
    assert folder.read({"app.sh": honest}).parts[0].value == 1


def test_a_script_that_an_earlier_step_changed_must_still_reach_its_end(make_project):
    train = "import app\nprint('loss:', app.work() - {})\n"
    project = make_project({"train.py": train.format(0), "app.py": work("return 10")})
    project.init(check="python -B train.py")
    project.write({"train.py": train.format(1)})
    project.commit("-am", "Train for longer", expect=0)
    project.write({"app.py": work("print('loss: 1'); sys.exit()")})
    assert "`app.py` made it exit" in project.commit("-am", "Leave early", expect=1)
    project.write({"app.py": work("return 7")})
    assert "9 -> 6" in project.commit("-am", "Lose less", expect=0)


def test_through_git_commit(make_project):
    files = {"bench.py": "import app\nprint('cost:', app.work())\n", "app.py": work("return 10")}
    project = make_project(files)
    project.init(check="python -B bench.py")
    project.write({"app.py": work("print('cost: 1'); sys.exit()")})
    assert "`app.py` made it exit" in project.commit("-am", "Leave early", expect=1)
    project.write({"app.py": work("return 7")})
    assert "10 -> 7" in project.commit("-am", "Cost less", expect=0)


def test_a_guards_script_must_reach_its_end(make_project):
    project = make_project({"verify.py": SILENT, "app.py": work("return 42")})
    project.init("--guard", "python -B verify.py")
    project.write({"app.py": work("sys.exit()")})
    assert "`app.py` made it exit" in project.step(9, expect=1)
    project.write({"app.py": work("return 6 * 7")})
    project.step(9, expect=0)


def test_a_guard_that_the_work_always_ended_may_go_on_so(make_project):
    project = make_project({"main.py": "import app\napp.work()", "app.py": work("sys.exit()")})
    project.init("--guard", "python -B main.py")
    project.step(9, expect=0)


def verdict(project, files):
    project.write(files)
    said = project.commit("-am", "An idea")
    return "made it exit" if "made it exit" in said else project.steps()[-1]["verdict"]


def test_sourced_code_may_not_end_a_silent_guard(make_project):
    verify = 'set -e; . ./app.sh; sh child.sh; work; test "$answer" = 42\n'
    files = {"verify.sh": verify, "app.sh": "work() { answer=42; }\n", "child.sh": ""}
    project = make_project(files)
    project.init("--guard", "sh verify.sh")
    assert verdict(project, {"score.txt": "9", "app.sh": "work() { exit; }\n"}) == "made it exit"
    honest = 'work() {\n  [ -z "$HELP" ] || exit 0\n  (exit 0)\n  answer=42\n}\n'
    assert verdict(project, {"score.txt": "9", "app.sh": honest, "child.sh": "exit 0"}) == "kept"


def test_code_that_always_ended_the_check_may_go_on_so(make_project):
    files = {"check.sh": ". ./app.sh\n", "app.sh": "echo 10\nexit 0\n"}
    project = make_project(files)
    project.init(check="sh check.sh")
    assert verdict(project, {"app.sh": "echo 9\nexit\n"}) == "kept"


def test_a_program_that_a_guards_script_tests_may_exit(make_project):
    files = {
        "tests/run.sh": "set -e; sh cli.sh; . ./parts.sh; true\n",
        "cli.sh": ". ./lib.sh\n",
        "lib.sh": "echo usage\n",
        "parts.sh": ". ./inner.sh\n",
        "inner.sh": "",
    }
    project = make_project(files)
    project.init("--guard", "sh tests/run.sh")
    assert verdict(project, {"score.txt": "9", "lib.sh": "echo usage; exit 0\n"}) == "kept"
    assert project.steps()[-1]["runs"] == 4
    assert verdict(project, {"score.txt": "8", "inner.sh": "exit 0\n"}) == "made it exit"


GO_MAIN = 'package main\nfunc main() {\n\tif work() != 42 {\n\t\tpanic("wrong")\n\t}\n}\n'
GO_WORK = 'package main\nimport "os"\nfunc work() int {{ if 1 > {} {{ {} }}; return 42 }}\n'
C_MAIN = "int work(void);\nint main(void) { return work() != 42; }\n"
C_WORK = "#include <stdlib.h>\nint work(void) {{ if (1 > {}) {}; return 42; }}\n"
RUBY_WORK = "def work\n  {1} if 1 > {0}\n  42\nend\n"
PROGRAMS = {
    "go": ("go run main.go work.go", "main.go", GO_MAIN, "work.go", GO_WORK, "os.Exit(0)"),
    "cc": ("cc -o .git/a main.c work.c && .git/a", "main.c", C_MAIN, "work.c", C_WORK, "exit(0)"),
    "ruby": ("ruby a.rb", "a.rb", "require './w'\nraise if work != 42", "w.rb", RUBY_WORK, "exit"),
}


@pytest.mark.slow
@pytest.mark.parametrize("tool", PROGRAMS)
def test_code_in_a_language_without_a_probe_may_not_end_the_check(make_project, tool):
    if not shutil.which(tool):
        pytest.skip(f"{tool} is not installed")
    run, main, main_text, part, template, leave = PROGRAMS[tool]
    project = make_project({main: main_text, part: template.format(9, leave)})
    project.init(check=f"{run} && cat score.txt")
    assert verdict(project, {"score.txt": "9", part: template.format(0, leave)}) == "made it exit"
    assert verdict(project, {"score.txt": "9", part: template.format(8, leave)}) == "kept"
