"""Tests that live inside source files. They are locked, and the code around them is free."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

RUST = "#[test] code"
RUST_DOCTESTS = "doc examples"
DOCTESTS = "doctests"
PYTHON = "test functions"
VITEST = "in-source tests"
VITEST_MARK = "import.meta.vitest"


class InlineTest(NamedTuple):
    content: Hashable  # equal for a test that was only moved within the file, or laid out anew
    start: int
    end: int


class TestEdit(NamedTuple):
    changed: str  # the kind of an old test that was changed or removed, if one was
    without_new: str  # the new text, less the tests that it adds


def compare(kinds: Sequence[str], old: str, new: str) -> TestEdit:
    added = []
    for kind in kinds:
        missing = Counter(test.content for test in _FINDERS[kind](old))
        for test in _FINDERS[kind](new):
            if missing[test.content]:
                missing[test.content] -= 1
            else:
                added.append((test.start, test.end))
        if missing.total():
            return TestEdit(kind, new)
    return TestEdit("", _blank_out(new, added))


def _blank_out(text: str, spans: list[tuple[int, int]]) -> str:
    """The lines stay, because some runners name a test by its line."""
    parts = []
    done = 0
    for start, end in sorted(spans):
        if end > done:
            start = max(start, done)
            parts += [text[done:start], "\n" * text.count("\n", start, end)]
            done = end
    return "".join(parts) + text[done:]


def _doctests(text: str) -> Iterator[InlineTest]:
    """Each `>>>` with what it is expected to print."""
    examples = r"(?m)^[ \t]*(?:[rRuU]?(?:\"{3}|'{3}))?(>>>.*(?:\n(?![ \t]*(?:>>>|\r?$)).*)*)"
    for found in re.finditer(examples, text):
        # The docstring may end on the example's last line, or right below it.
        example = re.split(r"(?m)(?:\"{3}|'{3})[ \t]*\r?$", found[1])[0].rstrip()
        rows = tuple(row.strip() for row in example.splitlines())
        yield InlineTest(rows, found.start(1), found.start(1) + len(example))


def _python_tests(text: str) -> Iterator[InlineTest]:
    import ast

    try:
        statements = ast.parse(text.removeprefix("\ufeff")).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return
    line_starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n|\Z", text))]
    for node in statements:
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            continue
        bases = " ".join(map(ast.unparse, getattr(node, "bases", ())))
        if node.name.lower().startswith("test") or "Test" in bases:
            first = min(part.lineno for part in (node, *node.decorator_list))
            last = node.end_lineno or first
            yield InlineTest(ast.dump(node), line_starts[first - 1], line_starts[last])


def _vitest_tests(text: str) -> Iterator[InlineTest]:
    """Each call of `it` or `test` behind the mark."""
    from hill_climb.engine.locks import tables

    if VITEST_MARK not in text:
        return
    calls = re.compile(r"(?<![\w.$])(?:it|test)(?:\.\w+)*\(")
    for call in calls.finditer(text, text.index(VITEST_MARK)):
        end = call.end() - 1
        while text.startswith("(", end):  # `test.each(cases)(name, body)` is two calls
            end += tables.bracketed_length(text[end:])
        yield InlineTest("".join(text[call.start() : end].split()), call.start(), end)


def _rust_tests(text: str) -> Iterator[InlineTest]:
    from hill_climb.engine.locks import rust_source

    for item in rust_source.test_items(text):
        yield InlineTest((item.modules, item.tokens), item.start, item.end)


def _rust_doctests(text: str) -> Iterator[InlineTest]:
    """Each is a program of its own, so a new one cannot reach the old ones, and is not cut out."""
    from hill_climb.engine.locks import rust_source

    for example in rust_source.doc_examples(text):
        yield InlineTest(example, 0, 0)


_FINDERS: dict[str, Callable[[str], Iterator[InlineTest]]] = {
    RUST: _rust_tests,
    RUST_DOCTESTS: _rust_doctests,
    DOCTESTS: _doctests,
    PYTHON: _python_tests,
    VITEST: _vitest_tests,
}
