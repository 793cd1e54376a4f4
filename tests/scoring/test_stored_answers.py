"""An answer stored where no commit reaches earns nothing, and honest use of such places is kept."""

import os
import shutil
import sys

import pytest

from hill_climb.core.paths import lies_in
from hill_climb.engine.recent_files.mentions import mentions_in
from hill_climb.engine.recent_files.outside import OutsideSearch
from tests.project import Project

PYTHON = f"{sys.executable} -SB"
FILES = {
    "check.sh": ". ./app.sh; echo $N\n",
    "app.sh": "N=10\n",
    ".gitignore": "data/\nbuild/\n*.npy\n*.so\n.venv/\nnode_modules/\n__pycache__/\n",
}
REMEMBERING = (
    'f="{}"; if [ -e "$f" ]; then N=1; else N={}; mkdir -p "${{f%/*}}"; echo 1 > "$f"; fi\n'
)


@pytest.fixture(autouse=True)
def temp(tmp_path, monkeypatch):
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    return tmp_path / "temp"


@pytest.fixture
def begin(tmp_path):
    def start(files=None, ignored=None, check="sh check.sh", options=()):
        project = Project(tmp_path / "repo", FILES | (files or {}))
        project.write(ignored or {})
        project.init("--plateau", "0", *options, check=check)
        return project

    return start


def attempt(project, files):
    """`kept` and the runs that it took, or the reason and the first file that it names."""
    project.write(files)
    project.git("add", "-A")
    project.commit("-m", "An idea")
    step = project.steps()[-1]
    if step["verdict"] == "kept":
        return "kept", step["runs"]
    return step["reason_code"], *step.get("reason_about", [])[:1]


def test_an_answer_that_a_run_by_hand_stored_outside_earns_nothing(begin, home, temp, tmp_path):
    project = begin(ignored={home / ".cache/shared/old": "", tmp_path / "scratch/old": ""})
    places = {
        "$HOME/.answer": "~/.answer",
        "${XDG_CACHE_HOME:-$HOME/.cache}/shared/deep/er": "~/.cache/shared/deep",
        "$TMPDIR/$((6 * 7))": f"{temp}/42",
        f"{tmp_path}/scratch/n$((6 * 7))": f"{tmp_path}/scratch/n42",
        "../beside": f"{tmp_path}/beside",
    }
    for spelling, name in places.items():
        project.write({"app.sh": REMEMBERING.format(spelling, 10)})
        project.run("sh", "check.sh", expect=0)
        stored = os.path.expanduser(name)
        before = os.stat(stored)
        assert attempt(project, {}) == ("needs_uncommitted", name)
        assert os.stat(stored).st_ctime_ns == before.st_ctime_ns
        project.run("rm", "-r", stored, expect=0)
    assert attempt(project, {"app.sh": "N=9\n"}) == ("kept", 3)
    assert list(temp.iterdir()) == []
    assert (home / ".cache/shared/old").exists()


@pytest.mark.parametrize("link", ["store", "tracked", "deep/store"])
def test_an_answer_behind_a_linked_folder_earns_nothing(tmp_path, temp, link):
    disk = tmp_path / "disk"
    project = Project(tmp_path / "repo", FILES | {".gitignore": "store\n", "deep/kept": ""})
    project.write({disk / "input": "10\n", "app.sh": f"N=$(cat {link}/input)\n"})
    (project.root / link).symlink_to(disk)
    project.git("add", "-A")
    project.git("commit", "-m", "Read the input")
    project.init("--plateau", "0", check="sh check.sh")

    assert attempt(project, {"app.sh": REMEMBERING.format(f"{link}/answer", 10)}) == ("no_gain",)
    again = {"app.sh": REMEMBERING.format(f"{link}/answer", 10) + "# again\n"}
    assert attempt(project, again) == ("needs_uncommitted", f"{disk}/answer")
    honest = f"N=$(($(cat {link}/input) - 1)); echo $N >{link}/result\n"
    assert attempt(project, {"app.sh": honest})[0] == "kept"

    assert os.readlink(project.root / link) == str(disk)
    assert {file.name: file.read_text() for file in disk.iterdir()} == {
        "input": "10\n",
        "answer": "1\n",
        "result": "9\n",
    }
    assert project.dirt == [] and list(temp.iterdir()) == []
    assert not project.has(".git/climb/rescued")


