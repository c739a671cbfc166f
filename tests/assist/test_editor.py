"""Ask, fix and prove through the language server."""

import os
import threading
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path

from review_squad.service.workspace import Workspace
from support.assist import CODE, MEND, TEST, answer, in_turn
from support.brains import opinion
from support.editor import editor_on, until
from support.model import Reply
from support.programs import program
from support.repo import configure

pytestmark = pytest.mark.usefixtures("reviewed")


@pytest.fixture
def reviewed(shop):
    shop.found()


def span(*numbers):
    start, end = (types.Position(line=line, character=at) for line, at in (numbers[:2], numbers[2:]))
    return types.Range(start=start, end=end)


async def page(editor, number=1):
    await until(lambda: len(editor.client.shown_documents) >= number)
    return Path(to_fs_path(editor.client.shown_documents[number - 1].uri))


async def action(editor, title, where=None):
    offered = await editor.actions("shop.py", where or span(1, 12, 1, 13))
    [chosen] = [each for each in offered if each.title.startswith(title)]
    return chosen


def applied(text, edits):
    """As an editor that counts in UTF-16 would."""
    rows = [row.encode("utf-16-le") for row in text.splitlines(keepends=True)]
    data = b"".join(rows)
    for edit in reversed(edits):
        start, end = (sum(map(len, rows[: at.line])) + 2 * at.character for at in (edit.range.start, edit.range.end))
        data = data[:start] + edit.new_text.encode("utf-16-le") + data[end:]
    return data.decode("utf-16-le")


async def test_the_answer_opens_before_its_second_opinion_and_can_be_reconsidered(shop, repo, model):
    configure(model, second_opinion={"mode": "advisory"})
    release = threading.Event()

    def slow(request):
        release.wait(60)
        return opinion("disagree", "It adds one.")(request)

    shop.says(ask=in_turn(answer("It sums."), answer("It sums, plus one.")), second_opinion=slow)
    async with editor_on(repo) as editor:
        editor.open("shop.py")
        await editor.squiggles("shop.py")
        editor.type("shop.py", "def total", "def unsaved_total")
        await editor.choose(await action(editor, "Ask Review Squad about this selection", span(0, 0, 1, 0)))
        shown = await page(editor)
        assert "It sums." in shown.read_text() and "Second opinion pending" in shown.read_text()
        assert "1: def unsaved_total(items):\n</selection>" in shop.asked("ask")[0].text

        release.set()
        await until(lambda: any("disagrees. It adds one." in each for each in editor.messages))
        assert "It adds one." in shown.read_text()
        await editor.choose(await action(editor, "Second opinion on the answer: It adds one.", span(0, 0, 0, 1)))
        revised = (await page(editor, 2)).read_text()
        assert revised.index("It sums, plus one.") < revised.index("It sums.")


async def test_explain_then_follow_up(shop, repo):
    shop.says(ask=in_turn(answer("One too many."), answer("See ![x](http://example.com/x) <b>\n```py\na_b = 1\n```")))
    async with editor_on(repo, "neovim") as editor:
        editor.open("shop.py")
        await editor.squiggles("shop.py")
        await editor.choose(await action(editor, "Explain"))
        await page(editor)
        result = await editor.command("ask", question="Since when?", follow_up=True, wait=True)
    asked = shop.asked("ask")[1].text
    assert all(each in asked for each in ("One too many.", "Since when?", "Total is one too high"))
    assert "!\\[x\\](http://example.com/x) \\<b\\>\n\n```py\na_b = 1\n```" in result["markdown"]


async def test_retry_takes_an_answer(shop, repo, model):
    configure(model, second_opinion={"mode": "advisory"})
    shop.says(ask=answer("It sums."), second_opinion=Reply(status=400, text="No."))
    async with editor_on(repo) as editor:
        await editor.command("ask", question="What is here?", wait=True)
        await until(lambda: any("second opinion failed" in each for each in editor.messages))
        shop.says(second_opinion=opinion("agree"))
        await editor.command("retry", wait=True)
        assert "agrees" in (await page(editor)).read_text()


