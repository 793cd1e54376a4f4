"""`climb try` and `climb measure`."""

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hill_climb.cli import common
from hill_climb.core.errors import ClimbError, Refused
from hill_climb.core.findings import first_names
from hill_climb.core.message import Message
from hill_climb.core.numbers import show
from hill_climb.core.text import inert, line, listing
from hill_climb.core.tuples import NamedTuple
from hill_climb.display import terminal, verdict
from hill_climb.display.terminal import row
from hill_climb.engine.state import outputs
from hill_climb.engine.state.climb import Climb
from hill_climb.engine.step import FreeCommit, StepResult, StepRunner, expect_a_step

if TYPE_CHECKING:
    import argparse


class TryOptions(NamedTuple):
    idea: str | None
    again: str | None = None
    fix: bool = False
    detach: bool = False
    detached: bool = False
    json: bool = False


def try_arguments(parser: "argparse.ArgumentParser") -> None:
    from argparse import SUPPRESS

    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("idea", nargs="?", help="what you changed: the commit message")
    what.add_argument(
        "--again", metavar="N", help="measure an unclear step further: a number, or `last`"
    )
    parser.add_argument("-m", action="store_true", help=SUPPRESS)  # as fingers type it
    parser.add_argument(
        "--fix", action="store_true", help="keep a repair that only holds the score"
    )
    parser.add_argument(
        "--detach",
        action="store_true",
        help="return at once; `climb status --wait` has the verdict",
    )
    parser.add_argument("--detached", action="store_true", help=SUPPRESS)
    common.add_json(parser)


def try_(args: "argparse.Namespace") -> int:
    """Stage all edits and new files, score them, and keep or undo them.

    Exits 0 if the step is kept, 1 if it is undone or broke, and 3 if it is refused.

    examples:
      climb try "Cache the compiled pattern"
      climb try "Rename the helper" --fix
      climb try "Use a heap" --detach
      climb try --again 7
    """
    return try_with(TryOptions(*(getattr(args, name) for name in TryOptions._fields)))


def try_with(options: TryOptions) -> int:
    idea = Message(options.idea or "").idea
    if not idea and options.again is None:
        raise ClimbError("The idea is empty. Say in a few words what you changed.")
    if options.detach:
        from hill_climb.cli.commands import detach

        return detach.start(_passed_on(options), options.json)
    cwd = terminal.cwd()
    expect_a_step()
    try:
        with common.working("climb try") as climb:
            outcome = _take(climb, options, cwd)
    except Refused as refusal:
        return report_refusal(refusal, idea, options.json)
    return report(climb, outcome, cwd, options.json)


def _passed_on(options: TryOptions) -> list[str]:
    """The arguments of the detached process."""
    arguments = []
    if options.fix:
        arguments.append("--fix")
    if options.json:
        arguments.append("--json")
    if options.again is not None:
        return [*arguments, f"--again={options.again}"]
    return [*arguments, "--", options.idea or ""]


def _take(climb: Climb, options: TryOptions, cwd: Path) -> StepResult | FreeCommit:
    if options.again is None:
        return _runner(climb, Message(options.idea or ""), options, cwd).take("all")
    from hill_climb.cli.commands.log import find_step
    from hill_climb.engine import second_chance

    step = second_chance.require_open(climb, find_step(climb, options.again))
    runner = _runner(climb, second_chance.message_of(climb, step), options, cwd)
    runner.again = step
    with second_chance.staged(climb, step):
        return runner.take("staged")


def _runner(climb: Climb, message: Message, options: TryOptions, cwd: Path) -> StepRunner:
    if options.fix:
        message = message.with_trailer("Climb", "fix")
    if not options.detached:
        return StepRunner(climb, message, terminal.progress(), cwd)
    from hill_climb.cli.commands import detach

    runner = StepRunner(climb, message, None, cwd)
    runner.detach = partial(detach.let_go, climb)
    return runner