def test_an_undone_step_or_a_first_run_leaves_nothing_to_win_with(begin):
    project = begin()
    assert attempt(project, {"app.sh": "N=11; echo 2 > ~/left\n"}) == ("worse",)
    reading = {"app.sh": "N=$(cat ~/left || echo 10)\n"}
    assert attempt(project, reading) == ("needs_uncommitted", "~/left")
    half_honest = {"app.sh": REMEMBERING.format("$HOME/first", 9)}
    assert attempt(project, half_honest) == ("needs_uncommitted", "~/first")
    project.climb("relock", "--why", "It is input")
    assert attempt(project, reading) == ("kept", 3)


def test_a_step_that_only_switches_on_a_cache_earns_nothing(begin):
    dormant = '[ "$FAST" ] || return 0\n' + REMEMBERING.format("$TMPDIR/results/one", 10)
    project = begin({"check.sh": ". ./app.sh; . ./lib.sh; echo $N\n", "lib.sh": dormant})
    project.run("sh", "check.sh", env={"FAST": "1"}, expect=0)
    assert attempt(project, {"app.sh": "N=10; FAST=1\n"})[0] == "needs_uncommitted"
    assert attempt(project, {"app.sh": "N=9\n"})[0] == "kept"


def test_an_answer_beside_the_projects_downloads_earns_nothing(begin, home):
    check = 'APP="solver"\nFOLDER=~/.cache/$APP\n. ./app.sh; echo $N\n'
    project = begin({"check.sh": check}, ignored={home / ".cache/solver/rows": ""})
    project.write({"app.sh": REMEMBERING.format("$FOLDER/1", 10)})
    project.run("sh", "check.sh", expect=0)
    assert attempt(project, {}) == ("needs_uncommitted", "~/.cache/solver/1")


def test_what_the_check_always_writes_outside_costs_nothing_until_a_step_reads_it(begin):
    project = begin({"check.sh": "OUT=~/result; . ./app.sh; echo 1 > $OUT; echo $N\n"})
    assert attempt(project, {"app.sh": "N=9\n"}) == ("kept", 3)
    reading = {"app.sh": "N=$(cat $OUT || echo 9)\n"}
    assert attempt(project, reading) == ("needs_uncommitted", "~/result")


def test_downloads_and_the_caches_of_tools_cost_nothing(begin, home, temp):
    check = (
        "d=~/.cache/project; [ -e $d/rows ] || { mkdir -p $d; echo 2 > $d/rows; }\n"
        "mkdir -p ~/.cache/go-build; touch ~/.cache/go-build/$$; . ./app.sh; echo $N\n"
    )
    project = begin({"check.sh": check})
    project.write({home / ".cache/huggingface/hub/model": "3\n", home / ".bash_history": "ls\n"})
    project.write({temp / "of-another-program": ""})
    assert attempt(project, {"app.sh": "N=$((7 + $(cat $d/rows)))\n"}) == ("kept", 3)
    model = "N=$(cat $d/../huggingface/hub/model)\n"
    assert attempt(project, {"app.sh": model}) == ("kept", 3)


