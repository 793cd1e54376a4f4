"""Tell a seed by its use, as in `random.seed(config.STATE)`, where its name does not say so."""

import os
import re
from collections.abc import Callable, Collection, Iterable

from hill_climb.core.seed_edits import ANNOTATION, LEAD, NUMBER

MAX_ALIASES = 3
MAX_ROW = 500

_SETTING = rf"""(?<![\w-])([A-Za-z_]\w*+)["']?{ANNOTATION}[ \t]*(?::?=|:| )[ \t]*(-?{NUMBER})"""
_NO_USE = r"\s*(?:#(?!define)|//|\*|import\b|from\b|export \{|module\.exports)|.*\brequire\("
_ONLY_SHOWS = r"\s*(?:print\w*|console\.\w+|log\w*\.\w+|fmt\.Print\w*)\("
_ALIAS = r"\s*(?:\w+ )*(?:self\.|this\.)?(\w+) *:?= *"

# The lines of the project's code that hold a word.
RowsWith = Callable[[str], Iterable[str]]


def changed_numbers(old: bytes, new: bytes) -> list[str]:
    """The names that both versions set once, each to another whole number."""
    before = _settings(os.fsdecode(old))
    after = _settings(os.fsdecode(new))
    return [name for name in after if name in before and before[name][2] != after[name][2]]


def with_old_numbers(old: bytes, new: bytes, names: Collection[str]) -> bytes:
    before = _settings(os.fsdecode(old))
    text = os.fsdecode(new)
    for name, found in reversed(_settings(text).items()):
        if name in names:
            text = text[: found.start(2)] + before[name][2] + text[found.end(2) :]
    return os.fsencode(text)


def only_seeds(name: str, rows_with: RowsWith, aliases: int = MAX_ALIASES) -> bool:
    """Whether the name's value reaches a generator, and nothing else. A size may seed one too."""
    reference = rf"""(?:int\(|Number\()?(?:[\w.:]|\[["']|["']\]|\(["'])*(?<!\w){name}\b["'\])]*"""
    seeds = False
    for row in rows_with(name):
        rest, count = re.subn(rf"{LEAD}(?:\w+ ?[-+*^] ?)?{reference}", "", row[:MAX_ROW])
        seeds = seeds or count > 0
        rest = re.sub(rf"{_SETTING}|\b{name} *:?=(?!=)", "", rest)
        if not re.search(rf"\b{name}\b", rest) or re.match(f"{_NO_USE}|{_ONLY_SHOWS}", row):
            continue
        alias = re.fullmatch(rf"{_ALIAS}{reference};?\s*", rest)
        if not alias or not aliases:
            return False
        if not only_seeds(alias[1], rows_with, aliases - 1):
            return False
        seeds = True
    return seeds


def _settings(text: str) -> dict[str, re.Match[str]]:
    found: dict[str, list[re.Match[str]]] = {}
    for setting in re.finditer(_SETTING, text):
        found.setdefault(setting[1], []).append(setting)
    return {name: settings[0] for name, settings in found.items() if len(settings) == 1}
