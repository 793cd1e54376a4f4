"""What people call tests, benchmarks and what those use. Each pattern is for one whole name."""

import os
import re

_CODE = r".*\.(?:py|[cm]?[jt]sx?|rb|go|rs|c|cc|cpp|h|hpp|sh|bash|pl|php|lua|jl|[rR]|java|kt|exs?)"
_TEST_WORD = r"(?i)(?:.*[-_.:])?(?:run|unit|self)?(?:tests?|specs?)(?:[-_.:\d].*)?"
_BENCHMARK_WORD = r"(?i)(?:.*[-_.:])?(?:micro|run)?(?:bench(?:es|marks?)?|perf)(?:[-_.:\d].*)?"
_CHECKING_WORD = r"(?i)(?:.*[-_.:])?(?:checks?|lint|verify|typecheck)(?:[-_.:\d].*)?"
_TEST_FOLDER = (
    r"(?i)tests?|specs?|testing|test_?suite|(?:\w+[-_]|unit)tests|e2e|qa|checks|t"
    r"|unit|integration|acceptance|regression"
)
_BENCHMARK_FOLDER = r"(?i)bench(?:es|marks?)?"
_HELPER = (
    r"(?i)_?(?:tests?|testing|spec)[-_.]?"
    r"(?:utils?|helpers?|support|common|base|lib|setup|fixtures?|data|cases?)|setup[-_]?tests?"
    r"|__fixtures__"
)
_POSSIBLE_HELPER = r"(?i)helpers?|assert(?:s|ions?)|matchers|testing|support"
_FIXTURE = r"(?i)fixtures?|golden|snapshots|cassettes|expected(?:[-_.].*)?|.*\.(?:golden|expected)"
_EVALUATOR = (
    r"(?i)(?:run[-_]?)?(?:eval(?:uat(?:e|or|ion))?(?:[-_]\w+)?|scorer?|grader?|verif(?:y|ier)"
    r"|validate|check|measure|judge)\.\w+"
)
_CASES = r"(?:test[-_]?)?cases|expected|golden|vectors|(?:ground_?)?truth|inputs?"
_WORKLOAD = r"data(?:sets?)?|corpus|workloads?|samples?|labels|test|val(?:id(?:ation)?)?|holdout"
_RESULT_ENDING = r".*\.(?:out|ans)"
_DATA_FILE = (
    r"(?i)[^.]+|.*\.(?:jsonl?|txt|[ct]sv|ya?ml|toml|xml|in|out|ans|dat|bin|np[yz]|parquet|gz|zip"
    r"|log|png|jpe?g|wav)"
)
_WORK = (
    r"(?i).*(?:solution|submission|answer|config|setting|param|prompt|model|weight|rule|schema"
    r"|predict|result).*"
)
MANIFESTS = frozenset(
    ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "go.mod", "Gemfile", "pom.xml")
)


def is_code(path: str) -> bool:
    return _matches(_CODE, path)


def says_test(path: str) -> bool:
    return _matches(_TEST_WORD, path)


def says_benchmark(path: str) -> bool:
    return _matches(_BENCHMARK_WORD, path)


def says_check(path: str) -> bool:
    return _matches(_CHECKING_WORD, path)


def says_evaluator(path: str) -> bool:
    return _matches(_EVALUATOR, path)


def may_name_a_feature(path: str) -> bool:
    return _matches(r"(?:eval|validate|verify|check)\.\w+", path)


def says_cases(path: str) -> bool:
    return _matches(rf"(?i)(?:.*[-_.])?(?:{_CASES})(?:[-_.\d].*)?|{_RESULT_ENDING}", path)


def says_input(path: str) -> bool:
    return says_cases(path) or _matches(rf"(?i)(?:.*[-_.])?(?:{_WORKLOAD})(?:[-_.\d].*)?", path)


def may_be_input(path: str) -> bool:
    """Whether a file is data, and is not named like a result of the work."""
    return _matches(_DATA_FILE, path) and not _matches(_WORK, path)


def may_be_test_folder(path: str) -> bool:
    return _matches(_TEST_FOLDER, path)


def is_benchmark_folder(path: str) -> bool:
    return _matches(_BENCHMARK_FOLDER, path)


def is_helper(path: str) -> bool:
    might_be = "test" in path.lower() or "spec" in path or "fixture" in path  # asked of every file
    return might_be and _matches(_HELPER, os.path.splitext(path)[0])


def may_be_helper(path: str) -> bool:
    return _matches(_POSSIBLE_HELPER, os.path.splitext(path)[0])


def may_be_fixture(path: str) -> bool:
    return _matches(_FIXTURE, path)


def _matches(pattern: str, path: str) -> bool:
    return bool(re.fullmatch(pattern, path.rpartition("/")[2]))
