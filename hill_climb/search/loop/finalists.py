"""Which of a search's winners is to land: the bar and the holdout decide.

Both are asked on this machine, because the holdout never leaves it.
"""

from contextlib import suppress
from typing import NamedTuple

from hill_climb.core import noise
from hill_climb.core.card import Card
from hill_climb.core.errors import NoScore
from hill_climb.core.events import BarResult, Step
from hill_climb.core.records import BestSoFar
from hill_climb.engine.state.climb import Climb
from hill_climb.scoring import bar, bar_runs
from hill_climb.scoring.baseline import measure_holdout
from hill_climb.scoring.check_runner import CheckRunner
from hill_climb.search.loop.candidate_tree import Node
from hill_climb.search.loop.context import SearchContext
from hill_climb.search.workers.workspaces import OverCap

FINALISTS = 3


class FinalChoice(NamedTuple):
    winner: Node | None
    holdouts: dict[int, float | None] = {}  # of the finalists, by their steps


def approach_bar(context: SearchContext, event: Step, best_so_far: BestSoFar) -> Step:
    """A winner's event, with whether it is at the bar."""
    card = context.climb.card
    goal = context.climb.bar()
    reach = _most_hopeful_score(best_so_far, card.higher_is_better)
    if goal is None or not bar.meets(card, reach, goal.target):
        return event
    private = context.local_worker.workspace(best_so_far, private=True)
    with suppress(OverCap), private as workspace, suppress(NoScore):
        runner = CheckRunner(workspace.card, workspace, best_so_far)
        approached = bar_runs.approach(runner, best_so_far, goal, event.revision.trees)
        if not workspace.disturbed():
            return event._replace(bar=approached._replace(target=goal.target))
    return event


def _most_hopeful_score(best_so_far: BestSoFar, higher_is_better: bool) -> float:
    if not best_so_far.noise:
        return best_so_far.score
    band = noise.band(best_so_far.noise, best_so_far.score)
    if higher_is_better:
        return best_so_far.score + band
    return best_so_far.score - band


def is_at_bar(climb: Climb, result: BarResult) -> bool:
    """As `approach_bar` found, unless the bar has been moved since."""
    same_bar = result.target == climb.summary.target
    return result.at_bar and same_bar and result.holdout_agrees is not False


def is_unbeatable(card: Card, leader: Node | None) -> bool:
    if leader is None or leader.best_so_far is None:
        return False
    if leader.result and leader.result.bar.holdout_agrees is False:
        return False  # another line may reach the same score, and the holdout prefer it
    return bar.is_unbeatable(card, leader.best_so_far)


def choose(context: SearchContext) -> FinalChoice:
    """The holdout chooses among the top few. The better visible score wins a tie."""
    climb = context.climb
    winner = context.tree.leader
    ranked = list(context.tree.winners())
    at_bar = [node for node in ranked if node.result and is_at_bar(climb, node.result.bar)]
    if at_bar:
        winner = at_bar[0]
        ranked = at_bar
    if climb.summary.holdout_baseline is None:
        return FinalChoice(winner)
    holdouts = {}
    best = None
    for node in ranked[:FINALISTS]:
        score = _holdout(context, node)
        holdouts[node.step] = score
        if score is not None and (best is None or climb.card.gain(best, score) > 0):
            winner = node
            best = score
    return FinalChoice(winner, holdouts)


def _holdout(context: SearchContext, node: Node) -> float | None:
    best_so_far = node.best_so_far
    assert best_so_far
    private = context.local_worker.workspace(best_so_far, private=True)
    with suppress(OverCap), private as workspace, suppress(NoScore):
        runner = CheckRunner(workspace.card, workspace, best_so_far)
        score = measure_holdout(runner, (node.tree,), best_so_far, context.climb.holdout_home)
        if not workspace.disturbed():
            return score
    return None
