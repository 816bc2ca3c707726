"""The page, in a real browser where the system has one."""

import re
import shutil
from pathlib import Path

import pytest

from heapwright import Options
from heapwright.report.html import Table, render
from heapwright.result import Edge, Finding, Invariant, Node, OpenCheck, Part, Picture, Position, Result, Step

pytest.importorskip("pygraphviz")
PROGRAMS = Path(__file__).parent / "programs"
PREDICATE = r"[\w.]+\d\([^)]*\)"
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

    def opened(width=1280, height=720):
        page.set_viewport_size({"width": width, "height": height})
        page.goto((shell.folder / "r.html").as_uri())
        return page

    yield opened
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
    assert visit().locator(".line.proved i").all_inner_texts() == ["2", "3", "5", "10"]


def test_a_state_space_is_drawn(shell, visit):
    done = shell.run("explore", shell.examples / "gps" / "philosophers.gps", "--html", "r.html")
    assert f": {visit().locator('.space .node').count()} states" in done.stdout


def legible_in_view(page):
    """The sizes in px of those texts of the first drawing that can be seen without scrolling it."""
    return page.locator(".view:visible").first.evaluate("""view => {
        const box = view.getBoundingClientRect();
        return [...view.querySelectorAll("text")].filter(text => {
            const own = text.getBoundingClientRect();
            return own.left >= box.left && own.right <= box.right
                && own.top >= box.top && own.bottom <= box.bottom;
        }).map(text => text.getAttribute("font-size") * text.getScreenCTM().a);
    }""")


def drawn(page):
    return [" ".join(text.split()) for text in page.locator(".frames svg:visible .node").all_text_contents()]


@pytest.mark.parametrize(("start", "width"), [((), 390), (("--start", "five"), 1280)])
def test_a_large_drawing_opens_at_its_start_and_can_be_fitted(shell, visit, start, width):
    shell.run("explore", shell.examples / "gps" / "philosophers.gps", *start, "--html", "r.html")
    page = visit(width)
    view, first = page.locator(".view").bounding_box(), page.locator(".node").first.bounding_box()
    assert view["x"] <= first["x"] and first["x"] + first["width"] <= view["x"] + view["width"]
    assert page.evaluate("document.documentElement.scrollWidth") == width
    opened = min(legible_in_view(page))
    assert opened >= 10 and len(legible_in_view(page)) < page.locator("svg text").count()
    page.click("[data-zoom=in]")
    assert min(legible_in_view(page)) > opened
    page.click("[data-zoom=fit]")
    assert len(legible_in_view(page)) == page.locator("svg text").count()


def test_a_long_list_stays_legible_and_opens_at_the_change(shell, visit):
    shell.run("check", PROGRAMS / "twelve.c", "--html", "r.html")
    page = visit(390)
    assert min(legible_in_view(page)) >= 10 and len(drawn(page)) > 12
    view = page.locator(".view:visible")
    box, leak = view.bounding_box(), view.locator('[fill="mistyrose"]').bounding_box()
    assert box["x"] <= leak["x"] <= box["x"] + box["width"] - leak["width"]
    view.hover()
    before = view.evaluate("view => view.scrollLeft")
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] - 5, view.bounding_box()["y"] + 150, steps=3)
    assert view.evaluate("view => view.scrollLeft") < before


def test_each_file_of_a_folder_opens_at_its_fault_and_has_the_keys(shell, visit):
    for name in "abcd":
        shell.write(f"p/{name}.c", "\n" * 200 + "int main(void) {\nint *p = 0;\nreturn *p;\n}" + "\n" * 200)
    shell.run("check", "p", "--no-cache", "--html", "r.html")
    page = visit(height=2400)
    assert page.locator("nav a").all_inner_texts() == page.locator("summary h2").all_inner_texts()
    page.click("#r1 summary")
    page.wait_for_selector("#r1 li.current")
    page.keyboard.press("ArrowLeft")
    assert page.locator("output:visible").all_inner_texts() == ["step 2 of 2", "step 1 of 2"]
    page.locator("nav a").last.click()
    box, line = page.locator("#r3 .sources").bounding_box(), page.locator("#r3 .line.current")
    assert "return *p" in line.inner_text() and 0 < line.bounding_box()["y"] - box["y"] < box["height"]
    page.keyboard.press("ArrowLeft")
    assert page.locator("output:visible").all_inner_texts() == ["step 2 of 2", "step 1 of 2", "step 1 of 2"]


