"""Finds out what the aliases in another clone's best-so-far record stand for."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from hill_climb.core import findings
from hill_climb.core.card import Card
from hill_climb.core.records import BestSoFar, Ids
from hill_climb.engine.state.climb import Climb
from hill_climb.git import journal, originals
from hill_climb.git.originals import Originals
from hill_climb.git.repo import Repo
from hill_climb.scoring.workspace import Workspace

Place = tuple[str, ...]  # a file of the record, and the keys that lead to a text in it


def at_the_tip(climb: Climb, workspace: Workspace) -> BestSoFar:
    """The climb's own record, resolved."""
    trees = climb.trees(climb.summary.tips)
    return resolved(climb.home, climb.card, workspace, trees, climb.snapshot.best_so_far)


def resolved(
    repo: Repo, card: Card, workspace: Workspace, trees: Ids, best_so_far: BestSoFar
) -> BestSoFar:
    """The record with this clone's own test ids and labels. `trees` are those it describes.

    They are measured once more when the record has an alias that was never seen here.
    """
    whole = repr(best_so_far._replace(findings={})) + findings.as_text(best_so_far.findings)
    if originals.ALIAS_MARK not in whole:
        return best_so_far
    known = Originals(repo.private)
    stored = _texts_by_place(known.reveal(best_so_far))
    if any(known.is_unknown(text) for texts in stored.values() for text in texts):
        from hill_climb.scoring.baseline import NoBaseline, take_baseline

        try:
            fresh = take_baseline(card, workspace, trees, None).best_so_far
        except NoBaseline:
            return best_so_far
        _learn(known, stored, _texts_by_place(fresh))
    return known.reveal(best_so_far)


def _learn(known: Originals, stored: dict[Place, list[str]], fresh: dict[Place, list[str]]) -> None:
    taken = {text for texts in stored.values() for text in texts}

    def match(aliases: list[str], candidates: list[str]) -> None:
        for alias in filter(known.is_unknown, aliases):
            for text in candidates:
                if text not in taken and originals.could_stand_for(alias, text):
                    known.texts[alias] = text
                    taken.add(text)
                    break

    for place, texts in stored.items():
        match(texts, fresh[place])
    # A flaky test may have another outcome this time.
    test_ids = [text for place in fresh if place[0].endswith(".tests") for text in fresh[place]]
    for place, texts in stored.items():
        if place[0].endswith(".tests"):
            match(texts, test_ids)
    for texts in stored.values():
        for alias in filter(known.is_unknown, texts):
            known.texts[alias] = alias  # nothing here is like it, and measuring again will not help
    known.save()


def _texts_by_place(best_so_far: BestSoFar) -> dict[Place, list[str]]:
    found: dict[Place, list[str]] = defaultdict(list)
    for name, content in journal.best_so_far_files(best_so_far).items():
        for place, text in _texts(json.loads(content), (name,)):
            found[place].append(text)
    return found


def _texts(data: Any, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(data, str):
        yield place, data
    elif isinstance(data, list):
        for item in data:
            yield from _texts(item, place)
    elif isinstance(data, dict):
        for key, item in data.items():
            yield place, key
            yield from _texts(item, (*place, key))
