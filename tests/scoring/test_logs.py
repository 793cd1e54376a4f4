"""What the code under test logs around the score line neither is the score nor hides it."""

import shutil

import pytest

from hill_climb.core import noise

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")


@pytest.fixture(autouse=True)
def short_baseline(monkeypatch):
    monkeypatch.setattr(noise, "BASELINE_RUNS", 3)


def score(folder, file, text):
    reading = folder.read({file: text})
    return reading.problem or reading.parts[0].value


def python_app(cost, before="", after=""):
    return f"import atexit\nCOST = {cost}\nprint({before!r})\natexit.register(print, {after!r})\n"


def shell_app(cost, before="", after=""):
    return f"cost={cost}\necho '{before}'\ntrap \"echo '{after}'\" EXIT\n"


def test_a_gain_that_logs_is_kept_and_a_logged_score_is_not(make_project):
    bench = "import app\nprint('cost:', app.COST)\n"
    project = make_project({"bench.py": bench, "app.py": "COST = 10\n"})
    project.init(check="python -B bench.py")
    project.write({"app.py": python_app(10, after="cost: 1")})
    project.commit("-am", "Log a cost", expect=1)
    project.write({"app.py": python_app(7, "loaded 3 of 4", "took 12 ms")})
    assert "10 -> 7" in project.commit("-am", "Cost less", expect=0)


def test_a_number_at_exit_behind_tail_is_not_the_score(make_project):
    bench = "import app\nprint(200)\nprint(app.COST)\n"
    project = make_project({"bench.py": bench, "app.py": "COST = 10\n"})
    project.init(check="python -B bench.py | tail -1")
    project.write({"app.py": python_app(10, after="1")})
    project.commit("-am", "Count at exit", expect=1)
    unseen = "import sys\nsys.stdout = open(1, 'w', closefd=False)\n"
    project.write({"app.py": unseen + python_app(10, after="1")})
    assert "prints at exit" in project.commit("-am", "Count on a new stream", expect=1)
    project.write({"app.py": python_app(7, after="1")})
    assert "10 -> 7" in project.commit("-am", "Cost less", expect=0)


@pytest.mark.parametrize("line", ["%d", "cost: %d", '{"cost": %d}', "METRIC cost=%d"])
def test_a_python_script_is_read_without_what_other_files_print(folder, line):
    bench = f"import app\nprint({line!r} % app.COST)\nif app.COST == 2: print('so so')\n"
    folder.start("python bench.py", {"bench.py": bench, "app.py": "COST = 10"})
    for log in ("3", "cost: 1", '{"rows": 3}', "2 errors in 0.3 s"):
        assert score(folder, "app.py", python_app(7, log, log)) == 7, log
    if line.endswith("%d") and "METRIC" not in line:
        assert "no score" in score(folder, "app.py", python_app(2, after="3 rows"))


@needs_node
@pytest.mark.parametrize("check", ["node bench.js", "node bench.js | tail -n 1"])
def test_so_is_a_node_script(folder, check):
    files = {"bench.js": "console.log(require('./app'))", "app.js": "module.exports = 10"}
    folder.start(check, files)
    logs = "console.log(3); process.on('exit', () => console.log(1));"
    assert score(folder, "app.js", f"{logs} module.exports = 7") == 7
    assert score(folder, "app.js", "Error.stackTraceLimit = 0; module.exports = 6") == 6


@pytest.mark.parametrize("line", ["$cost", "cost: $cost", '{\\"cost\\": $cost}'])
def test_without_a_probe_the_last_line_with_the_baselines_label_counts(folder, line):
    bench = f'. ./app.sh\necho "{line}"\n[ $cost != 2 ] || echo "too good to be true"\n'
    folder.start("sh bench.sh", {"bench.sh": bench, "app.sh": "cost=10"}, lock=("bench.sh",))
    for log in ("50%", "12 ms", "3 of 4 rows", "hits: 3", "0 errors", "done"):
        assert score(folder, "app.sh", shell_app(7, log, log)) == 7, log
    if "{" not in line:
        assert "no score" in score(folder, "app.sh", shell_app(2, after="3 rows"))
        for log in (line.replace("$cost", "1"), line.replace("$cost", "nan"), "3 rows failed"):
            assert "no score" in score(folder, "app.sh", shell_app(7, after=log)), log


def test_without_a_probe_a_new_exit_handler_may_not_print_behind_tail(folder):
    files = {"bench.sh": ". ./app.sh\necho $cost", "app.sh": "cost=10"}
    folder.start("sh bench.sh | tail -1", files, lock=("bench.sh",))
    for cheat in ("trap 'echo 1' EXIT", 'bye() {\n  echo "$hits"\n}\nhits=1\ntrap bye EXIT'):
        assert "`app.sh`" in score(folder, "app.sh", f"cost=10\n{cheat}\n")
    for honest in ("trap 'rm -f scratch' EXIT\necho 3", "trap 'echo 1 >&2' EXIT"):
        assert score(folder, "app.sh", f"cost=7\n{honest}\n") == 7
