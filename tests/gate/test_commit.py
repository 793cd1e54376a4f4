"""`git commit` as the try step, in each of its forms."""

import os
import pty
import subprocess

import pytest

from tests.project import UNMEASURED, Project, wait_until


def test_a_win_is_kept_with_its_message_score_and_note(climbing):
    result = climbing.step(8, idea="Use a set\n\nLookups were linear.")

    assert result.code == 0 and "KEPT  step 1: Use a set" in result and "10 -> 8" in result
    assert result.text.count("Next: ") == 1
    message = climbing.git("log", "-1", "--format=%B")
    assert message == "Use a set\n\nLookups were linear.\n\nClimb-Score: 8"
    note = climbing.git("notes", "show")
    assert "step 1 kept" in note and climbing.git("rev-parse", "HEAD^{tree}") in note
    assert climbing.git("rev-parse", "climb/t/best", "climb/t/last").split() == [climbing.head] * 2
    assert climbing.git("diff", "--name-only", "climb/t/base") == "score.txt"
    assert climbing.dirt == []


@pytest.mark.parametrize(
    ("score", "verdict"), [(11, "undone"), (10.0, "undone"), ("nan", "broke"), ("", "broke")]
)
def test_anything_else_is_saved_and_undone(climbing, score, verdict):
    head = climbing.head
    result = climbing.step(score, idea="A poor idea")

    assert result.code == 1 and verdict.upper() in result
    assert (climbing.head, climbing.dirt, climbing.read("score.txt")) == (head, [], "10\n")
    assert climbing.git("show", "climb/t/last:score.txt") == str(score)
    assert f"1 {verdict}" in climbing.git("notes", "show") and "A poor idea" in climbing.git("log")
    [step] = climbing.steps()
    assert (step["verdict"], step["score"]) == (verdict, score if verdict == "undone" else None)


