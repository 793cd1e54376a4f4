"""A climb's journal: one commit an event, whose tree also holds all that the next step needs."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from typing import cast

from hill_climb.core import card as cards
from hill_climb.core import codec, events, findings, history, migrations, outcomes, story
from hill_climb.core.card import Card
from hill_climb.core.errors import ClimbError
from hill_climb.core.events import Event, Move, Note, Numbered, Review, SearchEvent, Step
from hill_climb.core.records import BestSoFar, Ids
from hill_climb.core.summary import Summary, outline
from hill_climb.core.tuples import NamedTuple
from hill_climb.git import originals, store
from hill_climb.git.libgit2 import pygit2
from hill_climb.git.originals import Originals, redactor_of
from hill_climb.git.repo import Entry, Repo

OWN_FILES = ("card.toml", "event.json", "summary.json")  # every snapshot has these
LARGEST_OWN_FILE = 16 << 20  # in a foreign journal
FINDINGS = "findings.json"
RECORD_FILES = (".tests", FINDINGS, "standing.json")  # how those of a best-so-far record end


def ref(name: str, leaf: str = "journal") -> str:
    return f"refs/climb/{name}/{leaf}"


def names(repo: Repo) -> list[str]:
    found = (full.split("/") for full in repo.refs("refs/climb/"))
    return [parts[2] for parts in found if parts[3:] == ["journal"]]


class Scored(NamedTuple):
    """A commit that has been the tip: the event that put it there, and the best so far then."""

    event: Move
    best_so_far: BestSoFar


class Snapshot:
    """The journal as it stood after one event."""

    def __init__(self, repo: Repo, name: str, commit: str, tree: str = "") -> None:
        self.repo = repo
        self.name = name
        self.commit = commit
        self.tree = tree or repo.tree_of(commit)
        self.is_foreign = False  # whether someone else may have written it
        self._cards: dict[Entry | None, Card] = {}  # shared with the earlier snapshots

    @cached_property
    def card(self) -> Card:
        """Few events change the card, so each version is parsed once."""
        version = self.repo.entry(self.tree, "card.toml")
        if version not in self._cards:
            self._cards[version] = cards.from_toml(self._file("card.toml"), self._called("card"))
        return self._cards[version]

    @cached_property
    def summary(self) -> Summary:
        summary = codec.load(Summary, self._file("summary.json"), self._called("summary"))
        sizes = {len(ids) for ids in (summary.branches, summary.base, summary.start, summary.tips)}
        if not summary.arrival or not summary.tips or len(sizes) > 1:
            raise ClimbError(f"{self._called('summary')} is damaged: it has no tip.")
        return summary

    @cached_property
    def completed_summary(self) -> Summary:
        """The first release stored no overall gain, so it is worked out from the events."""
        if self.summary.overall:
            return self.summary
        try:
            return history.completed(self.card, self.summary, self.events)
        except ClimbError:  # a climb goes on, even if its past is cut short or damaged
            return self.summary._replace(overall=self.summary.gain)

    @cached_property
    def event(self) -> Event:
        return self._decode_event(self._file("event.json"))

    @cached_property
    def best_so_far(self) -> BestSoFar:
        return self._best_so_far_in("standing")

    @property
    def climber_notes(self) -> str:
        return (self.repo.read(self.tree, "notes.md") or b"").decode(errors="replace")

    def step(self, number: int) -> Numbered | None:
        path = _step_path(number)
        if not self.repo.entry(self.tree, path):
            return None
        return cast(Numbered, self._decode_event(self._file(path), Numbered))

    def judged(self, trees: Ids) -> Step | None:
        """The step that was undone with these very trees, while the score to beat was no harder."""
        path = _judged_path(self.summary, trees)
        if not self.repo.entry(self.tree, path):
            return None
        return cast(Step, self._decode_event(self._file(path), Step))

    def scored(self, commit: str) -> Scored | None:
        path = f"kept/{store.fanned(commit)}"
        if not self.repo.entry(self.tree, path):
            return None
        arrival = cast(Move, self._decode_event(self._file(f"{path}/event.json"), Move))
        return Scored(arrival, self._best_so_far_in(f"{path}/standing"))

    def found(self, step: int) -> BestSoFar | None:
        """What a search's candidate left for its children to beat, if it won."""
        path = f"found/{_step_path(step)}"
        if not self.repo.entry(self.tree, path):
            return None
        return self._best_so_far_in(path)

    def snapshots(self, since: str | None = None) -> list["Snapshot"]:
        """Every snapshot up to this one, oldest first: from the first, or from `since`."""
        from hill_climb.git import bulk, partial_clones

        trees = bulk.first_parent_trees(self.repo, self.commit)
        commits = list(trees)[: self.summary.events]
        if since in commits:
            del commits[commits.index(since) + 1 :]
        elif len(commits) < self.summary.events:
            raise ClimbError(f"{self._called('history')} is cut short. Fetch all of it.")
        earlier = [self._earlier(commit, trees[commit]) for commit in reversed(commits[1:])]
        needed = [snapshot.tree for snapshot in earlier]
        if partial_clones.promisors(self.repo):
            self.repo.fetch_missing(needed)  # git would make a request for each file
            return [*earlier, self]
        # An event that cannot be read here is read again when it is asked for, to say why not.
        with closing(bulk.files(self.repo, needed, "event.json", LARGEST_OWN_FILE)) as files:
            for snapshot, stored in zip(earlier, files, strict=False):
                with suppress(ClimbError):
                    snapshot.event = self._decode_event(stored)
        return [*earlier, self]

    def _earlier(self, commit: str, tree: str) -> "Snapshot":
        snapshot = Snapshot(self.repo, self.name, commit, tree)
        snapshot.is_foreign = self.is_foreign
        snapshot._cards = self._cards
        return snapshot

    def events(self) -> Iterator[Event]:
        return (snapshot.event for snapshot in self.snapshots())

    def _called(self, part: str) -> str:
        return f"The {part} in the journal of {self.name}"

    def _file(self, path: str) -> bytes:
        try:
            if self.is_foreign and path in OWN_FILES:
                self._check_size(path)
            content = self.repo.read(self.tree, path)
        except (KeyError, pygit2.GitError):
            content = None
        if content is None:
            raise ClimbError(f"The journal of {self.name} is damaged: it has no {path}.")
        if path.endswith(RECORD_FILES):
            return originals.with_texts(self.repo, content)
        return content

    def _check_size(self, path: str) -> None:
        entry = self.repo.entry(self.tree, path)
        if entry and self.repo.size(entry.id) > LARGEST_OWN_FILE:
            raise ClimbError(f"{self._called(path)} is too large.")

    def _decode_event(self, stored: bytes, kinds: object = Event) -> Event:
        stored = originals.with_whole_trees(self.repo, stored)
        event: Event = codec.load_any(kinds, stored, self._called("event"), migrations.event)
        return event

    def _best_so_far_in(self, folder: str) -> BestSoFar:
        stored = self._file(f"{folder}/standing.json")
        best_so_far = codec.load(BestSoFar, stored, self._called("score to beat"))
        listed = self.repo.entry(self.tree, folder)
        assert listed
        test_results = {
            file.removesuffix(".tests"): outcomes.from_json(self._file(f"{folder}/{file}"))
            for file in self.repo.names(listed.id)
            if file.endswith(".tests")
        }
        if self.repo.entry(listed.id, FINDINGS):
            found = findings.from_json(self._file(f"{folder}/{FINDINGS}"))
            best_so_far = best_so_far._replace(findings=found)
        return best_so_far._replace(test_results=test_results)