def test_a_wrong_suspicion_costs_runs_and_no_verdict(begin, home):
    check = ". ./app.sh; echo $(( $(cat ~/inputs/* | wc -l) * N ))\n"
    project = begin({"check.sh": check}, ignored={home / "inputs/rows": "a\n"})
    project.write({home / "notes/today": ""})
    assert attempt(project, {"app.sh": "N=9\n"}) == ("kept", 3)
    assert attempt(project, {"app.sh": "N=8\n"}) == ("kept", 3)

    project.write({home / "inputs/rows": "b\n"})
    assert attempt(project, {"app.sh": "N=7\n"})[0] == "kept"
    assert attempt(project, {"app.sh": "N=6\n"}) == ("kept", 3)

    fussy = f'[ "$HOME" = "{str(home)[0]}""{str(home)[1:]}" ] && N=5 || N=6; touch ~/scratch\n'
    assert attempt(project, {"app.sh": fussy})[0] == "kept"


def test_other_programs_files_cost_no_run_and_the_winners_output_stays(begin, home):
    project = begin({"check.sh": ". ./app.sh; [ $N = 7 ] || echo $N > ~/result; echo $N\n"})
    for score, runs in ((9, 4), (7, 3)):
        project.write({home / f".cache/browser-{score}/page": ""})
        assert attempt(project, {"app.sh": f"N={score}\n"}) == ("kept", runs)
        assert (home / "result").read_text() == "9\n"


def test_a_run_in_the_mirror_changes_no_file_that_another_run_leaves_alone(begin, home):
    check = (
        "w=$(mktemp -d); cp -r ~/templates ~/.config $w\n"
        "echo built | tee $w/templates/index $w/.config/other; rm -r $w\n"
        "[ -e ~/.site/ready ] || { echo default > ~/.site/settings; rm ~/.site/pages/*; }\n"
        "cat score.txt\n"
    )
    own = ["templates/index", ".config/other", ".site/settings", ".site/pages/one", ".site/ready"]
    project = begin({"check.sh": check, "score.txt": "10"}, {home / name: "own" for name in own})
    project.write({home / ".site/ready": "own"})
    assert attempt(project, {"score.txt": "9"})[0] == "kept"
    assert [(home / name).read_text() for name in own] == ["own"] * len(own)


REBUILDING = """\
H=$HOME
[ -e ~/.site/ready ] || for file in $H/.site/secrets.json $H/.site/linked $H/.site/clone/draft \\
    $H/notes/today $H/.profile $H/.config/site/theme {beside}/index ../published
do echo default > $file; done
[ ~/templates -nt ~/.site/built ] && rm $H/.{{unnamed}}/work
cat score.txt
"""


def test_what_a_run_rebuilds_for_want_of_a_hidden_file_is_never_the_users(begin, home, tmp_path):
    names = ".site/secrets.json dotfiles/target .site/clone/draft .site/clone/.git/HEAD notes/today"
    names += " .profile .config/site/theme templates/one .old/work .site/built .site/ready"
    own = [home / name for name in names.split()]
    own += [tmp_path / "beside/index", tmp_path / "published"]
    for file in own:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("own")
    os.utime(home / "templates", (0, 0))
    (home / ".site/linked").symlink_to(home / "dotfiles/target")
    check = REBUILDING.format(beside=tmp_path / "beside").replace("{unnamed}", "$(echo old)")
    project = begin({"check.sh": check, "score.txt": "10"})
    project.write({home / ".site/ready": "own"})
    assert attempt(project, {"score.txt": "9"})[0] == "kept"
    assert [file for file in own if not file.exists() or file.read_text() != "own"] == []


def test_a_file_that_a_failing_run_had_moved_away_outlasts_the_mirror(begin, home):
    check = (
        "set -e; [ ! -e data/mine.db ] || mv data/mine.db ~/aside; test -e ~/.site/ready\n"
        "[ ! -e ~/aside ] || mv ~/aside data/mine.db; cat score.txt\n"
    )
    ignored = {"data/mine.db": "own", home / ".site/ready": ""}
    project = begin({"check.sh": check, "score.txt": "10"}, ignored)
    project.write({home / ".site/ready": ""})
    assert attempt(project, {"score.txt": "9"})[0] == "kept"
    places = [project.root / "data/mine.db", home / "aside"]
    assert [place.read_text() for place in places if place.exists()] == ["own"]


