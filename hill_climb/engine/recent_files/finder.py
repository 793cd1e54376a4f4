"""Which of the files that were written since the baseline a winner has to do without."""

import os
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property

from hill_climb.core import codec, file_kinds
from hill_climb.core.card import Card
from hill_climb.core.paths import lies_in
from hill_climb.core.tuples import NamedTuple
from hill_climb.engine.recent_files import linked, mentions, outside, walk
from hill_climb.engine.recent_files.mentions import Mentions, StepText, mentions_in
from hill_climb.engine.recent_files.outside import OutsideSearch
from hill_climb.engine.state import untracked_record
from hill_climb.engine.untracked_files import UntrackedFiles
from hill_climb.git import files
from hill_climb.scoring.edit import Edit
from hill_climb.scoring.workspace import RecentFile
from hill_climb.system.writes import write_whole

MAX_LINES = 1000
MAX_LINE = 300
MAX_PATH_LINES = 20_000
CLOCK_TICK_NANOSECONDS = 20_000_000  # a file's date may lag behind the clock by this much
_SPELLINGS = (*mentions.HOME_SPELLINGS, *mentions.TEMP_SPELLINGS, "/tmp", "/dev/shm")
_NOTHING = Mentions()


class _SinceBaseline(NamedTuple):
    moment: int  # when the baseline's last run had ended
    usual: tuple[str, ...] = ()  # what its runs wrote or may have read, or was accepted later
    lines: tuple[str, ...] = ()  # those of the project that may refer to a place outside
    files: tuple[str, ...] = ()  # those that hold the lines


