"""Through pygls's own client, over standard input and output."""

import asyncio
import json
import os
import shutil
import signal

import pytest

pytest.importorskip("pygls")
from lsprotocol import types
from pygls.lsp.client import LanguageClient

ALONE = 'engine = "bounded"\ntimeout = 1000\nexclude = ["*"]\n'


class Editor:
    def __init__(self, shell):
        self.shell = shell
        self.client = LanguageClient("editor", "1")
        self.published = asyncio.Queue()

        @self.client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def receive(params):
            self.published.put_nowait(params)

    def document(self, name):
        return types.TextDocumentIdentifier((self.shell.folder / name).as_uri())

    def open(self, name):
        item = types.TextDocumentItem(self.document(name).uri, "c", 1, (self.shell.folder / name).read_text())
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def edit(self, name, text):
        document = types.VersionedTextDocumentIdentifier(2, self.document(name).uri)
        changes = [types.TextDocumentContentChangeWholeDocument(text)]
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    def save(self, name, text):
        self.shell.write(name, text)
        self.client.text_document_did_save(types.DidSaveTextDocumentParams(self.document(name)))

    async def diagnostics(self, name):
        params = await self.published.get()
        assert params.uri == self.document(name).uri
        return list(params.diagnostics)

    async def processes(self):
        """The run of the one open document, and its worker."""

        def pairs():
            runs = self.shell.children(self.client._server.pid)
            return [(run, worker) for run in runs for worker in self.shell.children(run)]

        return (await asyncio.to_thread(self.shell.wait_for, pairs))[0]

    async def hover(self, name, line):
        params = types.HoverParams(self.document(name), types.Position(line - 1, 4))
        answer = await self.client.text_document_hover_async(params)
        return answer and answer.contents.value

    async def lenses(self, name):
        lenses = await self.client.text_document_code_lens_async(types.CodeLensParams(self.document(name)))
        return [lens.command.title for lens in lenses]


def in_editor(scenario):
    async def session(shell):
        editor = Editor(shell)
        await editor.client.start_io(*shell.command, "lsp", cwd=shell.folder)
        try:
            await editor.client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
            editor.client.initialized(types.InitializedParams())
            await asyncio.wait_for(scenario(editor, shell), 200)
        finally:
            await editor.client.shutdown_async(None)
            editor.client.exit(None)
            await editor.client.stop()

    return lambda shell: asyncio.run(session(shell))


@in_editor
async def test_a_fault_is_shown_and_then_its_proof(editor, shell):
    shutil.copy(shell.examples / "c" / "queue_fault.c", shell.folder / "a b.c")
    editor.open("a b.c")
    [fault] = await editor.diagnostics("a b.c")
    assert (fault.code, fault.range.start.line, fault.severity) == ("invalid-deref", 14, 1)
    assert any(step.message.startswith("free(") for step in fault.related_information)
    mended = (shell.examples / "c" / "queue.c").read_text()
    editor.edit("a b.c", mended)
    editor.save("a b.c", mended)
    assert await editor.diagnostics("a b.c") == []
    assert "proved: main" in await editor.lenses("a b.c")
    loop = next(number for number, line in enumerate(mended.split("\n"), 1) if "while (" in line)
    assert (await editor.hover("a b.c", loop)).startswith("invariant:")
    editor.edit("a b.c", "\n" + mended)
    assert await editor.hover("a b.c", loop) is None and await editor.lenses("a b.c") == []


@in_editor
async def test_what_a_comment_or_the_baseline_accepts_is_not_shown(editor, shell):
    shell.write("src/a.vpr", "method m(x: Int) {\n  assert x > 0\n}\n")
    shell.run("check", "src/a.vpr", "--sarif", "old.sarif")
    shell.write("heapwright.toml", 'baseline = "old.sarif"')
    text = "method m(x: Int) {\n  assert x > 0\n}\nmethod n(x: Int) {\n  assert x > 1 COMMENT\n}\n"
    shell.write("src/a.vpr", text.replace("COMMENT", ""))
    editor.open("src/a.vpr")
    assert [fault.range.start.line for fault in await editor.diagnostics("src/a.vpr")] == [4]
    editor.save("src/a.vpr", text.replace("COMMENT", "// heapwright: ignore[assert.failed] it is a sketch"))
    assert await editor.diagnostics("src/a.vpr") == []


@in_editor
async def test_a_stale_run_is_cancelled(editor, shell):
    shell.write("heapwright.toml", ALONE)
    editor.open("endless.c")
    _, worker = await editor.processes()
    editor.save("endless.c", (shell.folder / "twice.c").read_text())
    assert [fault.code for fault in await editor.diagnostics("endless.c")] == ["invalid-free"]
    await asyncio.to_thread(shell.wait_for, lambda: not shell.is_running(worker))
    assert editor.published.empty()