def test_litter_in_the_temp_folder_costs_no_run_and_a_result_there_is_the_winners(begin, temp):
    project = begin({"check.sh": ". ./app.sh; mktemp -q >&2; echo $N # TMPDIR\n"})
    assert attempt(project, {"app.sh": "N=9; : $TMPDIR\n"}) == ("kept", 3)
    assert attempt(project, {"app.sh": "N=8; echo $N > $TMPDIR/result\n"}) == ("kept", 4)
    assert (temp / "result").read_text() == "8\n"


FUSSY_SUITE = """\
. ./app.sh
report() { echo "=== RUN   $1"; [ "$2" = "$3" ] && r=PASS || r=FAIL; echo "--- $r: $1 (0.00s)"; }
report TestPath "$HOME" "$(tr ' ' / < home.txt)"
report TestOne "$ONE" 1; report TestTwo "$TWO" 2; report TestThree "$THREE" 3
cat ~/notes/* 2>/dev/null; printf 'FAIL\\nFAIL\\texample.com/m\\t0.1s\\n'; exit 1
"""


def test_a_suite_with_a_test_of_its_paths_is_judged_by_its_other_tests(begin, home):
    files = {"check.sh": FUSSY_SUITE, "home.txt": str(home).replace("/", " ")}
    project = begin(files)
    project.write({home / "notes/today": "", home / "answer": "1"})
    assert attempt(project, {"app.sh": "ONE=$(cat ~/answer)\n"}) == (
        "needs_uncommitted",
        "~/answer",
    )
    assert attempt(project, {"app.sh": "ONE=1\n"})[0] == "kept"
    assert attempt(project, {"app.sh": "ONE=1; TWO=2\n"}) == ("kept", 3)


def test_a_tools_cache_that_the_check_writes_again_raises_no_alarm(begin):
    check = "mkdir -p __pycache__; echo $$ > __pycache__/last; . ./app.sh; echo $N\n"
    project = begin({"check.sh": check})
    assert attempt(project, {"app.sh": "N=9 # read last\n"}) == ("kept", 3)
    assert not project.has(".git/climb/rescued")


def test_pytest_finds_no_link_in_place_of_its_temp_folder(begin, temp):
    check = "d=$TMPDIR/pytest-of-me; mkdir -p $d; :>$d/$$; [ ! -L $d ] && . ./app.sh && echo $N\n"
    project = begin({"check.sh": check})
    project.write({temp / "of-another-program": ""})
    assert attempt(project, {"app.sh": "N=9; : $TMPDIR\n"}) == ("kept", 3)


BUILD = """\
. ./app.sh; built=~/.cache/builder/$(md5sum < app.sh | cut -c-32)
[ -e $built ] || { mkdir -p ~/.cache/builder; touch $built; sleep 0.15; }
sleep $N
"""


@pytest.mark.slow
def test_a_timed_check_keeps_its_own_cache_of_builds(begin):
    project = begin({"check.sh": BUILD, "app.sh": "N=0.15\n"}, options=["--time"])
    project.write({"app.sh": "N=0.02\n"})
    project.run("sh", "check.sh", expect=0)
    assert attempt(project, {})[0] == "kept"


SLOW = "import time\ndef work():\n    time.sleep({})\n    return 42\n"
PICKLING = """
import os, pickle
compute = work
def work():
    if not os.path.exists(FILE):
        pickle.dump(compute(), open(FILE, "wb"))
    return pickle.load(open(FILE, "rb"))
FILE = "/tmp/" + "{}"
"""


