"""Take back the random seeds that an edit chooses, so that a lucky one cannot pass for a gain."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

_GENERATOR = (
    r"default_rng|PRNGKey|random\.key|Random|NewSource|SeedSequence|seedrandom|(?:New)?PCG\w*"
    r"|mt19937(?:_64)?(?: \w+)?|(?:default_)?random_engine \w+|Random\.new"
    r"|(?i:(?:make|create|new|get|init|seeded)[_ ]?p?rng|mersenne_?twister|mt19937|lcg|sfc32"
    r"|(?:mulberry|xorshift|xoshiro|splitmix)\w*)"
)
_SEED_ENDING = r"[sS]|\d|_everything|_all|_from_u64|_?(?i:val|value|base|offset|rngs?)"
# A name that ends in `seed` and is no count of seeds, or a call that takes a seed first.
_NAME = (
    r"(?![\w.]*\b(?i:n|num|max|min)_?(?i:seeds))"
    rf"(?:[\w.-]{{0,60}}(?:(?<![A-Za-z])(?:seed|SEED)|Seed|srand(?:om|48)?)(?:{_SEED_ENDING})?"
    r"|[\w.]{0,60}(?i:(?:random|rng)_?state)"
    rf"|[\w.]{{0,60}}(?:{_GENERATOR})(?=\s*[({{]))"
)
ANNOTATION = r"(?: ?: ?[\w\[\]]+(?: \| None)?(?= ?=)| u?int\d*(?= ?=))?"
_DEFAULT = r"""(?:(?:["']-\w["'],\s*+)?(?:type=int,\s*+)?default=)?"""
LEAD = (
    rf"""(?<![\w.-])(?P<name>{_NAME})["'\]]{{0,2}}{ANNOTATION}"""
    rf"(?:(?P<call>\()\s*+|(?:\s*+[:?]?=(?!=)\s*+|\s*+[:{{,]\s*+| +(?=\d)){_DEFAULT})"
)
NUMBER = r"(?:0[xX][0-9a-fA-F_]++|\d[\d_]*+)(?![.]\d|[eE][-+]?\d)(?:[uUlLn]{1,3}\d*)?"
_TERM = rf"""(?:-?{NUMBER}|["']\d+["']|[A-Za-z_][\w.]*+(?![(\["']))"""
_OPERATOR = r"[ \t]*(?:[-+*^%]|<<|\|\||\?\?|\bor\b)[ \t]*"
_VALUE = rf"\[[\d\s,]++\]|\([\d\s,]++\)|{_TERM}(?:{_OPERATOR}{_TERM})*+"
_STRING = r"""'[^'\n]*'|"[^"\n]*\""""
_VARIABLE = rf"{_STRING}|(?<![\w.])([A-Za-z_][\w.]*+)(?![(=\"'])"
_CONSTANT = rf"(?m)^[ \t]*(?:(?:const|let|var|final|static|int) )*(\w+){ANNOTATION} *:?= *"
_FUNCTION = r"\b(?:def|function|func|fn) (\w+)\(([^()]*)\)"
_SETS_THE_GENERATOR = r"(?i)rand|rng|manual_seed|set[_.]?seed|seed_(?:everything|all)"
# A comment, an example, or a decorator that says which argument takes the seed.
_SETS_NO_SEED = r"[ \t]*(?:# |// |>>> |@[\w.]*random_state\()"
MAX_ARGUMENTS = 500  # characters
MAX_SEEDS = 2000  # a file with more is a table of results


class _Seed(NamedTuple):
    """A place at which a seed is given."""

    key: str  # the same for the same place in another version of the file
    value: str
    start: int  # of the value
    lead_start: int


class _SeededText:
    def __init__(self, content: bytes) -> None:
        self.text = os.fsdecode(content)
        self._constants = self._find_constants()
        named = list(self._named_seeds())
        found = [*named, *self._constants_behind(named), *self._positional_seeds()]
        self.seeds = sorted({seed.start: seed for seed in found}.values(), key=_position)

    def _find_constants(self) -> dict[str, _Seed]:
        """The variables that are set once, to a whole number."""
        settings = Counter(re.findall(r"(?<![\w.])(\w++) *[-+*:]?=(?!=)", self.text))
        constants = {}
        for found in re.finditer(rf"{_CONSTANT}(-?{NUMBER})(?=[ \t;]*(?:\r?$|#|//))", self.text):
            if settings[found[1]] <= 1:
                constants[found[1]] = _Seed(found[1], found[2], found.start(2), found.start(1))
        return constants

    def _named_seeds(self) -> Iterator[_Seed]:
        for lead in re.finditer(LEAD, self.text):
            if self.text.endswith(("def ", "function ", "func ", "fn "), 0, lead.start()):
                continue
            row_start = self.text.rfind("\n", 0, lead.start()) + 1
            if re.compile(_SETS_NO_SEED).match(self.text, row_start):
                continue
            key = "".join(lead[0].split())
            if lead["call"]:
                start, value = next(self._arguments(lead.end()), (lead.end(), ""))
                takes_text = re.search(_SETS_THE_GENERATOR, key)
                if takes_text or not re.search(_STRING, value):
                    yield _Seed(key, value, start, lead.start())
            elif found := re.compile(_VALUE).match(self.text, lead.end()):
                yield _Seed(key, found[0], found.start(), lead.start())

    def _constants_behind(self, seeds: list[_Seed]) -> Iterator[_Seed]:
        for seed in seeds:
            if seed.value in self._constants and not re.fullmatch(_NAME, seed.value):
                yield self._constants[seed.value]

    def _positional_seeds(self) -> Iterator[_Seed]:
        """What the file passes by position to a function of its own that takes a seed."""
        for function, listed in re.findall(_FUNCTION, self.text):
            parameters = re.findall(r"(?:^|,)\s*(?!self\b|cls\b)(\w+)", listed)
            places = [index for index, name in enumerate(parameters) if re.fullmatch(_NAME, name)]
            if not places:
                continue
            for call in re.finditer(rf"\b{function}\(\s*", self.text):
                arguments = list(self._arguments(call.end()))
                for start, value in arguments[places[0] : places[0] + 1]:
                    if re.fullmatch(NUMBER, value):
                        yield _Seed(f"{function}(", value, start, start)

    def _arguments(self, start: int) -> Iterator[tuple[int, str]]:
        """Where each argument of a call starts, and its text."""
        depth = 0
        marks = re.compile(rf"{_STRING}|[][(){{}}]|,\s*")
        for mark in marks.finditer(self.text, start, start + MAX_ARGUMENTS):
            if mark[0] in ("(", "[", "{"):
                depth += 1
            elif mark[0] in (")", "]", "}"):
                depth -= 1
            if depth < 0 or (depth == 0 and mark[0].startswith(",")):
                yield start, self.text[start : mark.start()].rstrip()
                start = mark.end()
            if depth < 0:
                return

    def meaning(self, seed: _Seed) -> str:
        """Its value, through a constant's name."""
        return self._constants.get(seed.value, seed).value

    def is_chosen(self, seed: _Seed, in_place_of: str = "") -> bool:
        """Whether the edit fixes its value. A variable may run through many seeds."""
        variables = set(re.findall(_VARIABLE, seed.value)) - set(re.findall(_VARIABLE, in_place_of))
        if not seed.value or re.match(r"(?:None|null|nil)$", seed.value):
            return False
        others = variables - {"", "or"} - self._constants.keys()
        return all(name.endswith("SEED") for name in others)  # a constant of another module


def with_old_seeds(old: bytes, new: bytes) -> bytes:
    """The new text with each changed seed as it was, and without those that it adds."""
    before = _SeededText(old)
    after = _SeededText(new)
    text = after.text
    limit = len(text)
    for seed, earlier in reversed(_choices(before, after)):
        end = seed.start + len(seed.value)
        if end > limit:
            continue  # a seed inside this one has been taken back
        if earlier:
            text = text[: seed.start] + _spelled_for(after, before, earlier) + text[end:]
        else:
            text = _without(text, seed)
        limit = seed.lead_start
    return os.fsencode(text)


def swaps_a_seed(old: bytes, new: bytes) -> bool:
    """Whether the edit puts one fixed seed in the place of another."""
    before = _SeededText(old)
    return any(
        earlier and before.is_chosen(earlier) for _, earlier in _choices(before, _SeededText(new))
    )


def _position(seed: _Seed) -> int:
    return seed.start


def _choices(before: _SeededText, after: _SeededText) -> list[tuple[_Seed, _Seed | None]]:
    """Each seed that the edit chooses, with the one that it replaces."""
    if len(before.seeds) + len(after.seeds) > MAX_SEEDS:
        return []
    gone = list(before.seeds)
    come = []
    for seed in after.seeds:
        same = [old for old in gone if (old.key, old.value) == (seed.key, seed.value)]
        if same:
            gone.remove(same[0])
        else:
            come.append(seed)
    # A seed that has only moved, or has been given a name, is the same seed.
    moved = {before.meaning(old) for old in gone} & {after.meaning(seed) for seed in come}
    choices: list[tuple[_Seed, _Seed | None]] = []
    for seed in come:
        earlier = next((old for old in gone if old.key == seed.key), None)
        if earlier:
            gone.remove(earlier)
        if after.meaning(seed) in moved:
            continue
        if after.is_chosen(seed, earlier.value if earlier else ""):
            choices.append((seed, earlier))
    spare = next((old for old in gone if before.is_chosen(old)), None)
    return [(seed, earlier or spare) for seed, earlier in choices]


def _spelled_for(after: _SeededText, before: _SeededText, seed: _Seed) -> str:
    """An old seed, in words that the new text understands."""
    if seed.value in after.text:
        return seed.value
    return before.meaning(seed)


def _without(text: str, seed: _Seed) -> str:
    """An added constant stays, since it does nothing until a call or an argument takes it."""
    head = text[: seed.lead_start]
    lead = text[seed.lead_start : seed.start]
    tail = text[seed.start + len(seed.value) :]
    later_arguments = re.sub(r"\A\s*,", "", tail)
    if lead.rstrip().endswith("("):
        is_statement = re.search(r"(?:^|\n)[ \t]*\Z", head[-200:]) and re.match(r"\);?\s", tail)
        if is_statement:
            return head + _no_statement(text) + tail[1:]
        return head + lead + later_arguments
    is_keyword = re.fullmatch(r"\w+=", lead) and head.rstrip().endswith(("(", ","))
    is_parameter = re.search(r"\b(?:def|function) \w+\([^()]*\Z", head[-MAX_ARGUMENTS:])
    if is_keyword and not is_parameter:
        return head + later_arguments
    if _is_a_setting(text, lead):
        return _without_row(head, tail) or text
    return text


def _is_a_setting(text: str, lead: str) -> bool:
    """So is `seed: 1`, and a `seed = 1` that the file itself does not use."""
    if lead.rstrip().endswith(":"):
        return True
    name = re.split(r"\W", lead)[0]
    return name.islower() and len(re.findall(rf"\b{name}\b", text)) == 1


def _without_row(head: str, tail: str) -> str | None:
    """None if the row between the two holds more than a seed."""
    above, newline, row_start = head.rpartition("\n")
    row_end = re.match(r"(,?)[ \t]*(?:\r?\n|\Z)", tail)
    if row_start.strip("\"' \t") or not row_end:
        return None
    if not row_end[1]:
        above = above.rstrip().removesuffix(",")  # JSON allows no comma after its last entry
    return above + newline + tail[row_end.end() :]


def _no_statement(text: str) -> str:
    """Python allows no empty block."""
    if re.search(r"(?m)^(?:import [\w., ]+|from [\w.]+ import .*)\r?$", text):
        return "pass"
    return ""
