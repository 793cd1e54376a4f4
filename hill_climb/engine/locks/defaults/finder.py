"""Put together a card's default locks, from its commands and from what its baseline ran."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence

from hill_climb.core import globs, numbers
from hill_climb.core.card import COVERAGE, Card
from hill_climb.core.found_locks import FilePart, FoundLocks
from hill_climb.core.globs import Globs
from hill_climb.core.paths import lies_in
from hill_climb.core.records import BestSoFar
from hill_climb.engine.locks import inline_tests, lookalikes, rule, tables
from hill_climb.engine.locks.defaults import inputs, names, summary, test_files, tools
from hill_climb.engine.locks.defaults.climb_files import ClimbFiles
from hill_climb.engine.locks.defaults.commands import DOCTEST_OPTIONS, CommandFindings
from hill_climb.engine.locks.defaults.test_files import FoundTests
from hill_climb.engine.locks.project_files import ProjectFiles
from hill_climb.scoring.check_results import check_key

# The settings of JavaScript runners name the files that they load before each test.
_NAMED_FILES = r"""['"]?\s*:(\s*\[[^]]*|(?:\s*-\s+\S+)+|\s*[^\s,]+)"""
_SETUP_FILES = rf"\b(?:setupFiles\w*|globalSetup|testEnvironment){_NAMED_FILES}"
_MOCHA_FILES = rf"\b(?:require|file){_NAMED_FILES}"
_DOCTEST_SUITES = {"DocTestSuite(": "*.py", "DocFileSuite(": "*.{md,rst,txt}"}
_PYTEST_SETTINGS = ("*pytest.toml", "*pyproject.toml", "*setup.cfg", "*pytest.ini", "*tox.ini")


class LockFinder:
    """There is one `ProjectFiles` for each of the climb's repositories."""

    def __init__(self, card: Card, projects: Sequence[ProjectFiles]) -> None:
        self.card = card
        self.files = ClimbFiles(projects)
        self.commands = CommandFindings(self.files)
        for command in (*card.check, *card.guard, card.holdout):
            self.commands.read(command)
        self.commands.runs_tests |= bool(card.junit) or card.metric == COVERAGE
        self._ran: set[str] = set()  # the files from which the baseline ran tests
        self._times_tests = False
        self._card: Card | None = None

    def learn(self, baseline: BestSoFar) -> bool:
        """Take in what a run shows and no reading can. True if there is more to lock for it.

        That is the runner behind a program, and the files from which it collects tests.
        """
        before = self.locked_card()
        seen = {name for behaviour in baseline.behaviours for name in behaviour.readers}
        seen.update(baseline.findings)
        ran: set[str] = set()
        for results in baseline.test_results.values():
            seen.update(results.runners)
            ran.update(self._files_of(results.tests, before))
        known = self.commands.tools
        new_tools = [tool for tool in tools.known() if tool.name in seen and tool not in known]
        shows_tests = bool(baseline.test_results) and not self.commands.runs_tests
        checks = map(check_key, range(len(self.card.check)))
        if any(key in baseline.test_results for key in checks):
            self._times_tests = numbers.is_time(baseline.unit)
        if not (new_tools or ran or shows_tests or self._times_tests):
            return False
        self.commands.tools += new_tools
        self.commands.runs_tests |= bool(baseline.test_results)
        self._ran |= ran
        self._card = None
        return self.locked_card() != before

    def locked_card(self) -> Card:
        """The card, with what has been found so far."""
        self._card = self._card or self._find()
        return self._card

    def _find(self) -> Card:
        found = FoundLocks(globs=self._globs())
        commands = self.commands
        has_tests = commands.runs_tests or commands.doctests
        if commands.tools or has_tests or commands.benchmarks or commands.has_judge:
            found = self._with_inputs(self._with_defaults(found))
        card = self.card._replace(found=found)
        if found == FoundLocks(globs=found.globs):
            return card
        return card._replace(found=found._replace(summary=summary.describe(card, self.files)))

    def editable_files(self, card: Card) -> list[str]:
        """The programs that the commands name, and that a step may change."""
        named = (path for path in self.commands.other_files if path not in card.unlock)
        return [path for path in named if not self._locks_of(card, path)]

    def _globs(self) -> tuple[str, ...]:
        """A file with the very name of a pattern, such as `app/[id]`, is meant literally."""
        root = self.files.repos[0].root
        patterns = filter(globs.is_glob, (*self.card.lock, *self.card.unlock))
        return tuple(text for text in patterns if not os.path.lexists(root / text))

    def _with_defaults(self, found: FoundLocks) -> FoundLocks:
        commands = self.commands
        tests_at = (pattern for tool in commands.tools for pattern in tool.tests)
        test_globs = _placed(tests_at, commands.folders)
        settings_at = (pattern for tool in commands.tools for pattern in tool.files)
        fixed_globs = _placed(settings_at, commands.folders | commands.import_folders)
        shared = list(commands.tables)
        for tool in commands.tools:
            shared += [FilePart(globs.in_any_folder(file), name) for file, name in tool.settings]
        found = found._replace(
            test_globs=test_globs, fixed_globs=fixed_globs, tables=tuple(dict.fromkeys(shared))
        )
        fixed_paths = set(commands.scripts)
        for prefix, tree in self.files.listings.items():
            if commands.runs_tests:
                tests = test_files.find_tests(tree, Globs(test_globs), _below(prefix, self._ran))
                found = _with_tests(found, prefix, tests)
            if commands.runs_tests or commands.benchmarks:
                benchmarks = test_files.find_benchmarks(tree, _below(prefix, commands.benchmarks))
                fixed_paths.update(prefix + path for path in benchmarks)
        if self.card.metric == COVERAGE:
            fixed_paths -= {path for path in commands.scripts if _is_test_program(path, found)}
        fixed_paths.update(self._setup_files(found))
        return found._replace(
            fixed_paths=tuple(sorted(fixed_paths)),
            inline_tests=(*found.inline_tests, *self._inline_tests()),
            times_tests=self._times_tests,
        )

    def _with_inputs(self, found: FoundLocks) -> FoundLocks:
        """Where coverage is the score, new cases are the work."""
        commands = self.commands
        if self.card.metric == COVERAGE or not (commands.runs_tests or commands.benchmarks):
            return found
        tree = self.files.listings[""]
        read = inputs.find(tree, found, commands.benchmarks, commands.benchmark_arguments)
        return found._replace(
            test_paths=(*found.test_paths, *read.cases),
            fixed_paths=(*found.fixed_paths, *read.workloads),
        )

    def _inline_tests(self) -> Iterator[FilePart]:
        started = {tool.name for tool in self.commands.tools}
        if "cargo" in started:
            yield FilePart("*.rs", inline_tests.RUST)
            yield FilePart("*.rs", inline_tests.RUST_DOCTESTS)
        doctests = list(self.commands.doctests)
        if "pytest" in started:
            doctests += self._turned_on(DOCTEST_OPTIONS, _PYTEST_SETTINGS)
        if "unittest" in started:
            doctests += self._turned_on(_DOCTEST_SUITES, ["*test*.py"])
        for pattern in dict.fromkeys(doctests):
            yield FilePart(pattern, inline_tests.DOCTESTS)

    def _turned_on(self, signs: dict[str, str], pathspecs: Sequence[str]) -> list[str]:
        """The values of the signs that stand in any of these files."""
        query = ["-F", *(f"-e{sign}" for sign in signs)]
        rows = []
        for project in self.files.projects:
            rows += [text for _, text in project.grep(query, pathspecs)]
        return [value for sign, value in signs.items() if any(sign in row for row in rows)]

    def _setup_files(self, found: FoundLocks) -> Iterator[str]:
        settings = Globs((*found.fixed_globs, *(table.file for table in found.tables)))
        for path in self.files.matching(settings):
            text = self.files.read(path)
            values = re.findall(_SETUP_FILES, text)
            if ".mocharc" in path:
                values += re.findall(_MOCHA_FILES, text)
            elif path.endswith("package.json"):
                values += re.findall(_MOCHA_FILES, str(tables.select(path, "mocha", text)))
            for name in re.findall(r"[\w@./-]+", " ".join(values).replace("<rootDir>", ".")):
                if file := self.files.named_from(os.path.dirname(path), name):
                    yield file

    def _files_of(self, tests: Iterable[str], card: Card) -> Iterator[str]:
        """The files that define these tests, where their ids name one that is not yet locked."""
        locked = frozenset(card.found.test_paths)
        by_name = Globs(card.found.test_globs)
        first_test: dict[str, str] = {}
        for test in tests:
            first_test.setdefault(re.split(r"::| > |\.\w+$", test)[0], test)
        for place, test in first_test.items():
            as_module = place.rpartition(".")[0].replace(".", "/") + ".py"
            for folder in self.commands.folders:
                for name in (place, as_module):
                    path = os.path.normpath(os.path.join(folder, name))
                    is_known = path in by_name and path not in card.found.source
                    if not is_known and not lies_in(path, locked) and self._defines(path, test):
                        yield path

    def _defines(self, path: str, test: str) -> bool:
        """Not so for a doctest, or for a plugin that makes a test of linting each file."""
        text = self.files.read(path)
        if not text or not lookalikes.can_tell(path):
            return False
        function = re.escape(test.partition("[")[0].rpartition("::")[2])
        if "::" in test and path.endswith(".py"):
            return bool(re.search(rf"def {function}\(", text))
        return not lookalikes.may_be_source(path, text)

    def _locks_of(self, card: Card, path: str) -> bool:
        for member, prefix in enumerate(self.files.prefixes):
            if any(map(rule.Locks(card, self.files.repos, member).covers, _below(prefix, [path]))):
                return True
        return False


def _with_tests(found: FoundLocks, prefix: str, tests: FoundTests) -> FoundLocks:
    paths = [prefix + path for path in (*sorted(tests.folders), *sorted(tests.others))]
    source = [prefix + path for path in sorted(tests.source)]
    inline = [_tests_inside(prefix + path) for path in sorted(tests.with_source)]
    return found._replace(
        test_paths=(*found.test_paths, *paths),
        source=(*found.source, *source),
        inline_tests=(*found.inline_tests, *inline),
    )


def _tests_inside(path: str) -> FilePart:
    if path.endswith(".py"):
        return FilePart(globs.escape(path), inline_tests.PYTHON)
    return FilePart(globs.escape(path), inline_tests.VITEST)


def _is_test_program(path: str, found: FoundLocks) -> bool:
    """Whether a file that a command names holds tests, as `tests/main.c` does."""
    is_script = path.endswith((".sh", ".bash")) or not names.is_code(path)
    return lies_in(path, found.test_paths) and not is_script


def _placed(patterns: Iterable[str], starts: set[str]) -> tuple[str, ...]:
    """A tool's patterns, for any folder. One that begins with `./` is for those it starts from."""
    placed = []
    for pattern in patterns:
        placed.append(globs.in_any_folder(pattern))
        if pattern.startswith("./"):
            placed += [globs.escape(folder) + pattern[1:] for folder in sorted(starts - {"."})]
    return tuple(dict.fromkeys(placed))


def _below(prefix: str, paths: Iterable[str]) -> set[str]:
    """The paths that lie in one repository, from its root."""
    inside = (path.removeprefix(prefix) for path in paths if path.startswith(prefix))
    return {path for path in inside if not path.startswith("../")}