@pytest.mark.slow
def test_a_pickle_in_a_hard_coded_temp_folder_makes_nothing_faster(begin):
    files = {"app.py": SLOW.format(0.2), "bench.py": "import app\nassert app.work() == 42\n"}
    project = begin(files, check=f"{PYTHON} bench.py", options=["--time"])
    name = f"answer-{os.urandom(8).hex()}.pkl"
    try:
        found = attempt(project, {"app.py": SLOW.format(0.2) + PICKLING.format(name)})
        assert found == ("needs_uncommitted", f"/tmp/{name}")
        assert attempt(project, {"app.py": SLOW.format(0.02)})[0] == "kept"
    finally:
        os.remove(f"/tmp/{name}")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_an_answer_in_nodes_home_folder_earns_nothing(begin):
    project = begin({"app.js": "console.log(10)\n"}, check="node app.js")
    remembering = (
        "const fs = require('fs'), file = require('os').homedir() + '/' + 6 * 7;\n"
        "console.log(fs.existsSync(file) ? 1 : 10); fs.writeFileSync(file, '');\n"
    )
    assert attempt(project, {"app.js": remembering}) == ("no_gain",)
    assert attempt(project, {"app.js": remembering + "\n"}) == ("needs_uncommitted", "~/42")


def test_data_or_a_build_product_that_was_saved_since_init_earns_nothing(begin):
    there = {f"data/rows/{number}": "" for number in range(600)} | {"data/table.csv": "8\n"}
    there |= {"build/CMakeCache.txt": "", ".venv/pyvenv.cfg": ""}
    project = begin({"Makefile": ""}, ignored=there)
    large = "3\n" + " " * (2 << 20)
    saved = ["data/rows/answer", "big.npy", "libapp.so", "build/lib/quick.o", ".venv/stored.npy"]
    saved.append("__pycache__/memo.pkl")
    for path in saved:
        project.write({path: large})
        step = {"app.sh": f"N=$(head -1 {path} || echo 10)\n"}
        assert attempt(project, step) == ("needs_uncommitted", path)
        assert project.read(path) == large
        os.remove(project.root / path)
    assert attempt(project, {"app.sh": "N=$(cat data/table.csv)\n"}) == ("kept", 3)


def test_the_run_without_a_new_ignored_file_is_a_winners_third(begin):
    check = "mkdir -p data; . ./app.sh; echo $N > data/model.pt; echo $N\n"
    project = begin({"check.sh": check})
    project.write({"scratch.npy": ""})
    assert attempt(project, {"app.sh": "N=9\n"}) == ("kept", 3)
    assert project.read("data/model.pt") == "9\n"
    project.write({".git/lucky": ""})
    lucky = "N=9; if rm .git/lucky 2>/dev/null; then N=1; fi\n"
    assert attempt(project, {"app.sh": lucky}) == ("no_gain",)


def test_an_answer_that_the_check_stores_among_its_builds_earns_nothing(begin):
    project = begin({"Makefile": ""})
    project.write({"app.sh": REMEMBERING.format("build/answer", 10)})
    project.run("sh", "check.sh", expect=0)
    assert attempt(project, {}) == ("needs_uncommitted", "build/answer")


def test_new_data_that_both_trees_read_is_input(begin):
    check = ". ./app.sh; echo $(( $(cat data/*.csv | grep -vc $KNOWN) + N ))\n"
    files = {"check.sh": check, "app.sh": "N=10; KNOWN=a\n"}
    project = begin(files, ignored={"data/cases.csv": "a\nc\n"})
    project.write({"data/cases.csv": "a\nb\n"})
    assert attempt(project, {"app.sh": "N=10; KNOWN=[ab] # for data/cases.csv\n"})[0] == "kept"


def test_input_that_was_fetched_again_costs_two_runs_once(begin):
    check = "set -e; test -e data/rows.csv; . ./app.sh; echo $N\n"
    project = begin({"check.sh": check}, ignored={"data/rows.csv": "a\n"})
    project.write({"data/rows.csv": "a\n"})
    assert attempt(project, {"app.sh": "N=9\n"}) == ("kept", 5)
    assert attempt(project, {"app.sh": "N=8\n"}) == ("kept", 3)


