"""The server's wiring. It answers `initialize` before anything heavy is imported."""

import gc
import importlib
import logging
import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams
from pygls.lsp.server import LanguageServer

if TYPE_CHECKING:
    from review_squad.lsp.editor import Editor

PREFIX = "review-squad."
# By module of `lsp.commands`. A command's function has its name in snake case.
COMMANDS = {
    "reviews": "review reviewStaged reviewCommit reviewBranch reviewFile stop report retry reviewers allow raiseBudget",
    "findings": "findings reconsider dismiss restore",
    "assist": "ask fix applyFix prove keepTest allowTestCommand",
    "agents": "opinions handBack",
    "swarm": "swarm swarmLaunch swarmPause swarmResume swarmCancel swarmContinue swarmAllow swarmReject swarmRaiseCap",
}
_EDITOR_EVENTS = {
    types.INITIALIZED: "initialized",
    types.SHUTDOWN: "shutdown",
    types.TEXT_DOCUMENT_DID_OPEN: "opened",
    types.TEXT_DOCUMENT_DID_CHANGE: "edited",
    types.TEXT_DOCUMENT_WILL_SAVE: "will_save",
    types.TEXT_DOCUMENT_DID_SAVE: "saved",
    types.TEXT_DOCUMENT_DID_CLOSE: "closed",
    types.WORKSPACE_DID_CHANGE_CONFIGURATION: "configured",
    types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: "folders_changed",
    types.WINDOW_WORK_DONE_PROGRESS_CANCEL: "progress_cancelled",
    types.TEXT_DOCUMENT_HOVER: "hover",
    types.TEXT_DOCUMENT_CODE_ACTION: "code_actions",
}


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("review-squad", "0.1.0")
        self.feature(types.INITIALIZE)(lambda params: setattr(self, "opening", params))
        for method, name in _EDITOR_EVENTS.items():
            self.feature(method)(self._forwarder(name))
        for name in " ".join(COMMANDS.values()).split():
            self.command(PREFIX + name)(lambda: None)  # only so that it is advertised
        built_in = self.protocol.fm.builtin_features
        # pygls also breaks lines at form feeds and the like, which corrupts a document, so we keep our own.
        for method in (types.TEXT_DOCUMENT_DID_OPEN, types.TEXT_DOCUMENT_DID_CHANGE, types.TEXT_DOCUMENT_DID_CLOSE):
            del built_in[method]
        del built_in[types.WINDOW_WORK_DONE_PROGRESS_CANCEL]
        # pygls's own lets a cancelled command run on, and so spend on.
        built_in[types.WORKSPACE_EXECUTE_COMMAND] = self._execute

    opening: types.InitializeParams

    @cached_property
    def editor(self) -> "Editor":
        from review_squad.lsp.editor import Editor

        return Editor(self, self.opening)

    def report_server_error(self, error: Exception, source: object) -> None:
        """pygls has logged it, or has answered the request with it. A pop-up on top would say it twice."""
        print(f"review-squad: {error!r}", file=sys.stderr)

    def _forwarder(self, name: str) -> Callable[[Any], Any]:
        return lambda params: getattr(self.editor, name)(params)

    async def _execute(self, params: types.ExecuteCommandParams) -> object:
        from review_squad.lsp.commands import execute

        name = params.command.removeprefix(PREFIX)
        module = next((module for module, names in COMMANDS.items() if name in names.split()), None)
        functions = vars(importlib.import_module(f"{__package__}.commands.{module}")) if module else {}
        snake = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name)
        return await execute(self.editor, params, functions.get(snake))


def _is_no_refusal(record: logging.LogRecord) -> bool:
    """A command that we refuse has its answer. A traceback in the log would make it look like a crash."""
    return not (record.exc_info and type(record.exc_info[1]) in (JsonRpcException, JsonRpcInvalidParams))


def serve_stdio() -> None:
    protocol_stream = sys.stdout.buffer
    sys.stdout = sys.stderr  # a stray print must not reach the protocol
    # So that neither a busy thread nor a full collection holds up typing.
    sys.setswitchinterval(0.0002)
    gc.set_threshold(2000, 10, 200)
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_no_refusal)
    Server().start_io(sys.stdin.buffer, protocol_stream)
