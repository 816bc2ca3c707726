"""However a file was saved, each language reports its fault, and its syntax error, at the right place."""

import json
import os
import re
from urllib.parse import unquote

import pytest

#: `§` is where a comment may stand, and `»` where the finding begins.
FAULTS = {
    "a.c": "int main(void) {\n    int *p = 0;\n    §return »*p;\n}\n",
    "contract.c": "/*@\n    ensures »\\result > 0;\n*/ §\nint one(void) {\n    return 0;\n}\n",
    "A.java": "class A {\n    static void main() {\n        A a = null;\n        §»a.hashCode();\n    }\n}\n",
    "a.vpr": "method m() {\n    §assert »false\n}\n",
    "a.chalice": "class A {\n    method m() {\n        §assert »false\n    }\n}\n",
    "a.scala": "object A {\n    def m(): Unit = {\n        §assert(»false)\n    }\n}\n",
    "a.mona": "var1 x;\n    §»x < 3;\n",
    "a.rmc": "Initial { init: s; accepting: s; }\nTransition t { init: s; accepting: s; }\n"
    "    §»Bad { init: s; accepting: s; }\n",
    "a.smt2": "(declare-sort R 0) §\n(declare-heap (R R))\n(assert (_ emp R R))\n    »(check-sat)\n",
    "a.tvp": '%p a(v)\n%%\n%action t() { %message 1 -> "bad" }\n%%\n    §start »t() end\n',
}
ERRORS = {
    "b.c": "int main(void) {\n    §return »nothing;\n}\n",
    "annotation.c": "int main(void) {\n    §/*@ assert 1 + »; */\n}\n",
    "B.java": "class B {\n    void f() {\n        §»break;\n    }\n}\n",
    "b.vpr": "method m() {\n    §assert »nothing\n}\n",
    "b.chalice": "class A {\n    §»nonsense\n}\n",
    "b.scala": "object A {\n    def m(): Unit = {\n        §assert(»nothing)\n    }\n}\n",
    "b.mona": "var1 x;\n    §x < »y;\n",
    "b.rmc": "\n    §»Nonsense { }\n",
    "b.smt2": "(declare-sort R 0) §\n    »)\n",
    "b.tvp": "%p a(v)\n%%\n%%\n    §start »nothing() end\n",
    "b.gps/c.gcp": "\n    §»nothing;\n",
    "c.gps/start.gst": "<gxl>\n    §<graph></»gxl>\n",
    "b.yml": "input_files: a.c §\nproperties: [a»}\n",
}
SIDE_FILES = {
    "a.tvs": "%n = {u} §\n%p = {}\n",
    "a.properties": "tvla.joinType = rel\n§\n",
    "b.gps/start.gst": "<gxl>\n§<graph/></gxl>\n",
    "b.gps/system.properties": "§\ncontrolProgram=c\n",
    "heapwright.toml": "§\ntimeout = 200\njobs = 1\n",
}
COMMENTS = {".smt2": "; {}", ".yml": "# {}", ".toml": "# {}", ".properties": "# {}", ".gst": "<!-- {} -->"}

#: The text of the comments, the encoding, the line end, the indentation, and the folder.
FORMS = {
    "clean": ("plain", "utf-8", "\n", "    ", "p"),
    "Windows": ("plain", "utf-8-sig", "\r\n", "    ", "my files"),
    "Latin-1": ("café à Zürich", "latin-1", "\n", "\t", "p"),
    "other scripts": ("списки 链表 🐛\u2028\f", "utf-8", "\r\n", "\t", "données d'été #1 100%"),
}


def save(shell, form):
    """Writes the files, and gives the line, the column and the text before each mark, by path."""
    words, encoding, line_end, indent, folder = FORMS[form]
    marks = {}
    for name, template in (FAULTS | ERRORS | SIDE_FILES).items():
        extension = os.path.splitext(name)[1]
        # These formats forbid some control characters.
        is_strict = extension in (".gst", ".toml", ".yml")
        comment = COMMENTS.get(extension, "/* {} */ ").format(words.strip("\u2028\f") if is_strict else words)
        text = template.replace("§", comment).replace("    ", indent)
        before = text.partition("»")[0].split("\n")
        if "»" in text:
            marks[f"{folder}/{name}"] = (len(before), len(before[-1]) + 1, before[-1])
        text = text.replace("»", "").removesuffix("\n" * (form != "clean")).replace("\n", line_end)
        shell.write(f"{folder}/{name}", "").write_bytes(text.encode(encoding))
    return marks


def inputs(marks):
    return [re.sub(r"(?<=\.gps)/.*", "", path) for path in marks]


@pytest.mark.parametrize("form", FORMS)
def test_text_json_and_sarif(shell, form):
    marks = save(shell, form)
    expected = {path: mark[:2] for path, mark in marks.items()}
    results = shell.results(*inputs(marks), "--sarif", "log.sarif")
    findings = [result["findings"][0] for result in results.values() if result["findings"]]
    assert {finding["file"]: (finding["line"], finding["column"]) for finding in findings} == expected
    assert [results[path]["verdict"] == "rejected" for path in inputs(marks)] == [
        *(False for _ in FAULTS),
        *(True for _ in ERRORS),
    ]

    log = json.loads((shell.folder / "log.sarif").read_text())
    places = [entry["locations"][0]["physicalLocation"] for entry in log["runs"][0]["results"]]
    regions = {unquote(place["artifactLocation"]["uri"]): place["region"] for place in places}
    assert {path: (at["startLine"], at["startColumn"]) for path, at in regions.items()} == expected

    text = shell.run("check", *inputs(marks), env={"PYTHONIOENCODING": "utf-8"}).stdout
    for path, (line, column, before) in marks.items():
        shown = re.search(
            rf"^{re.escape(path)}:{line}:{column}: error: .*\n.*\n +\| ( *)\^", text, re.MULTILINE
        )
        wide = len(re.findall("[链表🐛]", before))
        assert shown and len(shown[1]) == len(before.expandtabs()) + wide, path


@pytest.mark.parametrize("form", ["Latin-1", "other scripts"])
def test_the_language_server(shell, form):
    pytest.importorskip("pygls")
    marks = {path: mark for path, mark in save(shell, form).items() if not re.search(r"\.(gps/|yml)", path)}
    server = shell.serve(*marks)
    found = {}
    while len(found) < len(marks):
        size = int(re.search(rb"\d+", b"".join(iter(server.stdout.buffer.readline, b"\r\n")))[0])
        if published := json.loads(server.stdout.buffer.read(size)).get("params"):
            found[unquote(published["uri"])] = published["diagnostics"][0]["range"]["start"]
    assert found == {
        f"file://{shell.folder / path}": {"line": line - 1, "character": len(before.encode("utf-16-le")) // 2}
        for path, (line, _, before) in marks.items()
    }
