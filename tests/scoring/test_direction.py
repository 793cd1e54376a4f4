"""The direction that `init` works out, and the score that a later baseline keeps."""

import pytest

from hill_climb.core.card import Card
from hill_climb.core.errors import ClimbError
from hill_climb.scoring.baseline import Premises, take_baseline

GO = "echo 'BenchmarkA-2 10 5 ns/op 8 MB/s 3 hits/op'"
MIXED = (
    r"printf 'Benchmark Mode Cnt Score Error Units\nA.b thrpt 2.000 ops/s\nA.c avgt 8.000 s/op\n'"
)


def baseline(folder, *checks, direction="min", earlier=(), is_open=False, **settings):
    card = Card("t", "goal", checks, direction, **settings)
    return take_baseline(card, folder, (), None, Premises(is_open, earlier))


@pytest.mark.parametrize(
    ("check", "settings", "direction"),
    [
        (GO, {}, "min"),
        (GO, {"metric": "MB/s"}, "max"),
        (GO, {"score": (r"(\d+) MB/s",)}, "max"),
        (MIXED, {}, "min"),
        ("echo Found 3 errors.", {}, "min"),
        ("true", {"time": True}, "min"),
        ("true", {"metric": "peak_mb"}, "min"),
    ],
)
def test_a_known_score_needs_no_direction(folder, check, settings, direction):
    assert baseline(folder, check, is_open=True, **settings).direction == direction


@pytest.mark.parametrize(
    ("check", "settings", "named"),
    [
        ("echo took 7 ms", {}, "the number in `took 7 ms`"),
        ("echo ok 7; exit 1", {}, "`ok 7`.*exited with status 1"),
        ("echo 7 apples", {"score": (r"(\d) apples",)}, "`7 apples`"),
        (GO, {"metric": "hits/op"}, "`hits/op`"),
    ],
)
def test_any_other_number_does_and_one_run_finds_that_out(folder, check, settings, named):
    with pytest.raises(ClimbError, match=f"needs --direction.*{named}"):
        baseline(folder, f"echo >> runs; {check}", is_open=True, **settings)
    assert (folder.root / "runs").read_text() == "\n"


def test_a_direction_that_would_keep_losses_is_refused(folder):
    with pytest.raises(ClimbError, match="`ns/op`, for which lower is better"):
        baseline(folder, GO, direction="max")
    assert baseline(folder, GO, direction="max", metric="hits/op").best_so_far.score == 3


def test_the_stored_card_and_its_target_have_the_direction(make_project):
    project = make_project({"out": "BenchmarkA-2 10 5 ns/op 8 MB/s\n"})
    options = ("--check", "cat out", "--metric", "MB/s", "--target", "2x")
    assert "higher is better" in project.climb("init", "t", "--goal", "More", *options)
    status = project.status()
    assert (status["direction"], status["target"]) == ("max", 16)
    project.write({"out": "BenchmarkA-2 10 5 ns/op 9 MB/s\n"})
    assert "KEPT" in project.commit("-am", "More")
    project.climb("verify")


def test_a_climb_that_began_without_a_tools_reader_keeps_its_score(folder):
    folder.write({"out": "total: 7\n"})
    earlier = baseline(folder, "cat out").best_so_far.behaviours
    folder.write({"out": "BenchmarkA-2 10 5 ns/op\ntotal: 7\n"})
    assert baseline(folder, "cat out").best_so_far.score == 5
    assert baseline(folder, "cat out", earlier=earlier).best_so_far.score == 7
    folder.write({"out": "BenchmarkA-2 10 5 ns/op\nDone in 7s\n"})
    assert baseline(folder, "cat out", earlier=earlier).best_so_far.score == 5
