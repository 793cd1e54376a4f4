"""Where our own processes start. Users wait for each one, so start-up does as little as it can."""

import gc
import sys

TYPE_CHECKING = False  # not even `typing` loads before garbage collection is held back
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn


def command() -> "NoReturn":
    def run() -> int:
        from hill_climb.cli.main import main

        return main(sys.argv[1:])

    _launch(run)


def hook() -> "NoReturn":
    def run() -> int:
        from hill_climb.gate.hook import main

        return main(sys.argv[1:])

    _launch(run)


def _launch(run: "Callable[[], int]") -> "NoReturn":
    if sys.platform == "win32":
        sys.exit("climb: Hill Climb needs Linux or macOS. On Windows, run it inside WSL.")
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    from hill_climb.display import exits, streams

    streams.prepare()
    exits.leave(exits.guarded(run))
