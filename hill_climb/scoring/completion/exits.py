"""Find the exits in source code that may be successes, and give them a failing status."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator

from hill_climb.core.text import word_set

STATUS = 97

_LIKE_C = word_set(".c .h .cc .cpp .cxx .hpp")
COMPILED = _LIKE_C | word_set(".go .rs .java .kt .scala .cs .swift .zig")
INTERPRETED = word_set(".sh .bash .rb .pl .pm .php .lua")
_SKIPPED = r"""(?m)"(?:\\.|[^"\\\n])*"|'[^'\n]*'|^[ \t]*(?:#|//).*"""
# A definition, or a key of a Perl hash.
_ONLY_THE_NAME = r"\b(?:def|void|bool|int) +(?:exit|quit)\(|(?:->|\$\w+|\})\{exit\}"
_IN_A_SUBSHELL = """[ "$(exec sh -c 'echo $PPID')" != $$ ]"""
_ANY_STATUS = r"(?P<call>\b(?:os|syscall|System|Environment|process)(?:\.|::)[eE]xit\()(?![1-9)-])"
_SUCCESS = (
    r"(?<![\w.$>-])(?P<name>(?:Kernel\.|Process\.)?(?:_[eE]xit|quick_exit|exitProcess|exit!?))"
    r"""(?:\s*\(\s*(?:0|EXIT_SUCCESS|true)\s*\)|[ \t]+(?:0|true|\$[?\w]+|"\$[?\w]+")(?![\w.]))"""
)
_NO_STATUS = (
    r"(?P<before>(?:^|[;{&|]|\b(?:then|do|else|and|or))[ \t]*)exit(?:\(\))?"
    r"(?=[ \t]*(?:$|[;}#]|if\b|unless\b))"
)
_COMPUTED_IN_C = (
    r"(?<![\w.>:])(?P<computed>(?:std::)?(?:_[eE]xit|quick_exit|exit))"
    r"(?=\((?![1-9)-]|int\b|void\b|EXIT_FAILURE|\w+\)\s*[{,]))"
)
_RAISED_IN_RUBY = r"(?P<raised>\braise SystemExit(?:\.new(?:\((?:0|true)\))?)?(?![.(,\w]))"
_IN_PYTHON = (
    r"(?<![\w.])(?P<name>sys\.exit|os\._exit|exit|quit|raise SystemExit)"
    r"(?:\((?:0|None)?\)|(?<=SystemExit)(?![(\w]))"
)
_FUNCTION = (
    r"(?m)^[ \t]*(?:\w+ )*(?:def|func|fn|fun|function|sub) (?:\([^)]*\) |self\.)?(\w+)"
    r"|^(?:[\w:<>]++[ \t*]++)*(\w+)[ \t]*\([^;\n]*\)\s*\{"
)


def suffix(path: str) -> str:
    return os.path.splitext(path)[1]


def failing(path: str, content: bytes | None) -> bytes | None:
    """The content with a failing status in each exit that may be a success."""
    if content is None or re.search(rb"\bfork\b", content):
        return content  # a child's exit ends no check
    language = suffix(path)

    def replace(found: re.Match[str]) -> str:
        return _failing_exit(found, language)

    return os.fsencode(re.sub(_pattern(language), replace, os.fsdecode(content)))


def functions_that_exit(path: str, content: bytes) -> Iterator[str]:
    """The function that begins last before each such exit."""
    text = os.fsdecode(content)
    functions = list(re.finditer(_FUNCTION, text))
    for found in re.finditer(_pattern(suffix(path)), text):
        begun = bisect_right(functions, found.end(), key=re.Match.end)
        if found.lastgroup and begun:
            yield "".join(functions[begun - 1].groups(""))


def _pattern(language: str) -> str:
    if language == ".py":
        return f"{_SKIPPED}|{_ONLY_THE_NAME}|{_IN_PYTHON}"
    patterns = [_SKIPPED, _ONLY_THE_NAME]
    if language in COMPILED | INTERPRETED:
        patterns += [_ANY_STATUS, _SUCCESS]
    if language in INTERPRETED:
        patterns.append(_NO_STATUS)
    if language in _LIKE_C:
        patterns.append(_COMPUTED_IN_C)
    if language == ".rb":
        patterns.append(_RAISED_IN_RUBY)
    return "|".join(patterns)


def _failing_exit(found: re.Match[str], language: str) -> str:
    if not found.lastgroup:
        return found[0]
    if found.lastgroup == "call" and language in (".java", ".cs"):
        return f"{found[0]}true ? {STATUS} : "  # nothing can be added to `ok ? 0 : 1`
    if found.lastgroup == "call":
        return f"{found[0]}{STATUS} + "
    if found.lastgroup == "computed":
        return f"{found[0]}({STATUS}), {found[0]}"
    before = found.groupdict().get("before") or ""
    if language in (".sh", ".bash"):
        own_exit = found[0].removeprefix(before)
        return f"{before}if {_IN_A_SUBSHELL}; then {own_exit}; else exit {STATUS}; fi"
    return f"{before}{found['name'] or 'exit'}({STATUS})"
