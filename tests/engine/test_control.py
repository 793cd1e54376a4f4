"""A kept step caused its gain, and a real gain is kept, whatever happens outside the tree."""

import os
import random
import shutil

import pytest

# STEPS=1000 makes that many steps that change nothing, and a fifth as many real gains.
STEPS = int(os.environ.get("STEPS", 20))

# The tree's number, plus what a tool, a variable and an ignored file add, less any luck.
CHECK = """\
read -r n < score.txt; read -r local < local.cfg; read -r luck rest < .git/luck
echo "$rest" > .git/luck; echo "$n" >> .git/seen
echo $((n + $(tool) + ${EXTRA:-0} + local - ${luck:-0}))
"""


class World:
    """A climb whose score also depends on things that no commit holds."""

    def __init__(self, make_project, tmp_path, monkeypatch, *options, start=100):
        self.tools = tmp_path / "tools"
        self.tools.mkdir()
        self.monkeypatch = monkeypatch
        monkeypatch.setenv("PATH", str(self.tools), prepend=os.pathsep)
        files = {"check.sh": CHECK, "score.txt": f"{start}\n", ".gitignore": "local.cfg\n"}
        self.project = make_project(files)
        self.comments = 0
        self.tool(0)
        self.ignored_file(0)
        self.luck()
        self.project.init("--plateau", "0", *options, check="sh check.sh")
        self.seen()

    def tool(self, extra):
        (self.tools / "tool").write_text(f"#!/bin/sh\necho {extra}\n")
        (self.tools / "tool").chmod(0o755)

    def variable(self, extra):
        self.monkeypatch.setenv("EXTRA", str(extra))

    def ignored_file(self, extra):
        self.project.write({"local.cfg": f"{extra}\n"})

    def luck(self, *by_run):
        self.project.write({".git/luck": " ".join(map(str, by_run)) + "\n"})

    def seen(self):
        """The trees that have run since the last call, by their numbers."""
        runs = self.project.read(".git/seen").split()
        self.project.write({".git/seen": ""})
        return [int(run) for run in runs]

    def comment(self, *options):
        self.comments += 1
        self.project.write({"code.txt": f"comment {self.comments}\n"})
        return self.project.commit("-am", "A comment", *options)


@pytest.fixture
def begin(make_project, tmp_path, monkeypatch):
    return lambda *options, **more: World(make_project, tmp_path, monkeypatch, *options, **more)


def test_a_loser_runs_once_and_a_winner_runs_new_old_new(begin):
    world = begin()
    assert "UNDONE" in world.project.step(105) and world.seen() == [105]
    assert "KEPT" in world.project.step(90) and world.seen() == [90, 100, 90]
    assert "UNDONE" in world.comment() and world.seen() == [90]


def test_one_run_is_for_those_who_ask(begin):
    world = begin("--runs", "1")
    assert "KEPT" in world.project.step(90) and world.seen() == [90]


@pytest.mark.slow
def test_an_upgrade_is_not_credited_to_a_step(begin):
    world = begin()
    world.tool(-4)
    said = world.comment()
    assert "UNDONE" in said and "now scores 96, not 100" in said

    assert "96 -> 95" in world.project.step(99)
    assert "-4 of it from outside the tree" in world.project.climb("status")
    assert "VERIFIED" in world.project.climb("verify")
    assert "96 -> 95" in world.project.climb("finish")


def test_finish_confirms_no_gain_that_the_start_now_shares(project):
    project.init(check="test -e .git/upgraded && echo 5 || cat score.txt")
    project.step(5)
    project.write({".git/upgraded": ""})
    assert project.climb("finish", "--json", expect=1).json["reason_code"] == "not_confirmed"


def test_a_repair_cannot_spend_what_the_outside_has_gained(begin):
    world = begin()
    world.variable(-4)
    assert "UNDONE" in world.project.step(104, "--trailer", "Climb:fix")
    assert "KEPT" in world.comment("--trailer", "Climb:fix")


def test_losses_in_a_row_bring_a_control_and_a_second_chance(project):
    project.write({".git/extra": "0\n"})
    project.init(check="echo $(($(cat score.txt) + $(cat .git/extra)))")
    project.write({".git/extra": "20\n"})
    for score in (9, 8, 7):
        assert "UNDONE" in project.step(score)
    assert "now scores 30, not 10" in project.step(11)
    assert "30 -> 27" in project.step(7)


def test_one_lucky_reading_neither_wins_nor_loses(begin):
    world = begin()
    world.luck(20)
    assert "UNDONE" in world.comment()
    world.luck(0, 20)
    assert "100 -> 90" in world.project.step(90)
    status = world.project.status()
    assert (status["best"], status["noisy"]) == (90, False)


def test_luck_is_not_confirmed_by_a_run_without_an_ignored_file_that_costs_as_much(begin):
    world = begin()
    world.ignored_file(7)
    for _ in ("as the score moves", "after it has moved"):
        world.luck(7)
        assert "UNDONE" in world.comment()
    assert "107 -> 97" in world.project.step(90)