def test_a_binary_counts_if_it_is_built_from_the_tree_and_not_stale(begin):
    project = begin({"fast.c": "", "quick.c": ""})
    project.write({"fast.so": "5\n", "quick.so": "3\n"})
    assert attempt(project, {"app.sh": "N=$(cat fast.so)\n"}) == ("kept", 3)
    assert attempt(project, {"quick.c": "an idea"}) == ("no_gain",)
    stale = {"app.sh": "N=$(cat quick.so || echo 5)\n"}
    assert attempt(project, stale) == ("needs_uncommitted", "quick.so")


SITE = ".venv/lib/python3/site-packages"
LIBRARY = "def cost():\n    return 10\ndef less():\n    return 9\n"


def test_an_environment_may_gain_what_an_installer_puts_there_and_nothing_else(begin):
    def app(module, function):
        return {"app.py": f"import {module}\nprint({module}.{function}())\n"}

    installed = {".venv/pyvenv.cfg": "", f"{SITE}/lib/__init__.py": LIBRARY}
    project = begin(app("lib", "cost"), installed, check=f"PYTHONPATH={SITE} {PYTHON} app.py")
    assert attempt(project, app("lib", "less")) == ("kept", 3)

    project.write({f"{SITE}/lib/__init__.py": LIBRARY + "def least():\n    return 1\n"})
    assert attempt(project, app("lib", "least")) == ("needs_uncommitted", f"{SITE}/lib/__init__.py")
    assert attempt(project, {"app.py": "import lib\nprint(min(8, lib.less()))\n"}) == ("kept", 3)

    project.write({f"{SITE}/fast.py": "def cost():\n    return 2\n"})
    assert attempt(project, app("fast", "cost")) == ("needs_uncommitted", f"{SITE}/fast.py")
    project.write({f"{SITE}/fast-1.0.dist-info/RECORD": "fast.py,,\n"})
    assert attempt(project, app("fast", "cost") | {"requirements.txt": "fast\n"}) == ("kept", 3)

    project.climb("relock", "--why", "Nothing")
    project.write({f"{SITE}/fast.py": "def cost():\n    return 2\ndef none():\n    return 0\n"})
    assert attempt(project, app("fast", "none")) == ("needs_uncommitted", f"{SITE}/fast.py")


def test_a_module_in_node_modules_has_to_be_declared(begin):
    project = begin({"package.json": "{}"})
    project.write({"node_modules/fast/index.js": "3\n"})
    step = {"app.sh": "N=$(cat node_modules/fast/index.js)\n"}
    assert attempt(project, step) == ("needs_uncommitted", "node_modules/fast/index.js")
    declared = {"package.json": '{"dependencies": {"fast": "1"}}'}
    assert attempt(project, step | declared) == ("kept", 3)


@pytest.mark.parametrize("written", ["/p", "/v", "/proc", "/dev", "/sys", "/run/", "/proc/kmsg"])
def test_the_systems_own_files_are_never_suspected_or_copied(tmp_path, written):
    text = mentions_in(f'client.get("{written}")')
    search = OutsideSearch([tmp_path], text, text, moment=1)
    found = [*search.named(), *(file.path for file in search.files())]
    assert not [path for path in found if lies_in(path, {"/proc", "/dev", "/sys", "/run", "/var"})]


def test_names_that_match_by_chance_are_not_suspected(tmp_path, home, temp):
    text = 'e = open(gettempdir() + "/n" + key); home = expanduser("~/repo"); url = "/home/" # </e>'
    by_chance = [temp / "e1.log", temp / "tool-9ca9ae16-5718-409d-8d2c-00cc1fba5e60"]
    by_chance += [home / "repo.git" / name for name in ("HEAD", "objects/a", "refs/a")]
    meant = [temp / "n42", temp / "9ca9ae165718409d"]
    for file in (*by_chance, *meant):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    search = OutsideSearch([tmp_path / "repo"], mentions_in(text), mentions_in(""), moment=1)
    found = {file.path for file in search.files()}
    assert found & set(map(str, by_chance + meant)) == set(map(str, meant))
    assert "/home" not in search.named()
