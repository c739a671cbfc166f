"""One repository in the editor: keeps its diagnostics in step with the store, the buffers and the disk.

This lives on the engine, and reads and places findings in a worker thread.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from lsprotocol import types

from review_squad.domain.errors import SquadError
from review_squad.domain.finding import Finding
from review_squad.domain.json import Json
from review_squad.lsp import present
from review_squad.lsp.client import Client
from review_squad.lsp.documents import Document, FileView, document_key, file_name
from review_squad.lsp.folders import WorkspaceFolders
from review_squad.lsp.garbage import GarbageCollector
from review_squad.lsp.notebooks import OpenNotebook, with_cells
from review_squad.lsp.positions import DocumentText
from review_squad.lsp.threads import thread_of
from review_squad.report.data import finding_json
from review_squad.service.editor.buffers import file_stamp
from review_squad.service.editor.files import FileFindings, follow_moved_files, paths_with_findings, read_findings
from review_squad.service.editor.saves import Saves
from review_squad.service.editor.session import Session
from review_squad.service.editor.watch import RepositoryWatch
from review_squad.service.workspace import Workspace

POLL_SECONDS = 0.5  # for what other processes do to the store, the settings and the files
TYPING_SECONDS = 0.05


class Project:
    """One repository that is open in the editor.

    `shared_views` is where the editor's loop looks files up. Calling `announce` sends the status.
    """

    def __init__(
        self,
        workspace: Workspace,
        client: Client,
        folders: WorkspaceFolders,
        shared_views: dict[str, FileView],
        configured: asyncio.Event,
        announce: Callable[[], None],
    ) -> None:
        self.workspace, self.root = workspace, workspace.root
        self._client, self._folders, self._shared_views, self._announce = client, folders, shared_views, announce
        self.session = Session(workspace, client, self._changed)
        self.saves = Saves(self.session)
        self.watch = RepositoryWatch(self.session, self.saves)
        self.documents: dict[str, Document] = {}  # by path from the root, as are the next four
        self.notebooks: dict[str, OpenNotebook] = {}
        self.views: dict[str, FileView] = {}
        self._stale: set[str] = set()
        self._unparsed: set[str] = set()  # opened since the last update
        self._all_stale = True
        self._garbage = GarbageCollector()
        self._wake = asyncio.Event()
        self._updating = asyncio.Lock()
        self._worker = asyncio.create_task(self._keep_up(configured))

    def path(self, file: Path) -> str:
        return file.relative_to(self.root).as_posix()

    def uri(self, path: str) -> str:
        document = self.documents.get(path)
        return document.uri if document else self._folders.uri_of(self.root / path)

    def opened(self, path: str, document: Document) -> None:
        self.documents[path] = document
        self.session.buffers.opened(path, document.text.content)
        self._unparsed.add(path)
        self.refresh(path)

    def edited(self, path: str, document: Document) -> None:
        if path not in self.documents:  # it was open under two names, and the other one has been closed
            self.opened(path, document)
        self.documents[path] = document
        self.session.buffers.edited(path, document.text.content)
        self.saves.edited(path)
        self._garbage.note_typing()
        self.refresh(path, after=TYPING_SECONDS)

    def closed(self, path: str) -> None:
        if self.documents.pop(path, None):
            self.session.buffers.closed(path)
            self.refresh(path)

    def notebook_changed(self, path: str, notebook: OpenNotebook) -> None:
        if path in self.notebooks:
            self.saves.edited(path)
        self.notebooks[path] = notebook
        self.refresh(path, after=TYPING_SECONDS)

    def notebook_closed(self, path: str) -> None:
        self.notebooks.pop(path, None)
        self.refresh(path)

    def stop(self) -> None:
        self.session.stop()
        self.saves.stop()

    def close(self) -> None:
        self.stop()
        self._worker.cancel()
        for view in self.views.values():
            self._withdraw(view)

    def refresh(self, path: str | None = None, *, after: float = 0) -> None:
        """Has one file drawn again, or without a path all of them."""
        if path is None:
            self._all_stale = True
        else:
            self._stale.add(path)
        asyncio.get_running_loop().call_later(after, self._wake.set)

    @property
    def is_behind(self) -> bool:
        """Whether the editor has yet to be sent something that we know of."""
        return bool(self._stale) or self._all_stale or self._updating.locked()

    async def catch_up(self) -> None:
        """Returns once the editor has been sent all that is in the store now."""
        self._all_stale = True
        await asyncio.shield(self._update())  # a cancelled command must not leave files undrawn

    def _changed(self, path: str | None) -> None:
        # A job that has only just begun has changed nothing yet, and drawing now would slow its first request.
        if path is not None or not self.session.jobs:
            self.refresh(path)
        if path is None and not self.session.jobs:
            self._garbage.collect_in_next_pause()
        self._announce()

    async def _keep_up(self, configured: asyncio.Event) -> None:
        await configured.wait()
        while True:
            began = time.monotonic()
            await self._update()
            await asyncio.sleep(min(time.monotonic() - began, POLL_SECONDS))  # leaves at least half the time to typing
            with suppress(TimeoutError):
                async with asyncio.timeout(POLL_SECONDS):
                    await self._wake.wait()
            self._wake.clear()

    async def _update(self) -> None:
        async with self._updating:
            try:
                await self._redraw_what_changed()
            except Exception as error:
                if not isinstance(error, SquadError) and not self.watch.failure:
                    logging.exception("The diagnostics could not be updated")
                self.watch.failed(error)  # after which the next poll has everything drawn
                self._announce()

    async def _redraw_what_changed(self) -> None:
        paths, self._stale = self._stale, set()
        everything, self._all_stale = self._all_stale, False
        paths |= {path for path, view in self.views.items() if file_stamp(self.root / path) != view.on_disk}
        await self.watch.drop_unchanged_files()
        everything = self.watch.poll() or everything
        while self._unparsed:
            self.watch.warm_up(self._unparsed.pop())
        # The files that we were told of go first: a new finding must not wait for a thousand old ones.
        if paths:
            await self._redraw(paths)
        if everything:
            await self._redraw({*self.views, *self.documents, *self.notebooks, *paths_with_findings(self.watch)})
            self.watch.recovered()
        if paths or everything:
            self._announce()

    async def _redraw(self, paths: Collection[str]) -> None:
        notebooks = self.notebooks.copy()
        drawn = await asyncio.to_thread(self._draw, paths, self.documents.copy(), notebooks)
        for path, view in drawn.items():
            document = self.documents.get(path)
            version = document.version if document else None
            if version == view.version and self.notebooks.get(path) is notebooks.get(path):
                self._publish(path, view)
            else:
                self.refresh(path, after=TYPING_SECONDS)  # typed over meanwhile
            await asyncio.sleep(0)

    def _publish(self, path: str, view: FileView) -> None:
        before = self.views.get(path)
        if before and file_name(before.uri) != file_name(view.uri):  # it was opened through a link
            self._withdraw(before)
            before = None
        self.views[path] = view
        self._send(before, view)

    def _send(self, before: FileView | None, view: FileView) -> None:
        self._shared_views[document_key(view.uri)] = view
        cells_before = {cell.uri: cell for cell in before.cells} if before else {}
        for cell in view.cells:
            self._send(cells_before.pop(cell.uri, None), cell)
        for cell in cells_before.values():
            self._withdraw(cell)
        if not view.diagnostics and not (before and before.diagnostics):
            return
        # An editor moves squiggles as the user types, so after an edit even equal ones are sent again.
        if not before or (before.diagnostics, before.version) != (view.diagnostics, view.version):
            params: Json = {"uri": view.uri, "diagnostics": view.diagnostics}
            if view.version is not None:
                params["version"] = view.version
            self._client.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, params)

    def _withdraw(self, view: FileView) -> None:
        self._shared_views.pop(document_key(view.uri), None)
        for cell in view.cells:
            self._withdraw(cell)
        if view.diagnostics:
            self._client.notify(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, {"uri": view.uri, "diagnostics": []})

    def _draw(
        self, paths: Collection[str], documents: dict[str, Document], notebooks: dict[str, OpenNotebook]
    ) -> dict[str, FileView]:
        stamps = {path: file_stamp(self.root / path) for path in paths}
        if any(stamp is None and self._was_on_disk(path) for path, stamp in stamps.items()):
            stamps |= {path: file_stamp(self.root / path) for path in follow_moved_files(self.watch)}
        texts = {path: each.text.content for path, each in documents.items()}
        drawn = {}
        for file, content in read_findings(self.watch, stamps, texts):
            document = documents.get(file.path)
            uri = document.uri if document else self._folders.uri_of(self.root / file.path)
            text = document.text if document else DocumentText(content, self._client.column_rules)
            drawn[file.path] = FileView(
                uri=uri,
                version=document.version if document else None,
                on_disk=stamps[file.path],
                content=file,
                diagnostics=[self._diagnostic(each, text) for each in file.findings if file.gets_diagnostic(each)],
                listed=[self._listed(each, file, uri, text) for each in file.findings],
            )
            if file.path in notebooks:
                drawn[file.path] = with_cells(drawn[file.path], notebooks[file.path])
        return drawn

    def _diagnostic(self, finding: Finding, text: DocumentText) -> Json:
        diagnostic = present.diagnostic(finding, text)
        if finding.also and self._client.can("text_document.publish_diagnostics.related_information"):
            diagnostic["relatedInformation"] = present.related_information(finding, text, self.uri)
        return diagnostic

    def _was_on_disk(self, path: str) -> bool:
        """Whether the file existed when it was last drawn. One that was never drawn may have."""
        return path not in self.views or self.views[path].on_disk is not None

    def _listed(self, finding: Finding, file: FileFindings, uri: str, text: DocumentText) -> Json:
        """A finding as `review-squad/findings` has it."""
        place = {"uri": uri, "range": present.range_of(finding.place, text)}
        return (
            finding_json(finding)
            | place
            | {"thread": thread_of(finding, file, uri, self._client.worded), "has_fix": finding.id in file.fixes}
        )
