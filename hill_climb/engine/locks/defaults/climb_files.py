"""The files of all of a climb's repositories, by their paths from the first one's root."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

from hill_climb.core.globs import Globs
from hill_climb.core.paths import ancestors, lies_in
from hill_climb.engine.locks import lookalikes, rule
from hill_climb.engine.locks.defaults import names
from hill_climb.engine.locks.project_files import ProjectFiles, WorkTreeFiles

_PROJECT_NAME = r"""(?m)(?:^[ \t]*|setup\()["']?name["']?[ \t]*[=:][ \t]*["']?([\w-]+)"""
_NAMED_IN = ("pyproject.toml", "setup.cfg", "setup.py", "package.json")


class Listing:
    """The files and folders of one repository, by their paths from its own root."""

    def __init__(self, files: ProjectFiles) -> None:
        self.files = files
        self.paths = [path for path in files.paths if not path.endswith("/")]
        if isinstance(files, WorkTreeFiles):
            for folder in (path[:-1] for path in files.paths if path.endswith("/")):
                if names.may_be_test_folder(folder) or names.is_benchmark_folder(folder):
                    self.paths += files.files_in_new_folder(folder)
        self.folders: set[str] = set()
        for parent in {path.rpartition("/")[0] for path in self.paths} - {""}:
            self.folders.update((parent, *ancestors(parent)))
        manifests = (path for path in self.paths if path.rpartition("/")[2] in names.MANIFESTS)
        self.project_roots = {"", *map(os.path.dirname, manifests)}

    def outside(self, folders: set[str]) -> list[str]:
        """The files that lie in none of these folders."""
        inside = {folder for folder in self.folders if lies_in(folder, folders)}
        return [path for path in self.paths if path.rpartition("/")[0] not in inside]

    def is_top_level(self, path: str) -> bool:
        """Whether a path lies at the root of the repository, or of a project inside it."""
        return os.path.dirname(path) in self.project_roots

    def is_the_product(self, path: str) -> bool:
        """Whether a module or a package has the name under which the project is published."""
        return lookalikes.module_name(path).replace("-", "_") in self._published_names

    @cached_property
    def _published_names(self) -> set[str]:
        found = (re.search(_PROJECT_NAME, self.files.read(path)) for path in _NAMED_IN)
        return {name[1].replace("-", "_") for name in found if name}

    def uses_project_code(self, path: str) -> bool:
        """Whether a file imports other code of the project, which may then be the work."""
        if path.endswith("_test.go"):
            return True
        text = self.files.read(path)
        words = lookalikes.imported_words(text)
        code = (other for other in self.paths if lookalikes.module_name(other) in words)
        packages = (folder for folder in self.folders if os.path.basename(folder) in words)
        others = [*filter(names.is_code, code), *packages]
        return any(other != path and lookalikes.imports(text, other) for other in others)


class ClimbFiles:
    def __init__(self, projects: Sequence[ProjectFiles]) -> None:
        self.projects = projects
        self.repos = [project.repo for project in projects]
        self.prefixes = [rule.prefix(self.repos, member) for member in range(len(projects))]

    @cached_property
    def listings(self) -> dict[str, Listing]:
        """Each repository's, by the prefix of its paths."""
        return dict(zip(self.prefixes, map(Listing, self.projects), strict=True))

    def matching(self, patterns: Globs) -> Iterator[str]:
        for prefix, listing in self.listings.items():
            yield from patterns.among([prefix + path for path in listing.paths])

    def is_folder(self, path: str) -> bool:
        listings = self.listings.items()
        return any(path.removeprefix(prefix) in listing.folders for prefix, listing in listings)

    def is_file(self, path: str) -> bool:
        if located := self._locate(path):
            project, inside = located
            return project.is_file(inside)
        return False

    def read(self, path: str) -> str:
        """The file's text, or nothing if there is no such file."""
        if located := self._locate(path):
            project, inside = located
            return project.read(inside)
        return ""

    def uses_project_code(self, path: str) -> bool:
        for prefix, listing in reversed(self.listings.items()):
            if path.startswith(prefix):
                return listing.uses_project_code(path.removeprefix(prefix))
        return False

    def has_a_test(self, path: str) -> bool:
        """Whether a test is named after the file."""
        name = lookalikes.module_name(path)
        for listing in self.listings.values():
            alike = (other for other in listing.paths if name in other)
            if any(lookalikes.is_test_of(other, path) for other in alike):
                return True
        return False

    def named_from(self, folder: str, name: str) -> str:
        """The file that a setting names, or nothing. For Node, a path may lack its ending."""
        path = os.path.normpath(os.path.join(folder, name))
        candidates = [path]
        if "/" in name:
            candidates += [path + ending for ending in (".js", ".cjs", ".mjs", ".ts", "/index.js")]
        return next(filter(self.is_file, candidates), "")

    def _locate(self, path: str) -> tuple[ProjectFiles, str] | None:
        """The repository that holds a path, and the path from its root."""
        place = Path(os.path.normpath(self.repos[0].root / path))
        for project in reversed(self.projects):
            if project.repo.root in place.parents and "\0" not in path:
                return project, str(place.relative_to(project.repo.root))
        return None