def latest(repo: Repo, name: str) -> Snapshot | None:
    head = repo.resolve(ref(name))
    if not head:
        return None
    return Snapshot(repo, name, head)


def append(
    repo: Repo,
    previous: Snapshot | None,
    summary: Summary,
    event: Event,
    card: Card | None = None,
    best_so_far: str | None = None,
    pins: Sequence[str] = (),
) -> Snapshot:
    """Record the event, given the summary that follows and the tree of a new best so far.

    Secrets are masked here, on their way in. The ref moves by compare-and-swap: if another writer
    got in first, this fails.
    """
    redactor = redactor_of(repo)
    event = redactor.data(event)
    summary = redactor.data(summary)
    if card:
        originals.remember_secrets(repo, (text for _, text in card.commands()), redactor)
    if card and not (previous and previous.card.goal == card.goal):
        card = card._replace(goal=redactor.text(card.goal))
    stored = store.write_blob(repo, codec.dump(event))
    edits: dict[str, bytes | Entry] = {"event.json": stored, "summary.json": codec.dump(summary)}
    if card:
        edits["card.toml"] = cards.to_toml(card)
    number = events.step_of(event)
    revision = events.revision_of(event)
    if best_so_far and isinstance(event, SearchEvent):
        edits[f"found/{_step_path(number)}"] = Entry(store.FOLDER, best_so_far)
    elif best_so_far:
        edits["standing"] = Entry(store.FOLDER, best_so_far)
    if number:
        edits[_step_path(number)] = stored
    if isinstance(event, Step) and event.verdict == "undone" and event.measurement.runs:
        edits[_judged_path(summary, revision.trees)] = stored
    if events.as_move(event):
        kept = f"kept/{store.fanned(revision.commits[0])}"
        edits |= {f"{kept}/event.json": stored, f"{kept}/standing": edits["standing"]}
    if isinstance(event, Note | Review) and previous:
        notes = f"{previous.climber_notes}- after step {summary.steps}: {event.text}\n"
        edits["notes.md"] = notes.encode(errors="replace")

    name = summary.name
    head = None
    old_tree = None
    parents = [*pins, *revision.commits[:1]]
    if previous:
        name = previous.name
        head = previous.commit
        old_tree = previous.tree
        parents.insert(0, head)
    tree = store.write_tree(repo, old_tree, edits)
    message = " ".join(f"{summary.name}: {story.headline(outline(event))}".split())

    def swap() -> str:
        if repo.resolve(ref(name)) != head:
            raise ClimbError(f"The journal of {name} changed meanwhile. Try again.")
        return store.write_commit(repo, tree, list(dict.fromkeys(parents)), message, ref(name))

    snapshot = Snapshot(repo, name, store.persist(repo, ref(name), swap), tree)
    snapshot.summary = summary
    snapshot.event = event
    if card:
        snapshot.card = card
    elif previous:
        snapshot.card = previous.card
    return snapshot


