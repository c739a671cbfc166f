"""Reviews on save and on command, as each editor's capabilities ask for them."""

import threading

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException

from support.brains import finding, review, roles
from support.editor import editor_on, until
from support.repo import Repo, configure

PROFILES = ["visual-studio-code", "neovim", "emacs"]
CODE = "def total(items):\n    return sum(items) + 1\n"
OFF_BY_ONE = finding("app.py", "sum(items) + 1", title="Total is one too high", replacement="sum(items)")


def span(line, start, end):
    return types.Range(start=types.Position(line=line, character=start), end=types.Position(line=line, character=end))


@pytest.mark.parametrize("profile", PROFILES)
async def test_a_save_gives_a_squiggle_with_a_hover_and_a_quick_fix(repo, model, profile):
    model.brain = roles(correctness=[OFF_BY_ONE])
    repo.commit({"app.py": CODE.replace(" + 1", "")})
    async with editor_on(repo, profile) as editor:
        editor.open("app.py")
        editor.type("app.py", "sum(items)", "sum(items) + 1")
        editor.save("app.py")
        [squiggle] = await editor.squiggles("app.py")
        assert (squiggle.source, squiggle.code, squiggle.message) == (
            "review-squad",
            "correctness",
            "Total is one too high",
        )
        assert (squiggle.severity, squiggle.range) == (types.DiagnosticSeverity.Error, span(1, 11, 25))
        await until(lambda: editor.status.get("text") == "1 high")
        assert "It fails on empty input." in await editor.hover("app.py", squiggle.range.start)

        editor.type("app.py", "def total", "# one\n# two\n# three\ndef total")
        [fix] = [each.edit for each in await editor.actions("app.py", span(4, 12, 12)) if each.edit]
        [edit] = fix.document_changes[0].edits if fix.document_changes else fix.changes[editor.uri("app.py")]
        assert (edit.range, edit.new_text) == (span(4, 11, 25), "sum(items)")
        await until(lambda: editor.diagnostics("app.py")[0].range == edit.range)

        editor.type("app.py", "sum(items) + 1", "sum(items)")
        await editor.squiggles("app.py", 0)


@pytest.mark.parametrize("profile", PROFILES)
async def test_a_command_reads_unsaved_buffers_and_reaches_files_that_are_not_open(repo, model, profile):
    repo.commit({"open.py": "x = 1\n"})
    repo.write("closed.py", "bug(1)\n")
    async with editor_on(repo, profile) as editor:
        editor.open("open.py")
        editor.type("open.py", "1", "bug(2)")
        result = await editor.review()
        assert (result["status"], [each["path"] for each in result["findings"]]) == (
            "complete",
            ["closed.py", "open.py"],
        )
        assert [len(editor.diagnostics(path)) for path in ("closed.py", "open.py")] == [1, 1]
        report = await editor.command("report")
        assert "closed.py:1" in report["markdown"]
        await until(lambda: [each.uri for each in editor.client.shown_documents] == [report["uri"]])


@pytest.mark.parametrize(("encoding", "column"), [("utf-8", 15), ("utf-16", 12), ("utf-32", 11)])
@pytest.mark.parametrize("top", ["", "\ufeff", "# a\fb\n", "# a\u2028b\n"])
async def test_the_range_is_exact_in_each_encoding(repo, model, encoding, column, top):
    repo.write("app.py", f'{top}x = 1\r\ny = "é😀" + bug(1)'.encode())
    line = top.count("\n") + 1
    async with editor_on(repo, encoding=encoding) as editor:
        await editor.review()
        assert editor.diagnostics("app.py")[0].range == span(line, column, column + 6)
        editor.open("app.py")
        insert = types.TextDocumentContentChangePartial(range=span(line, column, column), text="2 + ")
        editor.change("app.py", insert, None)
        await until(lambda: editor.diagnostics("app.py")[0].range == span(line, column + 4, column + 10))


