"""Confirm what an exact check seems to show, against a control: a fresh run of the old tree.

A loser costs one run. A winner costs three: new, old, new.
"""

from hill_climb.core import bounds, noise
from hill_climb.core.events import Compared
from hill_climb.scoring import limits
from hill_climb.scoring.check_results import Reading
from hill_climb.scoring.sides import Sides

RUNS_TO_CONFIRM = 3
NEW_RUNS_IN_DOUBT = 4


def outcome(sides: Sides, to_beat: float) -> Compared:
    """How the new tree's first run compares with a score."""
    gain = sides.card.gain(to_beat, sides.score(sides.new[0]))
    if gain < 0:
        return "worse"
    least = bounds.least_gain(sides.card.min_gain, to_beat, sides.recorded.unit)
    if gain > 0 and bounds.reaches(gain, least):
        return "better"
    return "same"


def passes(sides: Sides, to_beat: float) -> bool:
    found = outcome(sides, to_beat)
    if found == "same":
        return sides.contest.fix or limits.may_gain(sides)
    return found == "better"


def is_owed(sides: Sides) -> bool:
    """Whether the first run is not enough to decide on."""
    contest = sides.contest
    opts_out = sides.card.runs == 1 and not contest.record_is_unscored
    if opts_out or not contest.confirm:
        return False
    if contest.stale or sides.controls:
        return True
    found = outcome(sides, sides.to_beat)
    if found == "same":
        return limits.may_gain(sides)
    # A repair is not blamed for a loss that the old tree now shares.
    return found == "better" or contest.fix


def measure_old(sides: Sides) -> None:
    """Take the control. One reading of it never overturns the record's verdict by itself."""
    if not sides.controls:
        sides.take_control()
    recorded = sides.moved_from
    if recorded is None:
        return
    if not (passes(sides, recorded + sides.uncovered) and passes(sides, sides.to_beat)):
        sides.take_control()


def repeat_new(sides: Sides) -> None:
    """Run the winner last, so that what the check leaves on disk is the winner's."""
    sides.score_new()
    while len(sides.new) + len(sides.old) < max(RUNS_TO_CONFIRM, sides.card.runs):
        sides.score_new()


def find_noise(sides: Sides) -> noise.Noise | None:
    """The noise, if runs of one tree differ. A single odd reading among many is dropped."""
    if not _odd_readings(sides):
        return None
    while len(sides.controls) < noise.BASELINE_RUNS:
        sides.take_control()
    while len(sides.new) < NEW_RUNS_IN_DOUBT and _odd_readings(sides) <= 1:
        sides.score_new()
    if _odd_readings(sides) > 1:
        return noise.calibrate(sides.scores(sides.controls))
    sides.new = _usual(sides, sides.new)
    sides.controls = _usual(sides, sides.controls)
    sides.trust_controls()
    return None


def _odd_readings(sides: Sides) -> int:
    return sum(len(side) - len(_usual(sides, side)) for side in (sides.new, sides.controls))


def _usual(sides: Sides, readings: list[Reading]) -> list[Reading]:
    """The readings that give the most common score."""
    scores = sides.scores(readings)
    commonest = max(scores, key=scores.count, default=None)
    return [reading for reading, score in zip(readings, scores, strict=True) if score == commonest]
