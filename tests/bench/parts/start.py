"""From the start of the process to the reply to `initialize`, beside a pygls server that does nothing."""

import sys
import tempfile
import time
from pathlib import Path

from bench import squad
from bench.rpc import Editor
from bench.stopwatch import medians
from support import brains
from support.model import INSTANT
from support.repo import Repo

BARE = [sys.executable, "-c", "from pygls.lsp.server import LanguageServer; LanguageServer('bare', '0').start_io()"]


def measure(runs: int) -> dict:
    with tempfile.TemporaryDirectory() as root, squad.new_user(Repo(Path(root)), brains.marks, INSTANT) as user:
        pairs = [
            {"ours": _seconds(user.editor()), "bare": _seconds(Editor(BARE, Path(root), user.environment))}
            for _ in range(3 * runs)
        ]
    return medians(pairs)


def _seconds(editor: Editor) -> float:
    with editor:
        editor.initialize()
        return time.time() - editor.started
