"""Find the project's own packages that Node would take from another checkout of it.

npm links a workspace into node_modules. A worktree that lies inside the checkout, or that links to
its node_modules, follows those links out of its own tree. No variable overrides that.
"""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from hill_climb.core.errors import Refused
from hill_climb.git.grep import grep
from hill_climb.git.repo import Repo

_SCRIPTS = "js jsx mjs cjs ts tsx mts cts vue svelte"


def require_none(root: Path, has_counterpart: Callable[[Path], bool]) -> None:
    """Raise Refused if the project's code imports such a package."""
    seen = set()
    for folder in (root, *root.parents):
        for name, package in _packages(folder / "node_modules"):
            if name in seen:
                continue  # a nearer one hides it
            seen.add(name)
            if package.is_symlink() and has_counterpart(package) and _is_imported(root, name):
                raise Refused(
                    "other_checkout",
                    f"Node imports {name} from another checkout, {package.resolve()}, "
                    "so the check would not run this tree's code",
                    "give this checkout a node_modules of its own, as with `npm install`",
                )


def _packages(folder: Path) -> Iterator[tuple[str, Path]]:
    if not os.path.isdir(folder):
        return
    for package in (*folder.glob("[!.@]*"), *folder.glob("@*/*")):
        yield str(package.relative_to(folder)), package


def _is_imported(root: Path, name: str) -> bool:
    spellings = [f"'{name}'", f'"{name}"', f"'{name}/", f'"{name}/']
    scripts = [f"*.{ending}" for ending in _SCRIPTS.split()]
    return bool(grep(Repo(root), spellings, "-l", "--", *scripts))
