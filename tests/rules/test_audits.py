import csv
import io
import json
from itertools import count

import pytest
from openpyxl import load_workbook

import icl_harness
from icl_harness import Reply
from icl_harness.results.audit_draw import allocate
from icl_harness.results.audit_estimates import Sampled, Seen, estimate

# Of `(N + (2 + 4))`: the reply, its answer less N, and the grade and line that it deserves.
CLEAN = ("2 + 4 = 6\nThe answer is {}.", 6, "correct", "")
FOUND = ("First the inner sum.\n2 + 4 = 7\nThe answer is {}.", 7, "miscalculation", "2")
MISSED = ("The inner part is a prime.\n2 + 4 = 6\nThe answer is {}.", 6, "other", "1")


def make_run(tmp_path, replies, **flags):
    """One problem for each reply. Gives the replies by their problem."""
    by_problem = {f"({n} + (2 + 4))": (n, reply) for n, reply in zip(count(10), replies)}
    (tmp_path / "inputs.txt").write_text("\n".join(by_problem))

    def model(request):
        number, reply = by_problem[request.input]
        return reply[0].format(number + reply[1]) if isinstance(reply, tuple) else reply

    icl_harness.run("arithmetic", model=model, inputs="inputs.txt", samples=1, out="run", **flags)
    return {problem: reply for problem, (_, reply) in by_problem.items()}


@pytest.fixture
def export(quick_cli, tmp_path):
    def export(*flags):
        quick_cli("sheet", "export", "run", "out.csv", *flags)
        return list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8-sig"))))

    return export


