"""The checks that a gain is the step's own, and is all in what gets committed."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING

from hill_climb.core import bounds, file_kinds, reasons
from hill_climb.core.card import Card
from hill_climb.core.events import Step
from hill_climb.core.moved_code import EditedFile
from hill_climb.core.reasons import Reason
from hill_climb.core.records import BestSoFar, Ids
from hill_climb.readers import registry
from hill_climb.readers.contract import Reader
from hill_climb.scoring import control, guards, limits
from hill_climb.scoring.check_results import Reading
from hill_climb.scoring.contest import Contest, Judgement, Lost
from hill_climb.scoring.edit import Edit
from hill_climb.scoring.observations import Observations
from hill_climb.scoring.workspace import Suspicion, Workspace

if TYPE_CHECKING:
    from hill_climb.scoring.uncommitted import RunsWithout

_NODE_ENDINGS = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")

Evaluate = Callable[[Card, Workspace, BestSoFar, Contest], Judgement]


class OwnMerit:
    """Its checks raise Lost. Some hold a rematch, with a part of the step taken back."""

    def __init__(self, seen: Observations, evaluate: Evaluate) -> None:
        self.seen = seen
        self.sides = seen.sides
        self.runner = seen.sides.runner
        self.contest = seen.sides.contest
        self.card = seen.card
        self.recorded = seen.recorded
        self.tests = seen.tests
        self.evaluate = evaluate
        self.is_confirmed = False  # one of its runs has repeated the new tree's first

    def require(self) -> None:
        """The step may owe nothing to an exit, a seed, a suppression, new tests or their runner."""
        if any(file_kinds.is_source(file.path) for file in self.sides.edit.files):
            from hill_climb.scoring.completion import by_variant

            by_variant.require_no_early_exit(self.sides)
        if any(file.path.endswith(_NODE_ENDINGS) for file in self.sides.edit.files):
            from hill_climb.scoring.completion import unreached

            unreached.require_none(self.sides)
        if any(map(_may_turn_off_assertions, self.sides.edit.files)):
            from hill_climb.scoring.completion import assertions

            assertions.require_still_on(self.sides)
        if self.contest.with_old_seeds not in ((), self.contest.new):
            self._require_gain_with_old_seeds()
        self._require_nothing_hidden()
        if self.contest.without_new_tests not in ((), self.contest.new):
            self._require_same_without_new_tests()
        if self.tests.old and self.contest.without_new_tests and not self.card.unlock:
            self._require_same_without_tricks()

    def confirms(self) -> bool:
        """Whether a run that is owed anyway has repeated an exact score, as the last would have."""
        if self.card.limit or self.card.runs > control.RUNS_TO_CONFIRM:
            return False
        if self.contest.is_rematch or not self._runs_without:
            return self.is_confirmed
        # If those files move the score, a run without them may match a lucky one by chance.
        if self.contest.has_drifted or self.sides.moved_from is not None:
            return self.is_confirmed
        if self.runner.workspace.disturbed():
            return False
        return self._runs_without.confirms() or self.is_confirmed

    @cached_property
    def _runs_without(self) -> "RunsWithout | None":
        """None if there is no file that the winner has to do without."""
        files = self.runner.workspace.uncommitted_files
        suspects = files.suspects(self.contest.old, self.contest.new)
        recent = files.recent(self.card, self.sides.edit)
        if not suspects and not recent:
            return None
        from hill_climb.scoring.uncommitted import RunsWithout

        named = files.named_outside(self.card, self.sides.edit)
        return RunsWithout(self.seen, Suspicion(suspects, recent, named), self._rematch)

    def require_nothing_uncommitted(self) -> None:
        workspace = self.runner.workspace
        if self.contest.is_rematch:
            return
        if by_hand := workspace.uncommitted_files.made_by_hand(self.sides.edit):
            raise Lost(reasons.needs_edited_package(by_hand))
        rewritten = workspace.uncommitted_files.rewritten()
        if not (rewritten or self._runs_without) or workspace.disturbed():
            return
        if rewritten:
            from hill_climb.scoring import passing_edits

            is_exact = not self.seen.noise
            self.seen.passing_edits = passing_edits.among(self.sides, rewritten, is_exact)
        if self._runs_without and not self.seen.passing_edits:
            self._runs_without.require_gain()

    def _rematch(self) -> Step:
        """The same contest again, now that the uncommitted files are different."""
        contest = self.contest
        rematch = Contest(contest.old, contest.new, fix=contest.fix, stale=True, is_rematch=True)
        rematch = rematch._replace(follows_tests=contest.follows_tests)
        card = self.card._replace(runs=0)
        judged = self.evaluate(card, self.runner.workspace, self.seen.old_best(), rematch).event
        self.runner.runs += judged.measurement.runs
        return judged

    def _require_gain_with_old_seeds(self) -> None:
        """A test may ask for repeatable results, and then a seed where there was none is a fix."""
        counts_tests = all(each.counts_tests for each in self.recorded.behaviours)
        if counts_tests and not self._swaps_a_seed():
            return
        trees = self.contest.with_old_seeds
        # Code that cannot run with its seeds taken back shows nothing about them.
        self._require_gain_of(trees, reasons.ONLY_A_SEED, may_break=True)

    def _swaps_a_seed(self) -> bool:
        from hill_climb.core import seed_edits, seed_names

        edit = self.sides.edit
        if any(seed_edits.swaps_a_seed(file.old or b"", file.new or b"") for file in edit.files):
            return True
        files = Edit(edit.repos, self.contest.with_old_seeds, edit.new).files
        return any(seed_names.changed_numbers(file.old or b"", file.new or b"") for file in files)

    def _require_nothing_hidden(self) -> None:
        linters: list[Reader] = []
        readers: list[Reader] = []
        for behaviour in self.recorded.behaviours:
            chosen = registry.chosen(behaviour).values()
            if behaviour.linters:
                linters += chosen
            else:
                readers += [each for each in chosen if each.suppressions]
        if tracker := self.sides.findings:
            from hill_climb.scoring import hidden_findings

            hidden_findings.require_none(self.sides, tracker, linters)
        if self._is_for_coverage():
            from hill_climb.scoring import coverage_rule

            coverage_rule.require_real_gain(self.sides)
        if readers:
            from hill_climb.scoring import suppression

            suppression.require_nothing_hidden(self.sides, readers)

    def _require_same_without_new_tests(self) -> None:
        """Where no runner names the tests, an old file that has grown may have changed any."""
        trees = self.contest.without_new_tests
        added = Edit(self.runner.workspace.repos, trees, self.contest.new).files
        has_grown = any(file.old is not None for file in added)
        with_them = self.sides.new[0].test_results
        if with_them:
            without = self.runner.read(trees, 0, quiet=True)
            if without.problem:
                raise Lost(reasons.leans_on_new_tests([]))
            differing = self.tests.differing(with_them, without.test_results)
            if differing:
                self.sides.score_new()  # so that a flaky test shows itself
            if differing := sorted(set(differing) - self.tests.flaky):
                raise Lost(reasons.leans_on_new_tests(differing))
            self.is_confirmed = self._repeats(without)
        elif self.sides.new[0].benchmarks or (has_grown and not self._is_for_coverage()):
            self._require_gain_of(trees, reasons.GAIN_FROM_NEW_TESTS)
        guards.require_again(self.sides, trees, only_with_tests=not has_grown)

    def _require_same_without_tricks(self) -> None:
        from hill_climb.scoring import runner_tricks, transforms

        edit = Edit(self.runner.workspace.repos, self.contest.old, self.contest.without_new_tests)
        contents = runner_tricks.taken_back(self.card, edit) | transforms.taken_back(edit)
        if not contents:
            return
        trees = edit.variant(edit.new, contents)
        reason = reasons.tricks_the_runner(sorted(contents))
        if with_them := self.sides.new[0].test_results:
            without = self.runner.read(trees, 0, quiet=True)
            if without.problem or self.tests.differing(with_them, without.test_results):
                raise Lost(reason)
        try:
            guards.require_again(self.sides, trees, only_with_tests=True)
        except Lost:
            raise Lost(reason) from None
        self.is_confirmed = False  # the winner has to run last

    def _repeats(self, without: Reading) -> bool:
        """Whether the run without the new tests shows all that the gain rests on."""
        first = self.sides.new[0]
        if self.tests.newly_flaky():
            return False
        if all(each.counts_tests for each in self.recorded.behaviours):
            return self.tests.changes(without.test_results) == self.tests.changes(
                first.test_results
            )
        return self.sides.score(without) == self.sides.score(first)

    def _is_for_coverage(self) -> bool:
        return any(each.source == registry.COVERAGE for each in self.recorded.behaviours)

    def _require_gain_of(self, trees: Ids, otherwise: Reason, may_break: bool = False) -> None:
        """The step, with a part of it taken back, has to gain too."""
        contest = self.contest
        score_gains = control.outcome(self.sides, self.sides.to_beat) == "better"
        ratchet_gains = not contest.fix and limits.may_gain(self.sides)
        if not (self.seen.noise or score_gains or ratchet_gains):
            return
        if trees == contest.old:
            raise Lost(otherwise)
        rematch = Contest(contest.old, trees, fix=contest.fix, confirm=False)
        card = self.card._replace(guard=(), limit=tuple(filter(bounds.is_ratchet, self.card.limit)))
        judged = self.evaluate(card, self.runner.workspace, self.seen.old_best(), rematch).event
        self.runner.runs += judged.measurement.runs
        if judged.verdict == "broke" and may_break:
            return
        if judged.verdict != "kept":
            raise Lost(otherwise)


def _may_turn_off_assertions(file: EditedFile) -> bool:
    """CMake's types of build for a release define NDEBUG too."""
    words = [b"NDEBUG"]
    if file.path.endswith(("CMakeLists.txt", ".cmake", "akefile", ".sh")):
        words += [b"Release", b"RelWithDebInfo", b"MinSizeRel"]
    return any((file.new or b"").count(word) > (file.old or b"").count(word) for word in words)
