"""Tell a test from source code that only has the name of one, such as `stats/t_test.py`."""

import os
import re
from collections.abc import Collection

from hill_climb.engine.locks.project_files import ProjectFiles

_PYTHON_TEST = (
    r"(?m)^[ \t]*(?:(?:async[ \t]+)?def[ \t]+(?:test|load_tests)\w*[ \t]*\(|class[ \t]+Test"
    r"|class[ \t]+\w+\(.*Test)"
)
_SCRIPT_TEST = (
    r"(?<![.\w])(?:test|it|describe|suite|specify|context|expect)(?:\.\w+)*[ \t]*[(`'\"]"
    r"|\bRSpec\b|node:test|\bassert\b"
)
# In other languages the compiler decides what a test is, and the name leaves no doubt.
_TEST_SIGNS = {
    ".py": _PYTHON_TEST,
    ".rb": _SCRIPT_TEST,
    **dict.fromkeys((".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts"), _SCRIPT_TEST),
}
_IMPORT_WORDS = ("import", "from", "require", "require_relative")
_IMPORTS = (
    r"(?m)^[ \t]*(?:from[ \t]+[\w.]+[ \t]+)?import[ \t]+(?:\([^)]*\)|[\w., \t]+(?:#.*)?\r?$|\(|\*)"
    r"""|\b(?:from|import|require|require_relative)[ \t(]*['"][^'"\n]*['"]"""
)
MAX_NAMES = 200  # in one search


def can_tell(path: str) -> bool:
    """Whether we can see in such a file if it holds tests, and what it imports."""
    return os.path.splitext(path)[1] in _TEST_SIGNS


def may_be_source(path: str, text: str) -> bool:
    """Whether the file is code that defines no test."""
    signs = _TEST_SIGNS.get(os.path.splitext(path)[1])
    return signs is not None and not re.search(signs, text)


def module_name(path: str) -> str:
    """The word by which code imports a file or a folder."""
    return os.path.splitext(os.path.basename(path))[0]


def is_test_of(test: str, path: str) -> bool:
    """Whether a test is named after the file, as test_testimonials.py is after testimonials.py."""
    name = module_name(path)
    is_named_after = module_name(test) in (f"test_{name}", f"{name}_test", f"{name}.test")
    return is_named_after and not name.startswith("test_")


def imported_words(text: str) -> set[str]:
    """All the words of the code's import statements."""
    return set(re.findall(r"[\w-]+", " ".join(re.findall(_IMPORTS, text))))


def imports(text: str, path: str) -> bool:
    """Whether the code imports this file or folder, to judge by its name and by its parent's."""
    name = module_name(path)
    if name not in text:
        return False
    parent = os.path.basename(os.path.dirname(path))
    mention = rf"(?:([\w-]+)[./]|([\w-]+)[ \t]+import[ \t][\s\w,(]*?)?(?<![\w:-]){re.escape(name)}"
    for statement in re.finditer(_IMPORTS, text):
        for found in re.finditer(mention + r"(?![\w-])", statement[0]):
            if (found[1] or found[2] or parent) == parent:
                return True
    return False


def importers(files: ProjectFiles, paths: Collection[str]) -> dict[str, set[str]]:
    """For each of these files or folders, the files outside it that import it."""
    by_name: dict[str, list[str]] = {}
    for path in paths:
        by_name.setdefault(module_name(path), []).append(path)
    names = sorted(by_name)
    code = [f"*{ending}" for ending in _TEST_SIGNS]
    found: dict[str, set[str]] = {path: set() for path in paths}
    for first in range(0, len(names), MAX_NAMES):
        query = ["-w", "-F", *_any_of(_IMPORT_WORDS), "--and"]
        query += _any_of(names[first : first + MAX_NAMES])
        for importer, text in files.grep(query, code):
            for name in by_name.keys() & re.findall(r"[\w-]+", text):
                for path in by_name[name]:
                    if not f"{importer}/".startswith(f"{path}/") and imports(text, path):
                        found[path].add(importer)
    return found


def go_importers(files: ProjectFiles, folder: str) -> set[str]:
    """The Go files outside a folder that import a package of that name, or one below it."""
    name = os.path.basename(folder)
    statement = rf'\s*(?:import )?(?:[\w.]+ )?"[^" ]*/{re.escape(name)}(?:/[^" ]*)?"'
    rows = files.grep(["-F", f'-e/{name}"', f"-e/{name}/"], ["*.go"])
    found = {path for path, row in rows if re.match(statement, row)}
    return {path for path in found if not path.startswith(f"{folder}/")}


def _any_of(words: Collection[str]) -> list[str]:
    query = ["("]
    for word in words:
        query += ["-e", word]
    return [*query, ")"]
