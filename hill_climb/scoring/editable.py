"""Make a check import this tree where Python has another checkout of it installed as editable."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from hill_climb.core.card import Card
from hill_climb.core.errors import ClimbError, Refused
from hill_climb.core.text import word_set
from hill_climb.core.tuples import NamedTuple
from hill_climb.git.repo import Repo

MAX_ANCESTORS = 1000
_IN_ANY_PROJECT = word_set("tests docs build dist LICENSE Makefile setup.py __pycache__")
# The rows of setuptools' MAPPING, and the calls that the `editables` package writes.
_MAPPED = r"""['"]([\w.]+)['"]\s*[:,]\s*['"](/[^'"]+)['"]"""
_STARTS_NODE = r"\b(?:node|np[mx]|pnpm|yarn|tsx|jest|vitest|mocha|turbo|nx)\b"


class ImportLink(NamedTuple):
    """A folder on Python's path or, with a `module`, the place where that one is found."""

    place: Path
    module: str = ""


def redirected(card: Card, root: Path, env: dict[str, str]) -> dict[str, str]:
    """The environment, with this tree's folders ahead of the other checkout's on PYTHONPATH."""
    ours = []
    for link in links(card, root, env):
        counterpart = _counterpart(root, link.place)
        if counterpart:
            ours.append(str(_import_folder(link, counterpart)))
    if not ours:
        return env
    return env | {"PYTHONPATH": os.pathsep.join(dict.fromkeys(ours + _python_path(env)))}


def require_own_node_packages(card: Card, root: Path) -> None:
    """Only a linked worktree, whose .git is a file, is likely to lack them."""
    if not os.path.isfile(root / "package.json") or not os.path.isfile(root / ".git"):
        return
    if not any(re.search(_STARTS_NODE, text) for _, text in card.commands()):
        return
    from hill_climb.scoring import node_links

    node_links.require_none(root, lambda package: _counterpart(root, package) is not None)


def links(card: Card, root: Path, env: Mapping[str, str]) -> list[ImportLink]:
    """Where the commands' Python looks besides its own packages."""
    found = [ImportLink(Path(folder)) for folder in _python_path(env) if os.path.isabs(folder)]
    for site in _site_folders(card, root, env):
        found += _links_in(site)
    return found


def _python_path(env: Mapping[str, str]) -> list[str]:
    return [folder for folder in env.get("PYTHONPATH", "").split(os.pathsep) if folder]


def _site_folders(card: Card, root: Path, env: Mapping[str, str]) -> set[Path]:
    """Those of each environment that holds a program which the commands may start."""
    commands = " ".join(text for _, text in card.commands())
    words = {"python", "python3", *re.findall(r"[\w./+~-]+", os.path.expandvars(commands))}
    prefixes = {root / ".venv", root / "venv", Path(os.path.expanduser("~/.local"))}
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "UV_PROJECT_ENVIRONMENT"):
        if env.get(name):
            prefixes.add(root / env[name])
    for word in words:
        if "/bin/" in word:
            prefixes.add((root / os.path.expanduser(word)).parent.parent)
        elif "/" not in word and (program := shutil.which(word, path=env["PATH"])):
            prefixes.add(Path(program).parent.parent)
    folders = set()
    for prefix in prefixes:
        for version in _names(prefix / "lib"):
            if version.startswith(("python", "pypy")):
                folders.add(prefix / "lib" / version / "site-packages")
    return folders


def _names(folder: Path) -> list[str]:
    with suppress(OSError):
        return os.listdir(folder)
    return []


def _links_in(site: Path) -> Iterator[ImportLink]:
    for name in _names(site):
        if name.endswith((".pth", ".egg-link")):
            for row in _text(site / name).splitlines():
                if row.strip() and not row.startswith(("#", "import ", "import\t")):
                    yield ImportLink(site / row.rstrip())
        elif name.endswith(".py") and name.startswith(("__editable__", "_editable_impl_")):
            for module, place in re.findall(_MAPPED, _text(site / name)):
                yield ImportLink(Path(place), module)


def _text(file: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(file.read_bytes())
    return ""


def _counterpart(root: Path, place: Path) -> Path | None:
    """The same place in this tree, if `place` lies in another checkout of the project."""
    place = Path(os.path.realpath(place))
    if "site-packages" in place.parts or "node_modules" in place.parts:
        return None
    other = next((up for up in (place, *place.parents) if os.path.lexists(up / ".git")), None)
    if not other or other == root.resolve():
        return None
    ours = root / place.relative_to(other)
    if _may_shadow(place, ours) and _shares_history(root, other):
        return ours
    return None


def _may_shadow(theirs: Path, ours: Path) -> bool:
    """A quick look, which spares most unrelated projects the search for a common commit."""
    if not ours.is_dir():
        return ours.with_suffix(".py").exists()
    if (ours / "package.json").exists():
        return True
    shared = set(_names(ours)).intersection(_names(theirs))
    return any(name.removesuffix(".py").isidentifier() for name in shared - _IN_ANY_PROJECT)


def _shares_history(root: Path, other: Path) -> bool:
    with suppress(ClimbError):
        here = Repo(root)
        there = Repo(other)
        commit = there.resolve("HEAD")
        for _ in range(MAX_ANCESTORS):
            if not commit:
                break
            if commit in here.objects:
                return True
            commit = next(iter(there.parents(commit)), None)
    return False


def _import_folder(link: ImportLink, counterpart: Path) -> Path:
    if not link.module:
        return counterpart
    if counterpart.name == "__init__.py":
        counterpart = counterpart.parent
    parts = tuple(link.module.split("."))
    if counterpart.with_suffix("").parts[-len(parts) :] != parts:
        raise Refused(
            "other_checkout",
            f"Python imports {link.module} from another checkout, {link.place}, "
            "so the check would not run this tree's code",
            "make an environment for this checkout, and run `pip install -e .` in it",
        )
    return counterpart.parents[len(parts) - 1]
