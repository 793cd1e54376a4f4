"""Relock and revert: they move the branches with no contest, and so measure again."""

import time
from collections.abc import Sequence

from hill_climb.core import bounds, noise, overall
from hill_climb.core.card import Card
from hill_climb.core.errors import ClimbError, Refused
from hill_climb.core.events import NewScale, Relock, Remeasured, Revert, Revision, Step
from hill_climb.core.message import Message
from hill_climb.core.records import BestSoFar, Ids
from hill_climb.core.text import line, listing
from hill_climb.engine import inplace, staged_tree
from hill_climb.engine.calibrate import Calibration, calibrate, commit_changed
from hill_climb.engine.commands import checked_text, works_at_tips
from hill_climb.engine.inplace import Progress
from hill_climb.engine.locks import lock_id, rule
from hill_climb.engine.locks.data import fixtures_among
from hill_climb.engine.locks.lock_id import LockedCheck
from hill_climb.engine.new_check import NewCheck, lock_and_measure
from hill_climb.engine.staged_tree import StagedTree
from hill_climb.engine.state import outputs, outside, session, ticket
from hill_climb.engine.state.climb import Climb, pin
from hill_climb.engine.state.ticket import Ticket
from hill_climb.engine.step import with_score
from hill_climb.git import commits, journal
from hill_climb.git.repo import Repo
from hill_climb.git.stage import Stage
from hill_climb.scoring.bar import against_target, holdout_agrees
from hill_climb.scoring.baseline import NoBaseline, Premises, take_baseline

# A band comes from a handful of runs, and these readings were taken at different times.
BANDS_ALLOWED = 3


def relock(climb: Climb, card: Card, why: str, progress: Progress | None) -> Calibration:
    """Accept the check as it is now, and the tip as it is now."""
    why = checked_text(why, "reason")
    session.require_checked_out(climb)
    tips = climb.tips()

    def survey(stage: Stage, tip: str) -> StagedTree:
        return staged_tree.survey(stage, climb.unmanaged(stage.repo))

    unmanaged = [climb.unmanaged(repo) for repo in climb.repos]
    premises = _premises(climb, card)
    check = lock_and_measure(
        card, climb.repos, tips, survey, climb.data_locks, progress, premises, unmanaged
    )
    card, works, found = check
    scored_trees = climb.trees(climb.summary.tips)
    before = LockedCheck(climb.card, scored_trees, climb.snapshot.best_so_far.data)
    draft = Relock(0.0, why, found.revision, found.measurement, found.bar)
    if tips != climb.summary.tips:
        draft = draft._replace(accepted=tips)
    if lock_id.is_same_check(climb.repos, before, check.locked):
        found = _with_same_check(climb, card, found, draft)
    elif start := _start_that_stands(climb, check, progress):
        draft = draft._replace(carries_scale=True, holdout_baseline=start.holdout_baseline)
        found = _on_same_scale(climb, card, found, draft)
    else:
        draft = draft._replace(scale=found.scale)
    revision = _commit(climb, tips, found, f"Relock the check: {why}")
    event = draft._replace(
        time=time.time(), revision=revision, measurement=found.measurement, bar=found.bar
    )
    for work, products in zip(works, found.products, strict=True):
        known = work.unmanaged._replace(products=work.unmanaged.products | products)
        climb.set_unmanaged(work.repo, known)
    return land(climb, event, found, card)


def _start_that_stands(climb: Climb, check: NewCheck, progress: Progress | None) -> NewScale | None:
    """The start of the scale, if a changed check leaves the score as it was.

    The tip has to score the same, and the start no better: else the baseline would flatter.
    """
    summary = climb.summary
    card = check.card
    tip = check.calibration.baseline.best_so_far
    if (card.direction, tip.unit) != (climb.card.direction, summary.unit):
        return None
    if abs(tip.score - summary.best) > _tolerance(climb, tip):
        return None
    trees = check.calibration.revision.trees
    start = rule.with_check_of(card, climb.repos, climb.trees(summary.start), trees)
    if climb.summary.start == climb.tips():
        return check.calibration.scale
    was = (climb.start_trees(), climb.card.measurement(), climb.card.holdout)
    same_data = tip.data == climb.snapshot.best_so_far.data
    if same_data and was == (start, card.measurement(), card.holdout):
        return NewScale(summary.baseline, holdout_baseline=summary.holdout_baseline)
    works = [staged_tree.survey(work.stage, work.unmanaged) for work in check.works]
    premises = Premises(earlier=tip.behaviours)
    with inplace.borrowed(works, progress, new_code=True) as workspace:
        try:
            found = take_baseline(card, workspace, start, climb.holdout_home, premises)
        except NoBaseline:
            return None
    baseline = overall.baseline_at(summary.gain, tip.score, summary.unit)
    if card.gain(baseline, found.best_so_far.score) > _tolerance(climb, found.best_so_far):
        return None
    return NewScale(summary.baseline, holdout_baseline=found.holdout)


def _tolerance(climb: Climb, measured: BestSoFar) -> float:
    """How far a score may be from its record, and still count as the same."""
    known = filter(None, (climb.snapshot.best_so_far.noise, measured.noise))
    widest = max((noise.band(each, measured.score) for each in known), default=0.0)
    return BANDS_ALLOWED * widest


