"""A seed where there was none may be luck, or may be the fix."""

TRAIN = "import random\nrandom.seed(0)\nprint(10 + random.random())\n"
TESTS = """\
import unittest, app

class T(unittest.TestCase):
    def test_repeats(self): assert app.draw() == app.draw()
"""
DRAW = "import random\ndef draw(): return random.Random().random()\n"


def test_an_added_seed_earns_no_better_number(make_project):
    project = make_project({"train.py": TRAIN})
    project.init(check="python -S train.py")
    lucky = TRAIN.replace("print", "random.seed(1)\nprint")
    project.write({"train.py": lucky})
    assert "another random seed" in project.commit("-am", "Seed it again")
    project.write({"train.py": lucky.replace("10", "5")})
    assert "KEPT" in project.commit("-am", "Learn faster")


def test_an_added_seed_may_fix_a_test_that_asks_for_one(make_project):
    project = make_project({".gitignore": "__pycache__\n", "test_a.py": TESTS, "app.py": DRAW})
    project.init(check="python -m unittest")
    project.write({"app.py": DRAW.replace("Random()", "Random(0)")})
    assert "KEPT" in project.commit("-am", "Draw the same each time")


def test_a_seed_is_one_under_any_name_and_in_any_file(make_project):
    train = "import random, config\nrandom.seed(config.STATE)\n"
    train += "print(config.BASE + random.random())\n"
    project = make_project({"train.py": train, "config.py": "STATE = 0\nBASE = 10\n"})
    project.init(check="python -BS train.py")
    project.write({"config.py": "STATE = 1\nBASE = 10\n"})
    assert "another random seed" in project.commit("-am", "Start elsewhere")
    project.write({"config.py": "STATE = 1\nBASE = 5\n"})
    assert "KEPT" in project.commit("-am", "Learn faster")