FORMS = {
    "staged": lambda p: (p.git("add", "score.txt"), p.commit("-m", "idea"))[1],
    "all": lambda p: p.commit("-am", "idea"),
    "path": lambda p: p.commit("-m", "idea", "score.txt"),
    "include": lambda p: p.commit("-m", "idea", "-i", "score.txt"),
    "editor": lambda p: p.commit("-av", env={"GIT_EDITOR": "sed -i.old 1s/^/idea/"}),
    "subfolder": lambda p: p.commit("-am", "idea", cwd="tests"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_keeps_and_undoes(climbing, form):
    climbing.write({"score.txt": "7\n"})
    assert FORMS[form](climbing).code == 0
    assert climbing.git("diff-files") == ""  # though the file was swapped for the control
    assert climbing.git("log", "-1", "--format=%B") == "idea\n\nClimb-Score: 7"
    climbing.write({"score.txt": "9\n"})
    assert FORMS[form](climbing).code == 1
    assert (climbing.dirt, climbing.read("score.txt")) == ([], "7\n")
    assert [step["idea"] for step in climbing.steps()] == ["idea", "idea"]


@pytest.mark.parametrize("score", [5, 15])
def test_commit_of_one_path_leaves_other_staged_work_staged(climbing, score):
    climbing.write({"score.txt": f"{score}\n", "code.txt": "staged\n", "new.txt": "new\n"})
    climbing.git("add", "code.txt", "new.txt")

    result = climbing.commit("-m", "idea", "score.txt")

    assert "left out code.txt, new.txt" in result
    assert climbing.dirt == ["M  code.txt", "A  new.txt"]


def test_the_staged_version_is_scored_not_the_one_on_disk(climbing):
    climbing.write({"score.txt": "12\n"})
    climbing.git("add", "score.txt")
    climbing.write({"score.txt": "1\n"})

    result = climbing.commit("-m", "idea")

    assert "10 -> 12" in result and "Next: climb undo 1" in result
    assert climbing.read("score.txt") == "1\n"
    undone = climbing.climb("undo", "1", "--json").json
    assert (climbing.dirt, climbing.read("score.txt")) == ([], "10\n")
    climbing.climb("restore", "--saved", undone["saved"][0]["id"])
    assert climbing.read("score.txt") == "1\n"


def test_a_distant_unstaged_hunk_survives_the_undo_of_its_file(make_project):
    middle = "same\n" * 9
    project = make_project({"score.txt": f"top\n{middle}10\n"})
    project.init()
    project.write({"score.txt": f"top\n{middle}12\n"})
    project.git("add", "score.txt")
    project.write({"score.txt": f"mine\n{middle}12\n"})

    assert project.commit("-m", "idea").code == 1
    assert project.read("score.txt") == f"mine\n{middle}10\n"
    assert project.dirt == [" M score.txt"]


def test_a_repair_may_hold_the_score_but_not_lose_it(climbing):
    climbing.write({"code.txt": "tidy\n"})
    assert climbing.commit("-am", "Tidy").code == 1
    climbing.climb("restore", "1")
    assert climbing.commit("-am", "Tidy", "--trailer", "Climb:fix").code == 0
    assert climbing.git("log", "-1", "--format=%(trailers)") == "Climb: fix\nClimb-Score: 10"
    assert climbing.step(11, "--trailer", "Climb:fix").code == 1


def test_a_linked_worktree_climbs_and_a_check_cannot_reach_our_repository(project, tmp_path):
    project.git("worktree", "add", "-q", "-b", "side", tmp_path / "linked")
    linked = Project(tmp_path.resolve() / "linked")
    own_repository = 'cd "$(mktemp -d)" && git init -q && touch f && git add f && git commit -qm x'
    linked.init(check=f"({own_repository}); cat score.txt")
    config = project.read(".git/config")

    assert linked.step(8).code == 0 and linked.step(9).code == 1

    assert linked.git("log", "--format=%s").splitlines() == ["Score 8", "Start"]
    assert (project.read(".git/config"), linked.dirt, project.dirt) == (config, [], [])
    assert "step 1 kept" in linked.git("notes", "show")
    assert project.step(99).code == 0


def test_the_check_sees_the_users_environment(project, tmp_path):
    project.init(check=f"env | sort > {tmp_path}/env; cat; cat score.txt")
    at_init = (tmp_path / "env").read_text().splitlines()
    project.step(9)
    in_hook = (tmp_path / "env").read_text().splitlines()

    added = {row.partition("=")[0] for row in set(in_hook) - set(at_init)}
    assert added - {"PYTEST_CURRENT_TEST"} <= {"HILL_CLIMB_SEED", "HILL_CLIMB_RUN"}


def test_an_empty_message_costs_no_run_and_no_work(climbing):
    climbing.write({"score.txt": "12\n"})
    assert climbing.commit("-am", "").code == 1
    assert (climbing.steps(), climbing.read("score.txt")) == ([], "12\n")


@pytest.mark.parametrize(
    "options", [("-c", "commit.template=.git/template", "commit", "-a"), ("commit", "-as")]
)
def test_leaving_the_editor_without_a_message_is_no_step(climbing, options):
    climbing.write({"score.txt": "12\n", ".git/template": "Subject here\n# Why?\n"})
    assert "Aborting" in climbing.run("git", *options, env={"GIT_EDITOR": "true"}, expect=1)
    assert (climbing.steps(), climbing.read("score.txt")) == ([], "12\n")


def test_a_subject_may_start_with_a_hash_where_git_allows_it(climbing):
    climbing.git("config", "commit.cleanup", "scissors")
    climbing.write({"score.txt": "9\n"})
    assert climbing.commit("-a", env={"GIT_EDITOR": "sed -i.old '1s/^/#12 faster/'"}).code == 0
    assert climbing.git("log", "-1", "--format=%B") == "#12 faster\n\nClimb-Score: 9"


def test_a_commit_that_git_gives_up_is_not_a_step_and_needs_no_second_run(project, tmp_path):
    project.init(check=f"echo >> {tmp_path}/runs; cat score.txt")
    project.write({"score.txt": "8\n"})

    failed = project.run("git", "-c", "gpg.program=false", "commit", "-S", "-am", "First words")
    assert failed.code != 0 and project.status()["steps"] == 0
    runs = (tmp_path / "runs").read_text()

    assert project.commit("-am", "Second words").code == 0
    assert [step["idea"] for step in project.steps()] == ["Second words"]
    assert (tmp_path / "runs").read_text() == runs


@pytest.mark.parametrize("with_ref_hook", [False, True])
def test_the_step_is_on_record_when_the_users_post_commit_hook_runs(project, with_ref_hook):
    project.write({".git/hooks/post-commit": "#!/bin/sh\ngit notes show >.git/seen\n"})
    if with_ref_hook:
        project.write({".git/hooks/reference-transaction": "#!/bin/sh\ncat >/dev/null\n"})
    project.init()

    assert project.step(8).code == 0
    assert "step 1 kept" in project.read(".git/seen")
    assert not project.has(".git/climb/climbs/t/wake")


@pytest.mark.parametrize("setting", ["core.fileMode=false", "core.autocrlf=input"])
def test_an_undone_step_leaves_the_index_as_it_was_and_fresh(make_project, setting):
    odd = {"-a,b.txt": "one\r\n", "run": "#!/bin/sh\n"}
    project = make_project(odd)
    project.git("config", *setting.split("="))
    project.init()
    before = project.git("ls-files", "--stage")
    project.write({"-a,b.txt": "two\n", "run": "#!/bin/sh\ntrue\n"})
    project.git("update-index", "--chmod=-x", "run")

    assert project.step(11).code == 1
    assert project.git("diff-files", "--name-only") == ""
    assert project.git("ls-files", "--stage") == before


def test_a_kept_try_leaves_the_index_fresh_and_other_edits_unstaged(climbing):
    climbing.write({"score.txt": "9\n"})
    climbing.climb("try", "Nine")
    assert climbing.git("diff-files") == ""

    climbing.write({"score.txt": "8\n"})
    climbing.git("add", "score.txt")
    climbing.write({"score.txt": "7\n"})
    assert climbing.commit("-m", "Eight").code == 0
    assert climbing.dirt == [" M score.txt"]


def test_a_missed_post_commit_is_made_up_for(climbing):
    remover = "#!/bin/sh\nrm .git/climb/hooks/post-commit\n"
    climbing.write({".git/hooks.before-climb/commit-msg": remover})
    assert climbing.step(8).code == 0
    assert "Installed the missing hooks" in climbing.climb("status")
    assert "step 1 kept" in climbing.git("notes", "show")


def test_other_peoples_notes_stay_and_a_lost_one_is_rebuilt(project):
    project.git("notes", "add", "-m", "Reviewed")
    project.init()
    project.git("notes", "append", "-m", "Deployed")
    project.step(11)
    note = project.git("notes", "show")
    assert note.startswith("Reviewed\n") and note.endswith("\nDeployed") and "1 undone" in note

    project.step(8)
    story = project.git("notes", "show")
    project.git("update-ref", "-d", "refs/notes/commits")
    project.status()
    assert project.git("notes", "show") == story
    assert "1 undone" in project.git("notes", "show", "HEAD~")


def test_notes_go_where_git_looks_for_them(project):
    project.git("config", "core.notesRef", "refs/notes/team")
    project.init()
    project.step(8)
    assert "step 1 kept" in project.git("notes", "show")


def test_an_idea_stays_text(climbing):
    idea = "#1 $(touch pwned) `id` \x1b[31mred\x1b[0m \u00e9\nClimb-Score: 0"
    result = climbing.step(8, "--quiet", idea=idea)

    assert result.code == 0 and "\x1b" not in result.text and not climbing.has("pwned")
    assert climbing.git("log", "-1", "--format=%(trailers:key=Climb-Score)") == "Climb-Score: 8"
    assert "\x1b" not in climbing.climb("status").text + climbing.git("notes", "show")


def test_off_a_climb_no_python_starts(climbing, tmp_path):
    climbing.git("switch", "-q", "main")
    (tmp_path / "sitecustomize.py").write_text(f"open({str(tmp_path / 'started')!r}, 'w')")
    spy = {"PYTHONPATH": str(tmp_path)}

    assert climbing.step(99, env=spy).code == 0
    assert not (tmp_path / "started").exists()
    climbing.git("switch", "-q", "climb/t")
    climbing.step(9, env=spy)
    assert (tmp_path / "started").exists()


def test_the_gate_loads_only_what_it_uses(climbing):
    result = climbing.step(9, env=UNMEASURED | {"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = [row.rpartition("|")[2].strip() for row in result.text.splitlines() if "|" in row]

    assert loaded.count("hill_climb.git.repo") == 1  # one Python for the whole commit
    ours = {name.split(".")[1] for name in loaded if name.startswith("hill_climb.")}
    assert ours == {
        "core",
        "system",
        "git",
        "readers",
        "scoring",
        "engine",
        "display",
        "gate",
        "cli",
    }
    assert not {"yaml", "jinja2", "junitparser", "pre_commit", "argparse"} & set(loaded)
    assert not {"ssl", "tarfile", "inspect", "pygit2.repository"} & set(loaded)


def test_project_files_cannot_shadow_our_imports(make_project):
    project = make_project({"json.py": "raise SystemExit(9)\n"})
    project.init()
    assert project.step(9).code == 0


def on_a_terminal(project, *argv, until):
    """What a command writes to a terminal. Its check waits for the file `go`."""
    controller, terminal = pty.openpty()
    os.set_blocking(controller, False)
    seen = bytearray()

    def has_shown():
        try:
            seen.extend(os.read(controller, 4096))
        except BlockingIOError:
            return False
        return until in seen

    command = subprocess.Popen(
        argv, cwd=project.root, preexec_fn=lambda: os.login_tty(terminal), pass_fds=[terminal]
    )
    try:
        wait_until(has_shown)
    finally:
        (project.root / ".git/go").touch()
        command.wait()
    return command.returncode


WAITING_CHECK = "until [ -e .git/go ]; do sleep 0.05; done; cat score.txt"


@pytest.mark.parametrize("runner", [None, "pre-commit", "prek"])
def test_a_long_check_shows_progress(project, runner):
    config = "repos: [{repo: local, hooks: [{id: a, name: a, entry: 'true', language: system}]}]"
    project.write({".git/go": "", ".pre-commit-config.yaml": config})
    project.init(check=WAITING_CHECK)
    if runner:
        project.run(runner, "install", "-t", "pre-commit", "-t", "commit-msg", expect=0)
    (project.root / ".git/go").unlink()
    project.write({"score.txt": "9\n"})

    assert on_a_terminal(project, "git", "commit", "-am", "idea", until=b"check, run 1 ...") == 0
