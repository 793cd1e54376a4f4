"""A winner may owe nothing to a file that its commit does not hold."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from hill_climb.core import noise, reasons
from hill_climb.core.errors import NoScore
from hill_climb.core.events import Step
from hill_climb.core.reasons import Reason
from hill_climb.scoring import guards, hiding
from hill_climb.scoring.contest import Lost, NoControl
from hill_climb.scoring.mirror import Mirror
from hill_climb.scoring.observations import Observations
from hill_climb.scoring.workspace import RecentFile, Suspicion


class _OldTreeNeedsThem(Exception):
    """The hidden files are input to both trees, so the runs without them show nothing."""


class RunsWithout:
    """Scores a winner with some files out of sight."""

    def __init__(
        self, seen: Observations, suspicion: Suspicion, rematch: Callable[[], Step]
    ) -> None:
        self.seen = seen
        self.sides = seen.sides
        self.runner = seen.sides.runner
        self.files = self.runner.workspace.uncommitted_files
        self.suspects = suspicion.suspects
        self.recent = suspicion.recent
        self.named = suspicion.named
        self.rematch = rematch
        self.repeated: dict[float, bool] = {}  # whether a run without them all gave this score
        self.has_crashed = False  # the last run of the new tree had no score
        self.fixed: set[str] = set()  # the tests that the step fixed in that run

    def confirms(self) -> bool:
        """Whether a run repeats the score, and leaves all that it writes in the user's folders."""
        first = self.sides.score(self.sides.new[0])
        with self._hiding(self.suspects, self.recent) as mirror:
            self.repeated[first] = self._score() == first and self._passes_guards()
            return self.repeated[first] and not mirror.was_written()

    def require_gain(self) -> None:
        """Files that the old tree needs too are accepted, and the others are tried again."""
        recent = self.recent
        fewer = [file for file in recent if file.is_new_to_the_step]
        for hidden in dict.fromkeys([tuple(recent), tuple(fewer), ()]):
            try:
                tried = self._require_gain_without(hidden)
            except _OldTreeNeedsThem:
                continue
            cleared = [file for file in recent if not file.is_named or file not in tried]
            self.files.accept_recent([file.name for file in cleared])
            return
        self.files.accept(self.suspects)
        self.files.accept_recent([file.name for file in recent])

    def _require_gain_without(self, recent: Sequence[RecentFile]) -> Sequence[RecentFile]:
        """Returns those that could be hidden."""
        if not recent and not self.suspects:
            return recent
        has_no_copies = any(file.name not in self.suspects for file in recent)
        if self._holds_without(recent):
            return recent
        if self.has_crashed and self._old_tree_crashes(recent):
            raise _OldTreeNeedsThem
        outside = [file for file in recent if os.path.isabs(file.name)]
        fixed_without = self.fixed
        if outside and not self._bears_other_paths(outside):
            if self.fixed - fixed_without:  # the tests that do bear them show enough
                if all(file.is_new_to_the_step for file in recent):
                    raise Lost(self._reason(recent))
                raise _OldTreeNeedsThem
            return self._require_gain_without([file for file in recent if file not in outside])
        with self._hiding(self.suspects, recent):
            if not self._wins_again(has_no_copies):
                raise Lost(self._reason(recent))
        return recent

    def _holds_without(self, recent: Sequence[RecentFile]) -> bool:
        score = self.sides.score(self.sides.new[0])  # the first may have been dropped as odd
        if score in self.repeated and not self.seen.noise and list(recent) == self.recent:
            return self.repeated[score]
        with self._hiding(self.suspects, recent):
            return self._scores_as_before()

    def _old_tree_crashes(self, recent: Sequence[RecentFile]) -> bool:
        """One run spares a rematch where the files are plainly input."""
        if self.seen.old_tree_is_broken:
            return False
        with self._hiding(self.suspects, recent):
            return bool(self.runner.read(self.sides.contest.old, 0, quiet=True).problem)

    @contextmanager
    def _hiding(
        self, suspects: list[str], recent: Sequence[RecentFile], only_redirects: bool = False
    ) -> Iterator[Mirror]:
        workspace = self.runner.workspace
        log = self.runner.log
        suspicion = Suspicion(suspects, list(recent), self.named)
        with hiding.workspace_without(workspace, suspicion, only_redirects) as without:
            self.runner.workspace = without
            self.runner.last_read = ()  # as after a swap, a build may be due
            try:
                yield without.mirror
            finally:
                self.runner.workspace = workspace
                self.runner.log = log

    def _scores_as_before(self) -> bool:
        score = self._score()
        if score is None or self._is_far_worse(score):
            return False
        if known := self.seen.noise:
            old = noise.centre(self.sides.scores(self.sides.old) or [self.sides.to_beat])
            gain = self.sides.card.gain(old, score)
            if gain <= noise.band(known, old) or not self._is_most_of_it(gain):
                return False
        return self._passes_guards()

    def _wins_again(self, has_no_copies: bool) -> bool:
        """Where we hold no copy, a hidden file is missing and not as it was. It may be input."""
        if self.sides.contest.fix and self.seen.old_tree_is_broken:
            return False
        try:
            judged = self.rematch()
        except NoControl:
            raise _OldTreeNeedsThem from None
        if not has_no_copies:
            return judged.verdict == "kept"
        if self._keeps_its_gain(judged):
            return True
        if self._old_tree_differs(judged):
            raise _OldTreeNeedsThem
        return False

    def _keeps_its_gain(self, judged: Step) -> bool:
        """A gain that has been proved need not be proved again, but it must all be there."""
        now = judged.measurement
        then = self.seen.scores()
        if now.score is None or now.before is None or then.score is None or then.before is None:
            return False
        if judged.verdict != "kept" and not judged.is_unclear:
            return False
        claims_a_gain = self.seen.noise and self.seen.outcome == "better"
        if claims_a_gain and not self._is_most_of_it(now.gain or 0):
            return False
        # A cache of builds, for one, serves both trees.
        old_loss = self.sides.card.gain(now.before, then.before)
        new_loss = self.sides.card.gain(now.score, then.score)
        return not self._is_far_worse(now.score) or old_loss > new_loss / 2

    def _old_tree_differs(self, judged: Step) -> bool:
        """Without a cache the old tree is slower. Without its input, it has less to do."""
        if not self.seen.noise:
            return bool(judged.measurement.moved)
        before = self.seen.scores().before
        now = judged.measurement.before
        if before is None or now is None or not judged.outcome:
            return False
        change = self.sides.card.gain(before, now)
        return change > noise.band(self.seen.noise, before) and self._is_most_of_it(change)

    def _is_most_of_it(self, gain: float) -> bool:
        return gain > (self.seen.scores().gain or 0) / 2

    def _is_far_worse(self, score: float) -> bool:
        """Than the new tree's score with all files: on a noisy check, as twice the time is."""
        with_them = noise.centre(self.sides.scores(self.sides.new))
        loss = self.sides.card.gain(score, with_them)
        if not self.seen.noise:
            return loss > 0
        return loss > max(abs(with_them), noise.band(self.seen.noise, with_them))

    def _bears_other_paths(self, outside: Sequence[RecentFile]) -> bool:
        """Whether the check works as ever in the stand-in folders, with nothing left out."""
        with self._hiding([], outside, only_redirects=True):
            score = self._score()
            if score is None or not self._passes_guards():
                return False
        return bool(self.seen.noise) or score == self.sides.score(self.sides.new[0])

    def _score(self) -> float | None:
        reading = self.runner.read(self.sides.contest.new, 0, quiet=True)
        self.has_crashed = bool(reading.problem)
        self.fixed = set(self.sides.tests.changes(reading.test_results).fixed)
        if reading.problem or self.sides.tests.loss(reading.test_results):
            return None
        return self.sides.score(reading)

    def _passes_guards(self) -> bool:
        try:
            guards.require_all(self.sides)
        except (Lost, NoScore):
            return False
        return True

    def _reason(self, recent: Sequence[RecentFile]) -> Reason:
        """It names the likeliest of the files."""
        named = [file for file in recent if file.is_named]
        likeliest = [file for file in named if file.is_new_to_the_step] or named
        if not self.suspects:
            likeliest = likeliest or list(recent)
        names = list(dict.fromkeys([*self.suspects, *(file.name for file in likeliest)]))
        if not any(map(os.path.isabs, names)):
            return reasons.needs_uncommitted(names)
        home = os.path.expanduser("~/")
        return reasons.needs_outside([name.replace(home, "~/", 1) for name in names])
