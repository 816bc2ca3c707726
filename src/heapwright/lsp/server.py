"""The protocol's handlers. A document has one run at most, and only the latest run ever publishes."""

from __future__ import annotations

import asyncio
import os
import sys
from io import BufferedWriter, FileIO
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from heapwright.driver import settings
from heapwright.driver.languages import by_extension
from heapwright.lsp import runs
from heapwright.lsp.views import View
from heapwright.processes import cores
from heapwright.result import Position, Rejected, Result
from heapwright.version import __version__


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("heapwright", __version__)
        self.views: dict[str, View] = {}  #: of the documents that are as they were checked
        self.edited: set[str] = set()  #: documents that differ from their files
        self.was_shut_down = False
        self._runs: dict[str, asyncio.Task[None]] = {}
        self._cores = asyncio.Semaphore(cores())

    def check(self, uri: str) -> None:
        self.forget(uri)
        path = to_fs_path(uri)
        language = by_extension(path) if path and os.path.isfile(path) else None
        if path and language and language.name != "task":
            self._runs[uri] = asyncio.ensure_future(self._check(uri, path))

    def forget(self, uri: str) -> None:
        self.views.pop(uri, None)
        if uri in self._runs:
            self._runs.pop(uri).cancel()

    def forget_all(self) -> None:
        for uri in list(self._runs):
            self.forget(uri)

    def publish(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))

    async def _check(self, uri: str, path: str) -> None:
        try:
            async with self._cores:
                job = await asyncio.to_thread(runs.job_for, path)
                result = await runs.run(job)
        except Rejected as rejection:
            result = Result(path, "rejected", rejection.findings)
        except OSError as error:
            result = Result(path, "rejected", Rejected(Position(path), str(error)).findings)
        self.views[uri] = View(result, self.workspace.position_codec)
        self.publish(uri, self.views[uri].diagnostics())
        workspace = self.client_capabilities.workspace
        if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)

    def may_depend(self, uri: str, path: str) -> bool:
        """A run that is unfinished or has no verdict does not know all that it reads."""
        view = self.views.get(uri)
        is_unsure = view is None or view.result.verdict in ("rejected", "unknown")
        return (
            is_unsure or os.path.basename(path) == settings.NAME or bool(view and path in view.result.sources)
        )


def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    ls.check(params.text_document.uri)


def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    ls.edited.add(params.text_document.uri)
    ls.forget(params.text_document.uri)


def _saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    saved = params.text_document.uri
    ls.edited.discard(saved)
    ls.check(saved)
    for document in ls.workspace.text_documents.values():
        if document.uri not in (saved, *ls.edited) and ls.may_depend(document.uri, to_fs_path(saved) or ""):
            ls.check(document.uri)


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.edited.discard(params.text_document.uri)
    ls.forget(params.text_document.uri)
    ls.publish(params.text_document.uri, [])


def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    view = ls.views.get(params.text_document.uri)
    return view.hover(params.position.line + 1) if view else None


def _lenses(ls: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    view = ls.views.get(params.text_document.uri)
    return view.lenses() if view else []


def _shut_down(ls: Server, params: None) -> None:
    ls.was_shut_down = True
    ls.forget_all()


class _ToClient(FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            os._exit(141)  # The editor is gone. The runs end with this process.


def serve() -> int:
    """Until the client leaves. The exit code is the protocol's."""
    server = Server()
    server.feature(types.TEXT_DOCUMENT_DID_OPEN)(_opened)
    server.feature(types.TEXT_DOCUMENT_DID_CHANGE)(_changed)
    server.feature(types.TEXT_DOCUMENT_DID_SAVE)(_saved)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_lenses)
    server.feature(types.SHUTDOWN)(_shut_down)
    server.start_io(stdout=BufferedWriter(_ToClient(sys.stdout.fileno(), "w")))
    return 0 if server.was_shut_down else 1
