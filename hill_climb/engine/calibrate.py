"""Measure some trees from scratch, as the start of a scale."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hill_climb.core import bounds
from hill_climb.core.card import Card
from hill_climb.core.errors import ClimbError, FilesChanged, UnfinishedTests
from hill_climb.core.events import BarResult, Measurement, NewScale, Revision
from hill_climb.core.records import Ids
from hill_climb.core.text import quoted_end
from hill_climb.engine import inplace, staged_tree
from hill_climb.engine.inplace import Progress
from hill_climb.engine.locks import data as locked_data
from hill_climb.engine.locks import lock_id
from hill_climb.engine.locks.data import DataLocks
from hill_climb.engine.locks.lock_id import LockedCheck
from hill_climb.engine.staged_tree import StagedTree
from hill_climb.git import commits
from hill_climb.git.originals import redactor_of, remember_dotenv_files
from hill_climb.git.permissions import Permissions
from hill_climb.git.repo import Repo
from hill_climb.scoring.bar import against_target
from hill_climb.scoring.baseline import NO_PREMISES, Baseline, NoBaseline, Premises, take_baseline
from hill_climb.scoring.workspace import Workspace


class Calibration(NamedTuple):
    """A tree, measured from scratch."""

    revision: Revision  # still without its commits
    measurement: Measurement
    bar: BarResult
    scale: NewScale
    baseline: Baseline
    products: tuple[frozenset[str], ...]  # the unignored files that the check left in each member
    editable: tuple[str, ...] = ()  # programs that the commands name, and that are not locked


def calibrate(
    card: Card,
    works: Sequence[StagedTree],
    trees: Ids,
    data_locks: DataLocks,
    progress: Progress | None,
    premises: Premises,
    fixtures: Sequence[str] | None = None,
) -> Calibration:
    """Measure `trees` in place, as the start of a new scale.

    `fixtures` are the ignored files in locked folders. By default, those that the check only reads.
    """
    repos = [work.repo for work in works]
    staged_tree.pin(repos, trees)
    is_new_check = fixtures is None
    if is_new_check:
        for repo in repos:
            Permissions(repo).remember_tracked()
    data = data_locks.digests(locked_data.data_locks(card, repos, trees))
    if fixtures is None:
        fixtures = locked_data.fixtures(card, works, data)
    written = data_locks.written(fixtures)
    with inplace.borrowed(
        works, progress, lambda: data_locks.changed(data), is_new_check, new_check=is_new_check
    ) as workspace:
        baseline = measure(card, workspace, trees, data_locks.holdout_home, premises)
        workspace.keep(trees)
    for work in works:
        remember_dotenv_files(repos[0], work.repo, work.unmanaged.places)
    card = card._replace(direction=baseline.direction)
    written_now = data_locks.written(fixtures)
    only_read = [path for path in fixtures if written_now[path] == written[path]]
    data |= data_locks.digests(only_read)
    best_so_far = baseline.best_so_far._replace(data=data)
    target = bounds.bar(card.target, best_so_far.score, best_so_far.unit, card.higher_is_better)
    lock = lock_id.on_new_scale(repos, LockedCheck(card, trees, data))
    revision = Revision(trees=trees, lock=lock)
    measurement = Measurement(
        score=best_so_far.score,
        best=best_so_far.score,
        unit=best_so_far.unit,
        noisy=best_so_far.noise is not None,
        runs=baseline.runs,
        metrics=best_so_far.metrics,
        flaky=best_so_far.flaky[:50],
        feedback=baseline.feedback,
    )
    return Calibration(
        revision=revision,
        measurement=measurement,
        bar=against_target(card, best_so_far.score, target),
        scale=NewScale(best_so_far.score, holdout_baseline=baseline.holdout),
        baseline=baseline._replace(best_so_far=best_so_far),
        products=tuple(frozenset(borrow.appeared) for borrow in workspace.borrows),
    )


def measure(
    card: Card,
    workspace: Workspace,
    trees: Ids,
    holdout_home: Path | None,
    premises: Premises = NO_PREMISES,
) -> Baseline:
    try:
        return take_baseline(card, workspace, trees, holdout_home, premises)
    except NoBaseline as error:
        raise ClimbError(
            f"Cannot measure: {error}.{quoted_end(error.log)}{_way_out(error)}"
        ) from None


def _way_out(error: NoBaseline) -> str:
    if isinstance(error.cause, FilesChanged):
        return (
            "\nA check may not write to a tracked file. Untrack and ignore it, or write elsewhere."
        )
    if re.search(rb"No such file|can't open file", error.log[-2000:]):
        return "\nChecks and guards run from the root of the repository."
    if isinstance(error.cause, UnfinishedTests):
        return (
            "\nTests can be counted only once they all load and run to the end. Add stubs for what "
            "is missing or crashes, commit them, and start again."
        )
    return ""


def commit_changed(repos: Sequence[Repo], tips: Ids, trees: Ids, message: str) -> Ids:
    """A new commit in each repository whose tree differs from its tip's."""
    message = redactor_of(repos[0]).text(message)
    made = []
    for repo, tip, tree in zip(repos, tips, trees, strict=True):
        if repo.tree_of(tip) == tree:
            made.append(tip)
        else:
            made.append(commits.create(repo, tree, tip, message))
    return tuple(made)
