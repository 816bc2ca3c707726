"""The page, in a real browser where the system has one."""

import shutil

import pytest

from heapwright import Options
from heapwright.report.html import Table, render
from heapwright.result import Edge, Finding, Invariant, Node, Part, Picture, Position, Result, Step

pytest.importorskip("pygraphviz")
HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> &amp; \\N <!--"


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("no Chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, shell):
    """Opens `r.html` offline. Any request, script error or complaint of the console fails the test."""
    page, troubles = browser.new_context(offline=True).new_page(), []
    page.on("request", lambda request: request.url.endswith("r.html") or troubles.append(request.url))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(error))
    yield lambda: page.goto((shell.folder / "r.html").as_uri()) and page
    page.close()
    assert not troubles


def test_a_counterexample_steps_by_keyboard_and_mouse(shell, visit):
    shell.run("check", shell.examples / "c" / "queue_fault.c", "--html", "r.html")
    page = visit()
    assert "q->tail->next = job" in page.inner_text(".line.refuted.current")
    assert page.locator(".frames svg:visible").count() == 1
    for _ in range(3):
        page.keyboard.press("ArrowLeft")
    assert page.inner_text("li.current").endswith("job = job#2") and "malloc" in page.inner_text(
        ".line.current"
    )
    assert page.locator('.frames svg:visible path[stroke="#cd0000"]').count() == 1
    page.click("[data-key=Home]")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("output").startswith("step 2 of")


def test_a_proof_shows_its_invariants_in_light_and_dark(shell, visit):
    shell.run("check", shell.examples / "c" / "queue.c", "--html", "r.html")
    page = visit()
    assert "assert(" in page.locator(".line.proved").last.inner_text()
    assert page.locator(".line.invariant").count() == page.locator(".cases").count() > 0
    assert page.locator(".cases code").count() and page.locator("article svg").count()

    def colours():
        ink = page.evaluate("getComputedStyle(document.querySelector('svg text')).fill")
        assert ink == page.evaluate("getComputedStyle(document.body).color")
        return ink

    light = colours()
    page.emulate_media(color_scheme="dark")
    assert colours() != light
    page.click("#theme")
    assert colours() == light


def test_only_what_was_checked_is_marked(shell, visit):
    lines = ["#include <assert.h>", "int get(int *p) {", "return *p;", "}", "int main(void) {", "int x = 1;"]
    shell.write("a.c", "\n".join([*lines, "#if 0", "assert(0);", "#endif", "assert(get(&x));", "}"]))
    shell.run("check", "a.c", "--html", "r.html")
    assert visit().locator(".line.proved i").all_inner_texts() == ["3", "5", "10"]


def test_a_state_space_is_drawn(shell, visit):
    done = shell.run("explore", shell.examples / "gps" / "philosophers.gps", "--html", "r.html")
    assert f": {visit().locator('.space .node').count()} states" in done.stdout


def test_text_stays_text(shell, visit):
    file = str(shell.write("<b>.c", HOSTILE + "\n"))
    at = Position(file, 1, 1)
    picture = Picture((Node("a", HOSTILE),), (Edge("a", "a", HOSTILE),))
    finding = Finding(HOSTILE, at, HOSTILE, (Step(at, HOSTILE, picture),), (HOSTILE,))
    result = Result(file, "refuted", (finding,), (HOSTILE,), reason=HOSTILE, notes=(HOSTILE,), space=picture)
    result = result._replace(
        functions=(Part(HOSTILE, "refuted", at),), invariants=(Invariant(at, (HOSTILE,)),)
    )
    html = render(
        [result],
        Options(flags=(HOSTILE,)),
        [Table(HOSTILE, [HOSTILE], [[HOSTILE], ["proved"]])],
    )
    shell.write("r.html", html)
    page = visit()
    assert page.locator("img").count() == 0 and page.locator("script").count() == 1
    for selector in (
        "footer",
        ".line",
        ".finding h3",
        "th",
        ".table td",
        ".cases code",
        ".space .node",
        ".space .edge",
    ):
        assert HOSTILE in page.locator(selector).first.text_content().replace("\xa0", " ")
    assert page.locator(".table .badge.proved").count() == 1