@pytest.fixture
def hand_in(quick_cli, tmp_path):
    def hand_in(rows, *flags, status=0):
        with (tmp_path / "in.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
        return quick_cli("sheet", "import", "run", "in.csv", *flags, status=status).stderr

    return hand_in


def graded(row, grade, line=""):
    return row | {"human_grade": grade, "human_line": line}


def test_an_audit_corrects_the_rates_of_the_whole_run(export, hand_in, report, quick_cli, tmp_path):
    truth = make_run(tmp_path, [FOUND] * 12 + [MISSED] * 24 + [CLEAN] * 44)
    rows = export("--audit", 30)
    assert export("--audit", 30) == rows and len(rows) == 30
    assert not {"automatic_grade", "explanation", "model"} & set(rows[0])
    rows = [graded(row, *truth[row["problem"].lstrip("'")][2:]) for row in rows]
    assert "grades 30 of the 30 replies in the audit" in hand_in(rows)
    [audit] = report()["audit"]
    drawn = [truth[row["problem"].lstrip("'")] for row in rows]
    assert drawn.count(FOUND) == 10
    missed = 68 / 80 * drawn.count(MISSED) / 20
    assert (audit["replies"], audit["total"], audit["thinking"]) == (30, 80, None)
    assert audit["slip_rate"]["rate"] == pytest.approx(0.15 + missed)
    assert audit["slip_rate"]["automatic"] == 0.15
    assert audit["recall"]["rate"] == pytest.approx(0.15 / (0.15 + missed))
    assert audit["recall"]["interval"][0] < 1 / 3 < audit["recall"]["interval"][1]
    assert (audit["false_alarms"]["rate"], audit["same_line"]["rate"]) == (0, 1)
    assert audit["accuracy"]["rate"] == pytest.approx(0.85)
    rates = {kind: found["rate"] for kind, found in audit["kinds"].items()}
    assert rates == pytest.approx({"miscalculation": 0.15, "other": missed})
    confusion = {"automatic": "correct", "human": "other", "replies": drawn.count(MISSED)}
    assert confusion in audit["confusions"]
    assert "The checker alone blames a line in 15%" in quick_cli("report", "run").stdout

    # Neither another sheet nor a smaller draw disturbs it, and a larger draw keeps its replies.
    assert "stay out of the audit" in hand_in([graded(row, "wrong_case") for row in export()])
    assert report()["audit"] == [audit]
    smaller = quick_cli("sheet", "export", "run", "few.csv", "--audit", 20, status=2)
    assert "already has an audit of 30" in smaller.stderr
    assert {row["id"] for row in rows} < {row["id"] for row in export("--audit", 40)}
    assert "10 of the 40 replies drawn" in quick_cli("report", "run", "--json").stderr


def test_a_third_grader_settles_a_tie(export, hand_in, report, quick_cli, tmp_path):
    make_run(tmp_path, [CLEAN, CLEAN, CLEAN, FOUND])
    rows = export("--audit", 4)
    found = next(row for row in rows if "= 7" in row["reply"])
    rows.remove(found)
    hand_in([graded(row, "correct") for row in rows], "--grader", "ann")
    assert report()["audit"][0]["slip_rate"]["rate"] is None  # a whole stratum is ungraded
    hand_in([graded(found, "miscalculation", "L2")], "--grader", "ann")
    second = [graded(rows[0], "other", 1) | {"notes": "see L1"}, graded(rows[1], "correct")]
    hand_in([*second, graded(found, "miscalculation", "2.0")], "--grader", "bo")
    result = report()
    assert (result["audit"][0]["disputed"], result["audit"][0]["slip_rate"]["rate"]) == (1, 1.5 / 4)
    assert all(p["interval"][0] < p["kappa"] <= p["interval"][1] for p in result["agreement"])
    [row] = export("--disputed")
    assert row["other_grades"] == "ann: correct.\nbo: other on line 1. see L1"
    hand_in([graded(row, "other", 1)], "--grader", "cy")
    assert report()["audit"][0]["slip_rate"]["rate"] == 2 / 4
    assert "no reply" in quick_cli("sheet", "export", "run", "x.csv", "--disputed", status=2).stderr


def test_a_grade_corrects_the_whole_verdict(export, hand_in, quick_cli, tmp_path):
    cases = [  # reply, grade and line; then the answer, validity, kind and line that follow
        (("{}", 6), "correct", "", True, True, None, None),
        (FOUND, "correct", "", True, True, None, None),
        (FOUND, "miscalculation", "", False, False, "miscalculation", 2),
        (FOUND, "wrong_case", "", False, False, "wrong_case", None),
        (FOUND, "wrong_case", "2", False, False, "wrong_case", 2),
        (FOUND, "miscalculation", "1", False, False, "miscalculation", 1),
        (MISSED, "other", "1", True, False, "other", 1),
        (CLEAN, "incorrect", "", False, False, "unlocated", None),
    ]
    make_run(tmp_path, [case[0] for case in cases])
    hand_in([graded(row, *case[1:3]) for row, case in zip(export(), cases, strict=True)])
    table = icl_harness.load_results("run")
    columns = table[["answer_correct", "trace_valid", "error", "error_line"]].astype(object)
    assert columns.where(columns.notna(), None).to_numpy().tolist() == [list(c[3:]) for c in cases]
    is_the_graders = [text.startswith("A grader") for text in table["explanation"]]
    assert is_the_graders == [True, True, False, True, True, True, True, True]


def test_thinking_is_graded_and_audited_apart(export, hand_in, report, quick_cli, tmp_path):
    long = "Hm.\n" + "Let me see what the problem asks of me.\n" * 500 + "\nIt is a prime."
    make_run(tmp_path, [Reply("= 16", thinking=long), Reply("= 17", thinking="2 + 4 = 7.")])
    rows = sorted(export("--audit", 2), key=lambda row: row["problem"])
    assert rows[0]["numbered_thinking_2"].endswith("\nL503: It is a prime.")
    slips = [("other", 503), ("correct", "")]
    hand_in(
        [
            graded(row, "correct") | {"human_thinking_grade": grade, "human_thinking_line": line}
            for row, (grade, line) in zip(rows, slips, strict=True)
        ]
    )
    assert icl_harness.load_results("run")["thinking_error_line"].fillna(0).tolist() == [503, 0]
    [audit] = report()["audit"]
    figures = [audit["thinking"][name]["rate"] for name in ("slip_rate", "recall", "false_alarms")]
    assert (figures, audit["slip_rate"]["rate"]) == ([0.5, 0, 1], 0)
    quick_cli("sheet", "export", "run", "out.xlsx")
    sheet = load_workbook(tmp_path / "out.xlsx")["replies"]
    lists = [choices.formula1 for choices in sheet.data_validations.dataValidation]
    assert len(lists) == 2 and max(map(len, lists)) <= 255  # or Excel calls the file damaged


def test_a_line_that_cannot_be_right_is_refused(export, hand_in, tmp_path):
    make_run(tmp_path, [FOUND])
    [row] = export()
    assert row["numbered_reply"].split("\n")[1] == "L2: 2 + 4 = 7"
    for grade, line, message in [
        ("other", "4", "the text has 3 lines"),
        ("other", "0", "counted from 1"),
        ("other", "2 or 3", "is no line number"),
        ("correct", "2", "says that no line is false"),
        ("", "2", "give a grade too"),
    ]:
        assert message in hand_in([graded(row, grade, line)], status=2)
    assert "another grade or line" in hand_in([graded(row, "other", n) for n in (1, 2)], status=2)
    assert "nothing was imported from line" in hand_in([graded(row, "other") | {"Line": "2"}])


def test_a_judge_that_approves_everything_gains_nothing(
    export, hand_in, report, quick_cli, tmp_path
):
    make_run(tmp_path, [FOUND, CLEAN] * 6)
    labels = list(map(json.loads, quick_cli("export", "--labels", "run").stdout.splitlines()))
    faulty = [row for row in labels if row["first_error"] >= 0]

    def predict(steps, *flags, status=0):
        rows = (json.dumps({"id": name, "first_error": step}) for name, step in steps)
        (tmp_path / "judge.jsonl").write_text("\n".join(rows))
        return quick_cli("report", "run", "--predictions", "judge.jsonl", *flags, status=status)

    def score(steps):
        return json.loads(predict(steps, "--json").stdout)

    before, approving = report(), score((row["id"], -1) for row in labels)
    assert approving.pop("predictions")["f1"] == 0 and approving == before
    half_right = [(row["id"], -1 if row in faulty[:3] else row["first_error"]) for row in labels]
    assert score(half_right)["predictions"]["f1"] == pytest.approx(2 * 0.5 * 1 / 1.5)
    said = predict((row["id"], row["first_error"] + 1) for row in faulty).stdout
    assert all(words in said for words in ("has no F1", "6 of the 12 labelled", "from 0"))
    for name, step, message in [
        ("r0123456789abcd", 0, "is no id"),
        (labels[0]["id"], None, "write -1"),
        (labels[0]["id"], False, "is no first_error"),
    ]:
        assert message in predict([(name, step)], status=2).stderr

    rows = [graded(row, "correct") for row in export()]
    assert "--predictions" in hand_in(rows, status=2)
    assert report()["cells"][0]["hit"]["1"] == 0.5
    hand_in(rows, "--overrule-answers")
    assert "6 answers from wrong to right" in quick_cli("report", "run", "--json").stderr


def test_the_draw_is_in_proportion_above_ten_a_stratum():
    assert allocate(100, [600, 300, 100], [0, 0, 0]) == [60, 30, 10]
    assert allocate(40, [900, 50, 4], [0, 0, 0]) == [26, 10, 4]
    assert allocate(12, [900, 50, 50], [0, 0, 0]) == [4, 4, 4]


def test_replies_to_one_problem_count_as_one_in_an_interval():
    def width(problems):
        seen = [Seen(number % problems, number < 20) for number in range(40)]
        rate, (low, high) = estimate([Sampled(1_000, seen)], 200, has=bool)
        assert rate == 0.5
        return high - low

    assert 0.28 < width(40) < 0.34 and width(10) > 0.55