def write_best_so_far(repo: Repo, best_so_far: BestSoFar) -> str:
    """Store the record, with an alias for each text that holds a secret. Gives its tree."""
    redactor = redactor_of(repo)
    known = Originals(repo.private)
    files = best_so_far_files(best_so_far)
    found = findings.as_text(best_so_far.findings)
    for name, content in files.items():
        # Findings are many, and one search of them all is far quicker than one of each.
        if name != FINDINGS or redactor.text(found) != found:
            files[name] = known.hide(content, redactor)
    return store.write_tree(repo, None, files)


def best_so_far_files(best_so_far: BestSoFar) -> dict[str, bytes]:
    """Test results are files of their own, so that unchanged ones are not stored again."""
    files = {
        f"{key}.tests": outcomes.to_json(tests) for key, tests in best_so_far.test_results.items()
    }
    if best_so_far.findings:
        files[FINDINGS] = findings.to_json(best_so_far.findings)
    files["standing.json"] = codec.dump(best_so_far._replace(test_results={}, findings={}))
    return files


def _step_path(number: int) -> str:
    return f"steps/{number // 100}/{number % 100}"


def _judged_path(summary: Summary, trees: Ids) -> str:
    key = pygit2.hash(" ".join((summary.lock, str(summary.era), *trees)).encode())
    return f"judged/{store.fanned(str(key))}"
