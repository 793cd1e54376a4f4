"""The uncommitted files that a check can read in the user's own checkouts."""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from hill_climb.core.card import Card
from hill_climb.core.records import Ids
from hill_climb.engine.locks import rule
from hill_climb.engine.untracked_files import Hidden, UntrackedFiles
from hill_climb.git import rewrites
from hill_climb.git.borrow import Borrow
from hill_climb.scoring.edit import Edit
from hill_climb.scoring.workspace import RecentFile, UncommittedFiles
from hill_climb.system import signals

if TYPE_CHECKING:
    from hill_climb.engine.recent_files.finder import RecentFileFinder


class CheckoutFiles(UncommittedFiles):
    """A file is named by its path from the first repository's root."""

    def __init__(self, borrows: Sequence[Borrow], learns: bool) -> None:
        self.root = borrows[0].repo.root
        self.members = [UntrackedFiles(borrow, learns) for borrow in borrows]
        self.is_running = False
        self.kept: Ids = ()

    @contextmanager
    def running(self, trees: Ids, is_check: bool) -> Iterator[None]:
        with signals.deferred():
            for member, tree in zip(self.members, trees, strict=True):
                member.before_run(tree, is_check)
        self.is_running = True
        try:
            yield
        finally:
            self.is_running = False
            for member, tree in zip(self.members, trees, strict=True):
                member.after_run(tree, is_check)

    @contextmanager
    def setting_up(self) -> Iterator[None]:
        """Wraps a command that is no check, guard or holdout. What it writes is accepted."""
        for member in self.members:
            member.before_setup()
        yield
        for member in self.members:
            member.after_setup()

    def suspects(self, old: Ids, new: Ids) -> list[str]:
        names = []
        for member, old_tree, new_tree in zip(self.members, old, new, strict=True):
            names += self._names(member, member.suspects(old_tree, new_tree))
        return names

    @cached_property
    def _finder(self) -> "RecentFileFinder":
        from hill_climb.engine.recent_files.finder import RecentFileFinder

        return RecentFileFinder(self.members)

    def note_baseline(self, card: Card, started: int) -> None:
        self._finder.note_baseline(card, started, lasts=self.members[0].learns)

    def recent(self, card: Card, edit: Edit) -> list[RecentFile]:
        return self._finder.find(card, edit)

    def named_outside(self, card: Card, edit: Edit) -> list[str]:
        return self._finder.named_outside(card, edit)

    def made_by_hand(self, edit: Edit) -> list[str]:
        return self._finder.made_by_hand(edit)

    def accept_recent(self, names: Collection[str]) -> None:
        self._finder.accept(names)

    @contextmanager
    def without(self, names: Collection[str]) -> Iterator[None]:
        with ExitStack() as stack:
            with signals.deferred():
                for member in self.members:
                    hidden = member.hide(self._paths(member, names))
                    stack.callback(_reveal, member, hidden)
            yield

    def linked_folders(self) -> Mapping[str, str]:
        return self._finder.links

    @contextmanager
    def relinked(self, links: Mapping[str, Path]) -> Iterator[None]:
        home = self.members[0]
        with ExitStack() as stack:
            with signals.deferred():
                stack.callback(_reveal, home, home.hide(links, replacements=links))
            yield

    def accept(self, names: Collection[str]) -> None:
        for member in self.members:
            member.accept(self._paths(member, names))

    def written_only_by(self, trees: Ids) -> list[str]:
        names = []
        for member, tree in zip(self.members, trees, strict=True):
            names += self._names(member, member.written_only_by(tree))
        return names

    def rewritten(self) -> list[str]:
        names = []
        for member in self.members:
            unusual = member.borrow.take_rewritten() - member.record.rewritten
            names += self._names(member, sorted(unusual))
        return names

    def locked(self, card: Card, names: Collection[str]) -> list[str]:
        found = []
        all_locks = rule.of_members(card, [member.repo for member in self.members])
        for member, locks in zip(self.members, all_locks, strict=True):
            found += self._names(member, locks.covered_among(self._paths(member, names)))
        return found

    def watching(self, names: Collection[str]) -> AbstractContextManager[set[str]]:
        return rewrites.watching({name: self.root / name for name in names})

    def _names(self, member: UntrackedFiles, paths: list[str]) -> list[str]:
        return [os.path.relpath(member.root / path, self.root) for path in paths]

    def _paths(self, member: UntrackedFiles, names: Collection[str]) -> list[str]:
        files = [Path(os.path.normpath(self.root / name)) for name in names]
        own = [file for file in files if self._member_of(file) is member]
        return [str(file.relative_to(member.root)) for file in own]

    def _member_of(self, file: Path) -> UntrackedFiles:
        around = [member for member in self.members if file.is_relative_to(member.root)]
        return max(around, key=lambda member: len(member.root.parts))

    def finish(self, borrow: Borrow) -> list[str]:
        """Give one work tree its files back, and return what the user has to be told of that."""
        index = [member.borrow for member in self.members].index(borrow)
        member = self.members[index]
        if member.learns:
            member.record.rewritten = borrow.take_rewritten()
        kept = None
        if self.kept:
            kept = self.kept[index]
        member.finish(kept)
        return member.version_store.sentences()


def _reveal(member: UntrackedFiles, hidden: Hidden) -> None:
    with signals.deferred():
        member.reveal(hidden)
