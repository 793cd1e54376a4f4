"""The question that an evaluation answers, and its answer."""

from hill_climb.core.errors import Refused
from hill_climb.core.events import PairedScores, Step
from hill_climb.core.reasons import Reason
from hill_climb.core.records import BestSoFar, Ids
from hill_climb.core.tuples import NamedTuple
from hill_climb.scoring.bar import Bar


class Contest(NamedTuple):
    """Is the new tree better than the old one? There is a tree for each repository."""

    old: Ids
    new: Ids
    step: int = 0
    fix: bool = False  # a repair has only to hold the score
    bar: Bar | None = None
    guards_first: bool = False  # for a tree that failed one before
    confirm: bool = True  # a search confirms only the candidates that it lands
    stale: bool = False  # the recorded score is in doubt, so even a loser is owed a control
    has_drifted: bool = False  # something outside the tree has moved the score in earlier steps
    record_is_unscored: bool = False  # it is an ancestor's, so even `--runs 1` takes a control
    spans_steps: bool = False  # the trees are several kept steps apart
    is_rematch: bool = False  # it is held without the ignored files that are in doubt
    follows_tests: bool = False  # a test that moved or was renamed is still the same test
    without_new_tests: Ids = ()  # the new trees, less the test files that they add
    with_old_seeds: Ids = ()  # the new trees, with the random seeds that they change put back
    earlier: PairedScores = PairedScores()  # of the same two trees, in earlier steps


class Judgement(NamedTuple):
    event: Step  # still without its text, commits and lock
    best_so_far: BestSoFar  # the new tree's if it is kept; else the old one's, as it is now known
    log: bytes


class Lost(Exception):
    """The new tree has a score, but is not to be kept."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.text)
        self.reason = reason


class NoControl(Refused):
    """The old tree has no score either, so the fault lies outside the step."""
