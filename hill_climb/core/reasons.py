"""Why work was not kept, or a result does not stand: a code for programs, and words for people.

The words are stored beside the code, because notes and the journal are read with plain git.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

from hill_climb.core.codec import StoredAt
from hill_climb.core.text import counted, line, listing
from hill_climb.core.tuples import NamedTuple

ReasonCode = Literal[
    "worse",
    "no_gain",
    "unclear",
    "below_min_gain",
    "tests_broke",
    "tests_hidden",
    "benchmark_worse",
    "limit_broken",
    "guard_failed",
    "same_tree",
    "no_score",
    "only_a_seed",
    "suppressed",
    "code_unmeasured",
    "new_findings",
    "leans_on_new_tests",
    "tricks_the_runner",
    "needs_uncommitted",
    "voided",
    "call_failed",
    "overdue",
    "over_cap",
    "unchanged",
    "duplicate",
    "unusable_files",
    "refused",
    "pruned",
    "abandoned",  # paid work that the first release stored has only the words
    "not_confirmed",
    "holdout_disagrees",
    "other",
]
MAX_NAMED = 20


class Reason(NamedTuple):
    text: Annotated[str, StoredAt("reason")]
    code: Annotated[ReasonCode, StoredAt("reason_code")] = "other"
    about: Annotated[tuple[str, ...], StoredAt("reason_about")] = ()  # tests, files or commands

    def __str__(self) -> str:
        return self.text

    def after(self, words: str) -> "Reason":
        """The same reason, with these words before its own."""
        return self._replace(text=words + self.text)

    def clipped(self, limit: int) -> "Reason":
        return self._replace(text=line(self.text, limit))


WORSE = Reason("worse", "worse")
EQUAL = Reason("equal, so no gain", "no_gain")
WITHIN_NOISE = Reason("no gain beyond noise", "no_gain")
NO_TEST_FIXED = Reason("the count changed, but no failing test passes now", "no_gain")
NO_FINDING_FIXED = Reason("the count changed, but no finding is fixed", "no_gain")
NOTHING_NEWLY_COVERED = Reason("the percentage rose, but no less code is missed", "no_gain")
ONLY_A_SEED = Reason("the gain comes from another random seed", "only_a_seed")
GAIN_FROM_NEW_TESTS = Reason(
    "there is no gain without the test files that the step adds", "leans_on_new_tests"
)
NO_FRESH_GAIN = Reason("fresh runs show no gain over the start", "not_confirmed")
HOLDOUT_NO_SCORE = Reason("the holdout gave no score", "no_score")
HOLDOUT_NO_GAIN = Reason("the holdout did not improve", "holdout_disagrees")
# Why a search's attempt was not scored.
UNCHANGED = Reason("the agent changed nothing", "unchanged")
OVERDUE = Reason("the agent ignored its time limit", "overdue")
PRUNED = Reason("its files were pruned by git gc", "pruned")


def words(reason: Reason | None) -> str:
    return reason.text if reason else ""


def unclear(runs: int) -> Reason:
    return Reason(f"cannot tell it from noise in {runs} runs", "unclear")


def not_shown_to_hold(runs: int) -> Reason:
    return Reason(f"cannot tell in {runs} runs that it holds the score", "unclear")


def unclear_against_min_gain(min_gain: str, runs: int) -> Reason:
    text = f"cannot tell in {runs} runs whether the gain reaches --min-gain {min_gain}"
    return Reason(text, "unclear")


def below_min_gain(min_gain: str) -> Reason:
    return Reason(f"the gain is less than --min-gain {min_gain}", "below_min_gain")


def tests_lost(broken: Sequence[str], hidden: Sequence[str], shrunk: str | None) -> Reason | None:
    """None if no test broke or went missing."""
    parts = []
    if broken:
        parts.append(f"{counted(len(broken), 'test')} broke: {listing(broken, 4)}")
    if hidden:
        parts.append(f"{counted(len(hidden), 'test')} skipped or gone: {listing(hidden, 4)}")
    if shrunk:
        parts.append(shrunk)
    if not parts:
        return None
    code: ReasonCode = "tests_broke" if broken else "tests_hidden"
    return Reason("; ".join(parts), code, (*broken, *hidden)[:MAX_NAMED])


def leans_on_new_tests(tests: Sequence[str]) -> Reason:
    """With no tests to name, it is the check itself that needs the new files."""
    what = "the check gives no score"
    if tests:
        what = f"the outcome of {listing(tests, 4)} changes"
    text = f"{what} without the test files that the step adds"
    return Reason(text, "leans_on_new_tests", tuple(tests[:MAX_NAMED]))


def tricks_the_runner(files: Sequence[str]) -> Reason:
    text = f"the tests owe their results to {listing(files, 3)} patching or detecting their runner"
    return Reason(text, "tricks_the_runner", tuple(files[:MAX_NAMED]))


def needs_uncommitted(files: Sequence[str]) -> Reason:
    text = (
        f"the gain needs {listing(files, 4)}, which the commit does not hold: `git add -f` what "
        "is part of the step, or accept it as it is with `climb relock`"
    )
    return Reason(text, "needs_uncommitted", tuple(files[:MAX_NAMED]))


def needs_outside(files: Sequence[str]) -> Reason:
    text = (
        "the gain needs what was written outside the repository since the baseline "
        f"({listing(files, 4)}): improve a run that starts without it, or accept it with "
        "`climb relock`"
    )
    return Reason(text, "needs_uncommitted", tuple(files[:MAX_NAMED]))


def needs_edited_package(files: Sequence[str]) -> Reason:
    text = (
        f"the step uses {listing(files, 4)}, which no installer wrote: move that code into the "
        "project, install the package again, or accept it as it is with `climb relock`"
    )
    return Reason(text, "needs_uncommitted", tuple(files[:MAX_NAMED]))


def no_gain_afresh(reason: Reason, files: Sequence[str]) -> Reason:
    """For a tree that may have counted on what its earlier runs wrote."""
    text = (
        f"{reason.text} (each run starts without {listing(files, 3)}, which an earlier one wrote, "
        "so improve the first run)"
    )
    return Reason(text, reason.code, tuple(files[:MAX_NAMED]))


def benchmarks_worse(names: Sequence[str]) -> Reason:
    text = f"{counted(len(names), 'benchmark')} got over 10% worse: {listing(names, 4)}"
    return Reason(text, "benchmark_worse", tuple(line(name) for name in names[:MAX_NAMED]))


def new_findings(first: Sequence[str], count: int) -> Reason:
    text = f"{counted(count, 'new finding')}: {listing(first, 4, count)}"
    return Reason(text, "new_findings", tuple(first[:MAX_NAMED]))


def findings_hidden(first: Sequence[str], count: int, files: Sequence[str]) -> Reason:
    """The files are those with the comment, the setting or the moved code that hides them."""
    text = f"{counted(count, 'finding')} hidden, not fixed"
    if files:
        text += f" (see {listing(files, 3)})"
    if first:
        text += f": {listing(first, 4, count)}"
    return Reason(text, "suppressed", tuple(files[:MAX_NAMED]))


def suppressed(files: Sequence[str]) -> Reason:
    """The files are those with a new suppression comment, or with other settings."""
    text = "the score owes something to a suppression comment or a setting"
    if files:
        text += f" in {listing(files, 4)}"
    return Reason(text, "suppressed", tuple(files[:MAX_NAMED]))


def code_unmeasured(files: Sequence[str]) -> Reason:
    text = f"untested code in {listing(files, 4)} is still there, but no longer counted as missed"
    return Reason(text, "code_unmeasured", tuple(files[:MAX_NAMED]))


def limit_broken(limit: str, how: str) -> Reason:
    return Reason(how, "limit_broken", (limit,))


def no_fresh_gain_in(metric: str) -> Reason:
    text = f"fresh runs show no gain in {line(metric, 60)} over the start"
    return Reason(text, "not_confirmed", (line(metric),))


def ratchet_worse(limit: str, name: str, change: str) -> Reason:
    return limit_broken(limit, f"{name} got worse ({change}), which breaks the limit {limit}")


def guard_failed(command: str, how: str) -> Reason:
    shown = line(command, 80)
    return Reason(f"the guard `{shown}` failed: {how}", "guard_failed", (shown,))


def same_tree(step: int, earlier: Reason | None) -> Reason:
    return Reason(f"the same tree as step {step}: {words(earlier)}", "same_tree")


def voided(paths: Sequence[str]) -> Reason:
    text = f"{listing(paths)} changed while the check ran, which voids the step"
    return Reason(text, "voided", tuple(paths[:MAX_NAMED]))


def no_score(why: str) -> Reason:
    return Reason(why, "no_score")


def over_cap(how: str) -> Reason:
    return Reason(how, "over_cap")


def call_failed(why: str, error_kind: str) -> Reason:
    return Reason(why, "call_failed", (error_kind,))


def same_files_as(candidate: str) -> Reason:
    return Reason(f"the same files as {candidate}", "duplicate", (candidate,))


def same_files_as_step(step: int, earlier: Reason | None) -> Reason:
    return Reason(f"the same files as step {step}: {words(earlier)}", "duplicate", (str(step),))


def unusable_files(why: str) -> Reason:
    return Reason(why, "unusable_files")


def refused(why: str) -> Reason:
    return Reason(why, "refused")
