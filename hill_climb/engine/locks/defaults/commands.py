"""Read a card's commands, through make, npm, tox and shell scripts, for what they start.

Nothing is run. Paths are relative to the first repository's root.
"""

import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

from hill_climb.core import globs
from hill_climb.core.found_locks import FilePart
from hill_climb.core.paths import ancestors
from hill_climb.engine.locks import lookalikes, makefiles, tables
from hill_climb.engine.locks.defaults import names, task_scripts, tools
from hill_climb.engine.locks.defaults.climb_files import ClimbFiles
from hill_climb.engine.locks.defaults.tools import Tool

MAX_DEPTH = 20  # of scripts within scripts
DOCTEST_OPTIONS = {"--doctest-modules": "*.py", "--doctest-glob": "*.{md,rst,txt}"}
_SAYS_ONLY = r"echo|printf|test|\[\[?|pip3?|which|command|mkdir|rm|touch"
_READS_ONLY = r"[ef]?grep|rg|wc|cat|find|ls|head|tail|awk|sed|cut|sort|du|stat|cloc|diff|cmp|git"
_PACKAGE_MANAGER = r"npm|pnpm|yarn|bun|run-[sp]|npm-run-all"
# Runners of tests that we know nothing more about.
_OTHER_RUNNER = (
    r"(?:^| )(?:ctest|bats|phpunit|prove|busted|ava|tap|jasmine|nose2|nosetests"
    r"|(?:mvnw?|gradlew?|dotnet|swift|zig|mix|rake|rails|bazel|deno|meson|just|task|dart|flutter"
    r"|sbt|stack|cabal|composer|hatch|manage\.py)(?: \S+)*? test)(?: |$)"
)
_FILE_OPTIONS = ("-c", "--config", "--config-file", "--rcfile", "--require", "--import", "--setup")
_MOCHA_FILE_OPTIONS = ("-r", "--file")
_STARTS_TESTS = (
    r"""\bpytest\.main\(|\bunittest\.main\(|\bTextTestRunner\("""
    r"|\b(?:run|call|check_call|Popen|system|exec\w*|spawn\w*)\(.{0,200}"
    r"""['" ](?:pytest|jest|mocha)['" ]"""
)


