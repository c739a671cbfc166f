"""The editor's loop waits for nothing, and the server ends with its editor."""

import asyncio
import io
import json
import os
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest

from review_squad.service.workspace import Workspace
from support.brains import review, roles
from support.editor import editor_on, until
from support.programs import ROOT
from support.repo import COMMAND
from support.waiting import eventually


async def test_the_editors_loop_touches_no_disk_and_answers_while_the_store_is_locked(repo, model, tmp_path):
    repo.write("app.py", "x = bug(1)\n")
    log = tmp_path / "disk.log"
    guarded = [sys.executable, str(ROOT / "tests" / "support" / "guarded_server.py"), str(log)]
    async with editor_on(repo, command=guarded) as editor:
        editor.open("app.py")
        editor.save("app.py")
        [squiggle] = await editor.squiggles("app.py")
        await until(lambda: editor.status.get("state") == "idle")

        with closing(sqlite3.connect(Workspace.at(repo.root).store.database.path)) as other:
            other.execute("BEGIN IMMEDIATE")
            dismissing = asyncio.create_task(editor.command("dismiss", id=squiggle.data["id"]))
            await asyncio.sleep(0)  # sends it
            editor.type("app.py", "bug(1)\n", "bug(1)\ny = 2\n")
            assert "is wrong" in await editor.hover("app.py", squiggle.range.start)
            assert any(each.title.startswith("Dismiss") for each in await editor.actions("app.py", squiggle.range))
            assert not dismissing.done()
        assert (await dismissing)["state"] == "dismissed"

        await editor.review()
        await editor.command("report")
        editor.close("app.py")
        await editor.command("findings")
    assert log.read_text() == ""


def send(stream, method, params=None, **more):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    stream.flush()


@pytest.mark.real_start
def test_the_server_reads_past_a_long_line_that_is_no_header():
    messages = io.BytesIO()
    messages.write(b"x" * 200_000 + b"\r\n")
    send(messages, "initialize", {"processId": None, "capabilities": {}}, id=1)
    served = subprocess.run([*COMMAND, "serve"], input=messages.getvalue(), capture_output=True, timeout=60, check=True)
    assert b'"capabilities"' in served.stdout


@pytest.mark.parametrize("ending", ["stdin closed", "exit", "editor killed"])
@pytest.mark.real_start
def test_the_server_ends_with_its_editor_while_a_review_runs(repo, model, ending):
    never = threading.Event()
    model.brain = roles(correctness=review(hold_after=0, until=never))
    repo.write("app.py", "x = 1\n")
    editor = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    server = subprocess.Popen([*COMMAND, "serve"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=os.environ)
    try:
        opening = {"processId": editor.pid, "rootUri": repo.root.as_uri(), "capabilities": {}}
        send(server.stdin, "initialize", opening, id=1)
        send(server.stdin, "initialized", {})
        send(
            server.stdin,
            "workspace/executeCommand",
            {"command": "review-squad.review", "arguments": [{"wait": True}]},
            id=2,
        )
        eventually(lambda: any(each.role == "correctness" for each in model.requests))
        if ending == "stdin closed":
            server.stdin.close()
        elif ending == "exit":
            send(server.stdin, "exit")
        else:
            editor.kill()
        server.wait(60)
    finally:
        never.set()
        for process in (editor, server):
            process.kill()
            process.wait()
            process.stdin.close()
    assert "The review was stopped. Unread: app.py" in repo.run("findings").err
