"""The files of installed packages that no installer wrote, and that a step begins to use.

Nothing can stand in for such a file, so this is told from the step's text, and not by a run.
"""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hill_climb.core import file_kinds
from hill_climb.core.text import word_set
from hill_climb.engine.recent_files import walk
from hill_climb.engine.recent_files.mentions import StepText, text_of

INSTALLING_NANOSECONDS = 10**9  # an installer may write its record a little before its last file

_IMPORTS = (
    r"(?m)(?:^|[;:'\"])[ \t]*(?:from[ \t]+(\w+)[\w.]*[ \t]+import|import[ \t]+([\w., \t]+))",
    r"""\b(?:require|import|from|import_module|__import__)\s*\(?\s*["'](@[\w.-]+/)?([\w-]+)""",
    r"(?:node_modules|site-packages)/(@[\w.-]+/)?([\w-]+)",
)
_DEFINITION = (
    r"(?m)\b(?:def|function)\s+(\w+\s*\([^)]*)|\bclass\s+(\w+)|exports\.(\w+)"
    r"|^(?:export )?(?:const )?(\w+)\s*=|^\s*(\w+)\s*(?::\s*(?:function|\()|\(.*\)\s*\{)"
)
_KEYWORDS = word_set("if for while switch function self None True False int str bool list dict")
_MANIFEST = (
    r"(?:^|/)(?:pyproject\.toml|setup\.(?:py|cfg)|requirements[^/]*|Pipfile|environment\.ya?ml"
    r"|package\.json|[^/]*\.patch)$"
)
# What an installer writes last, from the folder of packages.
_INSTALL_RECORDS = (
    *(".package-lock.json", ".yarn-integrity", ".yarn-state.yml", ".modules.yaml"),
    "../../../conda-meta/history",
)


def made_by_hand(root: Path, places: Iterable[str], step: StepText, moment: int) -> list[str]:
    imported = _imported(step.whole)
    if not imported:
        return []
    newly_imported: set[str] = set()
    for path, new in step.new.items():
        newly_imported |= _imported(new) - _imported(step.old[path])
    found = []
    for folder in _package_folders(root, places):
        for name in sorted(imported):
            files = _not_installed(root, folder, name, step, moment)
            if name not in newly_imported:
                files = [file for file in files if _defines_any(file, step.new_names)]
            found += files
    return found


def _imported(text: str) -> set[str]:
    names = set()
    for pattern in _IMPORTS:
        for groups in re.findall(pattern, text):
            for listed in "".join(groups).split(","):
                names.update(re.findall(r"^\s*(@[\w.-]+/[\w-]+|[\w-]+)", listed))
    return names


def _package_folders(root: Path, places: Iterable[str]) -> list[str]:
    """Those of the environments in the work tree, of the active one, and of the user."""
    folders = set()
    environments = {os.path.expanduser("~/.local")}
    environments.update(filter(None, map(os.environ.get, ("VIRTUAL_ENV", "CONDA_PREFIX"))))
    for place in places:
        place = place.rstrip("/")
        if os.path.basename(place) in ("node_modules", "site-packages"):
            folders.add(f"{root}/{place}")
        elif walk.is_folder(f"{root}/{place}"):
            environments.add(f"{root}/{place.removesuffix('/lib')}")
    for environment in environments:
        folders.update(glob.glob(f"{glob.escape(environment)}/lib/python*/site-packages"))
    return sorted(folders)


def _not_installed(root: Path, folder: str, name: str, step: StepText, moment: int) -> list[str]:
    """The package's code that is newer than the baseline and than its last installation."""
    package = f"{folder}/{name}"
    entries = [package, *glob.glob(f"{glob.escape(package)}.*")]
    files = [file for entry in entries for file in walk.files_since(entry, moment)]
    files = [file for file in files if _is_code(file)]
    if not files or _is_declared_by(step, name):
        return []
    installed_at = max(_installations(folder, name))
    if installed_at > moment:
        latest = installed_at + INSTALLING_NANOSECONDS
        return [file for file in files if walk.written_at(file) > latest]
    is_new = all(walk.is_all_since(entry, moment) for entry in entries if os.path.lexists(entry))
    if is_new and not installed_at and _is_declared_in(root, name):
        return []  # by an installer that leaves no record
    return files


def _is_code(file: str) -> bool:
    is_link = os.path.islink(file)  # to a package in the tree, or in an installer's store
    return not is_link and (file_kinds.is_source(file) or file_kinds.is_compiled(file))


def _installations(folder: str, name: str) -> Iterator[int]:
    for record in _INSTALL_RECORDS:
        yield walk.written_at(f"{folder}/{record}")
    for record in glob.glob(f"{glob.escape(folder)}/*.dist-info/RECORD"):
        if re.search(rf"(?m)^{re.escape(name)}[/.]", text_of(record)):
            yield walk.written_at(record)


def _is_declared_by(step: StepText, name: str) -> bool:
    manifests = [path for path in step.new if re.search(_MANIFEST, path)]
    return any(_names_package(step.added_to(path), name) for path in manifests)


def _is_declared_in(root: Path, name: str) -> bool:
    manifests = [entry for entry in os.listdir(root) if re.search(_MANIFEST, entry)]
    return any(_names_package(text_of(f"{root}/{entry}"), name) for entry in manifests)


def _names_package(text: str, name: str) -> bool:
    spelled = re.escape(name.replace("-", "_"))
    return re.search(rf"(?i)(?<!\w){spelled}(?!\w)", text.replace("-", "_")) is not None


def _defines_any(file: str, names: set[str]) -> bool:
    """Whether one of the names is a function, a parameter, a class or an export in the file."""
    defined: set[str] = set()
    for groups in re.findall(_DEFINITION, text_of(file)):
        defined.update(re.findall(r"\w+", " ".join(groups)))
    return not names.isdisjoint(defined - _KEYWORDS)
