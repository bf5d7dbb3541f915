"""One page with every part of the report: what its links open, and how its replies are marked."""

import re
from urllib.parse import urlencode

import pytest

from icl_harness.reporting.report import Report
from icl_harness.results.labels import label_cells
from icl_harness.results.metrics import load_results
from tests.support.page_runs import EVERY_RUN
from tests.support.pages import click, is_in_view, settled

# "12", "3 of 20 replies", or a tooltip that has "3 of 20 replies" or "from 20 replies" in it.
COUNT = re.compile(r"^(\d+)$|^(\d+) of \d|(\d+)(?: of \d+)? repl(?:y|ies)")
VISIT = """async () => {
    const [found, seen] = [[], new Map()];
    const links = document.querySelectorAll("a[href^='#replies?']");
    // With nothing to draw, the visits are many times quicker.
    const style = document.head.appendChild(document.createElement("style"));
    style.textContent = "section > :not(dialog), dialog > * { display: none !important }";
    for (const link of links) {
        const address = link.getAttribute("href");
        if (!seen.has(address)) {
            await new Promise((done, fail) => {
                setTimeout(() => fail(new Error(`${address} did not open`)), 30000);
                addEventListener("hashchange", done, {once: true});
                location.replace(`${address}&visit=${seen.size}`);  // always a change
            });
            const items = [...document.querySelectorAll("#list .item")];
            seen.set(address, items.map(item => item.textContent));
        }
        const name = link.closest("[data-name]")?.dataset.name ?? "findings";
        found.push([name, link.textContent, Boolean(link.closest("svg")), seen.get(address)]);
    }
    style.remove();
    return found;
}"""


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("every")
    runs = [make(folder / make.__name__) for make in EVERY_RUN]
    Report(label_cells(list(map(load_results, runs)))).save_page(folder / "page.html")
    return folder / "page.html"


@pytest.fixture(scope="module")
def page(file, chromium):
    """The runs are made first, since the browser's driver takes this thread's event loop."""
    complaints = []
    with chromium.new_page(offline=True, viewport={"width": 400, "height": 800}) as opened:
        opened.on("pageerror", lambda error: complaints.append(error))
        opened.goto(file.as_uri())
        yield opened
    assert complaints == []


def visit(page, **filters):
    page.evaluate("address => { location.hash = address }", f"#replies?{urlencode(filters)}")
    settled(page)


def texts(page, selector):
    return page.locator(selector).all_text_contents()


def test_a_phone_has_results_in_view_and_each_chart_is_one_tab_stop(page):
    hidden = page.locator("details[open] table.named").evaluate_all(
        """tables => tables.filter(table => {
            const result = table.querySelector("tbody tr:not(.names) td:not(.label)");
            return result.getBoundingClientRect().right > innerWidth;
        }).length"""
    )
    assert hidden == 0 and page.evaluate("document.documentElement.scrollWidth") == 400
    stops = page.locator(".panels a[tabindex='0']")
    assert stops.count() == page.locator(".plot").count()
    stops.first.focus()
    page.keyboard.press("ArrowRight")
    assert page.evaluate("document.activeElement === document.querySelectorAll('.panels a')[1]")


def test_every_count_bar_and_point_opens_exactly_the_replies_that_it_counts(page):
    visit(page)
    links = page.evaluate(VISIT)
    figures = page.locator(".plot").evaluate_all("plots => plots.map(plot => plot.dataset.name)")
    assert {name for name, *_ in links} >= {*figures, "findings", "horizon", "recovery-by-kind"}
    for start in ("survival-", "steps-", "thinking-", "recovery-", "early-", "kinds-by-shots"):
        assert any(name.startswith(start) for name in figures)

    miscounted, counts = [], 0
    for name, text, is_drawn, opened in links:
        if said := COUNT.search(text):
            counts += 1
            if int(next(filter(None, said.groups()))) != len(opened):
                miscounted.append((name, text, len(opened)))
        assert said or not is_drawn, (name, text)
        assert opened or text == "0%" or text.startswith("0 of "), (name, text)
        # A failed call is in no count but its own.
        assert len({item.startswith("failed") for item in opened}) < 2, (name, text)
    assert counts > 250 and miscounted == []

    # Each scripted reply's fate is known from its numbers alone.
    def opened_by(part, start):
        found = (
            own for name, text, _, own in links if name.startswith(part) and re.match(start, text)
        )
        return {item for own in found for item in own}

    for sample, outcome in enumerate(["recovered", "propagated", "derailed", "unfinished"]):
        opened = opened_by("recovery-", f"{outcome}:")
        assert len(opened) == 6 and all(item.endswith(f"sample {sample}") for item in opened)
    assert not any("troubled" in own and "problem 0" in own for own in opened_by("hit-", ""))
    visit(page, task="inorder", model="troubled", depth=3, trait="stopped early")
    assert texts(page, "#list .item > :last-child") == [
        f"inorder, depth 3, problem 1, sample {sample}" for sample in (0, 1)
    ]


def test_a_transcribed_claim_stands_under_its_line_with_its_reader(page):
    visit(page, q="left bracket")
    claims = page.locator("#reply .transcribed mark").evaluate_all(
        """marks => marks.map(mark =>
            [mark.closest(".line").previousSibling.firstChild.textContent, mark.className])"""
    )
    assert claims == [["1", "true"], ["2", "false"], ["3", "inherited"]]
    assert texts(page, "#reply .transcribed mark.false") == ["(3 + 8) = 12"]
    assert texts(page, "#reply mark.wrong") == ["12"]
    how, reader = texts(page, "#reply .remark")
    assert "a reader model rewrote the line" in how and "the claims column" in reader
    assert "follows from an earlier error" in texts(page, ".pair .key mark")


def test_a_slip_in_a_program_has_its_source_line_and_the_true_variables(page):
    visit(page, task="checksum", kind="miscalculation")
    key, digits = re.fullmatch(r"checksum\((\d+), (.*)\)", page.text_content("#problem")).groups()
    assert texts(page, "#reply .moment > :last-child") == [
        "line 2: total = key % 97",
        f"key = {key}\ndigits = {digits}\ntotal = {int(key) % 97}",
    ]


def test_unread_lines_corrections_and_planted_faults_are_marked(page):
    visit(page, trait="unread lines", q="I like")
    assert texts(page, "#reply mark.unread") == ["Of 7 and 8, I like 7 more.", "And 9 too."]
    click(page, ".tabs button:last-child")
    assert is_in_view(page, "#beside .lines") and is_in_view(page, ".tabs [aria-pressed=true]")

    visit(page, trait="thinking with a corrected slip")
    assert "This is corrected on line 3." in texts(page, "#thinking .aside")

    visit(page, kind="propagated", fault="token_substitution")
    assert "planted fault: token_substitution" in texts(page, ".tag")
    [planted], [due] = texts(page, "#reply mark.wrong"), texts(page, "#reply mark.due")
    assert planted != due and due in page.text_content("#problem")
    assert {"inherited"} == set(
        page.locator("#reply .line:not(.worded) mark").evaluate_all(
            "ms => ms.map(m => m.className)"
        )
    )
