import re

import pytest

from hill_climb.core import seed_names


def only_seeds(code):
    def rows_with(word):
        return [row for row in code.splitlines() if re.search(rf"\b{word}\b", row)]

    return seed_names.only_seeds("start", rows_with)


@pytest.mark.parametrize(
    "code",
    [
        "start = 3\nrandom.seed(config.start)",
        "from config import start\nnp.random.default_rng(start + 1)\nprint(start)",
        'split(rows, random_state=settings["start"])',
        "first = config.start\ntorch.manual_seed(first)",
        "const { start } = require('./config');\nconst next = mulberry32(start);",
        "#define start 3\nsrand(start);",
    ],
)
def test_a_number_that_only_reaches_a_generator_is_a_seed(code):
    assert only_seeds(code)


@pytest.mark.parametrize(
    "code",
    [
        "start = 3",
        "random.seed(start)\nrows = range(start)",
        "first = config.start\nrandom.seed(first)\nrows = range(first)",
        "train(seed=1, at=start)",
        "random.seed(restart)",
    ],
)
def test_one_with_another_use_is_not(code):
    assert not only_seeds(code)


@pytest.mark.parametrize("form", ["a = {}\nb = {}\n", '{{"a": {}, "b": {}}}', "a: {}\r\nb: {}\r\n"])
def test_only_the_chosen_number_is_put_back(form):
    old = form.format(1, 2).encode()
    new = form.format(30, 40).encode()
    assert seed_names.changed_numbers(old, new) == ["a", "b"]
    assert seed_names.with_old_numbers(old, new, ["a"]) == form.format(1, 40).encode()
