"""Run a card's commands in a workspace: the checks side by side, a guard, the holdout."""

import os
import re
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from hill_climb.core.behaviour import BaselineBehaviour, Completion
from hill_climb.core.card import Card
from hill_climb.core.errors import NoScore
from hill_climb.core.records import BestSoFar, Ids
from hill_climb.core.text import line
from hill_climb.readers import registry
from hill_climb.scoring import check_logs, command, editable, reading, score_source, shell
from hill_climb.scoring.check_results import (
    Reading,
    benchmarks_of,
    check_key,
    guard_key,
    metrics_of,
)
from hill_climb.scoring.command import CommandPlan
from hill_climb.scoring.meters import registry as meters
from hill_climb.scoring.reading import CommandRun, Part
from hill_climb.scoring.workspace import Workspace

BUILD_TOOLS = (
    r"(?<![\w.-])(?:[cg]?make|ninja|meson|bazel|cargo|go|zig|swift|dotnet|gradlew?|mvnw?|sbt"
    r"|stack|cabal|dune)\s"
)

# Told of the trees and the number of each run. A guard and the holdout have the number 0.
OnRun = Callable[[Ids, int], None]


class CheckRunner:
    """Runs one card's commands. Without `best_so_far`, its first reading settles how to read."""

    def __init__(
        self, card: Card, workspace: Workspace, best_so_far: BestSoFar | None = None
    ) -> None:
        self.card = card
        self.workspace = workspace
        self.behaviours: tuple[BaselineBehaviour, ...] = ()
        self.earlier: tuple[BaselineBehaviour, ...] = ()  # at an earlier baseline of the climb
        self.with_tests: set[str] = set()
        self.slow_meters: tuple[str, ...] = ()
        self.is_baseline = best_so_far is None
        if best_so_far:
            self.behaviours = best_so_far.behaviours
            self.with_tests = set(best_so_far.test_results)
        if self.behaviours:
            self.slow_meters = self.behaviours[0].slow_meters
        editable.require_own_node_packages(card, workspace.root)
        self.env = editable.redirected(card, workspace.root, shell.user_environment())
        self.first_seed = int.from_bytes(os.urandom(3))
        self.cancel = threading.Event()
        self.runs = 0
        self.on_run: OnRun = ignore_run
        self.last_read: Ids = ()
        self.control: Ids = ()  # the trees whose runs show how a script ends by now
        self.of_control: dict[int, BaselineBehaviour] = {}  # for each check
        self.shown_at = 0.0  # when the trees last read were put in place
        self.log = b""  # what the latest run that was not `quiet` printed, and the guards since
        self.feedback: tuple[str, ...] = ()
        self.junit_seen: set[str] = set()

    def read(self, trees: Ids, seed: int, quiet: bool = False) -> Reading:
        """After a swap, a timed check that builds would time the build. So it runs once untimed."""
        self.on_run(trees, self.runs + 1)
        swapped = trees != self.last_read
        if swapped and self.last_read:
            self._outwait_caches(trees)
        self.last_read = trees
        if swapped and self.slow_meters:
            self._warm_up(trees, seed)
        elif swapped and self._times_a_build():
            built = self._read(trees, seed, quiet)
            if built.problem:
                return built
        return self._read(trees, seed, quiet)

    def start_again_with(self, slow_meters: tuple[str, ...]) -> None:
        """Let the baseline's next reading settle anew how to read, with these meters on."""
        self.slow_meters = slow_meters
        self.behaviours = ()

    def guard(self, index: int, trees: Ids) -> CommandRun:
        self.on_run(trees, 0)
        self.workspace.show(trees)
        key = guard_key(index)
        plan = CommandPlan(
            key,
            self.card.guard[index],
            "guard",
            self._env(0),
            expects_tests=key in self.with_tests,
            junit=self.card.junit,
            watches_scripts=key not in self.with_tests,
        )
        with self.workspace.uncommitted_files.running(trees, is_check=False):
            run = self._run(plan)
        self.log += check_logs.headed_log(run)
        return run

    def holdout(
        self, trees: Ids, behaviour: BaselineBehaviour | None, home: Path, seed: int = 0
    ) -> Part:
        """The holdout's number. Nothing else that it printed gets out, even in an error."""
        from hill_climb.scoring import holdout_reading

        self.on_run(trees, 0)
        self.workspace.show(trees)
        env = self._env(seed) | {"HILL_CLIMB_HOLDOUT": str(home)}
        tools = command.tools_for(self.card, self.card.pattern(0), behaviour)
        plan = CommandPlan("holdout", self.card.holdout, "holdout", env, tools)
        plan = plan._replace(slow_meters=self.slow_meters)
        with self.workspace.uncommitted_files.running(trees, is_check=False):
            run = self._run(plan._replace(may_be_benchmarks=True, may_exit_with_count=True))
        try:
            if run.problem:
                raise NoScore(run.problem)
            if behaviour is None:
                return holdout_reading.at_baseline(self.card, run)
            return holdout_reading.read(self.card, run, behaviour)
        except NoScore:
            status = run.ending.statuses[-1]
            raise NoScore(f"the holdout gave no score (exit status {status})") from None
        finally:
            shutil.rmtree(run.finished.stdout.parent)

    def _outwait_caches(self, trees: Ids) -> None:
        for behaviour in self.behaviours:
            if any(reader.has_coarse_cache for reader in registry.chosen(behaviour).values()):
                from hill_climb.scoring.coarse_caches import await_new_second

                await_new_second(self.workspace.repos, self.last_read, self.shown_at, trees)

    def _warm_up(self, trees: Ids, seed: int) -> None:
        """One plain run, so that an exact count holds no build and no compiling of bytecode."""
        self.workspace.show(trees)
        self.runs += 1
        plans = [self._check_plan(index, seed) for index in range(len(self.card.check))]
        with self.workspace.uncommitted_files.running(trees, is_check=True):
            self._run_side_by_side([plan._replace(slow_meters=()) for plan in plans])

    def _times_a_build(self) -> bool:
        is_metered = any(behaviour.source in meters.METERS for behaviour in self.behaviours)
        timed = (
            text for text in self.card.check if is_metered or reading.is_timed(self.card, text)
        )
        return any(re.search(BUILD_TOOLS, f"{text} ") for text in timed)

    def _read(self, trees: Ids, seed: int, quiet: bool) -> Reading:
        self.workspace.show(trees)
        self.shown_at = time.time()
        self.runs += 1
        plans = [self._check_plan(index, seed) for index in range(len(self.card.check))]
        with self.workspace.uncommitted_files.running(trees, is_check=True):
            runs = self._run_side_by_side(plans)
        result = self._combine(runs)
        if not quiet or result.problem:
            self.log = check_logs.log(runs)
            self.feedback = check_logs.feedback_lines(runs, result.parts)
        return result

    def _check_plan(self, index: int, seed: int) -> CommandPlan:
        key = check_key(index)
        behaviour = None
        watches_authors = not self.card.time and not self.slow_meters
        if self.behaviours:
            behaviour = self.behaviours[index]
            watches_authors = any(script.score_author for script in behaviour.completion.scripts)
        return CommandPlan(
            key,
            self.card.check[index],
            f"check, run {self.runs}",
            self._env(seed),
            tools=command.tools_for(self.card, self.card.pattern(index), behaviour),
            # A check that has shown no tests runs without their probes, which could skew its time.
            looks_for_tests=behaviour is None or key in self.with_tests,
            expects_tests=key in self.with_tests,
            junit=self._junit_of(index),
            may_be_benchmarks=True,
            may_exit_with_count=behaviour is None or behaviour.exits_with_count,
            watches_scripts=behaviour is None or bool(behaviour.completion.scripts),
            watches_authors=watches_authors,
            slow_meters=self.slow_meters,
        )

    def _env(self, seed: int) -> dict[str, str]:
        return self.env | {"HILL_CLIMB_SEED": str(self.first_seed + seed)}

    def _junit_of(self, check: int) -> Sequence[str]:
        if len(self.card.junit) == len(self.card.check):
            return self.card.junit[check : check + 1]
        if check == 0:
            return self.card.junit
        return ()

    def _run(self, plan: CommandPlan) -> CommandRun:
        run = command.run(self.card, self.workspace, plan, self.cancel)
        self.junit_seen |= run.junit
        return run

    def _run_side_by_side(self, plans: Sequence[CommandPlan]) -> list[CommandRun]:
        if len(plans) == 1:
            return [self._run(plans[0])]
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(len(plans)) as pool:
            try:
                return list(pool.map(self._run, plans))
            except BaseException:
                self.cancel.set()
                raise

    def _combine(self, runs: Sequence[CommandRun]) -> Reading:
        found = {check_key(index): run.results for index, run in enumerate(runs) if run.results}
        logs = tuple(run.finished.log for run in runs)
        parts = []
        for index, run in enumerate(runs):
            try:
                parts.append(self._part(index, run))
            except NoScore as error:
                which = "the check"
                if len(runs) > 1:
                    which = f"`{line(run.command, 60)}`"
                problem = f"{which} gave no score: {error}"
                return Reading(
                    (), found, {}, problem, problem_kind=type(error), logs=logs[: index + 1]
                )
        if not self.behaviours:
            self.with_tests = set(found)
        if self.is_baseline:
            self.behaviours = tuple(
                part.behaviour._replace(slow_meters=self.slow_meters) for part in parts
            )
        return Reading(
            tuple(parts), found, metrics_of(runs, parts), "", benchmarks_of(parts), logs=logs
        )

    def _part(self, index: int, run: CommandRun) -> Part:
        if run.problem:
            raise run.problem_kind(run.problem)
        try:
            return self._part_as_printed(index, run)
        except NoScore:
            if self.is_baseline or not (part := self._part_without_logs(index, run)):
                raise
            return part

    def _part_without_logs(self, index: int, run: CommandRun) -> Part | None:
        """None if leaving out what the code under test has logged shows no score line."""
        from hill_climb.scoring.completion import logs

        behaviour = self.of_control.get(index, self.behaviours[index])
        if quiet_run := logs.left_out(self.card, run, behaviour):
            with suppress(NoScore):
                part = self._part_as_printed(index, quiet_run)
                if part.result.shape:
                    return part
        return None

    def _part_as_printed(self, index: int, run: CommandRun) -> Part:
        pattern = self.card.pattern(index)
        if self.behaviours:
            part = reading.read(self.card, run, pattern, self.behaviours[index])
        elif index < len(self.earlier):
            part = score_source.reading_as_before(self.card, run, pattern, self.earlier[index])
        else:
            part = score_source.first_reading(self.card, run, pattern)
        if not self.is_baseline and part.behaviour.completion == Completion():
            return part
        from hill_climb.scoring.completion import evidence

        if not self.is_baseline:
            behaviour = self.of_control.get(index, part.behaviour)
            evidence.require(self.card, run, part._replace(behaviour=behaviour))
            if self.last_read == self.control and index not in self.of_control:
                self.of_control[index] = evidence.with_control(self.card, run, part)
            return part
        completion = evidence.observe(self.card, run, part)
        if self.behaviours:
            completion = evidence.common(part.behaviour.completion, completion)
        return part._replace(behaviour=part.behaviour._replace(completion=completion))


def ignore_run(trees: Ids, run: int) -> None:
    """For runs that nobody follows."""
