"""What git and the card say of an agent's folder, for an agent that picks the files to send."""

from functools import cached_property

from hill_climb.core.card import Card
from hill_climb.core.paths import lies_in
from hill_climb.engine.locks.rule import Locks
from hill_climb.git.checkout import walk
from hill_climb.git.originals import redactor_of
from hill_climb.git.repo import Repo
from hill_climb.git.secret_changes import encrypted
from hill_climb.sdk.records import INSPIRATIONS_DIR, REFERENCE_DIRS
from hill_climb.system import secret_files
from hill_climb.system.redaction import Redactor


class TreeRules:
    """The `FolderRules` of a folder that shows `tree`. Nothing is looked up until it is asked."""

    def __init__(self, repo: Repo, card: Card, tree: str) -> None:
        self._repo = repo
        self._card = card
        self._tree = tree

    @cached_property
    def _locks(self) -> Locks:
        return Locks(self._card, [self._repo])

    @cached_property
    def _redactor(self) -> Redactor:
        return redactor_of(self._repo)

    @cached_property
    def _encrypted_in_tree(self) -> set[str]:
        return encrypted(self._repo, self.tracked())

    def tracked(self) -> list[str]:
        return [path for path, _ in walk(self._repo, self._tree)]

    def is_locked(self, path: str) -> bool:
        if not self._locks.covers(path):
            return False
        if self._repo.entry(self._tree, path):
            return True
        return not self._locks.takes_new_tests_beside(path)

    def is_private(self, path: str) -> bool:
        path = _in_its_solution(path)
        if secret_files.has_secret_name(path):
            return True
        if lies_in(path, REFERENCE_DIRS):
            return False
        return self._is_encrypted(path) or self._repo.is_ignored(path)

    def _is_encrypted(self, path: str) -> bool:
        if self._repo.entry(self._tree, path):
            return path in self._encrypted_in_tree
        return bool(encrypted(self._repo, [path]))

    def masked(self, path: str, text: str) -> str | None:
        path = _in_its_solution(path)
        is_reference = lies_in(path, REFERENCE_DIRS)
        if not is_reference and secret_files.adds_secret(self._redactor, path, None, text.encode()):
            return None
        return self._redactor.text(text)


def _in_its_solution(path: str) -> str:
    """For a file of an inspiration, its path in that solution. Any other path stays as it is."""
    parts = path.split("/", 2)
    if parts[0] == INSPIRATIONS_DIR and len(parts) == 3:
        return parts[2]
    return path
