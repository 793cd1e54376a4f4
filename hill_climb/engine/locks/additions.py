"""Whether an edit to a test file only adds tests to it, and leaves the old ones as they were."""

import ast
import re
from collections.abc import Iterable
from difflib import SequenceMatcher

# A line that may gain words: an import, or a list of cases.
_LISTS_THINGS = r"\s*(?:import\b|from\b|use\b|@)|.*\brequire\(|.*\.each\b"
_WAY_OUT = r"(?:if\b.*)?\breturn\b|try\b|if\W*false\b|/\*(?!.*\*/)"
# These reach the tests beside them: an assignment, a mock, or code that runs before each.
_REACHES_OTHERS = (
    r"[\w$][\w$.\[\]\"']*\s*=(?![=>]).*(?<!,)$|(?:jest|vi)\.(?:mock|doMock|spyOn)\b"
    r"|(?:before|beforeEach|beforeAll|around|setup)\b\s*(?:\(|do\b|\{)|def setup\b"
    r"|func (?:init|TestMain)\("
)
_QUOTED_OR_PADDING = r"""(?P<quoted>(["'`/])(?:\\.|(?!\2).)*\2?)|(?<=\S) {2,}"""
_FUNCTION = r"\s*(?:async )?(?:function|def)\s+[\w$]+"
_PYTHON_HOOK = r"(?i)(?:async)?(?:set_?up|tear_?down)(?:_?(?:class|module|method|function))?$"
_RUNNERS_OWN = ("pytestmark", "load_tests", "run", "collect_ignore", "collect_ignore_glob")

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def only_adds(path: str, old: str, new: str) -> bool:
    if path.endswith(".py"):
        return _python_only_adds(old, new)
    before = _lines(old)
    after = _lines(new)
    if _without_comments(before) == _without_comments(after):
        return False
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        replaced = before[start:end]
        added = after[new_start:new_end]
        if kind == "equal":
            continue
        # A shell script runs from top to bottom, so its last lines reach no test above them.
        is_after_all = path.endswith((".sh", ".bash")) and start == len(before)
        if not _is_kept(replaced, added):
            return False
        if not is_after_all and _affects_old_tests(before, added):
            return False
    return True


def only_adds_fixtures(old: str, new: str) -> bool:
    """Whether a conftest.py gains fixtures that a test has to ask for, and no hook."""
    return new.count("fixture") > old.count("fixture") and _python_only_adds(old, new)


def _lines(text: str) -> list[str]:
    return [_unaligned(line.rstrip()) for line in text.splitlines() if line.strip()]


def _unaligned(line: str) -> str:
    """A formatter aligns a table anew when it gains a row. Spaces within quotes are content."""
    return re.sub(_QUOTED_OR_PADDING, lambda found: found["quoted"] or " ", line)


def _without_comments(lines: list[str]) -> list[str]:
    return [line for line in lines if not line.lstrip().startswith(("//", "#"))]


def _is_kept(replaced: list[str], added: list[str]) -> bool:
    """An import or a list of cases may gain words. Another line may gain only a comma."""
    if not any(re.match(_LISTS_THINGS, line) for line in replaced):
        return _is_within(_without_commas(replaced), _without_commas(added))
    return _is_within(_tokens(replaced), _tokens(added))


def _without_commas(lines: list[str]) -> list[str]:
    return [line.removesuffix(",") for line in lines]


def _tokens(lines: list[str]) -> list[str]:
    return re.findall(r"\w+|\S", "\n".join(lines))


def _is_within(few: Iterable[object], many: Iterable[object]) -> bool:
    """Whether the first things all occur among the second, in the same order."""
    remaining = iter(many)
    return all(thing in remaining for thing in few)


def _affects_old_tests(old: list[str], added: list[str]) -> bool:
    """Whether the outermost of the added lines cut short an old test, or change what it uses."""
    depth = min(map(_indentation, added), default=0)
    outermost = [line for line in added if _indentation(line) == depth]
    if depth > 0 and any(re.match(_WAY_OUT, line.strip()) for line in outermost):
        return True
    is_condition = depth > 0 and all(re.match(r"if\b|\}|end\b", line.strip()) for line in outermost)
    if is_condition and any(line.strip().startswith("return") for line in added):
        return True
    if any(re.match(_REACHES_OTHERS, line.strip()) for line in outermost):
        return True
    return not _functions(outermost).isdisjoint(_functions(old))


def _functions(lines: list[str]) -> set[str]:
    matches = (re.match(_FUNCTION, line) for line in lines)
    return {found[0] for found in matches if found}


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())


def _python_only_adds(old: str, new: str) -> bool:
    try:
        before = ast.parse(old.removeprefix("\ufeff"))
        after = ast.parse(new.removeprefix("\ufeff"))
    except (SyntaxError, ValueError, RecursionError):
        return False
    return ast.dump(before) != ast.dump(after) and _scope_is_kept(before.body, after.body)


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
        return _is_within(map(ast.dump, before.elts), map(ast.dump, after.elts))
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
    awaited = list(map(ast.dump, before.body))
    for node in after.body:
        if awaited and ast.dump(node) == awaited[0]:
            awaited.pop(0)
        elif awaited and not _is_assertion(node):
            return False
    return not awaited


def _is_assertion(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assert) or ast.unparse(node).startswith("self.assert")


def _signature(definition: Definition) -> str:
    if isinstance(definition, ast.ClassDef):
        return ""
    return ast.dump(definition.args)
