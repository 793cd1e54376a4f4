"""One tool's part of a file that it shares, such as `[tool.pytest]` in pyproject.toml."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from hill_climb.engine.locks import makefiles


def changed(path: str, names: Sequence[str], old: str, new: str) -> str:
    """The first of these tables that differs between two versions of a file, or nothing."""
    for name in names:
        if select(path, name, old) != select(path, name, new):
            return name
    return ""


def select(path: str, name: str, text: str) -> dict[str, Any]:
    """The settings in a table, by their dotted keys. The name may hold `*`."""
    ending = os.path.splitext(path)[1]
    text = text.removeprefix("\ufeff")
    if ending in (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts"):
        return _object_in_script(name, text)
    if path.endswith(".npmrc"):
        return dict(re.findall(rf"(?m)^\s*({re.escape(name)})\s*=(.*)", text))
    if ending not in (".toml", ".json", ".ini", ".cfg"):
        return makefiles.Makefile(text).definition(name)
    try:
        settings = dict(_flatten(_parse(ending, text)))
    except (ValueError, RecursionError):
        # The tool may be more forgiving than we are, so any change might be one to its table.
        if re.findall(r"[\w-]+", name)[-1] in text:
            return {name: text}
        return {}
    return {key: value for key, value in settings.items() if _is_in_table(key, name)}


def _is_in_table(key: str, name: str) -> bool:
    return fnmatchcase(key, name) or fnmatchcase(key, f"{name}.*")


def _parse(ending: str, text: str) -> Any:
    if ending == ".toml":
        import tomli

        return tomli.loads(text)
    if ending == ".json":
        return json.loads(text or "{}")
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(text)
    except (configparser.Error, AttributeError) as error:
        raise ValueError(error) from None
    return {section: dict(parser[section]) for section in parser.sections()}


def _flatten(table: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """An empty table counts too: it can tell a tool to take its settings from this file."""
    if not isinstance(table, dict):
        raise ValueError("not a table")
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _object_in_script(name: str, text: str) -> dict[str, Any]:
    """The text of each `name: {...}`, without its white space."""
    found = []
    for opening in re.finditer(rf"""\b{re.escape(name)}['"]?\s*:""", text):
        value = text[opening.end() :]
        found.append("".join(value[: _end_of_value(value)].split()))
    if not found:
        return {}
    return {name: found}


def _end_of_value(text: str) -> int:
    for mark, depth in _marks(text):
        if depth < 0 or (depth == 0 and mark[0] == ","):
            return mark.start()
    return len(text)


def bracketed_length(text: str) -> int:
    """How far the bracket reaches with which a piece of JavaScript begins."""
    return next((mark.end() for mark, depth in _marks(text) if depth == 0), len(text))


def _marks(text: str) -> Iterator[tuple[re.Match[str], int]]:
    """Each bracket, comma, string and comment, with the depth of brackets after it."""
    depth = 0
    for mark in re.finditer(r"""'[^'\n]*'|"[^"\n]*"|//.*|[][(){},]""", text):
        if mark[0] in ("(", "[", "{"):
            depth += 1
        elif mark[0] in (")", "]", "}"):
            depth -= 1
        yield mark, depth
