"""Make the commits of `climb finish --split`: one for each part, all on the same base."""

from collections.abc import Sequence
from typing import NamedTuple

from hill_climb.core import story
from hill_climb.core.errors import ClimbError
from hill_climb.core.events import Finish, Measurement, SplitPart, Step
from hill_climb.core.message import Message
from hill_climb.core.text import line, listing
from hill_climb.engine import inplace, staged_tree
from hill_climb.engine.commands import works_at_tips
from hill_climb.engine.inplace import Progress
from hill_climb.engine.state.climb import Climb
from hill_climb.engine.step import with_score
from hill_climb.git import commits, pins
from hill_climb.team import handover
from hill_climb.team.split import groups
from hill_climb.team.split.groups import Group
from hill_climb.team.split.trials import Trials
from hill_climb.team.verify.route import Leg


class Split(NamedTuple):
    event: Finish  # with its parts
    tips: dict[str, str]  # of each new branch


def require_possible(climb: Climb, legs: Sequence[Leg]) -> None:
    """Refuse, before anything is measured, all that can be known to fail."""
    if climb.card.repo:
        raise ClimbError("A climb of several repositories cannot be split. Finish without --split.")
    prefix = f"refs/heads/{handover.part_prefix(climb.name)}"
    if taken := [ref.removeprefix("refs/heads/") for ref in climb.home.refs(prefix)]:
        raise ClimbError(f"The branch {listing(taken)} is in the way. Rename or delete it.")
    if groups.base_tree(climb.home, climb.card, legs) == climb.trees(climb.summary.tips)[0]:
        raise ClimbError("The climb has kept no work, so there is nothing to split.")


def split(
    climb: Climb, legs: Sequence[Leg], held_tree: str, event: Finish, progress: Progress | None
) -> Split:
    """`held_tree` is the tip's, with the held card if one is to be added. No branch is made."""
    repo = climb.home
    base = groups.base_tree(repo, climb.card, legs)
    staged_tree.pin([repo], (base,))
    with inplace.borrowed(works_at_tips(climb), progress, climb.data_changed) as workspace:
        trials = Trials(climb, workspace, base)
        found = trials.independent(groups.by_files(repo, base, legs))
        if changed := workspace.disturbed():
            raise ClimbError(f"Nothing is split, because {listing(changed)} changed meanwhile.")
    parent = _base_commit(climb, legs, base)
    parts = [_part(climb, group, trials, parent) for group in found]
    tips = _with_held_card(climb, found, [part.commit for part in parts], held_tree)
    for tip in tips:
        pins.of_command(repo).add_commit(tip)
    branches = handover.part_branches(climb.name, len(parts))
    event = event._replace(parts=tuple(parts), branch=branches[0], text=f"as {listing(branches)}")
    return Split(event, dict(zip(branches, tips, strict=True)))


def _base_commit(climb: Climb, legs: Sequence[Leg], tree: str) -> str:
    """Every part needs the check to be scored, so they share the commit that brings it."""
    repo = climb.home
    root = legs[0].parents[0]
    for commit in (root, legs[0].commits[0]):
        if repo.tree_of(commit) == tree:
            return commit
    return commits.create(repo, tree, root, f"Add the check for the climb {climb.name}")


def _part(climb: Climb, group: Group, trials: Trials, parent: str) -> SplitPart:
    judged = trials.alone(group)
    found = judged.measurement
    message = _message(climb, group, judged)
    author = None
    if group.legs:
        author = group.legs[0].commits[0]
    commit = commits.create(climb.home, trials.tree_of(group), parent, message.text, author)
    return SplitPart(
        commit=commit,
        text=line(message.idea),
        steps=tuple(step.step for step in group.steps),
        measurement=Measurement(found.score, found.before, uncovered=found.uncovered),
        only_holds=judged.fix,
    )


def _message(climb: Climb, group: Group, judged: Step) -> Message:
    repo = climb.home
    unit = climb.summary.unit
    found = judged.measurement
    ideas = [line(leg.event.text) for leg in group.legs]
    if not ideas:
        text = f"Add the unscored work that the climb {climb.name} accepted"
    elif len(ideas) == 1:
        text = repo.message(group.legs[0].commits[0])
    else:
        listed = "\n".join(f"- {idea}" for idea in ideas)
        movement = story.movement(found.before, found.score, unit)
        text = f"{ideas[0]}, and {len(ideas) - 1} more\n\n{listed}\n\nTogether: {movement}"
    return with_score(Message(text), found, unit)


def _with_held_card(
    climb: Climb, found: Sequence[Group], tips: list[str], held_tree: str
) -> list[str]:
    """The card goes on the part that changes its file anyway, or else on the first."""
    repo = climb.home
    changes = repo.diff(repo.tree_of(climb.summary.tips[0]), held_tree)
    if not changes:
        return tips
    owners = (index for index, group in enumerate(found) if changes[0].path in group.paths)
    owner = next(owners, 0)
    tree = groups.with_changes(repo, repo.tree_of(tips[owner]), changes)
    held = commits.create(repo, tree, tips[owner], handover.hold_message(climb.name))
    return [*tips[:owner], held, *tips[owner + 1 :]]