@in_editor
async def test_a_killed_run_or_a_crash_costs_one_check(editor, shell):
    shell.write("heapwright.toml", ALONE)
    editor.open("endless.c")
    for victim in range(2):
        processes = await editor.processes()
        os.kill(processes[victim], signal.SIGKILL)
        assert "the worker died" in (await editor.diagnostics("endless.c"))[0].message
        assert await editor.lenses("endless.c") == ["unknown"]
        await asyncio.to_thread(shell.wait_for, lambda: not any(map(shell.is_running, processes)))  # noqa: B023
        editor.save("endless.c", (shell.folder / "endless.c").read_text())
    editor.save("endless.c", "#pragma clang __debug crash\n")
    assert "the worker died" in (await editor.diagnostics("endless.c"))[0].message
    editor.save("endless.c", (shell.folder / "safe.c").read_text())
    assert await editor.diagnostics("endless.c") == []


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, "closed input"])
def test_runs_end_with_the_server(shell, ending):
    shell.write("heapwright.toml", ALONE)
    server = shell.serve("endless.c")
    [run] = shell.wait_for(lambda: shell.children(server.pid))
    [worker] = shell.wait_for(lambda: shell.children(run))
    if ending == "closed input":
        server.stdin.close()
    else:
        server.send_signal(ending)
    shell.wait_for(lambda: not any(map(shell.is_running, (server.pid, run, worker))))
    assert "Traceback" not in server.stderr.read()


def test_the_server_ends_when_nobody_listens(shell):
    server = shell.serve("twice.c")
    server.stdout.close()
    assert (server.wait(), server.stderr.read()) == (141, "")


@in_editor
async def test_headers_links_and_columns(editor, shell):
    shell.write("p/get.c", "int *get(void) { return 0; }\n")
    shell.write("p/use.h", "#define USE 1\n")
    line = "int main(void) { /* 🐛 */ return USE ? *get() : 0; }"
    shell.write("p/main.c", f'#include "use.h"\nint *get(void);\n{line}\n')
    editor.open("p/main.c")
    [fault] = await editor.diagnostics("p/main.c")
    assert fault.range.start.character == line.index("*get") + 1  # The emoji is two UTF-16 units.
    editor.save("p/use.h", "#define USE 0\n")
    assert await editor.diagnostics("p/main.c") == []
    editor.save("p/heapwright.toml", "timeout = -1\n")
    assert "heapwright.toml:1" in (await editor.diagnostics("p/main.c"))[0].message


@in_editor
async def test_viper_and_unknown(editor, shell):
    shell.write("a.vpr", "method good() { assert true }\nmethod bad(x: Int) { assert x > 0 }\n")
    editor.open("a.vpr")
    assert [fault.code for fault in await editor.diagnostics("a.vpr")] == ["assert.failed:assertion.false"]
    assert await editor.lenses("a.vpr") == ["proved: good", "failed: bad"]
    editor.open("open.c")
    gaps = await editor.diagnostics("open.c")
    assert [gap.range.start.line for gap in gaps] == [0, 3]  # The input, and its open check.
    assert all(g.severity == types.DiagnosticSeverity.Information and "elsewhere" in g.message for g in gaps)
    editor.client.text_document_did_close(types.DidCloseTextDocumentParams(editor.document("a.vpr")))
    assert await editor.diagnostics("a.vpr") == []


@in_editor
async def test_java(editor, shell):
    body = "Cell next;\npublic static void main(String[] args) {\nnew Cell().next.next = null;\n}"
    shell.write("Cell.java", f"class Cell {{\n{body}\n}}\n")
    editor.open("Cell.java")
    [fault] = await editor.diagnostics("Cell.java")
    assert (fault.code, fault.range.start.line) == ("invalid-deref", 3)


FAULTY_IF = "#if {}\nint main(void) {{ return *(int *)0; }}\n#else\nint main(void) {{ return 0; }}\n#endif\n"


@in_editor
async def test_a_lens_goes_with_a_new_header_that_nobody_reports(editor, shell):
    shell.write("p/a.c", FAULTY_IF.format('__has_include("new.h")'))
    editor.open("p/a.c")
    assert await editor.diagnostics("p/a.c") == [] and "proved: main" in await editor.lenses("p/a.c")
    shell.write("p/new.h", "")
    assert "proved: main" not in await editor.lenses("p/a.c")
    assert [fault.code for fault in await editor.diagnostics("p/a.c")] == ["invalid-deref"]


@in_editor
async def test_a_changed_database_is_noticed_without_a_request(editor, shell):
    database = '[{"directory": ".", "file": "a.c", "command": "cc -DFAULT=%d a.c"}]'
    shell.write("p/compile_commands.json", database % 0)
    shell.write("p/a.c", FAULTY_IF.format("FAULT"))
    editor.open("p/a.c")
    assert await editor.diagnostics("p/a.c") == []
    shell.write("p/compile_commands.json", database % 1)
    assert [fault.code for fault in await editor.diagnostics("p/a.c")] == ["invalid-deref"]


@in_editor
async def test_a_buffer_that_differs_from_the_disk_has_no_lens(editor, shell):
    saved = shell.write("p/a.c", FAULTY_IF.format(0)).read_text()
    item = types.TextDocumentItem(editor.document("p/a.c").uri, "c", 1, FAULTY_IF.format(1))
    editor.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    await editor.diagnostics("p/a.c")
    assert await editor.lenses("p/a.c") == [] and await editor.hover("p/a.c", 4) is None
    editor.edit("p/a.c", saved.replace("\n", "\r\n"))
    assert "proved: main" in await editor.lenses("p/a.c")


def test_a_request_after_shutdown_gets_an_error(shell):
    server = shell.serve()
    for message in ({"id": 2, "method": "shutdown"}, {"id": 3, "method": "shutdown"}):
        body = json.dumps({"jsonrpc": "2.0"} | message)
        server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}")
    last = json.loads(server.communicate()[0].rpartition("\n")[2])
    assert (last["id"], last["error"]["code"]) == (3, -32600)
