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
