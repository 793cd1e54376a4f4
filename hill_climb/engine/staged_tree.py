"""A tree that is ready to be shown in the user's checkout."""

from collections.abc import Sequence

from hill_climb.core.records import Ids
from hill_climb.core.tuples import NamedTuple
from hill_climb.engine.state.unmanaged_files import UnmanagedFiles
from hill_climb.git import pins
from hill_climb.git.repo import Repo
from hill_climb.git.stage import Stage, UnstagedChanges


class StagedTree(NamedTuple):
    """One repository's share: a tree on a private stage, and how the work tree differs."""

    stage: Stage
    tree: str
    unstaged: UnstagedChanges
    unmanaged: UnmanagedFiles

    @property
    def repo(self) -> Repo:
        return self.stage.repo


def survey(stage: Stage, unmanaged: UnmanagedFiles, tree: str = "") -> StagedTree:
    """What is on this stage, with everything else in the work tree to be set aside."""
    if not tree:
        tree = stage.tree()
    unstaged, flagged = stage.survey_with_flags(unmanaged.includes)
    if flagged:
        stage.reveal(flagged)
        unstaged = stage.survey(unmanaged.includes)
    return StagedTree(stage, tree, unstaged, unmanaged)


def at_commit(repo: Repo, commit: str, unmanaged: UnmanagedFiles) -> StagedTree:
    """A commit's tree, with all uncommitted work, staged or not, to be set aside."""
    stage = Stage(repo)
    stage.reset_to(repo.tree_of(commit))
    return survey(stage, unmanaged)


def pin(repos: Sequence[Repo], trees: Ids) -> None:
    """Keep trees that no commit holds yet, until the command lets go of the checkouts."""
    for repo, tree in zip(repos, trees, strict=True):
        pins.of_command(repo).add_tree(tree)