def revert(climb: Climb, number: int, why: str, progress: Progress | None) -> Calibration:
    """Take a kept step back with a new commit."""
    why = checked_text(why, "reason")
    step = climb.snapshot.step(number)
    if not isinstance(step, Step) or step.verdict != "kept":
        raise ClimbError(f"Step {number} is not a kept step. See `climb log`.")
    tips = scored_tips(climb)
    try:
        trees = without_step(climb.repos, tips, step.revision.trees, step.revision.parents)
    except commits.Conflict as conflict:
        raise ClimbError(
            f"Cannot revert step {number}: {conflict}. Revert later steps first."
        ) from None
    if trees == climb.trees(tips):
        raise ClimbError(f"Step {number} is no longer in the tip, so there is nothing to revert.")
    members = zip(rule.of_members(climb.card, climb.repos), climb.trees(tips), trees, strict=True)
    if any(locks.touched_by_revert(old, new) for locks, old, new in members):
        raise _check_would_change()
    found = measure_trees(climb, trees, progress)
    if found.baseline.best_so_far.data != climb.snapshot.best_so_far.data:
        raise _check_would_change()
    draft = Revert(0.0, why, found.revision, found.measurement, found.bar, reverts=number)
    found = _with_same_check(climb, climb.card, found, draft)
    revision = _commit(climb, tips, found, f"Revert step {number}: {line(step.text)}\n\n{why}")
    text = f"step {number}: {why}"
    event = Revert(
        time.time(), text, revision, found.measurement, found.bar, reverts=number, why=why
    )
    return land(climb, event, found)


def _check_would_change() -> Refused:
    return Refused("locked_check_changed", "the locked check changed", 'climb relock --why "..."')


def without_step(repos: Sequence[Repo], tips: Ids, step_trees: Ids, step_parents: Ids) -> Ids:
    """The trees of the tips with one step's change taken back. May raise `commits.Conflict`."""
    return tuple(
        commits.merge_trees(repo, tree, repo.tree_of(tip), repo.tree_of(parent))
        for repo, tip, tree, parent in zip(repos, tips, step_trees, step_parents, strict=True)
    )


def scored_tips(climb: Climb) -> Ids:
    """The tips, provided that they and the locked data are as they were scored."""
    session.require_as_scored(climb)
    return climb.tips()


def measure_trees(climb: Climb, trees: Ids, progress: Progress | None) -> Calibration:
    refuse_collisions(climb, trees)
    fixtures = fixtures_among(climb.card, climb.snapshot.best_so_far.data)
    premises = _premises(climb, climb.card)
    works = works_at_tips(climb)
    return calibrate(climb.card, works, trees, climb.data_locks, progress, premises, fixtures)


def _premises(climb: Climb, card: Card) -> Premises:
    """The checks are read as before, unless the card now asks for another score."""
    if card.measurement() != climb.card.measurement():
        return Premises()
    return Premises(earlier=climb.snapshot.best_so_far.behaviours)


def refuse_collisions(climb: Climb, trees: Ids) -> None:
    """Refuse if checking out these trees would meet uncommitted edits."""
    for repo, old, new in zip(climb.repos, climb.trees(climb.tips()), trees, strict=True):
        patch = climb.patch(repo, old, new)
        patch.discard()
        blocked = set(patch.collisions)
        if patch.changes:
            blocked |= repo.uncommitted() & {change.path for change in patch.changes}
        if blocked:
            names = listing([climb.label(repo, path) for path in sorted(blocked)])
            raise Refused(
                "edits_in_the_way",
                f"your uncommitted edits to {names} are in the way",
                "`git stash` them, or move them away if git does not track them",
            )


def _with_same_check(
    climb: Climb, card: Card, found: Calibration, draft: Remeasured
) -> Calibration:
    revision = found.revision._replace(lock=lock_id.on_scale_of(climb.summary.lock, card))
    return _on_same_scale(climb, card, found._replace(revision=revision), draft)


def _on_same_scale(climb: Climb, card: Card, found: Calibration, draft: Remeasured) -> Calibration:
    """The baseline stands, and the new score compares with the old."""
    summary = climb.summary
    best_so_far = found.baseline.best_so_far
    after = climb.summary_after(draft)
    target = overall.relative_target(card, after.gain, best_so_far.score, summary.unit)
    if target is None:
        target = bounds.bar(card.target, summary.baseline, summary.unit, card.higher_is_better)
    bar = against_target(card, best_so_far.score, target)
    holdout = found.baseline.holdout
    if bar.at_bar and holdout is not None and after.holdout_baseline is not None:
        agrees = holdout_agrees(card, best_so_far, after.holdout_baseline, holdout)
        bar = bar._replace(holdout=holdout, holdout_agrees=agrees)
    at_the_start = climb.snapshot.best_so_far.baseline_metrics
    metrics = bounds.extended_baseline(climb.card.limit, at_the_start, found.measurement.metrics)
    best_so_far = best_so_far._replace(baseline_metrics=metrics)
    return found._replace(
        measurement=found.measurement._replace(before=summary.best),
        bar=bar,
        baseline=found.baseline._replace(best_so_far=best_so_far),
    )


def _commit(climb: Climb, tips: Ids, found: Calibration, text: str) -> Revision:
    message = with_score(Message(text), found.measurement, found.measurement.unit)
    made = commit_changed(climb.repos, tips, found.revision.trees, message.text)
    return found.revision._replace(commits=made, parents=tips)


def land(
    climb: Climb, event: Remeasured, found: Calibration, card: Card | None = None
) -> Calibration:
    for repo, commit in zip(climb.repos[1:], event.revision.parents[1:], strict=True):
        pin(repo, climb.name, commit)
    best_so_far = journal.write_best_so_far(climb.home, found.baseline.best_so_far)
    log = outputs.file(climb.private, "last")
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_bytes(found.baseline.log)
    ticket.land(climb, Ticket(event, best_so_far, card, check_out=True))
    outside.remember_baseline(climb)
    return found
