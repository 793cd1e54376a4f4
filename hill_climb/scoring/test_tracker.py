"""Follow every test through one evaluation: fixed, broken, hidden or flaky."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from hill_climb.core import outcomes, reasons
from hill_climb.core.card import Card
from hill_climb.core.outcomes import TestChanges, TestResults
from hill_climb.core.reasons import Reason
from hill_climb.core.records import BestSoFar
from hill_climb.scoring.check_results import check_key, flipped
from hill_climb.scoring.reading import about_tests, counted_outcome

if TYPE_CHECKING:
    from hill_climb.scoring.edit import Edit

ResultsByCommand = dict[str, TestResults]


class TestTracker:
    def __init__(self, card: Card, recorded: BestSoFar, fix: bool = False) -> None:
        self.card = card
        self.recorded = recorded
        self.fix = fix
        self.edit: Edit | None = None  # with it, tests are followed to their new names
        self.old: ResultsByCommand = dict(recorded.test_results)
        self.seen: ResultsByCommand = {}  # of the new tree
        self.flaky = set(recorded.flaky)
        self.flaky_at_tip = set(recorded.flaky)  # a loser's own flips excuse nothing later
        self.counting = {
            check_key(index)
            for index, behaviour in enumerate(recorded.behaviours)
            if behaviour.counts_tests
        }

    def notice_flips(
        self, first: ResultsByCommand, second: ResultsByCommand, at_tip: bool = False
    ) -> None:
        """Compare two runs of the same code."""
        self._mark_flaky(flipped(first, second), at_tip)

    def _mark_flaky(self, tests: set[str], at_tip: bool) -> None:
        self.flaky |= tests
        if at_tip:
            self.flaky_at_tip |= tests

    def replace_old(self, control: ResultsByCommand, new: ResultsByCommand) -> None:
        """Hold the new tree to a fresh run of the old one, in place of the record."""
        in_no_other_run = _names(control) - _names(self.recorded.test_results) - _names(new)
        self._mark_flaky(in_no_other_run, at_tip=True)  # their names change from run to run
        self.old |= control

    def forgive_vanished(self, control: ResultsByCommand) -> None:
        """Let go of the recorded tests that the old tree itself no longer runs."""
        for key in control.keys() & self.old.keys():
            self._mark_flaky(_ran(self.old[key]) - _ran(control[key]), at_tip=True)

    def newly_flaky(self) -> tuple[str, ...]:
        return self.flaky_among(self.seen, self.flaky.difference(self.recorded.flaky))

    def flaky_among(self, results: ResultsByCommand, flaky: set[str]) -> tuple[str, ...]:
        """Without the names that never come back, which would pile up."""
        if any(one.unnamed_passed for one in results.values()):
            return tuple(sorted(flaky))  # a flaky test that passes has no name there
        if not flaky:
            return ()
        return tuple(sorted(flaky & _names(results)))

    def recorded_count(self, tests: set[str]) -> int:
        """How much these tests add to the recorded score."""
        status = counted_outcome(self.card)
        counted = tests.difference(self.recorded.flaky)
        records = (self.recorded.test_results[key].tests for key in self.counting)
        return sum(record.get(test) == status for record in records for test in counted)

    def uncovered(self, new: ResultsByCommand) -> set[str]:
        """The tests that enter the count by starting to run. They count on both sides.

        So a gain that lets failing tests run is still a gain, and padding a locked suite is none.
        """
        if not self._counts_new_tests_on_both_sides():
            return set()
        status = counted_outcome(self.card)
        found: set[str] = set()
        for key in self.counting & new.keys():
            old = self.old[key]
            now = {test for test, had in new[key].tests.items() if had == status}
            if not old.unnamed_passed:
                found |= now - old.tests.keys()
            if status == "failed":
                found |= {test for test in now if old.tests.get(test) == "skipped"}
        return found - self.flaky

    def _counts_new_tests_on_both_sides(self) -> bool:
        if self.card.higher_is_better:
            return self.card.locks_tests
        return not self.fix

    def changes(self, new: ResultsByCommand) -> TestChanges:
        if self.edit:
            self._follow(new, self.edit)
        excused = self.flaky | self.uncovered(new)
        shared = [key for key in new if key in self.old]
        each = [outcomes.compare(self.old[key], new[key], excused) for key in shared]
        shrinkages = [changes.shrunk for changes in each]
        shrinkages += [self._renamed_away(self.old[key], new[key]) for key in shared]
        return TestChanges(
            _joined(changes.fixed for changes in each),
            _joined(changes.broken for changes in each),
            _joined(changes.hidden for changes in each),
            next(filter(None, shrinkages), None),
        )

    def _follow(self, new: ResultsByCommand, edit: "Edit") -> None:
        """Give the old tests the names that they have in the new tree."""
        from hill_climb.core import moved_tests

        for key in new.keys() & self.old.keys():
            old = self.old[key]
            gone = {test: had for test, had in old.tests.items() if test not in new[key].tests}
            come = {test: had for test, had in new[key].tests.items() if test not in old.tests}
            if not (gone and come):
                continue
            names = moved_tests.new_names(gone, come, edit.code)
            tests = {names.get(test, test): had for test, had in old.tests.items()}
            unreached = frozenset(names.get(test, test) for test in old.unreached)
            self.old[key] = old._replace(tests=tests, unreached=unreached)
            self.flaky |= {names[test] for test in self.flaky & names.keys()}

    def _renamed_away(self, old: TestResults, new: TestResults) -> str | None:
        """Tests whose names vary cannot be followed by name, so they are counted."""
        if not self.flaky:
            return None
        gone = self.flaky & _ran(old) - new.tests.keys()
        if not gone or new.unnamed_passed:
            return None
        missing = len(gone) - len(_ran(new) - old.tests.keys())
        if missing > 0:
            return f"{missing} fewer tests ran"
        return None

    def loss(self, new: ResultsByCommand) -> Reason | None:
        """Why these results cost the step, if they do."""
        changes = self.changes(new)
        return reasons.tests_lost(changes.broken, changes.hidden, changes.shrunk)

    def differing(self, first: ResultsByCommand, second: ResultsByCommand) -> list[str]:
        """The old tests that fare otherwise in one run than in the other."""
        return sorted((flipped(first, second) & _names(self.old)) - self.flaky)

    def only_flaky_fail(self, results: TestResults) -> bool:
        failed = outcomes.count(results, "failed")
        return failed > 0 and not outcomes.count(results, "failed", self.flaky)

    def only_relabelled(self, new: ResultsByCommand) -> bool:
        """Whether `(\\d+) failed` fell only because failures turned into errors or the like."""
        if self.card.higher_is_better:
            return False
        for index in range(len(self.card.check)):
            if not about_tests(self.card.pattern(index)) or check_key(index) not in new:
                return False
        before = sum(outcomes.count(self.old[key], "failed", self.flaky) for key in new)
        after = sum(outcomes.count(new[key], "failed", self.flaky) for key in new)
        return after >= before > 0


def _names(results: ResultsByCommand) -> set[str]:
    return {test for one in results.values() for test in one.tests}


def _ran(results: TestResults) -> set[str]:
    return {test for test, status in results.tests.items() if status != "skipped"}


def _joined(lists: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(test for tests in lists for test in tests))
