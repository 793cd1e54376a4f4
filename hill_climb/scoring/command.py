"""Run one of a card's commands, prepared for the readers and the meters in use."""

import shutil
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from hill_climb.core import globs
from hill_climb.core.behaviour import BaselineBehaviour
from hill_climb.core.card import Card
from hill_climb.core.errors import NoScore, NoTests
from hill_climb.core.outcomes import TestResults
from hill_climb.core.tuples import NamedTuple
from hill_climb.readers import registry
from hill_climb.readers.contract import CommandOutput, Invocation, Reader
from hill_climb.readers.printed import PrintedLines
from hill_climb.scoring import exit_status, shell
from hill_climb.scoring.meters import registry as meters
from hill_climb.scoring.reading import CommandRun, failure_statuses, is_timed
from hill_climb.scoring.workspace import Workspace
from hill_climb.system.processes import Job

JunitFiles = dict[tuple[str, Path], int]


class CommandPlan(NamedTuple):
    """A command to run, and what to look for in its output."""

    key: str  # names its folder in the workspace's scratch
    command: str
    label: str  # for the progress line
    env: Mapping[str, str]
    tools: Sequence[Reader] = ()
    looks_for_tests: bool = True
    expects_tests: bool = False
    junit: Sequence[str] = ()
    may_be_benchmarks: bool = False  # `cargo bench` starts a test runner, and runs no test
    may_exit_with_count: bool = False  # then a status of 126 or more need not be a crash
    watches_scripts: bool = False
    watches_authors: bool = False
    slow_meters: tuple[str, ...] = ()


def tools_for(card: Card, pattern: str | None, behaviour: BaselineBehaviour | None) -> list[Reader]:
    """The readers of tools that may give a command's score: any at first, then those chosen."""
    if behaviour and behaviour.linters:
        return list(registry.chosen(behaviour).values())
    if pattern and not behaviour:
        return list(registry.load_family(registry.FINDINGS).values())  # they only listen
    if pattern:
        return []  # it is about what the tool prints when left alone
    if behaviour:
        return [registry.load(behaviour.source, name) for name in behaviour.readers]
    tools: list[Reader] = []
    if not card.time:
        for family in registry.tool_families():
            tools += registry.load_family(family).values()
    return tools


def run(card: Card, workspace: Workspace, plan: CommandPlan, cancel: threading.Event) -> CommandRun:
    folder = workspace.scratch.absolute() / plan.key
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    env = {**plan.env, "HILL_CLIMB_FEEDBACK": str(folder / "feedback")}
    invocation = Invocation(
        plan.command, env, workspace.root, folder, card.metric, workspace.mounted_from
    )
    junit_before = _junit_files(invocation.on_disk, plan.junit)

    finished = workspace.run(_job(card, plan, invocation), plan.label, cancel)

    printed = PrintedLines(finished.stderr, finished.stdout)
    output = CommandOutput(invocation, finished.stdout, finished.stderr, printed)
    ended = CommandRun(plan.command, finished, shell.ending(finished, folder), output)
    ending = ended.ending
    if plan.may_exit_with_count:
        ending = ending._replace(statuses=())
    try:
        exit_status.check_finished(finished, ending, card.timeout)
        written = dict(_junit_files(invocation.on_disk, plan.junit).items() - junit_before.items())
        ended = ended._replace(junit=frozenset(name for name, _ in written))
        try:
            results = _test_results(plan, ended, written)
        except NoTests as error:
            if plan.expects_tests or not plan.may_be_benchmarks:
                raise
            results = None
            ended = ended._replace(without_tests=str(error))
        in_use = meters.in_use(card, plan.slow_meters)
        measured = {name: meters.load(name).measure(finished, folder) for name in in_use}
    except NoScore as error:
        return ended._replace(problem=str(error), problem_kind=type(error))
    return ended._replace(measured=measured, results=results)


def _job(card: Card, plan: CommandPlan, invocation: Invocation) -> Job:
    if "grep" in invocation.command:
        from hill_climb.readers import recursive_grep

        invocation = recursive_grep.prepare(invocation)
    if plan.looks_for_tests:
        from hill_climb.readers.tests import collecting

        invocation = collecting.prepare(invocation)
    if plan.watches_scripts:
        from hill_climb.readers import scripts

        invocation = scripts.prepare(invocation, plan.watches_authors)
    invocation = registry.prepare(plan.tools, invocation)
    in_scripts = shell.piped_programs(plan.command, invocation.on_disk)
    words = shell.argv(invocation.command, invocation.folder, in_scripts)
    job = Job(words, invocation.root, invocation.env, invocation.folder, card.timeout)
    job = job._replace(watches_queue=is_timed(card, plan.command))
    for name in meters.to_prepare(card, plan.slow_meters):
        job = meters.load(name).prepare(job)
    return job


def _test_results(plan: CommandPlan, run: CommandRun, junit: JunitFiles) -> TestResults | None:
    if not plan.looks_for_tests:
        return None
    from hill_climb.readers.tests import collecting

    try:
        results = collecting.collect(run.output, sorted({file for _, file in junit}))
        if plan.expects_tests and not results:
            raise NoScore("no test runner reported any tests, unlike at the baseline")
    except NoScore:
        exit_status.check_not_fatal(run.ending)  # a kill is the better explanation
        raise
    if results:
        counts = failure_statuses(run.finished, results)
        exit_status.check_not_fatal(exit_status.excusing(run.ending, counts))
    return results


def _junit_files(root: Path, junit: Sequence[str]) -> JunitFiles:
    """The JUnit files that each setting names, and when they were written."""
    found: JunitFiles = {}
    for name in junit:
        for place in _places(root, name):
            if place.is_dir():
                found |= {(name, file): file.stat().st_ctime_ns for file in place.rglob("*.xml")}
            elif place.exists():
                found[name, place] = place.stat().st_ctime_ns
    return found


def _places(root: Path, name: str) -> list[Path]:
    """The file or folder with this very name, or else those that it matches as a glob."""
    if (root / name).exists():
        return [root / name]
    import glob

    places = []
    for spelling in globs.spellings(name):
        places += [root / match for match in glob.glob(spelling, root_dir=root, recursive=True)]
    return places