class CommandFindings:
    """What some commands start, and through which files."""

    def __init__(self, files: ClimbFiles) -> None:
        self.files = files
        self.tools: list[Tool] = []
        self.runs_tests = False
        self.has_judge = False
        self.doctests: list[str] = []  # globs of the files whose doctests run
        self.benchmarks: set[str] = set()  # the words by which commands name one
        self.benchmark_arguments: dict[str, str] = {}  # each with the benchmark that is given it
        self.scripts: set[str] = set()  # files that are a part of the check as a whole
        self.tables: list[FilePart] = []  # targets and package scripts that are
        self.other_files: list[str] = []  # that the card's own commands name
        self.folders = {"."}  # in which commands run
        self.import_folders: set[str] = set()  # that they put on PYTHONPATH
        self._followed: dict[tuple[str, str], bool] = {}
        self._depth = 0

    def read(self, command: str, folder: str = ".") -> bool:
        """Take note of a shell command. True if it starts a known tool, tests or a benchmark."""
        checks = False
        for words in _simple_commands(command):
            if words[0] in ("cd", "pushd") and words[1:]:
                folder = self._enter(folder, words[-1])
            elif not re.fullmatch(_SAYS_ONLY, words[0]):
                checks |= self._read_words(words, folder)
        for listed in re.findall(r"""\bPYTHONPATH=["']?([\w./:-]+)""", command):
            self.import_folders.update(_joined(folder, path) for path in listed.split(":"))
        return checks

    def _enter(self, folder: str, path: str) -> str:
        if "$" in path:
            return folder
        entered = _joined(folder, path)
        self.folders.add(entered)
        return entered

    def _read_words(self, words: Sequence[str], folder: str) -> bool:
        programs = [os.path.basename(word) for word in words]
        if re.fullmatch(_READS_ONLY, programs[0]):
            return False
        if ("climb", "judge") in pairwise(programs):
            self._note_judge(words, folder)
            return True
        text = " ".join(word for word in programs if " " not in word)
        started = [tool for tool in tools.known() if _starts(text, tool)]
        self.tools += [tool for tool in started if tool not in self.tools]
        tests = any(tool.runs_tests for tool in started) or bool(re.search(_OTHER_RUNNER, text))
        self._note_doctests(words, folder)
        self.runs_tests |= tests
        if started:
            self._note_settings_files(words, folder)
        if started and not tests:
            return True  # a linter reads the files that it is given, and runs none
        checks = tests
        for index, program in enumerate(programs):
            arguments = words[index + 1 :]
            if program in ("make", "gmake"):
                return self._read_make(arguments, folder) or checks
            if re.fullmatch(_PACKAGE_MANAGER, program):
                checks |= self._read_package_manager(arguments, folder)
            elif program == "tox":
                self._read_tox(folder)
        for index, word in enumerate(words):
            is_module = index > 0 and words[index - 1] == "-m"
            checks |= self._read_word(word, folder, is_module, for_a_runner=tests)
            if (path := _joined(folder, word)) in self.benchmarks:
                for argument in words[index + 1 :]:
                    self.benchmark_arguments[_joined(folder, argument.rpartition("=")[2])] = path
        return checks

    def _note_judge(self, words: Sequence[str], folder: str) -> None:
        """What the work is judged against belongs to the check."""
        self.has_judge = True
        option = ""
        for word in words:
            value = word
            if word.startswith("--"):
                option, _, value = word.partition("=")
            if value and option in ("--rubric", "--reference"):
                path = _joined(folder, value)
                if self.files.is_file(path) or self.files.is_folder(path):
                    self.scripts.add(path)

    def _note_doctests(self, words: Sequence[str], folder: str) -> None:
        if "doctest" in words:
            for word in words[words.index("doctest") + 1 :]:
                if not word.startswith("-"):
                    self.doctests.append(f"./{_joined(folder, word)}")  # the shell expands a glob
        for option, pattern in DOCTEST_OPTIONS.items():
            if any(word.startswith(option) for word in words):
                self.doctests.append(pattern)

    def _note_settings_files(self, words: Sequence[str], folder: str) -> None:
        is_mocha = any(word.endswith("mocha") for word in words)
        for index, word in enumerate(words):
            option, _, value = word.partition("=")
            if option in _FILE_OPTIONS or (option in _MOCHA_FILE_OPTIONS and is_mocha):
                named = value or "".join(words[index + 1 : index + 2])
                path = self.files.named_from(folder, named)
                if path and not any(_shares(tool, path) for tool in self.tools):
                    self.scripts.add(path)

    def _read_word(self, word: str, folder: str, is_module: bool, for_a_runner: bool) -> bool:
        if " " in word and not self.files.is_file(_joined(folder, word)):
            return self._follow(word, folder, partial(self.read, word, folder))  # `sh -c '...'`
        path = _joined(folder, word)
        if is_module:
            path = _joined(folder, word.replace(".", "/") + ".py")
        is_benchmark = any(map(names.says_benchmark, (word, *ancestors(path)))) and word != "perf"
        if not self.files.is_file(path):
            if is_benchmark and not word.startswith(("-", "$")):
                self.benchmarks.add(path)
            return is_benchmark and path in self.benchmarks
        if for_a_runner or not self._is_program(path):
            return False
        is_test = names.says_test(path) or path.split("/")[0] in ("test", "tests")
        is_test |= self._starts_tests(path)
        self.runs_tests |= is_test
        is_benchmark |= self._is_evaluator(path)
        if is_benchmark:
            self.benchmarks.add(path)
        checks = self._read_script(path, folder) or is_test or is_benchmark
        if checks:
            self.scripts.add(path)
        elif self._depth == 0 and path not in self.other_files:
            self.other_files.append(path)
        return checks

    def _starts_tests(self, path: str) -> bool:
        """Whether a program that holds no tests itself starts a runner of them."""
        text = self.files.read(path)
        if not re.search(_STARTS_TESTS, text) or self.files.has_a_test(path):
            return False
        return lookalikes.may_be_source(path, text)

    def _is_evaluator(self, path: str) -> bool:
        """An `eval.py` with tests of its own is as likely an interpreter."""
        if names.may_name_a_feature(path) and self.files.has_a_test(path):
            return False
        return names.says_evaluator(path) and self.files.uses_project_code(path)

    def _read_script(self, path: str, folder: str) -> bool:
        text = self.files.read(path)
        if not path.endswith((".sh", ".bash")) and not re.match(r"#!.*\b(?:ba|da|z)?sh\b", text):
            return False
        return self._follow(path, folder, partial(self.read, text, folder))

    def _read_make(self, arguments: Sequence[str], folder: str) -> bool:
        targets = []
        chosen = ""
        words = iter(arguments)
        for word in words:
            if word.startswith("-C"):
                folder = self._enter(folder, word[2:] or next(words, "."))
            elif word == "-f":
                chosen = next(words, "")
            elif not word.startswith("-") and "=" not in word and not word.isdigit():
                targets.append(word)
        candidates = [_joined(folder, name) for name in ([chosen] if chosen else makefiles.NAMES)]
        path = next(filter(self.files.is_file, candidates), None)
        if not path:
            return False
        makefile = makefiles.Makefile(self.files.read(path))
        for name in makefile.includes:  # which grows with those that they include
            if len(makefile.includes) <= MAX_DEPTH:
                makefile.add(self.files.read(_joined(folder, name)))
        found = [
            self._read_target(makefile, path, target, folder)
            for target in targets or [makefile.default_goal()]
        ]
        if any(found):
            self.scripts.update(candidates[: candidates.index(path)])  # these would take its place
        return any(found)

    def _read_target(
        self, makefile: makefiles.Makefile, path: str, target: str, folder: str
    ) -> bool:
        def read_rule() -> bool:
            needs = makefile.prerequisites[target]
            found = [self._read_target(makefile, path, need, folder) for need in needs]
            found += [self.read(command, folder) for command in makefile.commands(target)]
            self._note_test_scripts(target, makefile.commands(target), folder)
            files = [path, *(_joined(folder, name) for name in makefile.includes)]
            locked = [self._lock_task(file, target, target, any(found)) for file in files]
            return any(locked)

        return target in makefile.prerequisites and self._follow(target, path, read_rule)

    def _read_package_manager(self, arguments: Sequence[str], folder: str) -> bool:
        for option, value in pairwise(arguments):
            if option in ("--prefix", "--cwd", "--dir", "-C", "--workspace"):
                folder = self._enter(folder, value)
        path = _joined(folder, "package.json")
        scripts = tables.select(path, "scripts", self.files.read(path))
        checks = False
        for word in arguments:
            name = "test" if word in ("t", "tst") else word
            if f"scripts.{name}" in scripts:
                read = partial(self._read_package_script, path, scripts, name, folder)
                checks |= self._follow(name, path, read)
        return checks

    def _read_package_script(
        self, path: str, scripts: dict[str, object], name: str, folder: str
    ) -> bool:
        keys = [f"scripts.{prefix}{name}" for prefix in ("", "pre", "post")]
        found = [self.read(str(scripts.get(key, "")), folder) for key in keys]
        self._note_test_scripts(name, [str(scripts[keys[0]])], folder)
        locked = [self._lock_task(path, key, name, any(found)) for key in keys]
        if any(locked):
            npmrc = globs.escape(_joined(folder, ".npmrc"))
            self.tables += [FilePart(npmrc, "script-shell"), FilePart(npmrc, "node-options")]
        return any(locked)

    def _note_test_scripts(self, task: str, commands: list[str], folder: str) -> None:
        if names.says_test(task) or task == "check":
            self.scripts.update(task_scripts.tests_in(self.files, commands, folder))

    def _lock_task(self, path: str, table: str, name: str, checks: bool) -> bool:
        """A target or a package script belongs to the check by what it starts, or by its name."""
        is_task = not re.search(r"\.\w$", name)  # unlike test.o
        tests = is_task and (names.says_test(name) or name == "check")
        self.runs_tests |= tests and not (checks and name == "check")
        if is_task and names.says_benchmark(name):
            self.benchmarks.add(name)
        checks = checks or tests or name in self.benchmarks or (is_task and names.says_check(name))
        if checks:
            self.tables.append(FilePart(globs.escape(path), table))
        return checks

    def _read_tox(self, folder: str) -> None:
        path = _joined(folder, "tox.ini")
        commands = tables.select(path, "testenv*.commands*", self.files.read(path))
        text = "\n".join(map(str, commands.values()))
        self._follow("tox", path, partial(self.read, text, folder))

    def _follow(self, what: str, where: str, read: Callable[[], bool]) -> bool:
        """Read something once, however often it is called, also by itself."""
        if (what, where) not in self._followed and self._depth < MAX_DEPTH:
            self._followed[what, where] = False
            self._depth += 1
            self._followed[what, where] = read()
            self._depth -= 1
        return self._followed.get((what, where), False)

    def _is_program(self, path: str) -> bool:
        return names.is_code(path) or self.files.read(path).startswith("#!")


def _starts(text: str, tool: Tool) -> bool:
    command = tool.command or re.escape(tool.name)
    return bool(re.search(rf"(?<!\S)(?:{command})(?:\.[cm]?js)?(?!\S)", text))


def _shares(tool: Tool, path: str) -> bool:
    return path in globs.Globs(file for file, _ in tool.settings)


def _joined(folder: str, path: str) -> str:
    return os.path.normpath(os.path.join(folder, path))


def _simple_commands(text: str) -> Iterator[list[str]]:
    """The words of each command between `;`, `&&`, `|` and the like, less those that set it up."""
    for row in text.replace("\\\n", " ").splitlines():
        words: list[str] = []
        for token in [*_tokens(row), ";"]:
            if token and not token.strip("();|&"):
                if words:
                    yield words
                words = []
            elif words or not re.fullmatch(r"\w+=.*|if|then|else|do|exec|time|[!{]", token):
                words.append(token)


def _tokens(row: str) -> list[str]:
    lexer = shlex.shlex(row, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # a quotation that goes on in the next line
        return row.split()
