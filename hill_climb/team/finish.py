"""End a climb: confirm its result, hand over a branch, and take the gate off."""

import time
from typing import NamedTuple

from hill_climb.core import bounds, reasons, story
from hill_climb.core.bounds import RatchetedMetric
from hill_climb.core.errors import ClimbError
from hill_climb.core.events import (
    BarResult,
    Finish,
    Measurement,
    Move,
    Revision,
    Step,
    measurement_of,
)
from hill_climb.core.message import SCORE_TRAILER, Message
from hill_climb.core.numbers import show
from hill_climb.core.reasons import Reason
from hill_climb.core.records import Ids
from hill_climb.core.text import line, listing
from hill_climb.engine import aliases, inplace, staged_tree
from hill_climb.engine.calibrate import measure
from hill_climb.engine.commands import claims_gain, works_at_tips
from hill_climb.engine.inplace import Progress
from hill_climb.engine.remeasure import refuse_collisions
from hill_climb.engine.state import session, ticket
from hill_climb.engine.state.climb import Climb
from hill_climb.git import ancestry, commits, remotes
from hill_climb.scoring import bar_runs
from hill_climb.scoring.baseline import Premises
from hill_climb.scoring.check_runner import CheckRunner
from hill_climb.scoring.contest import Contest, NoControl
from hill_climb.scoring.evaluate import evaluate
from hill_climb.scoring.workspace import Workspace
from hill_climb.team import handover
from hill_climb.team.share import consent
from hill_climb.team.split.parts import Split
from hill_climb.team.verify import route
from hill_climb.team.verify.route import Leg


class Handover(NamedTuple):
    """What is to be handed over. Making it changes nothing, and refuses all that would fail."""

    branches: Ids
    trees: Ids
    legs: list[Leg]
    squash: bool


def plan(climb: Climb, squash: bool, hold: bool) -> Handover:
    session.require_as_scored(climb)
    trees = climb.trees(climb.summary.tips)
    branches = climb.summary.branches
    if hold:
        trees = (handover.with_held_card(climb.home, trees[0], climb.card), *trees[1:])
        staged_tree.pin(climb.repos, trees)
        refuse_collisions(climb, trees)
    arrivals = route.arrivals(climb.repos, climb.snapshot.snapshots())
    legs = list(arrivals.values())[-1].route()
    if squash:
        branches = (handover.squashed_branch(climb.name),) * len(trees)
        if any(repo.tip(branches[0]) for repo in climb.repos):
            raise ClimbError(f"The branch {branches[0]} is in the way. Rename or delete it.")
    return Handover(branches, trees, legs, squash)


def confirm(climb: Climb, planned: Handover, progress: Progress | None) -> Finish:
    """The event that would end the climb. It has a `reason` if the result does not stand."""
    summary = climb.summary
    event = Finish(
        time=0.0,
        revision=Revision(trees=climb.trees(summary.tips)),
        measurement=Measurement(),
        bar=BarResult(),
        branch=planned.branches[0],
        confirmed=False,
    )
    with inplace.borrowed(works_at_tips(climb), progress, climb.data_changed) as workspace:
        event = _score_again(climb, workspace, event)
        if summary.holdout_baseline is not None:
            runner = CheckRunner(climb.card, workspace, aliases.at_the_tip(climb, workspace))
            event = _ask_holdout(climb, runner, summary.holdout_baseline, event)
        if changed := workspace.disturbed():
            raise ClimbError(f"Nothing is confirmed, because {listing(changed)} changed meanwhile.")
    return event._replace(confirmed=not event.reason)


def close(climb: Climb, planned: Handover, event: Finish) -> None:
    made = [_commit(climb, planned, member) for member in range(len(climb.repos))]
    for repo, branch, commit in zip(climb.repos, planned.branches, made, strict=True):
        if repo.tip(branch) != commit:
            remotes.check_out(repo, branch, commit)
    _end(climb, event, made[:1])


def close_split(climb: Climb, split: Split) -> None:
    """The checkout stays on the climb's own branch, which has all the parts together."""
    for branch, commit in split.tips.items():
        commits.move_branch(climb.home, branch, commit, "", "climb finish --split")
    _end(climb, split.event, list(split.tips.values()))


def _end(climb: Climb, event: Finish, handed_over: list[str]) -> None:
    ticket.discard(climb)
    climb.deactivate()
    climb.record(event._replace(time=time.time()), pins=handed_over)
    consent.remember(climb)


def _score_again(climb: Climb, workspace: Workspace, event: Finish) -> Finish:
    """The tip has to beat the start as a step would, and to score what is recorded for it."""
    summary = climb.summary
    score_gained = claims_gain(climb)
    ratchets = _improved_ratchets(climb)
    has_gained = score_gained or bool(ratchets)
    try:
        judged = _against_the_start(climb, workspace, ratchets, has_gained)
    except NoControl as refusal:
        return event._replace(reason=reasons.no_score(line(refusal.reason, 400)))
    found = judged.measurement
    measured = Measurement(
        found.score, found.before, noisy=found.noisy, runs=found.runs, ratchets=found.ratchets
    )
    if not has_gained:
        measured = measured._replace(before=summary.baseline)
    event = event._replace(measurement=measured, paired=score_gained)
    if found.score is None:
        return event._replace(reason=judged.reason)
    if not found.noisy and not bounds.reaches(climb.card.gain(summary.best, found.score), 0.0):
        words = f"the tip scores {show(found.score, summary.unit)} now, not {show(summary.best)}"
        return event._replace(reason=Reason(words, "not_confirmed"))
    if not has_gained:
        return event
    return event._replace(reason=_why_unconfirmed(judged, score_gained, ratchets))


