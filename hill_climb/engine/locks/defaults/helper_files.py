"""Find the tests' helpers by what they hold, wherever they lie and whatever they are called."""

import ast
import os
import re
from collections.abc import Collection

from hill_climb.core.paths import lies_in
from hill_climb.engine.locks import inline_tests, lookalikes
from hill_climb.engine.locks.defaults.climb_files import Listing

# For `git grep`: a helper holds one of these.
_CLUES = ("assert", "pytest", "expect(", "testing.T")
_LANGUAGES = "py js jsx mjs cjs ts tsx mts cts go"
_PYTEST_PLUGIN = r"(?m)^(?:@pytest\.(?:fixture|hookimpl)|def pytest_\w+\()"
_PYTHON_HELPER = r"(?m)^(?:import pytest|from pytest )|\bself\.assert[A-Z]"
_SCRIPT_HELPER = r"(?<![.\w])expect\(.{0,500}\)\s*\.(?:to|not\b|resolves|rejects)"
_SCRIPT_COMMENT = r"(?m)^[ \t]*(?://|/?\*).*"
_GO_HELPER = r"(?m)^func [^{\n]*(?:\*testing\.T|\btesting\.TB)\b"
MAX_EXCLUDED = 200


def find(tree: Listing, folders: Collection[str], tests: Collection[str]) -> set[str]:
    """Files that assert or set up tests, that only tests use, and that have none of their own."""
    test_code = {*folders, *tests}
    texts = {path: tree.files.read(path) for path in _with_clues(tree, folders, test_code)}
    plugins = {path for path, text in texts.items() if re.search(_PYTEST_PLUGIN, text)}
    found = plugins | {path for path, text in texts.items() if _asserts(path, text)}
    if not found:
        return set()
    if plugins and _is_a_pytest_plugin(tree):
        found = {path for path in found if not path.endswith(".py")}
    all_tests = [path for path in tree.paths if lies_in(path, test_code)]
    found = {path for path in found if not _is_tested(path, all_tests)}
    found = {path for path in found if not tree.is_the_product(path)}
    importers = lookalikes.importers(tree.files, list(filter(lookalikes.can_tell, found)))
    helpers = set()
    for path in found:
        if path.endswith(".go"):
            importers[path] = lookalikes.go_importers(tree.files, os.path.dirname(path))
        users = importers[path] - found
        is_used = bool(users)
        if not is_used and path in plugins:
            is_used = _is_loaded_by_settings(tree, path)
        if is_used and all(_is_test_code(user, test_code) for user in users):
            helpers.add(path)
    return helpers


def _with_clues(tree: Listing, folders: Collection[str], test_code: set[str]) -> set[str]:
    pathspecs = [f"*.{ending}" for ending in _LANGUAGES.split()]
    pathspecs += [f":(exclude,literal){folder}" for folder in sorted(folders)[:MAX_EXCLUDED]]
    rows = tree.files.grep(["-F", *(f"-e{clue}" for clue in _CLUES)], pathspecs)
    paths = {path for path, _ in rows if not path.endswith("__init__.py")}
    paths.intersection_update(tree.paths)
    return {path for path in paths if not _is_test_code(path, test_code)}


def _is_test_code(path: str, test_code: set[str]) -> bool:
    return lies_in(path, test_code) or os.path.basename(path) == "conftest.py"


def _is_a_pytest_plugin(tree: Listing) -> bool:
    manifests = ["*pyproject.toml", "*setup.py", "*setup.cfg"]
    return any(tree.files.grep(["-F", "-epytest11"], manifests))


def _is_loaded_by_settings(tree: Listing, plugin: str) -> bool:
    """Whether `pytest_plugins` or `-p` names it."""
    query = ["-w", "-F", f"-e{lookalikes.module_name(plugin)}"]
    rows = tree.files.grep(query, ["*conftest.py", "*.ini", "*.toml", "*.cfg"])
    return any(path.endswith(".py") or re.search(r"-p\b", row) for path, row in rows)


def _is_tested(path: str, tests: list[str]) -> bool:
    """In Go a package's tests lie beside it. Elsewhere they are named after the file."""
    if path.endswith(".go"):
        return os.path.dirname(path) in map(os.path.dirname, tests)
    name = lookalikes.module_name(path).lstrip("_")
    return any(name in os.path.basename(test) for test in tests)


def _asserts(path: str, text: str) -> bool:
    if path.endswith(".go"):
        return bool(re.search(_GO_HELPER, text))
    if not path.endswith(".py"):
        code = re.sub(_SCRIPT_COMMENT, "", text)
        return bool(re.search(_SCRIPT_HELPER, code)) and inline_tests.VITEST_MARK not in text
    if not lookalikes.may_be_source(path, text):
        return False  # it has tests beside its code
    return bool(re.search(_PYTHON_HELPER, text)) or _only_asserts(text)


def _only_asserts(text: str) -> bool:
    """Whether each function of a module ends with an assertion, unlike one that guards its work."""
    if re.search(r"(?m)^[ \t]*(?:class|return|yield) ", text):
        return False
    try:
        statements = ast.parse(text.removeprefix("\ufeff")).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    functions = [node for node in statements if isinstance(node, ast.FunctionDef)]
    return bool(functions) and all(map(_ends_with_assertion, functions))


def _ends_with_assertion(node: ast.stmt) -> bool:
    if isinstance(node, ast.FunctionDef | ast.For | ast.With | ast.If):
        return _ends_with_assertion(node.body[-1])
    return isinstance(node, ast.Assert)
