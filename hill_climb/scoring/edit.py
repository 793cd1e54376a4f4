"""The files in which a contest's two trees differ, and variants of those trees."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property

from hill_climb.core.moved_code import ChangedCode, EditedFile
from hill_climb.core.records import Ids
from hill_climb.git import store
from hill_climb.git.repo import Change, Entry, Repo


class Edit:
    """Nothing is read from the repositories until it is asked for."""

    def __init__(self, repos: Sequence[Repo], old: Ids, new: Ids) -> None:
        self.repos = repos
        self.old = old
        self.new = new

    @cached_property
    def _changes(self) -> dict[str, tuple[Repo, Change]]:
        changes = {}
        for repo, old, new in zip(self.repos, self.old, self.new, strict=True):
            folder = os.path.relpath(repo.root, self.repos[0].root)
            for change in repo.diff(old, new):
                if not change.is_submodule:
                    changes[os.path.normpath(f"{folder}/{change.path}")] = (repo, change)
        return changes

    @cached_property
    def files(self) -> list[EditedFile]:
        """The changed files that are not binary."""
        for repo in self.repos:
            changes = (change for owner, change in self._changes.values() if owner is repo)
            repo.fetch_missing(blob for change in changes for blob in change.blobs)
        files = []
        for path, (repo, change) in self._changes.items():
            file = EditedFile(path, _content(repo, change.old), _content(repo, change.new))
            if b"\0" not in (file.new or file.old or b"")[:8000]:
                files.append(file)
        return files

    @cached_property
    def code(self) -> ChangedCode:
        return ChangedCode(self.files)

    def variant(self, trees: Ids, contents: Mapping[str, bytes | None]) -> Ids:
        """The trees with other contents for some files, changed or the first repository's own.

        None removes one.
        """
        variants = []
        for repo, tree in zip(self.repos, trees, strict=True):
            edits = {}
            for path, content in contents.items():
                owner, change = self._changes.get(path) or self._unchanged(path)
                if owner is repo:
                    edits[change.path] = _entry(repo, change, content)
            variants.append(store.write_tree(repo, tree, edits))
        return tuple(variants)

    def _unchanged(self, path: str) -> tuple[Repo, Change]:
        entry = self.repos[0].entry(self.new[0], path)
        return self.repos[0], Change(path, entry, entry)


def _content(repo: Repo, entry: Entry | None) -> bytes | None:
    if entry is None:
        return None
    return repo.content(entry.id)


def _entry(repo: Repo, change: Change, content: bytes | None) -> Entry | None:
    if content is None:
        return None
    blob = store.write_blob(repo, content)
    if change.old and change.old.id == blob.id:
        return change.old
    present = change.new or change.old
    assert present
    return blob._replace(mode=present.mode)
