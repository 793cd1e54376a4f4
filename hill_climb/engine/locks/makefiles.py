"""As much of a Makefile as it takes to say what a target runs."""

import re
from typing import Any

NAMES = ("GNUmakefile", "makefile", "Makefile")  # make takes the first that it finds

_ASSIGNMENT = r"(?:(?:export|override)\s+)*([\w.-]+)\s*(:{0,3}|[?+!])=\s*(.*)"
_RULE = r"([^:=#\s][^:=#]*)::?([^;#]*)(?:;(.*)|#.*)?"
_VARIABLE = r"\$[({]([\w.-]+)[)}]"
_COMPILER = r"\$[({](?:CC|CXX|LD|LINK\.\w+)[)}]|(?<![\w-])(?:cc|gcc|clang|[cg]\+\+|clang\+\+)\s"
_COMPILER_SETTINGS = ("CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "LDLIBS", "RUSTFLAGS")
MAX_EXPANSIONS = 5
MAX_LINE = 10_000


class Makefile:
    def __init__(self, text: str) -> None:
        self.recipes: dict[str, list[str]] = {}
        self.prerequisites: dict[str, list[str]] = {}
        self.variables: dict[str, list[str]] = {}
        self.exported: set[str] = set()
        self.includes: list[str] = []  # those with a plain name
        self.add(text)

    def add(self, text: str) -> None:
        """Take in the rules and variables of another file."""
        targets: list[str] = []
        for row in re.sub(r"\\\r?\n\s*", " ", text).splitlines():
            if row.startswith("\t"):
                self._add_command(targets, row)
            elif assignment := re.fullmatch(_ASSIGNMENT, row.strip()):
                self.variables.setdefault(assignment[1], []).append(assignment[3].strip())
                if row.startswith("export"):
                    self.exported.add(assignment[1])
            elif row.startswith("export "):
                self.exported.update(row.split()[1:])
            elif row.startswith(("include ", "-include ", "sinclude ")):
                self._add_includes(row.partition("#")[0].split()[1:])
            elif rule := re.fullmatch(_RULE, row):
                targets = rule[1].split()
                for target in targets:
                    self.prerequisites.setdefault(target, []).extend(rule[2].split())
                self._add_command(targets, rule[3] or "")

    def _add_includes(self, words: list[str]) -> None:
        """A compiler's lists of dependencies are left out."""
        for word in words:
            is_plain = re.fullmatch(r"[\w./-]+", word) and not word.endswith(".d")
            if is_plain and word not in self.includes:
                self.includes.append(word)

    def _add_command(self, targets: list[str], row: str) -> None:
        command = row.strip()
        if command and not command.startswith("#"):
            for target in targets:
                self.recipes.setdefault(target, []).append(command)

    def default_goal(self) -> str:
        if chosen := self.variables.get(".DEFAULT_GOAL"):
            return chosen[-1]
        return next((target for target in self.prerequisites if _is_action(target)), "")

    def commands(self, target: str) -> list[str]:
        """The target's recipe, with the variables filled in."""
        return [self._expand(command).lstrip("@+-") for command in self.recipes.get(target, ())]

    def _expand(self, text: str) -> str:
        def value(use: re.Match[str]) -> str:
            if use[1] == "MAKE":
                return "make"
            return " ".join(self.variables.get(use[1], ()))

        for _ in range(MAX_EXPANSIONS):
            text = re.sub(_VARIABLE, value, text)[:MAX_LINE]
        return text

    def definition(self, target: str) -> dict[str, Any]:
        """All that decides what the target runs. What it compiles is left out: that is the work."""
        commands = [row for row in self.recipes.get(target, ()) if not re.search(_COMPILER, row)]
        exported = self.exported.difference(_COMPILER_SETTINGS)
        waiting = [*re.findall(_VARIABLE, " ".join(commands)), *exported, "SHELL"]
        variables: dict[str, list[str]] = {}
        while waiting:
            name = waiting.pop()
            if name in self.variables and name not in variables:
                variables[name] = self.variables[name]
                waiting += re.findall(_VARIABLE, " ".join(variables[name]))
        # `test: FLAGS = -k fast` sets a variable for the target alone.
        words = self.prerequisites.get(target, [])
        needs = [word for word in words if _is_action(word) or "=" in "".join(words)]
        parts = {"needs": needs, "commands": commands, "variables": variables}
        parts["includes"] = self.includes
        if target in self.prerequisites:
            return parts
        return {name: part for name, part in parts.items() if part}


def _is_action(target: str) -> bool:
    """Whether a target is a plain word, unlike a file, a pattern or a variable."""
    return bool(re.fullmatch(r"\w[\w-]*", target))
