import linecache
import re
import runpy
import shlex
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["python.md", "integrations.md", "frontier.md"])
def test_every_example_runs(page, quick_cli, offline_datasets, monkeypatch):
    """The `inspect` line has a test of its own. Sizes are cut down, and models are the reducer."""
    names, ran = {"__name__": "__main__"}, 0
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", (DOCS / page).read_text(), re.S):
        if language == "python":
            cell = f"<{page} {ran}>"  # its source stays readable, as a notebook's does
            monkeypatch.setitem(linecache.cache, cell, (0, None, code.splitlines(True), cell))
            exec(compile(code, cell, "exec"), names)
        elif code.startswith("icl-harness"):
            code = re.sub(r"--problems \d+", "--problems 2", code)
            code = re.sub(r"--model \S+", "--model reference --max-depth 3", code)
            quick_cli(*shlex.split(code)[1:])
        ran += 1
    assert ran


def test_the_reference_of_flags_is_current():
    written = runpy.run_path(str(DOCS / "write_flags.py"))["page"]()
    assert (DOCS / "flags.md").read_text() == written, "run `python docs/write_flags.py`"


def test_every_link_leads_somewhere():
    def prose(page):
        return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.S | re.M)

    def anchors(page):
        headings = re.findall(r"^#+ (.*)", prose(page), re.M)
        return {re.sub(r"[^\w -]", "", words).lower().replace(" ", "-") for words in headings}

    broken = []
    for page in [*DOCS.parent.glob("*.md"), *DOCS.rglob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!https?:)([\w./-]*)#?([\w-]*)\)", prose(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