def _improved_ratchets(climb: Climb) -> list[RatchetedMetric]:
    spans = climb.summary.gain.ratchets
    improved = []
    for metric in bounds.ratcheted(climb.card.limit, climb.snapshot.best_so_far.baseline_metrics):
        if metric.name in spans and metric.gain(*spans[metric.name]) > 0:
            improved.append(metric)
    return improved


def _why_unconfirmed(
    judged: Step, score_gained: bool, ratchets: list[RatchetedMetric]
) -> Reason | None:
    """Each gain that is claimed has to show again: one cannot stand in for another."""
    if judged.verdict != "kept":
        is_a_breach = judged.reason is not None and judged.reason.code == "limit_broken"
        if is_a_breach or judged.outcome in ("", "better"):
            return judged.reason
        return reasons.NO_FRESH_GAIN
    if score_gained and judged.measurement.score_held:
        return reasons.NO_FRESH_GAIN
    claimed = {metric.name for metric in ratchets}
    for change in judged.measurement.ratchets:
        if change.name in claimed and not change.noisy and change.outcome != "better":
            return reasons.no_fresh_gain_in(change.name)
    return None


def _against_the_start(
    climb: Climb, workspace: Workspace, ratchets: list[RatchetedMetric], has_gained: bool
) -> Step:
    """Guards and bounds have been passed step by step, so only the checks run."""
    limits = tuple(dict.fromkeys(metric.limit for metric in ratchets))
    card = climb.card._replace(guard=(), limit=limits, min_gain="")
    tip = climb.trees(climb.summary.tips)
    recorded = aliases.at_the_tip(climb, workspace)
    if not has_gained:
        return evaluate(card, workspace, recorded, Contest(tip, tip, confirm=False)).event
    start = climb.summary.start
    first = None
    if climb.summary.check_changed:
        premises = Premises(earlier=recorded.behaviours)
        first = measure(card, workspace, climb.start_trees(), None, premises).best_so_far
    elif scored := climb.snapshot.scored(start[0]):
        first = aliases.resolved(
            climb.home, card, workspace, climb.trees(start), scored.best_so_far
        )
    if first:
        recorded = first._replace(
            noise=recorded.noise,
            metric_noise=recorded.metric_noise,
            baseline_metrics=recorded.baseline_metrics,
        )
    elif recorded.noise:
        recorded = recorded._replace(score=climb.summary.baseline)
    recorded = recorded._replace(metrics=recorded.baseline_metrics)
    contest = Contest(climb.start_trees(), tip, stale=True, spans_steps=True)
    return evaluate(card._replace(runs=0), workspace, recorded, contest).event


def _ask_holdout(climb: Climb, runner: CheckRunner, baseline: float, event: Finish) -> Finish:
    best_so_far = climb.snapshot.best_so_far
    trees = event.revision.trees
    said = bar_runs.consult_holdout(runner, best_so_far, baseline, climb.holdout_home, trees)
    if not claims_gain(climb):
        return event._replace(bar=said._replace(holdout_agrees=None))
    event = event._replace(bar=said)
    if event.reason or said.holdout_agrees:
        return event
    if said.holdout is None:
        return event._replace(reason=reasons.HOLDOUT_NO_SCORE)
    return event._replace(reason=reasons.HOLDOUT_NO_GAIN)


def _commit(climb: Climb, planned: Handover, member: int) -> str:
    repo = climb.repos[member]
    tree = planned.trees[member]
    tip = climb.summary.tips[member]
    root = planned.legs[0].parents[member]
    if planned.squash and tree == repo.tree_of(root):
        return root
    if planned.squash:
        return commits.create(repo, tree, root, _squash_message(climb, planned.legs))
    if tree == repo.tree_of(tip):
        return tip
    return commits.create(repo, tree, tip, handover.hold_message(climb.name))


def _squash_message(climb: Climb, legs: list[Leg]) -> str:
    summary = climb.summary
    rows = []
    for leg in legs[1:]:
        measured = measurement_of(leg.event)
        movement = story.movement(measured.before, measured.score, leg.snapshot.summary.unit)
        clear = [story.metric_movement(change) for change in measured.ratchets if change.is_clear]
        rows.append(f"- {', '.join([movement or 'unscored', *clear])}  {_subject(leg.event)}")
    parts = (line(climb.card.goal), story.outcome(climb.card, summary), "\n".join(rows))
    message = Message("\n\n".join(filter(None, parts)))
    return message.with_trailer(SCORE_TRAILER, show(summary.best, summary.unit)).text


def _subject(event: Move) -> str:
    if isinstance(event, Step):
        return line(event.text)
    return line(f"{event.kind}: {event.text}")


def commits_handed_over(climb: Climb, planned: Handover) -> int:
    tip = climb.home.tip(planned.branches[0])
    return len(ancestry.listed(climb.home, f"{planned.legs[0].parents[0]}..{tip}"))