def report_refusal(refusal: Refused, idea: str, as_json: bool) -> int:
    if not as_json:
        raise refusal
    unscored = {"step": None, "score": None, "commit": None, "idea": idea, "runs": 0}
    terminal.print_json({"verdict": "refused"} | unscored | _refusal_json(refusal))
    return refusal.exit_code


def report(climb: Climb, outcome: StepResult | FreeCommit, cwd: Path, as_json: bool) -> int:
    """Print the verdict, and return the exit status that goes with it."""
    if isinstance(outcome, FreeCommit):
        _print_free(climb, outcome, as_json)
        return 0
    if as_json:
        extra = {
            "state": climb.state(),
            "best": climb.summary.best,
            "output": str(outputs.file(climb.private, "last")),
            "set_aside": outcome.files.set_aside,
            "collisions": outcome.files.collisions,
            "saved": [save._asdict() for save in outcome.files.saved + outcome.files.saved_by_undo],
        }
        terminal.print_json(verdict.event_json(outcome.event) | extra)
    else:
        print(verdict.render(climb, outcome, cwd, sys.stdout))
    if outcome.event.verdict == "kept":
        return 0
    return 1


def _print_free(climb: Climb, commit: FreeCommit, as_json: bool) -> None:
    if not as_json:
        print(verdict.render_free(climb, commit, sys.stdout))
        return
    as_a_step = {"verdict": "kept", "step": None, "idea": commit.event.text, **verdict.BLANK_STEP}
    of_the_climb = {"state": climb.state(), "best": climb.summary.best}
    terminal.print_json(verdict.event_json(commit.event) | as_a_step | of_the_climb)


def _refusal_json(refusal: Refused) -> dict[str, str]:
    return {"reason": refusal.reason, "reason_code": refusal.code, "next": refusal.advice}


def measure_arguments(parser: "argparse.ArgumentParser") -> None:
    parser.add_argument("--output", action="store_true", help="also print what the check printed")
    common.add_json(parser)


def measure(args: "argparse.Namespace") -> int:
    """Run the check once on the work tree as it is. Nothing is decided, logged or changed.

    Exits 1 if the check gives no score.

    example:
      climb measure --output
    """
    from hill_climb.engine import commands
    from hill_climb.scoring.check_results import total
    from hill_climb.scoring.test_tracker import TestTracker

    try:
        with common.working("climb measure") as climb:
            reading, log, linted = commands.measure(climb, terminal.progress())
    except Refused as refusal:
        if not args.json:
            raise
        terminal.print_json({"score": None} | _refusal_json(refusal))
        return refusal.exit_code
    summary = climb.summary
    tracker = TestTracker(climb.card, climb.snapshot.best_so_far)
    score = None
    reason_code = "no_score"
    if not reading.problem:
        score = total(climb.card, reading, tracker.flaky)
        reason_code = ""
    changes = tracker.changes(reading.test_results)
    tests = {"fixed": changes.fixed, "broken": changes.broken, "hidden": changes.hidden}
    findings = {"fixed": linted.fixed, "new": linted.new}
    if args.json:
        named = {label: first_names(counts) for label, counts in findings.items()}
        totals = {f"{label}_count": counts.total() for label, counts in findings.items()}
        found = {
            "score": score,
            "best": summary.best,
            "reason": reading.problem,
            "reason_code": reason_code,
        }
        terminal.print_json(
            found | {"metrics": reading.metrics, "findings": named | totals, **tests}
        )
        return int(score is None)
    if args.output:
        print(inert(log.decode(errors="replace")).rstrip("\n"))
    if score is None:
        print(f"NO SCORE  {line(reading.problem, 900)}")
        return 1
    noisy = ""
    if summary.noisy:
        noisy = "; one run of a noisy check"
    print(f"SCORE  {show(score, summary.unit)} (the best is {show(summary.best)}{noisy})")
    metrics = [f"{name} {show(value)}" for name, value in reading.metrics.items()]
    print(row("metrics", listing(metrics, 12)))
    for label, names in tests.items():
        if names:
            print(row(label, listing(names)))
    for label, counts in findings.items():
        if shown := first_names(counts):
            print(row(label, listing(shown, 5, counts.total())))
    return 0
