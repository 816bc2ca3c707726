"""The protocol's handlers. A document has one run at most, and only the latest run ever publishes.

A verdict is shown only while it is true: the buffer is the text that was checked, and all that the run read
is unchanged on disk. Each request checks that, and so does a timer, as editors report only some files.
"""

from __future__ import annotations

import asyncio
import os
import pickle
import sys
import time
from functools import partial
from io import BufferedWriter, FileIO
from typing import Any
from urllib.parse import unquote

from lsprotocol import types
from pygls.exceptions import JsonRpcInvalidRequest
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.uris import to_fs_path

from heapwright.lsp import runs
from heapwright.lsp.views import View
from heapwright.options import Options
from heapwright.processes import Death, cores
from heapwright.project import detached
from heapwright.project.jobs import Job, after_death
from heapwright.project.languages import by_extension
from heapwright.version import __version__

_SECONDS_BETWEEN_POLLS = 1.0
#: A large project is polled less often, so that waiting takes at most this share of a core.
_LOAD = 0.05
#: How long a request waits for the run that it has found to be due.
_SECONDS_TO_RENEW = 3.0


class _Protocol(LanguageServerProtocol):
    def handle_message(self, message: Any) -> None:
        """pygls drops a request that comes after `shutdown`, where the protocol demands an error."""
        if self._shutdown and hasattr(message, "id") and hasattr(message, "method"):
            refusal = JsonRpcInvalidRequest("the server has been shut down")
            self._send_response(message.id, None, refusal.to_response_error())
        else:
            super().handle_message(message)


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("heapwright", __version__, protocol_cls=_Protocol)
        self.was_shut_down = False
        self._views: dict[str, tuple[View, runs.Checked]] = {}  #: of the runs that have finished
        self._runs: dict[str, asyncio.Task[None]] = {}  #: each goes on to poll what it read
        self._cores = asyncio.Semaphore(cores())

    def check(self, uri: str, shown: list[types.Diagnostic] | None = None) -> None:
        """`shown` is what the editor has, and need not be sent again."""
        self.forget(uri)
        path = to_fs_path(uri)
        language = by_extension(path) if path else None
        if path and language and language.name != "task" and (shown is not None or os.path.isfile(path)):
            self._runs[uri] = asyncio.ensure_future(self._check(uri, path, shown))

    def forget(self, uri: str) -> None:
        self._views.pop(uri, None)
        if uri in self._runs:
            self._runs.pop(uri).cancel()

    def forget_all(self) -> None:
        for uri in list(self._runs):
            self.forget(uri)

    def edited(self, uri: str) -> None:
        """An edit cancels a run. An editor that loads the file anew reports an edit too, and no save."""
        if uri not in self._views:
            self.forget(uri)
            if runs.is_same_text(self._buffer(uri), runs.saved_text(to_fs_path(uri) or "")):
                self.check(uri)

    def file_changed(self) -> None:
        """A run that is unfinished does not know yet all that it reads."""
        for uri in list(self._runs):
            if uri in self._views:
                asyncio.ensure_future(self._renew_if_stale(uri))  # noqa: RUF006
            else:
                self.check(uri)

    def publish(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))

    async def view_of(self, uri: str) -> View | None:
        """None unless it is true of the buffer and of the disk."""
        deadline = time.monotonic() + _SECONDS_TO_RENEW
        while await self._renew_if_stale(uri):  # A new run has no view, which ends the loop at the deadline.
            while uri not in self._views and time.monotonic() < deadline:
                await asyncio.sleep(0.02)
        view, checked = self._views.get(uri, (None, None))
        return view if checked and runs.is_same_text(self._buffer(uri), checked.text) else None

    def _buffer(self, uri: str) -> str | None:
        document = self.workspace.text_documents.get(unquote(uri))
        return document.source if document else None

    async def _renew_if_stale(self, uri: str) -> bool:
        shown = self._views.get(uri)
        if shown is None or await asyncio.to_thread(shown[1].is_current):
            return False
        if self._views.get(uri) is shown:
            self.check(uri, shown[0].diagnostics())
            self._refresh_lenses()
        return True

    async def _check(self, uri: str, path: str, shown: list[types.Diagnostic] | None) -> None:
        async with self._cores:
            checked = await _run(path)
        view = View(checked.result, self.workspace.position_codec)
        self._views[uri] = (view, checked)
        if view.diagnostics() != shown:
            self.publish(uri, view.diagnostics())
        self._refresh_lenses()
        spent = 0.0
        while True:
            await asyncio.sleep(max(_SECONDS_BETWEEN_POLLS, spent / _LOAD))
            started = time.monotonic()
            await self._renew_if_stale(uri)
            spent = time.monotonic() - started

    def _refresh_lenses(self) -> None:
        workspace = self.client_capabilities.workspace
        if workspace and workspace.code_lens and workspace.code_lens.refresh_support:
            self.workspace_code_lens_refresh(None)


async def _run(path: str) -> runs.Checked:
    pipe = asyncio.subprocess.PIPE
    with detached.command() as (words, lifeline):
        process = await asyncio.create_subprocess_exec(*words, stdin=pipe, stdout=pipe, pass_fds=[lifeline])
        output, _ = await process.communicate(pickle.dumps(partial(runs.check, path)))
    answer: runs.Checked | Death = detached.answer_of(process.returncode or 0, output)
    if isinstance(answer, Death):
        return runs.Checked(after_death(Job("check", path, Options()), answer), runs.saved_text(path))
    return answer


def _opened(ls: Server, params: types.DidOpenTextDocumentParams) -> None:
    ls.check(params.text_document.uri)


def _changed(ls: Server, params: types.DidChangeTextDocumentParams) -> None:
    ls.edited(params.text_document.uri)


def _saved(ls: Server, params: types.DidSaveTextDocumentParams) -> None:
    ls.forget(params.text_document.uri)
    ls.file_changed()
    ls.check(params.text_document.uri)


def _changed_on_disk(ls: Server, params: types.DidChangeWatchedFilesParams) -> None:
    ls.file_changed()


def _closed(ls: Server, params: types.DidCloseTextDocumentParams) -> None:
    ls.forget(params.text_document.uri)
    ls.publish(params.text_document.uri, [])


async def _hover(ls: Server, params: types.HoverParams) -> types.Hover | None:
    view = await ls.view_of(params.text_document.uri)
    return view.hover(params.position.line + 1) if view else None


async def _lenses(ls: Server, params: types.CodeLensParams) -> list[types.CodeLens]:
    view = await ls.view_of(params.text_document.uri)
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
    server.feature(types.WORKSPACE_DID_CHANGE_WATCHED_FILES)(_changed_on_disk)
    server.feature(types.TEXT_DOCUMENT_DID_CLOSE)(_closed)
    server.feature(types.TEXT_DOCUMENT_HOVER)(_hover)
    server.feature(types.TEXT_DOCUMENT_CODE_LENS)(_lenses)
    server.feature(types.SHUTDOWN)(_shut_down)
    server.start_io(stdout=BufferedWriter(_ToClient(sys.stdout.fileno(), "w")))
    return 0 if server.was_shut_down else 1
