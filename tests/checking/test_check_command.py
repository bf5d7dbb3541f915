"""`check` on files as people save them."""

import csv
import gzip
import io
import json
import random

import pandas as pd
import pytest

from icl_harness.errors import InputError
from icl_harness.tables import read_rows

ROWS = [
    {"id": "a", "input": "(3 - (1 + 4))", "reply": "= (3 - 5)\n= -2", "finish_reason": "stop"},
    {"id": "b", "input": "(3 - -2)", "reply": 'So, "é";\n\n= 1', "finish_reason": "stop"},
    {"id": "c", "input": "(1 + (1 + 1))", "reply": "= (1 + 2)\n= 3", "finish_reason": "length"},
]
EXPECTED = [
    ("a", True, None, None),
    ("b", False, "miscalculation", 3),
    ("c", False, "truncated", None),
]
JSON_LINES = "".join(json.dumps(row) + "\n" for row in ROWS)


def as_csv(separator=",", header=tuple(ROWS[0]), **options):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, **options).writerows(
        [header, *(r.values() for r in ROWS)]
    )
    return text.getvalue()


def by_pandas(method):
    getattr(pd.DataFrame(ROWS), method)(file := io.BytesIO(), index=False)
    return file.getvalue()


FILES = {
    "gzip": gzip.compress(JSON_LINES.encode()),
    "parquet": by_pandas("to_parquet"),
    "a workbook that took the replies for formulas": by_pandas("to_excel"),
    "json lines": JSON_LINES.encode(),
    "json lines from Windows": ("\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n")).encode(),
    "json lines under a title": ("# Replies\n" + JSON_LINES).encode(),
    "json array": json.dumps(ROWS).encode(),
    "indented json": json.dumps(ROWS, indent=2).encode("utf-16"),
    "wrapped json": json.dumps({"model": "m", "rows": ROWS}, indent=1).encode(),
    "upper-case keys": JSON_LINES.replace('"reply"', '"Reply"')
    .replace("finish_r", "Finish R")
    .encode(),
    "fenced json lines": f"```json\n{JSON_LINES}```\n".encode(),
    "fenced csv": f"```csv\n{as_csv()}```\n".encode(),
    "csv": as_csv().encode(),
    "semicolons in cp1252": as_csv(";").encode("cp1252"),
    "tabs in utf-16": as_csv("\t").encode("utf-16"),
    "pipes": as_csv("|", quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "old Mac line ends": as_csv(lineterminator="\n").replace("\n", "\r").encode(),
    "title and empty rows": ("sep=,\nMy replies,,,\n,,,\n" + as_csv() + ",,,\n\n").encode(),
    "spaced header": as_csv(header=[" ID", "Input ", "REPLY", "finishReason"]).encode(),
    "guarded formulas": as_csv().replace('"=', "\"'=").encode(),
}


def verdicts(result):
    rows = map(json.loads, result.stdout.splitlines())
    return [
        (r["id"], r["answer_correct"], *((r["error"] or {}).get(key) for key in ("kind", "line")))
        for r in rows
    ]


@pytest.fixture
def check(quick_cli, tmp_path):
    def run(content, *args, status=0):
        (tmp_path / "replies").write_bytes(content)
        return quick_cli("check", "replies", "--task", "arithmetic", *args, status=status)

    return run


@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_same_verdicts(check, form):
    assert verdicts(check(FILES[form], "--json")) == EXPECTED


