"""The page itself, in headless Chromium, and its main path in Firefox too."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode
from xml.etree import ElementTree

import pytest

from icl_harness.providers.base import ProviderError
from icl_harness.records import Reply
from icl_harness.reporting import selection
from tests.support.pages import choose, click, is_in_view, page_data, read, settled
from tests.support.runs import wait_until
from tests.support.scripted import erring, right, scripted_run
from tests.support.thinking import SUMS, thinking_in_four_ways

MARKUP = [
    "</script><script>window.ran = 1</script>",
    '<img src="http://127.0.0.1:1/picture" onerror="window.ran = 2">',
    '</pre></svg><svg onload="window.ran = 3"><style>@import "http://127.0.0.1:1/style";</style>',
    '<!-- <script> {{ 7 * 7 }} $\\frac{$ &lt; <a href="javascript:window.ran = 4">link</a>',
]
MODEL = '<img src=x onerror="window.ran=5"> $\\frac{$'


def with_markup(request):
    if request.problem.index == 1:
        return right(request)
    if request.problem.index == 2:
        raise ProviderError(MARKUP[1])
    if request.problem.index == 3:
        return " "
    first, *others = right(request).split("\n")
    lines = [
        "\x1b[2J \u202e \ud83d",
        *MARKUP,
        request.problem.input,
        first.replace("= ", "= 7 "),
        *others,
    ]
    return Reply("\n".join(lines), thinking=MARKUP[0], model=MARKUP[2])


def open_report(page, folder, quick_cli, scripts, address="", **settings):
    with ThreadPoolExecutor(1) as thread:  # the browser's driver has this thread's event loop
        thread.submit(scripted_run, folder / "run", scripts, **settings).result()
    quick_cli("report", "run", "--html", "page.html")
    page.goto((folder / "page.html").as_uri() + address)
    settled(page)


@pytest.mark.parametrize("browser", ["page", "firefox_page"])
def test_a_finding_leads_to_evidence_that_can_be_sent_on(browser, request, real):
    page = request.getfixturevalue(browser)
    page.goto(real.as_uri())
    assert read(page, ".card:last-child h3") == "SmolLM2-360M-Instruct on preorder (trace)"
    assert is_in_view(page, ".card:last-child h3")
    click(page, ".card:last-child a[href*='open=']")
    assert read(page, "#reply mark.wrong") == "189"
    assert is_in_view(page, "#reply mark.wrong") and is_in_view(page, "#next")
    assert "360M-Instructpreorder, depth 1, problem 0" in read(page, "#list [aria-current]")

    first = read(page, ".where")
    click(page, "#next")
    click(page, ".tabs button:last-child")
    shown = read(page, "#sample")
    assert read(page, ".where") != first
    page.reload()
    settled(page)
    assert read(page, "#sample") == shown
    assert read(page, "#kind", "value") == "token_insert"
    assert read(page, ".tabs [aria-pressed=true]").endswith("SmolLM2-135M-Instruct")
    click(page, "#previous")
    assert read(page, ".where") == first

    click(page, "#close")
    assert not read(page, "#browser", "open") and page.evaluate("location.hash") == ""
    click(page, "[data-name=overview] svg a rect")
    assert read(page, "#count") == "8 samples"
    page.evaluate("history.back()")
    wait_until(lambda: not read(page, "#browser", "open"))


def test_search_finds_replies_and_stays_in_the_address(page, real):
    page.goto(real.as_uri() + "#replies")
    settled(page)
    page.type("#search", " 878   878 ")
    settled(page)
    page.reload()
    settled(page)
    matches = page.locator("#list .item").count()
    assert page.text_content("#count") == f"{matches} matches in 32 samples" and matches < 32
    assert page.input_value("#search") == " 878   878 " and is_in_view(page, "#reply .match")
    assert "".join(page.locator("#reply .match").all_text_contents()).startswith("878 878")
    assert page.locator("#list .match").all_text_contents() == ["878 878"] * matches
    page.keyboard.press("ArrowRight")
    settled(page)
    assert page.text_content("#position") == f"2 of {matches}"
    page.keyboard.press("Escape")
    assert not page.is_visible("#browser") and "#" not in page.evaluate("location.href")


def test_figures_and_tables_are_saved_as_the_command_writes_them(page, real):
    def saved(name, label):
        with page.expect_download() as download:
            page.locator(f'[data-name="{name}"]').get_by_text(label, exact=True).click()
        return download.value.suggested_filename, download.value.path().read_bytes()

    page.goto(real.as_uri())
    for label in ("CSV", "LaTeX"):
        name, content = saved("hit-by-cell", label)
        assert content == real.with_name(name).read_bytes()
    assert "SmolLM2-135M" in "".join(ElementTree.fromstring(saved("overview", "SVG")[1]).itertext())
    assert not page.is_visible('[data-name="kinds-by-cell"] table')


def test_a_phone_in_the_dark_can_read_it(page, real):
    page.set_viewport_size({"width": 400, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.goto(real.as_uri())
    assert page.evaluate("document.documentElement.scrollWidth") == 400
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(23, 23, 23)"
    sizes = page.locator(".plot text").evaluate_all(
        """texts => texts.map(text =>
            parseFloat(getComputedStyle(text).fontSize) * text.ownerSVGElement.getScreenCTM().a)"""
    )
    assert min(sizes) >= 7.9
    click(page, "text=of this reply")
    assert is_in_view(page, "#reply mark.wrong") and is_in_view(page, "#next")


def test_a_large_run_has_true_counts_and_each_wrong_token_in_view(
    page, tmp_path, quick_cli, monkeypatch
):
    def restating(request):
        return f"{request.problem.input}\n{erring(0.1)(request)}"

    monkeypatch.setattr(selection, "MOST_SAMPLES", 24)
    grid = {"task": "inorder", "depth": 6, "shape": "full", "problems": 20, "samples": 3}
    open_report(page, tmp_path, quick_cli, {"m": restating}, "#replies", **grid)
    [cell] = json.loads(quick_cli("report", "run", "--json").stdout)["cells"]
    choose(page, answer="right")
    assert page.text_content("#count").startswith(
        f"{round(60 * cell['hit']['1'])} samples, of which"
    )
    choose(page, answer="", trait="false step")
    assert page.locator("#list .item").count() > 12
    while page.is_enabled("#next"):
        assert is_in_view(page, "#reply mark.wrong") and is_in_view(page, "#next")
        margins = page.locator("#reply .false > :first-child, #beside .line.due > :first-child")
        mine, its = margins.all_text_contents()
        assert mine == its
        click(page, "#next")

    held = {tuple(sample["number"]) for sample in page_data(tmp_path / "page.html")["samples"]}
    start, absent = (tmp_path / "page.html").as_uri(), min({(n, 2) for n in range(20)} - held)
    page.goto(f"{start}#replies?open={cell['cell']}-{absent[0]}-2")
    settled(page)
    assert page.text_content("#sample").startswith("This file does not hold the reply")
    page.goto(f"{start}#replies?q=nowhere")
    settled(page)
    lacks = "0 matches in 24 samples. This file lacks 36 more, which were not searched"
    assert page.text_content("#count") == lacks


def test_each_claim_of_the_thinking_is_marked_in_place(page, tmp_path, quick_cli):
    def marks():
        return page.locator("#thinking .lines mark").evaluate_all("ms => ms.map(m => m.className)")

    open_report(page, tmp_path, quick_cli, {"m": thinking_in_four_ways}, **SUMS)
    click(page, "text=3 of 4 replies")
    assert page.text_content("#count") == "3 samples"
    assert marks() == ["false", "due"] and is_in_view(page, "#thinking .lines mark.false")
    choose(page, trait="thinking with a corrected slip")
    assert marks() == ["corrected", "due", "true"]
    assert "first appears on line 3" in page.text_content("#thinking")


def test_markup_stays_text(page, tmp_path, quick_cli):
    requests, messages = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: messages.append(message.text))
    scripts = {MODEL: with_markup, "reference": None}
    open_report(page, tmp_path, quick_cli, scripts, task="inorder", depth=2, problems=4, samples=1)
    legend = page.locator('[data-name="hit-inorder-by-depth"] .legend li').all_text_contents()
    assert [entry[1:] for entry in legend] == [MODEL, "reference (a ceiling)"]
    assert MARKUP[2] in page.locator('[data-name="settings"] td').all_text_contents()

    click(page, "text=Browse the replies")
    lines = page.locator("#reply .line > :last-child").all_text_contents()
    assert lines[1:5] == MARKUP
    assert lines[0].startswith("\\u001b[2J \\u202e")
    assert page.locator("#reply .line.false > span").all_text_contents() == ["7", lines[6]]
    assert page.text_content("#beside .line.due > :last-child") == lines[6].replace("7 ", "", 1)
    assert page.locator(".lines mark.wrong").all_text_contents() == ["7"]
    assert MARKUP[0] in page.text_content("#thinking")
    values = re.findall(r"\d+", page.text_content("#problem"))
    assert sorted(page.locator(".tree text").all_text_contents()) == sorted(["inorder", *values])

    assert page.text_content("#count") == "8 samples"
    choose(page, kind="failed")
    assert MARKUP[1] in page.text_content("#sample")
    choose(page, kind="", model=MODEL, trait="empty reply")
    assert page.text_content("#reply").startswith("The reply is empty.")
    page.goto(page.url + "&" + urlencode({"depth": MARKUP[1], "q": MARKUP[1]}))
    settled(page)
    assert page.text_content("#count") == "0 matches in 0 samples"

    assert page.evaluate("window.ran") is None
    assert page.locator("img, iframe, a:not([href^='#'], [download])").count() == 0
    assert {url.split("#")[0] for url in requests} == {(tmp_path / "page.html").as_uri()}
    assert messages == []

    # Even if some text were ever left unescaped, the page's policy would not let it run.
    page.evaluate(
        """() => document.body.append(
            Object.assign(document.createElement("script"), {textContent: "window.ran = 6"}))"""
    )
    assert page.evaluate("window.ran") is None
