import csv
import io
import json
import shutil
import subprocess

import pytest
from openpyxl import load_workbook

from icl_harness.results.agreement import cohen_kappa
from icl_harness.results.human_grades import Grade, majority

AWKWARD = ["01", "+1", "-1", "@SUM(A1)", "1/2", "TRUE", "'quoted", "a\x00b\x1b", "x" * 40_000]
BY_PERSON = {"correct": "correct", "incorrect": "incorrect", "needs_review": "correct"}


@pytest.fixture
def run(ask, replies):
    """Six replies: two right, two wrong and two in prose."""
    flags = ("--style", "rules", "--problems", 2, "--samples", 3, "--concurrency", 1)
    ask(lambda call: replies[call.number % 3], *flags)


@pytest.fixture
def rows(run, quick_cli, tmp_path):
    """The exported sheet, filled in."""
    quick_cli("sheet", "export", "run", "out.csv")
    found = read_csv(tmp_path / "out.csv")
    return [row | {"human_grade": BY_PERSON[row["automatic_grade"]]} for row in found]


def read_csv(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


def as_csv(rows, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows([rows[0].keys(), *(row.values() for row in rows)])
    return file.getvalue()


def stored(tmp_path, grader="human"):
    graders = json.loads((tmp_path / "run" / "grades.json").read_text())["graders"]
    return {name: entry["grade"] for name, entry in graders[grader].items()}


@pytest.fixture
def hand_in(quick_cli, tmp_path):
    def hand_in(rows, *flags, status=0):
        (tmp_path / "in.csv").write_text(as_csv(rows), "utf-8")
        return quick_cli("sheet", "import", "run", "in.csv", *flags, status=status)

    return hand_in


def test_a_row_has_all_that_a_grader_needs(rows, replies):
    wrong = next(row for row in rows if row["automatic_grade"] == "incorrect")
    assert (wrong["reply"], wrong["reference"]) == (replies[1], replies[0])
    assert (wrong["counterexample"], wrong["model"]) == ("S(X1 01)", "gpt-4")
    assert wrong["examples"].count("\n") == 9
    assert len({row["id"] for row in rows}) == 6


def test_a_blind_sheet_has_the_same_ids_and_no_hint(rows, quick_cli, tmp_path):
    quick_cli("sheet", "export", "run", "blind.csv", "--blind")
    blind = read_csv(tmp_path / "blind.csv")
    assert " ".join(blind[0]) == "id examples reference reply human_grade notes task"
    ids = [[row["id"] for row in sheet] for sheet in (blind, rows)]
    assert ids[0] != ids[1] and set(ids[0]) == set(ids[1])


def test_no_cell_becomes_a_formula_or_a_number(ask, quick_cli, tmp_path):
    texts = ["=1+1", *AWKWARD]
    flags = ("--style", "rules", "--problems", 1, "--samples", len(texts), "--concurrency", 1)
    ask(lambda call: texts[call.number % len(texts)], *flags)
    quick_cli("sheet", "export", "run", "out.csv")
    assert {f"'{text}" for text in texts[:8]} <= {
        r["reply"] for r in read_csv(tmp_path / "out.csv")
    }
    quick_cli("sheet", "export", "run", "out.xlsx")
    book = load_workbook(tmp_path / "out.xlsx")
    sheet = book["replies"]
    cells = [cell for row in sheet.iter_rows() for cell in row if cell.value is not None]
    assert {cell.data_type for cell in cells} == {"s"}
    assert {*texts[:8], "a\\x00b\\x1b"} <= {cell.value for cell in cells}
    assert max(len(cell.value) for cell in cells) < 32_767
    assert (book.sheetnames, sheet.freeze_panes) == (["replies", "rubric"], "B2")
    assert all(cell.alignment.wrap_text for cell in cells)
    [choices] = sheet.data_validations.dataValidation
    assert choices.formula1 == '"correct,incorrect,needs_review"'


def test_work_is_never_overwritten(rows, quick_cli, tmp_path):
    quick_cli("sheet", "export", "run", "out.csv")  # it is still empty
    noted = [row | {"human_grade": "", "notes": "hm"} for row in rows]
    for content in (as_csv(rows), as_csv(noted), "my,own\ndata,here\n"):
        (tmp_path / "out.csv").write_bytes(content.encode())
        assert "another name" in quick_cli("sheet", "export", "run", "out.csv", status=2).stderr
        assert (tmp_path / "out.csv").read_bytes() == content.encode()


def test_every_way_of_saving_gives_the_same_grades(rows, quick_cli, tmp_path):
    def sloppy(row):
        return {
            " Human Grade": f" {row['human_grade'].title()}\xa0",
            "ID ": row["id"].upper() + " ",
        }

    saved = [
        as_csv(rows[::-1], delimiter=";").encode("cp1252"),
        as_csv(rows, delimiter="\t").encode("utf-16"),
        as_csv([sloppy(row) for row in rows], lineterminator="\r").encode(),
        f"Graded by me,,\n\n{as_csv(rows)}\n,,\nSix in all,,\n".encode("utf-8-sig"),
        f"sep=;\n{as_csv(rows + rows[:1], delimiter=';')}".encode(),
    ]
    for number, content in enumerate(saved):
        (tmp_path / "in.csv").write_bytes(content)
        quick_cli("sheet", "import", "run", "in.csv", "--grader", f"g{number}")
        assert stored(tmp_path, f"g{number}") == {row["id"]: row["human_grade"] for row in rows}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: {"id": "r0123456789abcd"}, "row 7: `r0123456789abcd` is no id"),
        (lambda rows: {"id": ""}, "row 7: `` is no id"),
        (lambda rows: {"human_grade": "fine"}, "row 7: `fine` is no grade"),
        (lambda rows: {"human_grade": "correct?"}, "row 7: `correct?` is no grade"),
        (lambda rows: {"human_grade": "token_drop"}, "row 7: `token_drop` is no grade"),
        (lambda rows: {"id": rows[0]["id"], "human_grade": "needs_review"}, "row 7: row 2 gives"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(rows, hand_in, tmp_path, change, message):
    assert message in hand_in([*rows[:-1], rows[-1] | change(rows)], status=2).stderr
    assert not (tmp_path / "run" / "grades.json").exists()


def test_human_grades_take_precedence_and_are_compared(rows, hand_in, report):
    assert report()["cells"][0]["rule_accuracy"] == 0.5
    hand_in(rows, "--grader", "ann")
    [cell] = report()["cells"]
    assert (cell["rule_accuracy"], cell["ungraded"], cell["human_graded"]) == (4 / 6, 0, 6)
    disputed = next(row for row in rows if row["automatic_grade"] == "correct")
    hand_in(
        [r | {"human_grade": "incorrect"} if r is disputed else r for r in rows], "--grader", "bo"
    )
    found = report()
    assert (found["cells"][0]["rule_accuracy"], found["cells"][0]["ungraded"]) == (3 / 5, 1)
    assert [(p["graders"], p["replies"], p["kappa"]) for p in found["agreement"]] == [
        (["ann", "automatic"], 4, 1),
        (["ann", "bo"], 6, pytest.approx(2 / 3)),
        (["bo", "automatic"], 4, 0.5),
    ]


def test_a_later_sheet_adds_to_the_grades_and_erases_none(rows, hand_in, tmp_path):
    hand_in(rows[:3])
    hand_in([row | {"human_grade": ""} for row in rows[:3]] + rows[3:])
    assert stored(tmp_path) == {row["id"]: row["human_grade"] for row in rows}
    assert "replace" in hand_in([rows[0] | {"human_grade": "needs review"}]).stderr


def test_grades_of_a_newer_version_are_refused(run, quick_cli, tmp_path):
    (tmp_path / "run" / "grades.json").write_text('{"version": 2}')
    assert "upgrade" in quick_cli("report", "run", status=2).stderr


def test_a_person_can_audit_the_kinds_of_a_trace_run(ask, quick_cli, hand_in, report, tmp_path):
    ask(lambda call: "= 01", "--depth", 3, "--problems", 3, "--samples", 1)
    quick_cli("sheet", "export", "run", "out.csv")
    first, second, third = read_csv(tmp_path / "out.csv")
    assert first["reference"].count("=") == 3 and first["problem"].startswith("S(X1 X1")
    hand_in([first | {"human_grade": "Wrong case"}, second | {"human_grade": "correct"}, third])
    [cell] = report()["cells"]
    assert cell["errors"] == {"wrong_case": 1, third["automatic_grade"]: 1}
    assert cell["hit"]["1"] == pytest.approx(1 / 3)


def test_kappa_on_a_worked_table():
    # They agree on 35 of 50, and would on 25 by chance: (35 - 25) / (50 - 25).
    pairs = [("a", "a")] * 20 + [("a", "b")] * 5 + [("b", "a")] * 10 + [("b", "b")] * 15
    assert cohen_kappa(pairs) == pytest.approx(0.4)
    assert cohen_kappa([("a", "a")] * 3) is None
    assert majority(map(Grade, ["correct", "needs_review", "needs_review"])) == Grade("correct")


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_a_workbook_survives_libreoffice(run, quick_cli, tmp_path, replies):
    quick_cli("sheet", "export", "run", "out.xlsx")
    book, grades = load_workbook(tmp_path / "out.xlsx"), {}
    header, *body = book["replies"].iter_rows()
    at = {cell.value: index for index, cell in enumerate(header)}
    for row in body:
        grade = BY_PERSON[row[at["automatic_grade"]].value]
        row[at["human_grade"]].value = grades[row[0].value] = grade
    book.save(tmp_path / "out.xlsx")
    for suffix in ("xlsx", "csv"):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix, "--outdir", "saved"]
        subprocess.run(
            [*command, "out.xlsx"], cwd=tmp_path, check=True, capture_output=True, timeout=200
        )
        quick_cli("sheet", "import", "run", f"saved/out.{suffix}", "--grader", suffix)
        assert stored(tmp_path, suffix) == grades
    assert {row["reply"] for row in read_csv(tmp_path / "saved" / "out.csv")} == set(replies)
    assert "has grades" in quick_cli("sheet", "export", "run", "saved/out.xlsx", status=2).stderr