def test_a_client_is_drawn_after_each_call_and_with_its_leak(shell, visit):
    shell.run("check", shell.examples / "library" / "deque.c", "--html", "r.html", "--", "-DFAULT=3")
    page = visit()
    assert any(node.startswith("item#4 (leaked)") for node in drawn(page))
    assert not any("<" in text for text in page.locator(".frames .node").all_text_contents())
    page.locator(".stepper li", has_text="deque_push").first.click()
    assert {"v1", "deque#1 count: 1"} < set(drawn(page))
    page.locator(".stepper li", has_text="deque_join").click()
    assert "deque#1 count: 2" in drawn(page) and not any("leaked" in node for node in drawn(page))
    page.click(".finding li a.place")
    assert "malloc" in page.inner_text(".line.current")
    page.locator(".finding h3 a", has_text="deque_join").click()
    assert "void deque_join" in page.inner_text(".line.current")
    assert "proved" in page.locator(".line", has_text="free(old)").get_attribute("class")
    assert page.locator(".assumptions").bounding_box()["y"] < page.locator(".sources").bounding_box()["y"]


@pytest.mark.parametrize("name", ["doubly_linked.c", "unannotated.c", "table.c"])
def test_each_case_has_a_drawing_of_all_its_predicates(shell, visit, name):
    done = shell.run("check", shell.examples / "contracts" / name, "--html", "r.html")
    assert ":=" not in done.stdout
    page = visit()
    cases = page.eval_on_selector_all(
        ".cases li", "all => all.map(li => ['code', 'svg'].map(s => li.querySelector(s).textContent))"
    )
    assert len(cases) > 3
    for formula, drawing in cases:
        assert sorted(re.findall(PREDICATE, formula)) == sorted(re.findall(PREDICATE, drawing))
    heads = re.findall(r"([\w.]+)\(.*\) :=", page.inner_text(".predicates"))
    used = {instance.partition("(")[0] for formula, _ in cases for instance in re.findall(PREDICATE, formula)}
    assert used and used <= set(heads) and len(heads) == len(set(heads))
    assert all(not ("proved" in title and "unknown" in title) for title in titles(page))


def titles(page):
    return page.eval_on_selector_all(".line b", "marks => marks.map(mark => mark.title)")


def test_a_check_that_its_clause_proves_is_not_unknown(shell, visit):
    shell.run("check", shell.examples / "acsl" / "faulty.c", "--html", "r.html")
    page = visit()
    assert page.locator(".line.refuted i").all_inner_texts() == ["3", "5"]
    assert "proved: dereference" in titles(page) and not page.locator(".line.unknown").count()


@pytest.mark.parametrize("name", ["studies/reversal.c", "tvp/reverse.tvp"])
def test_a_state_space_has_one_size(shell, visit, name):
    size = re.search(r"(\d+) states, \d+ transitions", shell.run("explore", shell.examples / name).stdout)
    shell.run("explore", shell.examples / name, "--html", "r.html")
    page = visit()
    assert page.inner_text(".space h3").endswith(size[0]) and f"{size[1]} states" in page.inner_text(
        ".input summary"
    )
    assert page.locator(".space .node:has(path)").count() == int(size[1])


def test_messages_link_only_to_files_that_the_run_read(shell, visit):
    file, header, other = (str(shell.write(name, f"{name}\n" * 3)) for name in ("a.c", "a.h", "b.c"))
    check = OpenCheck(Position(file, 3), "null", f"see {header}:2:7, {other}:1 and line 1", "a test")
    part = Part("f", "unknown", Position(file, 1), open=(check,), is_in_program=True)
    result = Result(file, "unknown", reason=f"{file}:2: stuck", functions=(part,), sources=(header,))
    shell.write("r.html", render([result], Options()))
    page = visit()
    assert page.inner_text(".line.current i") == "3" and page.inner_text(".reason a") == f"{file}:2"
    assert page.locator(".open a").all_inner_texts() == ["line 3", f"{header}:2:7", "line 1"]
    page.locator(".open a").nth(1).click()
    assert "a.h" in page.inner_text(".line.current") and "b.c" not in page.inner_text(".sources")


def test_the_legend_opens_and_the_theme_is_remembered(shell, visit):
    shell.write("r.html", render([Result("twice.c", "proved")], Options()))
    page = visit(390)
    page.click(".legend summary")
    assert page.get_by_text("a freed block").is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    paper = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(paper)
    page.click("#theme")
    later = page.context.new_page()  # The browser stores the choice a moment after the click.
    assert shell.wait_for(lambda: later.goto(page.url) and later.evaluate(paper) != light)
    later.close()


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