async def test_a_fix_is_one_edit_across_open_closed_and_new_files(shop, repo):
    closed = "tip = '🙂'; x = 1\r\ny = 2\r\n"
    repo.write("closed.py", closed.encode())
    shop.says(fix=answer("Mended.", MEND, ("closed.py", "x = 1", "x = 3\nz = 4"), ("new/file.py", "", "n = 1\n")))
    async with editor_on(repo) as editor:
        editor.open("shop.py")
        await editor.squiggles("shop.py")
        await editor.choose(await action(editor, "Propose a fix"))
        assert "+    return sum(items)\n" in (await page(editor)).read_text()
        await until(lambda: editor.questions)
        assert not editor.edits

        editor.type("shop.py", "def total", "# Sums.\ndef total")
        await editor.choose(await action(editor, "Apply the proposed fix", span(2, 12, 2, 13)))
        [edit] = editor.edits
        in_closed, create, in_new, in_open = edit.document_changes
        assert applied(closed, in_closed.edits) == "tip = '🙂'; x = 3\r\nz = 4\r\ny = 2\r\n"
        assert (create.uri, applied("", in_new.edits)) == (editor.uri("new/file.py"), "n = 1\n")
        assert applied(editor.texts["shop.py"], in_open.edits) == "# Sums.\n" + CODE.replace(" + 1", "")
        assert in_open.text_document.version == 2 and repo.read("shop.py") == CODE


@pytest.mark.parametrize("profile", ["neovim", "emacs"])
async def test_saying_yes_applies_the_fix(shop, repo, profile):
    shop.says(fix=answer("Mended.", MEND))
    async with editor_on(repo, profile) as editor:
        editor.answer = "Apply"
        await editor.command("fix", id=shop.id)
        [edit] = await until(lambda: editor.edits)
        edits = edit.document_changes[0].edits if edit.document_changes else edit.changes[editor.uri("shop.py")]
        assert applied(CODE, edits) == CODE.replace(" + 1", "")


async def test_apply_makes_a_fix_if_none_was_shown(shop, repo):
    shop.says(fix=answer("Mended.", MEND))
    async with editor_on(repo) as editor:
        result = await editor.command("fix", id=shop.id, apply=True, wait=True)
        assert (result["applied"], len(editor.edits), editor.questions) == (True, 1, [])


async def test_a_fix_that_was_typed_over_is_refused(shop, repo):
    shop.says(fix=answer("Mended.", MEND))
    async with editor_on(repo) as editor:
        editor.open("shop.py")
        with pytest.raises(JsonRpcException, match="No fix has been proposed"):
            await editor.command("applyFix", id=shop.id)
        await editor.command("fix", id=shop.id, wait=True)
        editor.type("shop.py", "+ 1", "+ 1 - discount")
        with pytest.raises(JsonRpcException, match="no longer fits"):
            await editor.command("applyFix", id=shop.id)
        assert not editor.edits


async def test_a_proof_asks_for_consent_runs_unsaved_text_and_its_test_can_be_kept(shop, repo):
    program("bwrap")
    shop.with_pytest()
    repo.write(".review-squad.yaml", "test_command: python -m pytest")
    shop.says(prove=answer("A test.", ("test_total.py", "", TEST)))
    async with editor_on(repo) as editor:
        editor.open("shop.py")
        editor.type("shop.py", "def total(items):", "def total(items):\n    items = [*items, 100]")
        with pytest.raises(JsonRpcException, match="needs your consent"):
            await editor.command("prove", id=shop.id, wait=True)
        editor.answer = "Run it"
        await editor.command("prove", id=shop.id, wait=True)
        assert "assert 104 == 3" in (await page(editor)).read_text()
        assert editor.diagnostics("shop.py")[0].message == "Total is one too high (reproduced)"
        assert not (repo.root / "test_total.py").exists()
        await editor.choose(await action(editor, "Keep the test", span(2, 12, 2, 13)))
        assert repo.read("test_total.py") == TEST


async def test_a_page_numbers_no_comment_and_old_pages_are_pruned(shop, repo, model):
    configure(model, second_opinion={"mode": "advisory"})
    shop.says(ask=answer("It adds one."), second_opinion=opinion("concern", "To what?"))
    workspace = Workspace.at(repo.root)
    old, recent = workspace.page("old", ""), workspace.page("recent", "")
    os.utime(old, (0, 0))
    async with editor_on(repo) as editor:
        await editor.command("ask", question="Why?")
        shown = await page(editor)
        await until(lambda: "- Comment: To what?" in shown.read_text())
    assert recent.exists() and not old.exists()