def test_the_real_command_reads_standard_input_and_prints_the_whole_contract(cli):
    result = cli("check", "-", "--task", "arithmetic", "--json", stdin=JSON_LINES)
    line = json.loads(result.stdout.splitlines()[1])
    assert (
        line.items()
        >= {"id": "b", "answer": "1", "trace_valid": False, "trace_exact": False}.items()
    )
    assert (line["steps_checked"], line["lines_unread"]) == (1, 0)
    assert (line["error"]["expected"], line["error"]["found"]) == ("5", "1")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('{"input": "(1 + 1)", "reply": "= 2', "not valid JSON"),
        ('{"input": "(1 + 1)"}', "no `reply`"),
        ('{"input": "(1 + 1)", "reply": null}', "no verdict"),
        ('{"input": "(1 + 1)", "reply": "", "finish_reason": "error"}', "no verdict"),
        ('{"input": "(1 + 1)", "reply": {"a": "2"}}', "must be text"),
        ('{"input": "(1 + ", "reply": "2"}', "as a problem of arithmetic"),
        (
            json.dumps({"input": "(1 + 1)", "reply": "= 2"}).replace("(1 + 1)", "(" * 30_000),
            "nested more",
        ),
        ('{"a": ' * 5000 + "1" + "}" * 5000, "not valid JSON"),
    ],
    ids=range(8),
)
def test_a_bad_row_is_named_and_gets_no_verdict_and_the_others_go_on(check, row, cause):
    first, rest = JSON_LINES.split("\n", 1)
    result = check(f"{first}\n{row}\n{rest}".encode(), "--json", status=2)
    assert verdicts(result) == [EXPECTED[0], ("2", None, None, None), *EXPECTED[1:]]
    assert "line 2: " in result.stderr
    assert cause in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"input,reply\n", "no rows"),
        (b"question,text\n1,2\n", "input and reply (found: question, text): give --column"),
        (as_csv().encode("utf-16-le"), "save it as UTF-8"),  # with no byte-order mark
        (b"PAR1", "damaged Parquet"),
        (gzip.compress(JSON_LINES.encode())[:-9], "cut short"),
        (b"input,reply,reply\n1,2,3\n", "two columns `reply`"),
        (b"input,reply\n(1 + 1),so, 2\n", "row 2: it has more cells"),
        (
            b'input,reply\n(1 + 1),2\n(1 + 1),"= 2\n(2 + 2),4\n',
            "row 3 has a stray or unclosed quote",
        ),
        (b"input,reply\n(1 + 1),#NAME?\n", "row 2: a spreadsheet took a cell for a formula"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
)
def test_a_bad_file_gets_its_cause(check, content, cause):
    assert cause in check(content, status=2).stderr


def test_a_reply_cannot_drive_the_terminal(check):
    row = {"id": "\x1b[2J[bold]x", "input": "(1 + 1)", "reply": "= 3"}
    assert check(json.dumps(row).encode()).stdout.startswith("\\x1b[2J[bold]x: wrong")


def test_objects_are_read_across_the_ends_of_chunks(tmp_path):
    rows = [{"input": str(index), "reply": "x" * (index * 997 % 40_000)} for index in range(60)]
    for text in ("\n".join(map(json.dumps, rows)), json.dumps(rows), json.dumps(rows, indent=0)):
        (tmp_path / "large").write_text(text)
        assert [row.cells for row in read_rows(tmp_path / "large", ["input", "reply"])] == rows


def test_a_damaged_file_gives_rows_or_an_input_error(tmp_path):
    dice, outcomes = random.Random(0), set()
    for _ in range(600):
        content = bytearray(dice.choice(list(FILES.values())))
        for _ in range(dice.randint(1, 4)):
            at = dice.randrange(len(content))
            content[at : at + dice.randint(0, 3)] = dice.choices(
                b'"{}[],;\n\r\x00\xff\\ 1', k=dice.randint(0, 2)
            )
        (tmp_path / "damaged").write_bytes(content)
        try:
            outcomes.update(
                bool(row.fault) for row in read_rows(tmp_path / "damaged", ["input", "reply"])
            )
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, False, "refused"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize("rows_before", [0, 20_000])
def test_a_character_is_read_in_a_short_file_and_late_in_a_long_one(
    tmp_path, encoding, rows_before
):
    (tmp_path / "saved").write_text("reply\n" + "= 10\n" * rows_before + "2 × –3\n", encoding)
    assert list(read_rows(tmp_path / "saved", ["reply"]))[-1].cells == {"reply": "2 × –3"}
