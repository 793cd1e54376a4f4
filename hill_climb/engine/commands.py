"""The events that need no new baseline: notes, reviews, budgets, the bar and the holdout."""

import time
from collections import Counter

from hill_climb.core import bounds, overall, reasons
from hill_climb.core import card as cards
from hill_climb.core.card import Card
from hill_climb.core.codec import to_data
from hill_climb.core.errors import ClimbError
from hill_climb.core.events import BudgetChange, Holdout, Note, Raise, Review, Revision
from hill_climb.core.finding_changes import FindingChanges
from hill_climb.core.numbers import show
from hill_climb.core.text import listing
from hill_climb.engine import aliases, inplace, staged_tree
from hill_climb.engine.gather import Gathered
from hill_climb.engine.inplace import Progress
from hill_climb.engine.staged_tree import StagedTree
from hill_climb.engine.state import session, ticket
from hill_climb.engine.state.climb import Climb
from hill_climb.git import files
from hill_climb.scoring import bar, bar_runs
from hill_climb.scoring.check_results import Reading
from hill_climb.scoring.check_runner import CheckRunner
from hill_climb.scoring.contest import Contest
from hill_climb.scoring.sides import Sides

MAX_TEXT = 10_000


def checked_text(text: str, what: str) -> str:
    if not text.strip():
        raise ClimbError(f"The {what} is empty.")
    if len(text) > MAX_TEXT:
        raise ClimbError(f"The {what} is longer than {MAX_TEXT} characters. Put it in a file.")
    return text.strip()


def note(climb: Climb, text: str) -> None:
    climb.record(Note(time.time(), checked_text(text, "note")))


def review(climb: Climb, text: str) -> None:
    climb.record(Review(time.time(), checked_text(text, "review")))


def changed_card(card: Card, **settings: object) -> Card:
    return cards.build(to_data(card) | settings)


def set_budget(climb: Climb, steps: int, hours: float, hard: bool) -> None:
    card = changed_card(climb.card, max_steps=steps, max_hours=hours, hard=hard)
    climb.record(BudgetChange(time.time(), describe_budget(card) or "off"), card)


def describe_budget(card: Card) -> str:
    """The budget in words, which are empty if there is none."""
    limits = []
    if card.max_steps:
        limits.append(f"{card.max_steps} steps")
    if card.max_hours:
        limits.append(f"{card.max_hours:g} hours")
    if not limits:
        return ""
    strictness = "hard" if card.hard else "soft"
    return f"{' or '.join(limits)}, {strictness}"


def raise_bar(climb: Climb, target: str, why: str) -> None:
    summary = climb.summary
    card = changed_card(climb.card, target=target)
    baseline = overall.baseline_at(summary.gain, summary.best, summary.unit)
    value = bounds.bar(target, baseline, summary.unit, card.higher_is_better)
    if value is None or bar.meets(card, summary.best, value):
        best = show(summary.best, summary.unit)
        of = ""
        if bounds.factor(target):
            of = f" (from the baseline of {show(baseline)})"
        raise ClimbError(f"The score is {best}, which meets {target} already{of}. Aim beyond it.")
    if summary.target is not None and card.gain(summary.target, value) <= 0:
        old = show(summary.target, summary.unit)
        raise ClimbError(f"That would lower the bar from {old}. Use `climb relock --target`.")
    ticket.discard(climb)  # one that git gave up on was judged against the old bar
    text = f"to {show(value, summary.unit)}: {checked_text(why, 'reason')}"
    climb.record(Raise(time.time(), text, value), card)


def works_at_tips(climb: Climb) -> list[StagedTree]:
    pairs = zip(climb.repos, climb.tips(), strict=True)
    return [staged_tree.at_commit(repo, tip, climb.unmanaged(repo)) for repo, tip in pairs]


def claims_gain(climb: Climb) -> bool:
    """Whether the tip is said to score better than the start."""
    summary = climb.summary
    span = summary.gain.score
    return summary.tips != summary.start and climb.card.gain(span.start, span.end) > 0


def ask_holdout(climb: Climb, why: str, progress: Progress | None) -> Holdout:
    """Run the holdout on the tip, with uncommitted work set aside."""
    summary = climb.summary
    if summary.holdout_baseline is None:
        raise ClimbError(
            'This climb has no holdout. Add one: climb relock --holdout CMD --why "..."'
        )
    session.require_checked_out(climb)
    session.require_scored(climb)
    why = checked_text(why, "reason")
    trees = climb.trees(summary.tips)
    with inplace.borrowed(works_at_tips(climb), progress, climb.data_changed) as workspace:
        best_so_far = aliases.at_the_tip(climb, workspace)
        runner = CheckRunner(climb.card, workspace, best_so_far)
        baseline = summary.holdout_baseline
        said = bar_runs.consult_holdout(runner, best_so_far, baseline, climb.holdout_home, trees)
        if changed := workspace.disturbed():
            raise ClimbError(f"The holdout's number is void, because {listing(changed)} changed.")
    if not claims_gain(climb):
        said = said._replace(holdout_agrees=None)  # there is nothing for it to disagree with
    event = Holdout(time.time(), why, Revision(trees=trees), said)
    if said.holdout is None:
        event = event._replace(reason=reasons.HOLDOUT_NO_SCORE)
    climb.record(event)
    return event


def measure(climb: Climb, progress: Progress | None) -> tuple[Reading, bytes, FindingChanges]:
    """One run of the checks on the work tree as it is. Nothing is decided or recorded."""
    works = [Gathered(climb, repo, "all", as_commit=False).work() for repo in climb.repos]
    for work, tree in zip(works, climb.trees(climb.summary.tips), strict=True):
        changed = [change.path for change in work.repo.diff(tree, work.tree)]
        files.drop_bytecode(work.repo.root, changed)
    with inplace.borrowed(works, progress) as workspace:
        recorded = aliases.at_the_tip(climb, workspace)
        runner = CheckRunner(climb.card, workspace, recorded)
        contest = Contest(climb.trees(climb.summary.tips), tuple(work.tree for work in works))
        sides = Sides(runner, recorded, contest)
        reading = sides.read_new()
    linted = FindingChanges(Counter(), Counter())
    if tracker := sides.findings:
        linted = FindingChanges(tracker.fixed, tracker.brought)
    return reading, runner.log, linted
