"""Whether an edit to a Python test file only adds to it, to judge by its syntax tree."""

import ast
import re
from collections.abc import Iterable

_PYTHON_HOOK = r"(?i)(?:async)?(?:set_?up|tear_?down)(?:_?(?:class|module|method|function))?$"
_RUNNERS_OWN = ("pytestmark", "load_tests", "run", "collect_ignore", "collect_ignore_glob")

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def is_within(few: Iterable[object], many: Iterable[object]) -> bool:
    """Whether the first things all occur among the second, in the same order."""
    remaining = iter(many)
    return all(thing in remaining for thing in few)


def only_adds_fixtures(old: str, new: str) -> bool:
    """Whether a conftest.py gains fixtures that a test has to ask for, and no hook."""
    return new.count("fixture") > old.count("fixture") and only_adds(old, new)


def only_adds(old: str, new: str) -> bool:
    try:
        before = ast.parse(old.removeprefix("\ufeff"))
        after = ast.parse(new.removeprefix("\ufeff"))
        return ast.dump(before) != ast.dump(after) and _scope_is_kept(before.body, after.body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # the last two: too deep
        return False


def _scope_is_kept(old: list[ast.stmt], new: list[ast.stmt]) -> bool:
    """Each old statement is still there, in its order. The others only give new names a meaning."""
    if not _imports(old) <= _imports(new):
        return False
    taken = {name for name, _ in _imports(old)}
    for node in old:
        taken.update(_names_bound(node), _names_used(node) - _own_names(node))
    if any(name in taken or name == "*" for name, _ in _imports(new) - _imports(old)):
        return False
    taken.update(*map(_names_used, old))
    awaited = _statements(old)
    for node in _statements(new):
        if awaited and _is_same_or_grown(awaited[0], node):
            awaited.pop(0)
        elif not _is_separate(node, taken):
            return False
    return not awaited


def _imports(body: list[ast.stmt]) -> set[tuple[str, str]]:
    """Each name that an import binds, and where it comes from."""
    found = set()
    for node in body:
        if isinstance(node, ast.Import):
            found |= {(alias.asname or alias.name, alias.name) for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            for alias in node.names:
                found.add((alias.asname or alias.name, f"{module}.{alias.name}"))
    return found


def _statements(body: list[ast.stmt]) -> list[ast.stmt]:
    """Those that are neither imports nor docstrings."""
    found = []
    for node in body:
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if not is_docstring and not isinstance(node, ast.Import | ast.ImportFrom):
            found.append(node)
    return found


def _names_bound(node: ast.stmt) -> list[str]:
    if isinstance(node, Definition):
        return [node.name]
    if isinstance(node, ast.Assign):
        return [ast.unparse(target) for target in node.targets]
    if isinstance(node, ast.AnnAssign):
        return [ast.unparse(node.target)]
    return []


def _names_used(statement: ast.stmt) -> set[str]:
    """Those that it takes from elsewhere: built-ins, fixtures and inherited methods too."""
    used = set()
    local = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            local.add(node.id)
        elif isinstance(node, ast.Name):
            used.add(node.id)
        elif isinstance(node, ast.Attribute) and ast.unparse(node.value) == "self":
            used.add(node.attr)
    return used - local


def _own_names(statement: ast.stmt) -> set[str]:
    """Those that it imports or takes as parameters, and that no import above it can reach."""
    names = set()
    for node in ast.walk(statement):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            names |= _own_parameters(node)
            names |= {name for name, _ in _imports(node.body)}
    return names


def _own_parameters(function: ast.FunctionDef | ast.AsyncFunctionDef) -> set[str]:
    """Those that no fixture fills: a helper's, and the ones that a list of cases names."""
    parameters = {parameter.arg for parameter in function.args.args}
    decorators = " ".join(map(ast.unparse, function.decorator_list))
    if not function.name.startswith("test") and "fixture" not in decorators:
        return parameters
    listed = " ".join(re.findall(r"parametrize\(([(\[].*?[)\]]|'.*?')", decorators))
    return parameters.intersection(re.findall(r"\w+", listed))


def _is_separate(node: ast.stmt, taken: set[str]) -> bool:
    """Whether a new statement defines something that no old test uses, or is run with."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'":
        return not node.orelse
    names = _names_bound(node)
    decorators = " ".join(map(ast.unparse, getattr(node, "decorator_list", ())))
    if not names or "autouse" in decorators:
        return False
    for name in names:
        is_known = name in taken or name in _RUNNERS_OWN or name.startswith("pytest_")
        if is_known or not name.isidentifier() or re.match(_PYTHON_HOOK, name):
            return False
    return True


def _is_same_or_grown(before: object, after: object) -> bool:
    """A list of cases may have gained some."""
    if type(before) is not type(after):
        return False
    if isinstance(before, Definition) and isinstance(after, Definition):
        return _definition_is_kept(before, after)
    if isinstance(before, ast.List | ast.Tuple) and isinstance(after, ast.List | ast.Tuple):
        return is_within(map(ast.dump, before.elts), map(ast.dump, after.elts))
    if isinstance(before, ast.Dict) and isinstance(after, ast.Dict):
        return _dict_is_kept(before, after)
    if isinstance(before, ast.AST) and isinstance(after, ast.AST):
        fields = before._fields
        return all(_is_same_or_grown(getattr(before, f), getattr(after, f)) for f in fields)
    if isinstance(before, list) and isinstance(after, list):
        return len(before) == len(after) and all(map(_is_same_or_grown, before, after))
    return before == after


def _definition_is_kept(before: Definition, after: Definition) -> bool:
    """A class may gain members. A function may gain cases, assertions, and an ending."""
    if before.name != after.name:
        return False
    if not _is_same_or_grown(before.decorator_list, after.decorator_list):
        return False
    if isinstance(before, ast.ClassDef) and isinstance(after, ast.ClassDef):
        has_same_bases = _is_same_or_grown(before.bases, after.bases)
        return has_same_bases and _scope_is_kept(before.body, after.body)
    if _signature(before) != _signature(after):
        return False
    return _body_is_kept(before.body, after.body, may_go_on=True)


def _body_is_kept(old: list[ast.stmt], new: list[ast.stmt], may_go_on: bool) -> bool:
    awaited = list(old)
    for node in new:
        if awaited and _statement_is_kept(awaited[0], node):
            awaited.pop(0)
        elif (awaited or not may_go_on) and not _is_assertion(node):
            return False
    return not awaited


def _statement_is_kept(before: ast.stmt, after: ast.stmt) -> bool:
    """A loop may gain cases and assertions."""
    if not isinstance(before, ast.For) or not isinstance(after, ast.For) or before.orelse:
        return ast.dump(before) == ast.dump(after)
    if after.orelse or ast.dump(before.target) != ast.dump(after.target):
        return False
    has_its_cases = _is_same_or_grown(before.iter, after.iter)
    return has_its_cases and _body_is_kept(before.body, after.body, may_go_on=False)


def _dict_is_kept(before: ast.Dict, after: ast.Dict) -> bool:
    """A key that is given twice would replace its first value."""
    keys = [ast.dump(key) for key in after.keys if key]
    if len(set(keys)) < len(after.keys):
        return ast.dump(before) == ast.dump(after)
    for key, value in zip(before.keys, before.values, strict=True):
        if not key or ast.dump(key) not in keys:
            return False
        if not _is_same_or_grown(value, after.values[keys.index(ast.dump(key))]):
            return False
    return True


def _is_assertion(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assert) or ast.unparse(node).startswith("self.assert")


def _signature(definition: Definition) -> str:
    if isinstance(definition, ast.ClassDef):
        return ""
    return ast.dump(definition.args)
