"""The files as they stood at each step."""

import pytest

from tests.replays import logs
from tests.replays.logs import ROOT, claude_log


def files(replay, step=None):
    return dict(replay.contents(replay.files_at(step or len(replay.rows))))


def write(path, content):
    return "Write", {"file_path": path, "content": content}


def edit(path, old, new, **more):
    return "Edit", {"file_path": path, "old_string": old, "new_string": new, **more}


def bash(command):
    return "Bash", {"command": command}


@pytest.mark.parametrize(
    "name", ["cursor", "copilot", "kimi", "dsh", "dsh-content-log", "camel-single", "gemini", "atif"]
)
def test_each_format_rebuilds_its_file(replay_of, name):
    assert files(replay_of(logs.ALL[name])) == {"index.html": logs.PAGE}


def test_codex_names_files_without_content(replay_of):
    replay = replay_of(logs.codex())
    assert [(state.path, state.is_known) for state in replay.files_at(99)] == [("app.js", False)]


def test_a_file_has_its_content_of_each_step(replay_of):
    calls = write("a", "x x x"), edit(f"{ROOT}/a", "x", "y"), edit("./a", "x", "z", replace_all=True), bash("rm a")
    replay = replay_of(claude_log(*calls))
    assert [files(replay, step) for step in (1, 2, 3, 4)] == [{"a": "x x x"}, {"a": "y x x"}, {"a": "y z z"}, {}]


def test_failed_and_unanswered_calls_change_nothing(replay_of):
    failed, unanswered = (
        logs.claude_call("f", *write("a", "2"), failed=True),
        logs.claude_call("u", *write("a", "3"))[:1],
    )
    assert files(replay_of([*claude_log(write("a", "1")), *failed, *unanswered])) == {"a": "1"}


def test_an_edit_needs_its_base(replay_of):
    with_base = logs.claude_call("b", *edit("b", "1", "2"), detail={"originalFile": "0 1"})
    replay = replay_of([*claude_log(edit("a", "1", "2"), write("c", "0"), edit("c", "1", "2")), *with_base])
    assert files(replay) == {"b": "0 2"}
    assert [state.path for state in replay.files_at(4)] == ["a", "b", "c"]


def test_here_documents_follow_the_shell_s_folder(replay_of):
    calls = [
        bash("mkdir web && cd web && cat > a.js <<'EOF'\ncd nowhere; $x\nEOF\ncat << EOF >> a.js\nmore\nEOF"),
        bash("(cd deep && cat > 'b c.js' <<'END'\nb\nEND\n)\ntee d.js <<'END'\nd\nEND"),
        bash("cat > expanded.js <<EOF\n$HOME\nEOF"),
        bash("cd $SOMEWHERE && cat > lost.js <<'EOF'\nx\nEOF"),
    ]
    assert files(replay_of(claude_log(*calls))) == {
        "web/a.js": "cd nowhere; $x\nmore\n",
        "web/deep/b c.js": "b\n",
        "web/d.js": "d\n",
    }


@pytest.mark.parametrize("command", ["sed -i 's/1/2/' src/a.js", "sed -i 's/1/2/' src/*.js", "echo 2 >> src/a.js"])
def test_a_file_that_a_command_changed_is_marked_until_it_is_written_again(replay_of, command):
    replay = replay_of(
        claude_log(write("src/a.js", "1 a"), bash(command), edit("src/a.js", "a", "b"), write("src/a.js", "3"))
    )
    assert [replay.file_at("src/a.js", step).latest.uncertain for step in (1, 2, 3, 4)] == [False, True, True, False]


def test_other_spellings_of_the_workspace_are_the_workspace(replay_of):
    renamed = ROOT.replace("/runs/", "/runs_archived/")
    assert files(replay_of(claude_log(write(f"{renamed}/a", "1")))) == {"a": "1"}
    assert files(replay_of(claude_log(write("/tmp/w/a", "1"), cwd="/private/tmp/w"))) == {"a": "1"}
    assert files(replay_of(claude_log(write("C:\\work\\src\\a", "1"), cwd="C:\\work"))) == {"src/a": "1"}


def test_nothing_outside_the_workspace_is_a_file(replay_of):
    paths = "../a", "/etc/a", "a/../../b", "..\\c", "D:\\d", "nul\0", "."
    assert files(replay_of(claude_log(*(write(path, "1") for path in paths)))) == {}