async def test_a_finding_shows_before_its_reasoning_has_arrived_and_stop_keeps_it(repo, model):
    never = threading.Event()
    slow = finding("app.py", "sum(items) + 1", why="because " * 100)
    model.brain = roles(security=review(slow, hold_after=250, until=never))
    repo.write("app.py", CODE)
    async with editor_on(repo) as editor:
        editor.open("app.py")
        assert "job" in await editor.command("review")
        [squiggle] = await editor.squiggles("app.py")
        assert "is wrong" in await editor.hover("app.py", squiggle.range.start)
        await editor.command("stop")
        await until(lambda: editor.status["state"] == "incomplete")
        assert "security cancelled" in (await editor.command("report"))["markdown"]
        assert len(editor.diagnostics("app.py")) == 1
    never.set()


async def test_cancelling_the_progress_stops_the_review(repo, model):
    never = threading.Event()
    model.brain = roles(security=review(hold_after=0, until=never))
    repo.write("app.py", CODE)
    async with editor_on(repo) as editor:
        job = (await editor.command("review"))["job"]
        await until(lambda: any(value.get("message") == "security" for _, value in editor.progress))
        editor.client.window_work_done_progress_cancel(types.WorkDoneProgressCancelParams(token=job))
        await until(lambda: editor.jobs_ended and editor.status["state"] == "incomplete")
    never.set()


async def test_of_equal_lines_the_squiggle_does_not_jump_to_another(repo, model):
    model.brain = roles(correctness=[finding("app.py", "return None", line=2)])
    repo.write("app.py", "def first():\n    return None\n\n\ndef second():\n    return None\n")
    async with editor_on(repo) as editor:
        editor.open("app.py")
        await editor.review()
        assert editor.diagnostics("app.py")[0].range.start.line == 1
        editor.type("app.py", "return None", "return 0")
        await editor.squiggles("app.py", 0)


async def test_reviewers_and_scope_can_be_chosen_and_mistakes_are_named(repo, model):
    repo.commit({"old.py": "bug(1)\n"})
    async with editor_on(repo) as editor:
        result = await editor.review(scope="path:old.py", reviewers="--style", focus="rounding")
        assert [each["key"] for each in result["reviewers"]] == ["security", "correctness", "tests"]
        assert len(result["findings"]) == 1
        assert all("rounding" in request.text for request in model.requests)
        for arguments, message in [
            ({"scope": "all"}, "Unknown scope"),
            ({"reviewers": "sql"}, "Unknown reviewer"),
            ({"focus": 1}, "focus"),
        ]:
            with pytest.raises(JsonRpcException, match=message):
                await editor.review(**arguments)


async def test_each_workspace_folder_has_its_own_review(repo, model, tmp_path):
    plain = Repo(tmp_path / "plain", git=False)
    plain.write("b.py", "bug(2)\n")
    repo.write("a.py", "bug(1)\n")
    async with editor_on(repo, folders=[plain]) as editor:
        for path in ("a.py", plain.root / "b.py"):
            editor.open(path)
            editor.save(path)
            await editor.squiggles(path)
    assert sorted(each.name for each in plain.root.iterdir()) == ["b.py"]


async def test_a_bad_setting_is_named_and_a_good_one_applies_without_a_restart(repo, model):
    configure(model, min_severity="loud")
    repo.write("app.py", "bug(1)\n")
    async with editor_on(repo) as editor:
        editor.open("app.py")
        editor.save("app.py")
        [message] = await until(lambda: editor.messages)
        assert all(word in message for word in ("config.yaml", "min_severity", "'critical'"))
        assert not model.requests
        configure(model)
        await editor.squiggles("app.py")
        pushed = {"reviewSquad": {"min_severity": "critical"}}
        editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings=pushed))
        await editor.squiggles("app.py", 0)


@pytest.mark.parametrize("name", ["Visual Studio Code", "Eglot"])
async def test_a_workspace_cannot_choose_the_model(repo, model, name):
    repo.write("app.py", CODE)
    async with editor_on(repo, name=name) as editor:
        theirs = {"model": "gateway/theirs", "language": "French"}
        editor.client.set_configuration(
            theirs, section="reviewSquad", scope_uri=None if name == "Eglot" else repo.root.as_uri()
        )
        editor.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(settings=None))
        await until(lambda: any("Ignored in the workspace's settings: model" in each for each in editor.messages))
        await editor.review()
    assert {(request.model, "French" in request.text) for request in model.requests} == {("big", True)}
