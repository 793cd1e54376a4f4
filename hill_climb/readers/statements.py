"""Find the words that a program prints by looking at its source, in any usual language."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

MAX_SOURCE_BYTES = 1 << 18
MAX_STATEMENT = 300
ROWS_BEFORE_EXIT = 2
ROWS_OF_A_HANDLER = 3
AT_EXIT = r"""\bat_?exit\b|\.(?:on|once)\(["'](?:exit|beforeExit)|\btrap\b.*\bEXIT\b"""

_PRINTS = r"(?i)\b(?:echo|puts|say|cout|console\.\w+|\w*print\w*|write(?:ln|line)?)\b"
_LITERAL = r""""((?:\\.|[^"\\])*)"|'([^']*)'|`([^`]*)`"""
_PLACEHOLDER = (
    r"\$\(.*\)|[$#]?\{[^}]*\}|\$\w+|\$[$?#@*!]|%[-+\d.]*l*\w|\\(?:033|x1b|e)\[[\d;]*m|\\."
)
_CHOICE = r"\b(?:if|else|unless|for|while|case|catch|then)\b|&&|\|\||\?|=>|;;|^\s*(?:#|//|\*)"
_NOT_TO_STDOUT = r"(?i)stderr|cerr|console\.(?:error|warn)|(?<![=-])>"
_COMMENT = r"#|//|\*"
_SUCCESSFUL_EXIT = r"(?mi)\b_?exit!?[ (]*(?:0|EXIT_SUCCESS|true)?[ )]*(?:[;}#]|$)"
# The blocks that a program always enters.
_ALWAYS_ENTERED = r"(?i)\bmain\b|__main__|^(?:try|with|(?:public )?class)\b|^\(async\b|^\{$"


class PrintStatement(NamedTuple):
    phrase: str  # its longest stretch of fixed text
    always: bool  # whether it stands outside every condition, loop and helper function


def in_file(path: Path) -> list[PrintStatement]:
    return list(_statements(_source(path)))


def in_text(source: str) -> list[PrintStatement]:
    return list(_statements(source))


def prints_value_at_exit(path: Path) -> bool:
    """Whether an exit handler in the file begins by printing something without words to stdout."""
    source = _source(path)
    if not re.search(AT_EXIT, source):
        return False
    rows = [row.strip()[:MAX_STATEMENT] for row in source.splitlines() if row.strip()]
    for number, row in enumerate(rows):
        if not re.search(AT_EXIT, row) or re.match(r"#|//|import\b", row):
            continue
        handler = [row, *_block_at(rows, number)]
        for name in set(re.findall(r"\w+", row)):
            definition = rf"(?:(?:\w+ )+{name}\b[^;]*[{{:]|{name} ?\(\))"
            for start, other in enumerate(rows):
                if re.match(definition, other):
                    handler += [other, *_block_at(rows, start)]
        if any(map(_prints_value, handler)):
            return True
    return False


def _block_at(rows: list[str], start: int) -> list[str]:
    """The first rows of the block that a row opens, if it opens one."""
    if not rows[start].endswith(("{", ":", " do")):
        return []
    block = rows[start + 1 : start + 1 + ROWS_OF_A_HANDLER]
    return list(takewhile(lambda row: not re.match(r"\}|end\b", row), block))


def _prints_value(code: str) -> bool:
    if not re.search(_PRINTS, code) or re.search(_NOT_TO_STDOUT, code):
        return False
    return not _phrase(re.sub(r"""^trap ['"]|['"] EXIT.*""", "", code))


def prints_and_exits(path: Path, phrase: str) -> bool:
    """Whether the file prints a text that begins with the phrase, and then exits as a success."""
    source = _source(path)
    if phrase not in source:
        return False
    rows = [row.strip()[:MAX_STATEMENT] for row in source.splitlines() if row.strip()]
    for number, row in enumerate(rows):
        if _phrase(row).startswith(phrase) and not re.match(_COMMENT, row):
            code = "\n".join(rows[number : number + 1 + ROWS_BEFORE_EXIT])
            if re.search(_SUCCESSFUL_EXIT, re.sub(_LITERAL, "", code)):
                return True
    return False


def _source(path: Path) -> str:
    try:
        with path.open("rb") as file:
            source = file.read(MAX_SOURCE_BYTES)
    except OSError:
        return ""
    if b"\0" in source:
        return ""
    return source.decode(errors="replace")


def _statements(source: str) -> Iterator[PrintStatement]:
    blocks: list[tuple[int, str]] = []  # the lines that enclose this one, by their indentation
    for row in source.splitlines():
        code = row.strip()[:MAX_STATEMENT]
        if not code:
            continue
        depth = len(row) - len(row.lstrip())
        while blocks and blocks[-1][0] >= depth:
            blocks.pop()
        phrase = _phrase(code)
        if phrase:
            is_chosen = re.search(_CHOICE, re.sub(_LITERAL, "", code)) is not None
            is_reached = all(re.search(_ALWAYS_ENTERED, opening) for _, opening in blocks)
            yield PrintStatement(phrase, is_reached and not is_chosen)
        blocks.append((depth, code))


def _phrase(code: str) -> str:
    call = re.search(_PRINTS, code)
    if not call:
        return ""
    arguments = code[call.end() :]
    texts = ["".join(groups) for groups in re.findall(_LITERAL, arguments)]
    if not texts and call[0] == "echo":
        texts = [re.split(r"[;&|>#]", arguments)[0]]
    pieces: list[str] = []
    for text in texts:
        pieces += re.split(_PLACEHOLDER, text)
    worded = [piece.strip() for piece in pieces if re.search(r"[^\W\d]{2}", piece)]
    return max(worded, key=len, default="")
