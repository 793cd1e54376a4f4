"""Whether an edit to a test file only adds tests to it, and leaves the old ones as they were."""

import re
from difflib import SequenceMatcher

from hill_climb.engine.locks import python_additions
from hill_climb.engine.locks.python_additions import is_within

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


def only_adds(path: str, old: str, new: str) -> bool:
    if path.endswith(".py"):
        return python_additions.only_adds(old, new)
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
        return is_within(_without_commas(replaced), _without_commas(added))
    return is_within(_tokens(replaced), _tokens(added))


def _without_commas(lines: list[str]) -> list[str]:
    return [line.removesuffix(",") for line in lines]


def _tokens(lines: list[str]) -> list[str]:
    return re.findall(r"\w+|\S", "\n".join(lines))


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
