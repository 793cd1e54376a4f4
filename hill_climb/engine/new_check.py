"""Lock the check as it is now and measure it, as `init` and `relock` both do."""

from collections.abc import Callable, Sequence
from itertools import starmap, zip_longest
from typing import NamedTuple

from hill_climb.core.card import Card
from hill_climb.core.errors import ClimbError
from hill_climb.core.globs import Globs
from hill_climb.core.paths import lies_in
from hill_climb.core.records import Ids
from hill_climb.engine import gather
from hill_climb.engine.calibrate import Calibration, calibrate
from hill_climb.engine.check_files import stage_locked
from hill_climb.engine.inplace import Progress
from hill_climb.engine.locks import data, lock_id, rule
from hill_climb.engine.locks.data import DataLocks
from hill_climb.engine.locks.defaults.finder import LockFinder
from hill_climb.engine.locks.lock_id import LockedCheck
from hill_climb.engine.locks.project_files import ProjectFiles, WorkTreeFiles
from hill_climb.engine.staged_tree import StagedTree
from hill_climb.engine.state.unmanaged_files import UnmanagedFiles
from hill_climb.git.repo import Repo
from hill_climb.git.stage import Stage
from hill_climb.scoring.baseline import Premises


class NewCheck(NamedTuple):
    card: Card  # with the locks that were found, and its direction
    works: list[StagedTree]
    calibration: Calibration

    @property
    def locked(self) -> LockedCheck:
        found = self.calibration
        return LockedCheck(self.card, found.revision.trees, found.baseline.best_so_far.data)


def lock_and_measure(
    card: Card,
    repos: Sequence[Repo],
    tips: Ids,
    survey: Callable[[Stage, str], StagedTree],
    data_locks: DataLocks,
    progress: Progress | None,
    premises: Premises,
    unmanaged: Sequence[UnmanagedFiles] = (),
) -> NewCheck:
    """`survey` is given each stage with its tip, and says how the work tree differs from it.

    A climb that has begun gives the `unmanaged` files of each repository.
    """

    def stage(card: Card) -> list[Stage]:
        members = zip_longest(rule.of_members(card, repos), tips, unmanaged)
        return list(starmap(stage_locked, members))

    def measure(card: Card, stages: list[Stage]) -> NewCheck:
        works = list(map(survey, stages, tips))
        for work, tip in zip(works, tips, strict=True):
            changes = work.repo.diff(work.repo.tree_of(tip), work.tree)
            gather.refuse_large_blobs(work.repo, changes)
        _require_matches(card, works)
        trees = tuple(work.tree for work in works)
        found = calibrate(card, works, trees, data_locks, progress, premises)
        return NewCheck(card._replace(direction=found.baseline.direction), works, found)

    finder = LockFinder(card, _on_disk(repos, tips))
    card = finder.locked_card()
    check = measure(card, stage(card))
    if finder.learn(check.calibration.baseline.best_so_far):
        # Uncommitted tests of a runner that only the run has shown belong to the check too.
        card = finder.locked_card()
        stages = stage(card)
        if tuple(one.tree() for one in stages) != check.calibration.revision.trees:
            check = measure(card, stages)
        check = check._replace(card=card._replace(direction=check.card.direction))
    revision = check.calibration.revision._replace(lock=lock_id.on_new_scale(repos, check.locked))
    editable = tuple(finder.editable_files(card))
    return check._replace(
        calibration=check.calibration._replace(revision=revision, editable=editable)
    )


def _on_disk(repos: Sequence[Repo], tips: Ids) -> list[ProjectFiles]:
    return [WorkTreeFiles(repo, repo.tree_of(tip)) for repo, tip in zip(repos, tips, strict=True)]


def _require_matches(card: Card, works: Sequence[StagedTree]) -> None:
    """A glob that locks nothing is a mistake, and would leave the check open."""
    patterns = [lock for lock in card.lock if lock in card.found.globs]
    if not patterns:
        return
    repos = [work.repo for work in works]
    paths = data.fixtures(card, works, ())
    for member, work in enumerate(works):
        prefix = rule.prefix(repos, member)
        paths += [prefix + path for path in ProjectFiles(work.repo, work.tree).paths]
    for pattern in patterns:
        matches = Globs([pattern])
        if not any(lies_in(path, matches) for path in paths):
            raise ClimbError(f"Cannot lock {pattern}: no file or folder matches it.")
