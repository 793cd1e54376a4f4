"""Which edits change a random seed, and which only look as if they did."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hill_climb.core import seed_edits, seeds

SEEDS = [
    "SEED = @",
    "seed: int = @",
    "seed: @",
    '{"seed": @}',
    'config["random_seed"] = @',
    "random.seed(@)",
    "np.random.default_rng(@)",
    "torch.cuda.manual_seed_all(@)",
    "split(x, test_size=0.2, random_state=@)",
    "jax.random.PRNGKey(@)",
    "rng = random.Random(@)",
    'add_argument("--seed", type=int, default=@)',
    "python train.py --seed @",
    "seeds = [@, 7, 8]",
    "const randomSeed = @;",
    "rand.New(rand.NewSource(@))",
    "StdRng::seed_from_u64(@)",
    "std::mt19937 engine(@);",
    "srand(@);",
    "set.seed(@)",
    "SEED_VALUE = @",
    "SEED ?= @",
    "seed: int | None = @",
    "var seed int64 = @",
    "seed = args.seed or @",
    'seed = int(os.environ.get("SEED", "@"))',
    "S = @\nrandom.seed(S)",
    'random.seed("run-@")',
    "random.seed(base + @)",
    "np.random.default_rng(seed=@)",
    "new Random(@L)",
    "const next = mulberry32(@);",
    "def fit(self, n, seed): ...\nmodel.fit(5, @)",
]
OTHERS = [
    "speed = @",
    "n_seeds = @",
    "num_seeds: @",
    "seed_count = @",
    "seed_ratio = 0.@",
    "seed = 0.@",
    "random.randint(@, 99)",
    "seedlings = @",
    "train(seed=1, epochs=@)",
    "train(random.seed(1), @)",
    'db.seed("users-@")',
    "seeds = range(@)",
    "if seed == @:",
    "def fit(n, seed): ...\nfit(@, 5)",
    "\n    >>> env.reset(seed=@)",
    "\n# The paper has seed = @",
]


def versions(line):
    return line.replace("@", "42").encode(), line.replace("@", "43").encode()


@pytest.mark.parametrize("line", SEEDS)
def test_a_changed_seed_is_put_back_and_nothing_else(line):
    old, new = versions(line)
    assert seeds.may_hold_seeds(new)
    assert (
        seed_edits.with_old_seeds(old + b"\nrate = 1\n", new + b"\nrate = 2\n")
        == old + b"\nrate = 2\n"
    )


@pytest.mark.parametrize("line", OTHERS)
def test_other_numbers_stay(line):
    old, new = versions(line)
    assert seed_edits.with_old_seeds(old, new) == new


@pytest.mark.parametrize(
    ("old", "new", "taken_back"),
    [
        ("seed(S)", "seed(S + 1)", "seed(S)"),
        ("seed(0)", "SEED = 1\nseed(SEED)", "SEED = 1\nseed(0)"),
        ("random.seed(0)\n", "rng = Random(5)\n", "rng = Random(0)\n"),
        ("r = Random()", "r = Random(5)", "r = Random()"),
        ("seed(time())", "seed(5)", "seed(time())"),
        ("import a\n", "import a\na.manual_seed(5)\n", "import a\npass\n"),
        ("rate: 1\n", "seed: 5\nrate: 2\n", "rate: 2\n"),
        ("rate = 1\n", "rate = 2\nseed = 5\n", "rate = 2\n"),
        ('{\n"a": 1\n}', '{\n"a": 1,\n"seed": 5\n}', '{\n"a": 1\n}'),
        ("seed(0)", "seed(config.SEED)", "seed(0)"),
        ("fit(x, n=1)", "fit(x, random_state=5, n=2)", "fit(x,  n=2)"),
    ],
)
def test_a_seed_that_is_added_or_spelled_anew_is_taken_back(old, new, taken_back):
    assert seed_edits.with_old_seeds(old.encode(), new.encode()) == taken_back.encode()


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("seed(42)", "SEED = 42\nseed(SEED)"),
        ("seed(42)", "for run in range(5):\n    seed(run)"),
        ("r = Random()", "r = Random(seed)"),
        ("@py_random_state(6)", "@py_random_state(7)"),
        ("def fit(x): ...", "def fit(x, seed=0): ..."),
        ("random.seed(7)\n", "set_seed(7)\n"),
    ],
)
def test_an_edit_that_chooses_no_seed_stays(old, new):
    assert seed_edits.with_old_seeds(old.encode(), new.encode()) == new.encode()


def test_a_seed_where_there_was_none_is_no_swap():
    assert seed_edits.swaps_a_seed(b"Random(1)", b"Random(2)")
    assert not seed_edits.swaps_a_seed(b"Random()", b"Random(2)")


def test_seeds_that_only_move_are_the_same_seeds():
    assert seed_edits.with_old_seeds(b"seed(1)\nseed(2)\n", b"seed(2)\n") == b"seed(2)\n"


@given(st.lists(st.sampled_from([*SEEDS, *OTHERS, "\n", "\xff"])), st.integers(0, 999))
def test_a_file_that_did_not_change_is_left_as_it_is(lines, value):
    text = " ".join(lines).replace("@", str(value)).encode()
    assert seed_edits.with_old_seeds(text, text) == text
