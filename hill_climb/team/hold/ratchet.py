"""Hold the gain: is a tree no worse than its parent, by each of the parent's cards?"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from hill_climb.core.card import Card
from hill_climb.core.errors import ClimbError
from hill_climb.core.text import listing
from hill_climb.engine import inplace, staged_tree
from hill_climb.engine.inplace import Checkouts, Progress
from hill_climb.git import ancestry, store
from hill_climb.git.repo import split
from hill_climb.git.stage import Stage
from hill_climb.team import checkout
from hill_climb.team.hold import held_card
from hill_climb.team.hold.comparison import ScoreJudge
from hill_climb.team.hold.held_card import HeldScore
from hill_climb.team.hold.score_cache import ScoreCache
from hill_climb.team.hold.shared_checkout import side_by_side
from hill_climb.team.hold.verdicts import HoldVerdict, ScoreVerdict


class Ratchet:
    """Judges trees in one checkout, which it borrows only once something has to run."""

    def __init__(
        self, stage: Stage, loan: ExitStack, progress: Progress | None, in_ci: bool
    ) -> None:
        self.stage = stage
        self.repo = stage.repo
        self.loan = loan
        self.progress = progress
        self.in_ci = in_ci
        self.stored: ScoreCache | None = None
        if not in_ci:
            self.stored = ScoreCache(self.repo)
        self.judges: dict[Card, ScoreJudge] = {}
        self.climbed: Sequence[HeldScore] = ()
        self.setups = {""}
        self.workspace: Checkouts | None = None

    def leave_to_climb(self, scores: Sequence[HeldScore]) -> None:
        """A climb's own gate judges these, and has to see a loser to log and undo it."""
        self.climbed = scores

    def judge_commit(self, parents: Sequence[str], tree: str) -> HoldVerdict:
        """A merge must hold against each parent, but for a loss that its other side already had."""
        verdicts = []
        for parent in parents:
            verdict = self.judge(self.repo.tree_of(parent), tree)
            for side in parents:
                if verdict.lost and side != parent:
                    brought = self._losses_of(side, parent)
                    verdict = verdict.excusing(brought, "the merge's other side had this loss")
            if verdict.lost:
                return verdict
            verdicts.append(verdict)
        return next(iter(verdicts), HoldVerdict())

    def _losses_of(self, side: str, onto: str) -> set[str]:
        base = ancestry.merge_base(self.repo, side, onto)
        if not base:
            return set()
        return self.judge(self.repo.tree_of(base), self.repo.tree_of(side)).lost_names

    def judge(self, old: str, new: str) -> HoldVerdict:
        if old == new:
            return HoldVerdict()
        try:
            successors = held_card.read(self.repo, new)
        except ClimbError as error:
            return HoldVerdict((ScoreVerdict(f"its card cannot be read: {error}"),))
        try:
            scores = held_card.read(self.repo, old)
        except ClimbError:
            return _remarking("not measured: it mends a card that could not be read")
        if not scores and successors:
            return _remarking("it adds the card")
        verdicts = []
        ours = [score for score in scores if score not in self.climbed]
        for score, verdict in zip(ours, self._judge_each(ours, old, new), strict=True):
            if score.table or len(scores) > 1:
                verdict = verdict._replace(name=score.name)
            verdicts.append(_with_card_change(verdict, score, successors))
        return HoldVerdict((*verdicts, *_additions(scores, successors)))

    def _judge_each(self, scores: Sequence[HeldScore], old: str, new: str) -> list[ScoreVerdict]:
        changes = self.repo.diff(old, new)
        changed = [change.path for change in changes]
        for score in scores:
            self.judges.setdefault(score.card, ScoreJudge(score.card, self.stored))
        untouched = [score for score in scores if not score.depends_on(changed)]
        astray = [score for score in untouched if not self._names_a_file(score, new)]
        due = [score for score in scores if score in astray or score not in untouched]
        measured = self._measure(list(dict.fromkeys(score.card for score in due)), old, new)
        if moved := [change.path for change in changes if change.is_submodule]:
            remark = f"not measured: what moving the submodule {listing(moved)} does to the score"
            measured = {card: _with_remark(verdict, remark) for card, verdict in measured.items()}
        verdicts = []
        for score in scores:
            if score not in due:
                self.judges[score.card].carry_over(old, new)
                verdicts.append(ScoreVerdict(skipped=True))
            elif score in astray:
                remark = "its `paths` match no file, so every commit is measured"
                verdicts.append(_with_remark(measured[score.card], remark))
            else:
                verdicts.append(measured[score.card])
        return verdicts

    def _names_a_file(self, score: HeldScore, tree: str) -> bool:
        """A slip in `paths`, or a folder that was renamed, must not switch the score off."""
        if not score.paths or any(self.repo.entry(tree, path) for path in score.paths):
            return True
        files = split(self.repo.git("ls-tree", "-r", "-z", "--name-only", tree))
        return held_card.any_covered(files, score.paths)

    def _measure(self, cards: Sequence[Card], old: str, new: str) -> dict[Card, ScoreVerdict]:
        """Exact checks run side by side. Then each of the others has the machine to itself."""
        if not cards:
            return {}
        workspace = self._workspace(cards, new)
        old = self._with_present_submodules(workspace, old)
        new = self._with_present_submodules(workspace, new)
        verdicts = {}
        together = [self.judges[card] for card in cards if not self.judges[card].runs_alone]
        if len(together) > 1:
            tasks = [partial(judge.judge_in_company, old=old, new=new) for judge in together]
            for judge, verdict in zip(together, side_by_side(workspace, tasks), strict=True):
                if verdict:
                    verdicts[judge.card] = verdict
        for card in cards:
            if card not in verdicts:
                verdicts[card] = self.judges[card].judge_alone(workspace, old, new)
        if not any(verdict.objection for verdict in verdicts.values()):
            workspace.keep((new,))
        return verdicts

    def _workspace(self, cards: Sequence[Card], tree: str) -> Checkouts:
        if not self.workspace:
            equipment = checkout.equipment(self.repo, self._locked_data(tree))
            work = staged_tree.survey(self.stage, equipment)
            self.workspace = self.loan.enter_context(inplace.borrowed([work], self.progress))
        for card in cards:
            if self.in_ci and card.setup not in self.setups:
                self.setups.add(card.setup)
                shown = self._with_present_submodules(self.workspace, tree)
                checkout.run_setup(card, self.workspace, (shown,))
        return self.workspace

    def _locked_data(self, tree: str) -> Iterator[str]:
        """What any card locks and git does not track."""
        for card in self.judges:
            for lock in map(os.path.normpath, card.lock):
                if lock != "." and not self.repo.entry(tree, lock):
                    yield lock

    def _with_present_submodules(self, workspace: Checkouts, tree: str) -> str:
        """A submodule cannot be swapped, so every tree is measured with the one that is there."""
        changes = self.repo.diff(tree, workspace.borrows[0].tree)
        present = {change.path: change.new for change in changes if change.is_submodule}
        if not present:
            return tree
        return store.write_tree(self.repo, tree, present)