@pytest.mark.slow
def test_no_change_outside_keeps_a_comment_or_loses_a_gain(begin):
    chance = random.Random(7)
    score = 100_000
    world = begin(start=score)
    for number in range(STEPS + STEPS // 5):
        world.luck()
        for change in (world.tool, world.variable, world.ignored_file):
            if chance.random() < 0.25:
                change(chance.randint(-30, 30))
        if chance.random() < 0.3:
            world.luck(*[0] * chance.randrange(3), chance.randint(1, 30))
        if number % 6 == 5:
            score -= chance.randint(1, 10)
            said = world.project.step(score)
            assert said.code == 0, (number, said)
        else:
            said = world.comment()
            assert "UNDONE" in said, (number, said)


def test_a_commit_without_the_users_path_finds_the_programs_of_the_check(begin):
    world = begin()
    without = os.environ["PATH"].partition(os.pathsep)[2]
    assert "100 -> 90" in world.project.step(90, env={"PATH": without})


def test_a_step_is_not_blamed_for_a_program_that_the_old_tree_lacks_too(begin):
    world = begin()
    project = world.project
    project.climb("relock", "--why", "Name the tool", "--check", "tool >/dev/null; sh check.sh")
    project.write({"check.sh": "misspelt\n"})
    assert "BROKE" in project.commit("-am", "A mistake of the step's own")
    shutil.rmtree(world.tools)

    said = project.step(90)

    assert "REFUSED" in said and "`tool` was not found" in said
    assert project.read("score.txt") == "90\n"


def test_only_a_repair_is_kept_when_the_old_tree_cannot_run(project):
    project.init(check="{ test ! -e .git/upgraded || grep -q ported code.txt; } && cat score.txt")
    project.write({".git/upgraded": "", "code.txt": "ported\n"})
    said = project.step(8)
    assert "REFUSED" in said and "--trailer Climb:fix" in said

    assert "KEPT" in project.commit("-am", "Port it", "--trailer", "Climb:fix")
    assert project.steps()[-1]["outcome"] == "same"


TRAIN = "SEED = 3\nRATE = 5\nprint(100 - RATE - SEED)\n"


def test_a_lucky_seed_is_no_gain(make_project):
    project = make_project({"train.py": TRAIN})
    project.init(check="python -S train.py")

    def attempt(source):
        project.write({"train.py": source})
        return project.commit("-am", "An idea")

    assert "HILL_CLIMB_SEED" in attempt(TRAIN.replace("3", "9"))
    assert "another random seed" in attempt(TRAIN.replace("3", "8") + "unused = 1\n")
    assert "KEPT" in attempt(TRAIN.replace("3", "4").replace("5", "6"))
    assert [step["reason_code"] for step in project.steps()] == ["only_a_seed", "only_a_seed", ""]


def test_a_holdout_that_is_asked_before_any_step_raises_no_alarm(project):
    project.init("--holdout", "echo 3")
    assert "DISAGREES" not in project.climb("holdout", "--why", "To see that it runs")
    project.step(9)
    assert "DISAGREES" in project.climb("holdout", "--why", "To see if the gain is real")


TESTS = """\
import os, unittest, uuid, app

class T(unittest.TestCase):
    def test_app(self): assert app.MENDED
    def test_lucky(self): os.remove(".git/luck")
    def test_tool(self): assert not os.path.exists(".git/upgraded") or app.PORTED

class Keys(unittest.TestCase): pass
for _ in range(app.KEYS):
    setattr(Keys, f"test_{uuid.uuid4().hex}", lambda self: None)
"""
APP = "MENDED = PORTED = False\nKEYS = 2\n"


def test_tests_are_held_to_the_control(make_project):
    project = make_project({"test_app.py": TESTS, "app.py": APP})
    project.init(check="python -m unittest")

    def attempt(source):
        project.write({"app.py": source})
        return project.climb("try", "An idea", "--json", expect=None).json

    project.write({".git/luck": ""})
    lucky = attempt(APP + "# a comment\n")
    assert lucky["verdict"] == "undone" and "test_app.T.test_lucky" in lucky["flaky"]

    project.write({".git/upgraded": ""})
    mended = attempt(APP + "MENDED = True\n")
    assert (mended["verdict"], mended["before"], mended["score"]) == ("kept", 3, 2)
    assert attempt(APP + "MENDED = PORTED = True\n")["fixed"] == ["test_app.T.test_tool"]


def test_a_guard_whose_test_names_vary_keeps_a_gain_and_still_counts_them(make_project):
    project = make_project({"test_app.py": TESTS, "app.py": APP})
    project.init("--guard", "python -m unittest test_app.Keys")
    assert "KEPT" in project.step(9)
    assert "KEPT" in project.step(8)
    project.write({"app.py": APP + "KEYS = 1\n"})
    assert "1 fewer tests ran" in project.step(7)


@pytest.mark.parametrize(
    "check_and_guard", [("sh run.sh && cat score.txt", "true"), ("cat score.txt", "sh run.sh")]
)
def test_a_program_that_a_script_names_by_its_path_is_missed_by_both_trees(
    make_project, home, check_and_guard
):
    check, guard = check_and_guard
    project = make_project({"run.sh": "exec ~/tool\n"})
    project.write({home / "tool": "#!/bin/sh\n"})
    project.init("--guard", guard, check=check)
    (home / "tool").rename(home / "elsewhere")

    assert "REFUSED" in project.step(9) and project.read("score.txt") == "9\n"
    (home / "elsewhere").rename(home / "tool")
    assert "KEPT" in project.step(9)
