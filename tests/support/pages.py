"""Reading a report's page: its packed data, and what a browser shows of it."""

import base64
import json
import re
import zlib

_TEXTS = ("input", "reply", "thinking", "given", "reference", "tree")


def packed_text(file):
    """The samples, as lines of JSON."""
    packed = re.search(r'id="data">(.*?)</script>', file.read_text("utf-8"), re.S)[1]
    return zlib.decompress(base64.b64decode(packed)).decode()


def page_data(file):
    """As the page's script unpacks it."""
    *shared, index = map(json.loads, packed_text(file).splitlines())

    def unpacked(sample):
        texts = {name: shared[sample[name]] for name in _TEXTS if name in sample}
        return sample | texts | dict(zip(index["columns"], sample["facts"], strict=False))

    return index | {"samples": [unpacked(shared[line]) for line in index["samples"]]}


def settled(page):
    """The script hears of a new address in a task of its own, and may have to unpack its data."""
    page.evaluate(
        """new Promise(function wait(done) {
            const isBusy = () => document.querySelector("[aria-busy]");
            setTimeout(() => requestAnimationFrame(() => (isBusy() ? wait(done) : done())));
        })"""
    )


def click(page, selector):
    page.click(selector)
    settled(page)


def read(page, selector, what="textContent"):
    return page.evaluate(f"document.querySelector({json.dumps(selector)}).{what}")


def choose(page, **menus):
    for name, value in menus.items():
        page.select_option(f"#{name}", value)
        settled(page)


def is_in_view(page, selector):
    """Its start is in the window, and nothing clips or covers it."""
    return page.evaluate(
        """(element => {
            const {left, top, height} = element.getClientRects()[0];
            return element.contains(document.elementFromPoint(left + 2, top + height / 2));
        })"""
        f"(document.querySelector({json.dumps(selector)}))"
    )