@contextmanager
def opened(stage: Stage, progress: Progress | None, in_ci: bool = False) -> Iterator[Ratchet]:
    """The caller holds the checkout. CI runs the cards' setups, and uses no stored score."""
    with ExitStack() as loan:
        yield Ratchet(stage, loan, progress, in_ci)


def _remarking(remark: str) -> HoldVerdict:
    return HoldVerdict((ScoreVerdict(remarks=(remark,)),))


def _with_remark(verdict: ScoreVerdict, remark: str) -> ScoreVerdict:
    return verdict._replace(remarks=(*verdict.remarks, remark))


def _with_card_change(
    verdict: ScoreVerdict, score: HeldScore, successors: Sequence[HeldScore]
) -> ScoreVerdict:
    if score in successors:
        return verdict
    loosening = held_card.loosening(score, successors)
    if loosening and not verdict.objection:
        return verdict._replace(objection=f"it {loosening}", log=b"")
    return _with_remark(verdict, "it changes the card")


def _additions(scores: Sequence[HeldScore], successors: Sequence[HeldScore]) -> list[ScoreVerdict]:
    """A remark for each score that is held from this commit on."""
    tables = {score.table for score in scores}
    checks = {score.card.check for score in scores}
    added = [new for new in successors if new.table not in tables and new.card.check not in checks]
    return [ScoreVerdict(name=new.name, remarks=("it adds the card",)) for new in added]
