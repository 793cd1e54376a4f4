"""What a reader is given and what it returns. CONTRIBUTING.md says how to add one."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from hill_climb.core.card import Direction
from hill_climb.core.shape import Shape
from hill_climb.core.tuples import NamedTuple
from hill_climb.readers.printed import PrintedLines

if TYPE_CHECKING:
    from hill_climb.core.coverage import CoverageReport
    from hill_climb.core.suppressions import Suppression
    from hill_climb.readers.tests.suite_run import SuiteRun


class Invocation(NamedTuple):
    """A shell command that is about to run."""

    command: str
    env: Mapping[str, str]
    root: Path  # where it runs
    folder: Path  # this run's own, outside the work tree, for probes and reports
    metric: str = ""  # the card's --metric
    mounted_from: Path | None = None  # the folder that a sandbox shows at the root

    @property
    def on_disk(self) -> Path:
        """Where we find the files that the command sees at the root."""
        return self.mounted_from or self.root


class CommandOutput(NamedTuple):
    """What a command left behind, and what the card and the baseline say about reading it."""

    invocation: Invocation  # as the user wrote it, before any reader prepared it
    stdout: Path
    stderr: Path
    printed: PrintedLines  # both streams, to search by line
    pattern: str | None = None  # the card's --score
    shape: Shape | None = None  # the baseline's score line
    coverage_reports: tuple[str, ...] | None = None  # those that the baseline found


class Metric(NamedTuple):
    name: str  # the same in every run, and unique within one
    value: float
    unit: str = ""
    direction: Direction | None = None  # None if only the user knows
    is_count: bool = False  # so 0 is a value like any other
    column: str = ""  # which of a benchmark's numbers it is


class LintFinding(NamedTuple):
    """One thing that a linter reports."""

    file: str  # relative to the root
    rule: str
    message: str
    line: int = 0  # 0 if unknown. Only for pointing at it: a finding stays the same as code moves


class ToolResult(NamedTuple):
    """What one reader found in one run."""

    metrics: tuple[Metric, ...] = ()  # those to score, by their geometric mean
    findings: tuple[LintFinding, ...] = ()  # a linter's; their number is the score
    blockers: tuple[str, ...] = ()  # files and crates whose errors keep a linter from going on
    suites: tuple["SuiteRun", ...] = ()
    coverage: "tuple[CoverageReport, ...]" = ()
    side_metrics: Mapping[str, float] = {}  # recorded and open to --limit, but not scored
    feedback: tuple[str, ...] = ()  # lines for whoever takes the next step
    shape: Shape | None = None  # of the score line, if the score is a line of plain output
    unchosen: str = ""  # if --metric or --score picks nothing here, what there is to pick


def _unchanged(invocation: Invocation) -> Invocation:
    return invocation


class Reader(NamedTuple):
    """All that Hill Climb knows about one tool."""

    # Returns None if the tool did not run. Raises NoScore if it ran and cannot be trusted.
    read: Callable[[CommandOutput], ToolResult | None]
    # Asks the tool for machine-readable output. Any other command must go on working as it did.
    prepare: Callable[[Invocation], Invocation] = _unchanged
    # A pattern for a whole line, of 9 characters or more, that only this tool prints.
    # If it is given, `read` is called only when there is such a line.
    sign: str = ""
    # A glob of the reports in the run's folder. One of them serves as a sign too.
    reports: str = ""
    # Patterns for the lines with which the tool may end, and whose numbers are not a score.
    closing_lines: tuple[str, ...] = ()
    # A pattern for the words that start the tool, without their folders. By default, its name.
    command: str = ""
    # What is locked, as globs (core/globs.py) that match in any folder unless they begin with `./`:
    # the files that it collects tests from, to which a step may add; whole files of settings, to
    # which it may not; and (file, dotted table) for the tool's part of a shared file.
    tests: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    settings: tuple[tuple[str, str], ...] = ()
    # The comments that make the tool look away. If there are any, a step gains nothing by them,
    # by `files`, by `ignore_files` (which stay unlocked), or by a script or a table with a
    # `mention`, a pattern for the tool's name.
    suppressions: tuple["Suppression", ...] = ()
    ignore_files: tuple[str, ...] = ()
    mention: str = ""
    # Whether its cache knows a file by its size and its time in whole seconds.
    has_coarse_cache: bool = False
