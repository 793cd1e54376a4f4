"""What the baseline showed about a command, to which every later run of it is held."""

from hill_climb.core.card import Direction
from hill_climb.core.shape import Shape
from hill_climb.core.tuples import NamedTuple


class ScriptEnding(NamedTuple):
    """How one of the check's scripts ended. It holds while the script is unchanged."""

    script: str
    checksum: str
    ended_by: str
    score_author: str = ""  # the script or the locked file that printed the score, if one did


class CheckPhrase(NamedTuple):
    """Words that a file of the check prints. They are due while that file still prints them."""

    file: str
    phrase: str


class Completion(NamedTuple):
    """What showed, in every baseline run, that a check had run to its end."""

    scripts: tuple[ScriptEnding, ...] = ()
    phrases: tuple[CheckPhrase, ...] = ()  # the last few that it prints whatever happens
    occasional: tuple[str, ...] = ()  # those that it printed under some condition
    score_phrase: CheckPhrase | None = None  # of score lines that only a locked file prints
    prints_at_exit: tuple[str, ...] | None = None  # those files, if `tail` picks a bare score
    result_line: str | None = None  # the words of the line that closed a timed check's stdout
    result_checksum: int = 0  # of that whole line
    earlier_lines: tuple[int, ...] = ()  # checksums of the words of the lines before it


class BaselineBehaviour(NamedTuple):
    """How a command behaved at the baseline. A run that behaves otherwise is not trusted."""

    # Where its score comes from: "time", another meter, "line", "pattern" or a family of readers.
    source: str
    unit: str = ""
    statuses: tuple[int, ...] = ()  # of each stage of its last pipeline
    troubles: tuple[str, ...] = ()  # alarming things that it printed even then
    shape: Shape | None = None
    readers: tuple[str, ...] = ()  # those of a family of tools that give the score
    scored_units: dict[str, str] = {}  # of each metric that those readers gave
    columns: tuple[str, ...] = ()  # of the benchmarks, which of their numbers are scored
    coverage_reports: tuple[str, ...] = ()  # globs of the files from which coverage is read
    direction: Direction | None = None  # in which those readers' score improves, if they know
    exits_with_count: bool = False  # whether its exit status is its number of failures
    programs: tuple[str, ...] = ()  # those that it names, and that the shell could find
    completion: Completion = Completion()
    slow_meters: tuple[str, ...] = ()  # those that measure it, as it lacks their metric itself
    linters: tuple[str, ...] = ()  # whose findings are the score, or what the printed score counts

    @property
    def counts_tests(self) -> bool:
        return self.source == "tests"

    @property
    def counts_findings(self) -> bool:
        return self.source == "findings"

    @property
    def prints_score(self) -> bool:
        return self.source in ("line", "pattern")
