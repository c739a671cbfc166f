"""The server's wiring. It answers `initialize` before anything heavy is imported."""

import asyncio
import gc
import logging
import os
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, BinaryIO, NoReturn

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.io_ import StdoutWriter, run_async
from pygls.lsp.server import LanguageServer

from review_squad import __version__
from review_squad.lsp.commands.table import COMMANDS, PREFIX
from review_squad.lsp.stdin import reader_of

if TYPE_CHECKING:
    from review_squad.lsp.editor import Editor

_TIDY_UP_SECONDS = 2  # that running jobs get to record that they were stopped
_EDITOR_POLL_SECONDS = 1
# With no selector for cells, the editor sends them all.
_NOTEBOOK_SYNC = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook(types.NotebookDocumentFilterNotebookType("jupyter-notebook", "file"))],
    save=True,
)

_HANDLERS: dict[str, Callable[["Editor"], Callable[[Any], object]]] = {
    types.INITIALIZED: lambda editor: editor.initialized,
    types.SHUTDOWN: lambda editor: editor.shutdown,
    types.TEXT_DOCUMENT_DID_OPEN: lambda editor: editor.opened,
    types.TEXT_DOCUMENT_DID_CHANGE: lambda editor: editor.edited,
    types.TEXT_DOCUMENT_WILL_SAVE: lambda editor: editor.will_save,
    types.TEXT_DOCUMENT_DID_SAVE: lambda editor: editor.saved,
    types.TEXT_DOCUMENT_DID_CLOSE: lambda editor: editor.closed,
    types.NOTEBOOK_DOCUMENT_DID_OPEN: lambda editor: editor.notebook_opened,
    types.NOTEBOOK_DOCUMENT_DID_CHANGE: lambda editor: editor.notebook_changed,
    types.NOTEBOOK_DOCUMENT_DID_SAVE: lambda editor: editor.notebook_saved,
    types.NOTEBOOK_DOCUMENT_DID_CLOSE: lambda editor: editor.notebook_closed,
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: lambda editor: editor.configuration_changed,
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: lambda editor: editor.folders_changed,
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL: lambda editor: editor.progress_cancelled,
    types.TEXT_DOCUMENT_HOVER: lambda editor: editor.hover,
    "review-squad/chatPart": lambda editor: editor.chat_part,
}


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("review-squad", __version__, notebook_document_sync=_NOTEBOOK_SYNC)
        self._editor: Editor | None = None
        self._parent_pid = os.getppid()

        # pygls marks each handler with attributes, so a bound method will not do.
        @self.feature(types.INITIALIZE)
        def initialize(params: types.InitializeParams) -> None:
            self._opening = params

        @self.feature(types.TEXT_DOCUMENT_CODE_ACTION)
        async def code_actions(params: types.CodeActionParams) -> list[types.CodeAction]:
            return await self.editor.code_actions(params)

        for method, handler in _HANDLERS.items():
            self.feature(method)(self._forwarder(handler))
        for name in COMMANDS:
            self.command(PREFIX + name)(lambda: None)  # only so that it is advertised
        built_in = self.protocol.fm.builtin_features
        # pygls also breaks lines at form feeds and the like, which corrupts a document, so we keep our own.
        for method in (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_CLOSE):
            del built_in[method]
        for event in ("didOpen", "didChange", "didClose"):
            del built_in[f"notebookDocument/{event}"]
        del built_in[types.WINDOW_WORK_DONE_PROGRESS_CANCEL]
        # pygls's own lets a cancelled command run on, and so spend on.
        built_in[types.WORKSPACE_EXECUTE_COMMAND] = self._execute

    @property
    def editor(self) -> "Editor":
        if not self._editor:
            from review_squad.lsp.editor import Editor

            self._editor = Editor(self, self._opening)
            pids = (self._opening.process_id, self._parent_pid)
            threading.Thread(target=self._end_with, args=pids, daemon=True).start()
        return self._editor

    async def serve(self, stdin: BinaryIO, stdout: BinaryIO) -> NoReturn:
        """As `start_io`, with a reader of our own."""
        self.protocol.set_writer(StdoutWriter(stdout))
        try:
            await run_async(threading.Event(), reader_of(stdin.fileno()), self.protocol, None, self.report_server_error)
        finally:
            self.shutdown()

    def shutdown(self) -> NoReturn:
        """Ends the process. pygls calls this after `exit`, and when the editor has closed the connection.

        Python's own exit would wait for every worker thread, and one may be waiting for git, a lock or stdin.
        """
        try:
            if self._editor:
                self._editor.close(_TIDY_UP_SECONDS)
        finally:
            os._exit(0)

    def report_server_error(self, error: Exception, source: object) -> None:
        """pygls has logged it, or has answered the request with it. A pop-up on top would say it twice."""
        print(f"review-squad: {error!r}", file=sys.stderr)

    def _end_with(self, editor_pid: int | None, parent_pid: int) -> None:
        """Ends the server when the editor dies, even if another process still holds our stdin open."""
        import psutil

        # In a container, the id that the editor gives is of a process that we cannot see.
        pid = editor_pid if editor_pid and psutil.pid_exists(editor_pid) else parent_pid
        if not pid:
            return  # nor can we see our parent
        with suppress(psutil.NoSuchProcess):
            editor = psutil.Process(pid)
            while editor.is_running() and editor.status() != psutil.STATUS_ZOMBIE:
                time.sleep(_EDITOR_POLL_SECONDS)
        self.shutdown()

    def _forwarder(self, handler: Callable[["Editor"], Callable[[Any], object]]) -> Callable[[Any], object]:
        return lambda params: handler(self.editor)(params)

    async def _execute(self, params: types.ExecuteCommandParams) -> object:
        from review_squad.lsp.commands.call import execute

        return await self.editor.run_command(partial(execute, params))


def _is_no_refusal(record: logging.LogRecord) -> bool:
    """Filters out of the log the errors that we answer on purpose, whose tracebacks would look like crashes."""
    return not (record.exc_info and type(record.exc_info[1]) in (JsonRpcException, JsonRpcInvalidParams))


def serve_stdio() -> None:
    protocol_stream = sys.stdout.buffer
    sys.stdout = sys.stderr  # a stray print must not reach the protocol
    # So that neither a busy thread nor a full collection holds up typing.
    sys.setswitchinterval(0.0002)
    gc.set_threshold(2000, 3, 600)
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_no_refusal)
    asyncio.run(Server().serve(sys.stdin.buffer, protocol_stream))