class RecentFileFinder:
    """Looks around some borrowed work trees. Only a new check's baseline outlasts the loan."""

    def __init__(self, members: Sequence[UntrackedFiles]) -> None:
        self.members = members
        self.root = members[0].root
        self.file = members[0].record.folder / "since.json"
        self.is_stored = True
        self.record = _SinceBaseline(0)
        with suppress(OSError, codec.Damaged):
            self.record = codec.load(_SinceBaseline, self.file.read_bytes(), "The record")

    def note_baseline(self, card: Card, started: int, lasts: bool) -> None:
        """What is written from now on is recent. What its runs wrote since `started` is usual."""
        from hill_climb.engine.recent_files import inputs
        from hill_climb.git.grep import grep

        spellings = list(_SPELLINGS)
        for name in filter(str.isprintable, outside.names_of_programs_folders()):
            spellings += [f'"{name}"', f"'{name}'"]
        lower_spellings = [spelling.lower() for spelling in spellings]
        wanted = [*spellings, *inputs.path_beginnings()]
        without_prose = [f":(exclude)*{ending}" for ending in mentions.PROSE]
        all_lines = []
        lines = []
        paths = []
        for member in self.members:
            for row in grep(member.repo, wanted, "-z", "-i", "--", *without_prose).splitlines():
                path, _, line = row.partition("\0")
                all_lines.append(line)
                lower = line.lower()
                if any(spelling in lower for spelling in lower_spellings):
                    lines.append(line)
                    paths.append(os.path.relpath(member.root / path, self.root))
        moment = started - CLOCK_TICK_NANOSECONDS
        self.record = _SinceBaseline(moment, lines=_bounded(lines), files=_bounded(paths))
        search = self._search(card, StepText([]))
        usual = {path for path in search.named() if not walk.is_folder(path)}
        usual.update(file.path for file in search.files())
        self.is_stored = lasts
        self._store(self.record._replace(moment=time.time_ns(), usual=tuple(sorted(usual))))
        written = search.project.paths | mentions.paths_in("\n".join(all_lines[:MAX_PATH_LINES]))
        self._watch(inputs.to_watch(self.root, written, search))

    def find(self, card: Card, edit: Edit) -> list[RecentFile]:
        """The step's own references to places outside are remembered for later steps."""
        if not self.record.moment:
            self.note_baseline(card, time.time_ns(), lasts=True)  # it was taken on another machine
        step = StepText(edit.files)
        found = [*self._recent_outside(card, step), *self._recent_inside(step)]
        found += self._recent_behind_links(step, found)
        lines = [*filter(_may_refer_outside, step.added.splitlines()), *self.record.lines]
        paths = [path for path in step.new if _may_refer_outside(step.added_to(path))]
        paths += self.record.files
        self._store(self.record._replace(lines=_bounded(lines), files=_bounded(paths)))
        if "/" in step.added or _may_refer_outside(step.added):
            self._watch_what_it_names(card, step)
        return found

    def named_outside(self, card: Card, edit: Edit) -> list[str]:
        """A file that refers to a folder on one line may name its entries on any other."""
        words: set[str] = set()
        for path in self.record.files:
            words.update(mentions.text_of(f"{self.root}/{path}").split())
        text = " ".join(words)
        nearby = Mentions(frozenset(mentions.literal_names_in(text)), mentions.paths_in(text))
        return self._search(card, StepText(edit.files), nearby).named()

    @cached_property
    def links(self) -> dict[str, str]:
        """The folders outside that the first work tree links to."""
        return linked.folders(str(self.root), self.members[0].places)

    def made_by_hand(self, edit: Edit) -> list[str]:
        step = StepText(edit.files)
        if not step.new_names or not self.record.moment:
            return []
        from hill_climb.engine.recent_files import packages

        found = []
        for member in self.members:
            found += packages.made_by_hand(member.root, member.places, step, self.record.moment)
        return [file.removeprefix(f"{self.root}/") for file in dict.fromkeys(found)]

    def accept(self, names: Collection[str]) -> None:
        if names:
            usual = [name for name in {*self.record.usual, *names} if (self.root / name).exists()]
            self._store(self.record._replace(usual=tuple(sorted(usual))))

    def _watch_what_it_names(self, card: Card, step: StepText) -> None:
        written = mentions.paths_in(step.added)
        if written or _may_refer_outside(step.added):
            from hill_climb.engine.recent_files import inputs

            named = inputs.to_watch(self.root, written, self._search(card, step))
            self._watch([*untracked_record.outside_inputs(self.members[0].repo), *named])

    def _watch(self, paths: list[str]) -> None:
        if self.is_stored:
            untracked_record.save_outside_inputs(self.members[0].repo, paths)

    def _store(self, record: _SinceBaseline) -> None:
        if record != self.record and self.is_stored:
            files.make_private_folder(self.file.parent)
            write_whole(self.file, codec.dump(record))
        self.record = record

    def _recent_outside(self, card: Card, step: StepText) -> list[RecentFile]:
        """What the project always wrote there matters only to a step that reads more files."""
        usual = set(self.record.usual)
        suspects = []
        for file in self._search(card, step).with_new_folders(usual):
            if file.path not in usual or (file.is_named and step.reads_files):
                suspects.append(file)
        found = {}
        for file in suspects:
            for other in outside.same_cache(file):
                found[other] = RecentFile(other)
        for file in suspects:
            names = file.path.removeprefix(os.path.dirname(file.top)).split("/")[1:]
            is_new_to_it = any(map(step.begins_to_name, names)) or outside.is_digest(names[-1])
            found[file.path] = RecentFile(file.path, file.is_named, is_new_to_it)
        return list(found.values())

    def _search(self, card: Card, step: StepText, nearby: Mentions = _NOTHING) -> OutsideSearch:
        commands = [command for _, command in card.commands()]
        project = mentions_in("\n".join([*self.record.lines, *commands, step.whole]))
        names = project.names | nearby.names | {self.root.name}
        project = project._replace(names=names, paths=project.paths | nearby.paths)
        added = mentions_in(step.added)
        added = added._replace(names=added.names & step.new_names)
        roots = [member.root for member in self.members]
        return OutsideSearch(roots, project, added, self.record.moment)

    def _recent_behind_links(self, step: StepText, known: list[RecentFile]) -> list[RecentFile]:
        names = {file.name for file in known}
        usual = set(self.record.usual)
        found = []
        for file in linked.recent(self.links, step, self.record.moment):
            is_suspect = file.is_new_to_the_step or file.name not in usual
            if is_suspect and not lies_in(file.name, names):
                found.append(file)
        return found

    def _recent_inside(self, step: StepText) -> list[RecentFile]:
        found = []
        for member in self.members:
            if member.places:
                found += self._recent_in(member, step)
        return found

    def _recent_in(self, member: UntrackedFiles, step: StepText) -> list[RecentFile]:
        from hill_climb.engine.recent_files.ignored import IgnoredSearch

        search = IgnoredSearch(member, step, self.record.moment)
        newly_named = search.newly_named()
        found = []
        for path in sorted({*newly_named, *search.data_in_reach()}):
            name = os.path.relpath(member.root / path, self.root)
            is_built = _is_named_by_a_build_file(step, path)
            if path in newly_named or name not in self.record.usual:
                found.append(RecentFile(name, True, path in newly_named, is_built))
        return found


def _may_refer_outside(text: str) -> bool:
    lower = text.lower()
    return any(spelling in lower for spelling in _SPELLINGS)


def _is_named_by_a_build_file(step: StepText, path: str) -> bool:
    for file, text in step.new.items():
        if os.path.basename(file) in file_kinds.BUILD_FILES and os.path.basename(path) in text:
            return True
    return False


def _bounded(lines: list[str]) -> tuple[str, ...]:
    short = (line.strip() for line in lines if len(line) <= MAX_LINE)
    return tuple(dict.fromkeys(short))[:MAX_LINES]
