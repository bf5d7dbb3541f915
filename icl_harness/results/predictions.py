"""A judge's predictions of the first false step, scored against our labels as ProcessBench does.

Its F1 (Zheng et al., arXiv:2412.06559) is the harmonic mean of two accuracies: on replies with a
false step, and on replies with none. So a judge that always gives the same answer gets 0.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from icl_harness.errors import InputError
from icl_harness.results.estimates import interval
from icl_harness.results.human_grades import typed_id
from icl_harness.tables import Row, read_rows

NO_ERROR = -1

_COLUMNS = ("id", "first_error")
_INDEX = re.compile(r"'?(-1|\+?\d{1,9})(?:[.,]0{1,2})?")
_DASHES = str.maketrans("−–", "--")
_DRAWS = 2_000


class Prediction(NamedTuple):
    step: int
    where: str  # in its file


class Label(NamedTuple):
    step: int
    steps: int
    problem: tuple[str, str]


def read_predictions(path: Path) -> dict[str, Prediction]:
    """By the reply's id."""
    predictions: dict[str, Prediction] = {}
    for row in read_rows(path, _COLUMNS):
        name = typed_id(row.cells.get("id"))
        if not re.fullmatch(r"r[0-9a-f]{14}", name) and _is_remark(row):
            continue
        try:
            prediction = Prediction(_step(row), row.where)
            if (earlier := predictions.setdefault(name, prediction)).step != prediction.step:
                raise InputError(f"{earlier.where} gives the same id another first_error: keep one")
        except InputError as error:
            raise InputError(f"{path}, {row.where}: {error}") from None
    if not predictions:
        raise InputError(f"{path} has no predictions: give rows with an id and a first_error")
    return predictions


def _is_remark(row: Row) -> bool:
    """Words under a table."""
    return "id" in row.cells and not str(row.cells.get("first_error", "")).strip()


def _step(row: Row) -> int:
    if row.fault:
        raise InputError(row.fault)
    if not str(row.cells["id"] or "").strip():
        raise InputError("its id is empty: copy it from the row that `export --labels` wrote")
    value = row.cells["first_error"]
    written = "" if value is None else str(value).strip()
    if not written:
        raise InputError(
            "first_error is empty: write -1 if the judge found no false step, "
            "or leave the row out if it gave no answer"
        )
    if not (index := _INDEX.fullmatch(written.translate(_DASHES))):
        raise InputError(
            f"`{written[:40]}` is no first_error: write the index of the first false step, "
            "counted from 0, or -1 if no step is false"
        )
    return int(index[1])


def score_predictions(
    path: Path,
    predictions: Mapping[str, Prediction],
    rows: Iterable[Mapping[str, Any]],
    ids: Collection[str],
) -> dict[str, Any]:
    """`rows` are those of `export --labels`, and `ids` are of all replies, labelled or not."""
    for name, prediction in predictions.items():
        if name not in ids:
            raise InputError(
                f"{path}, {prediction.where}: `{name[:40]}` is no id of a reply in this report. "
                "Use the ids that `export --labels` wrote for the same run"
            )
    labels = {
        row["id"]: Label(row["first_error"], len(row["labels"]), (row["task"], row["input"]))
        for row in rows
    }
    pairs = [
        (label, predictions[name].step) for name, label in labels.items() if name in predictions
    ]
    if not pairs:
        raise InputError(
            f"no reply in {path} has steps that we could label: "
            "predict the rows that `export --labels` writes"
        )
    faulty = [(label, step) for label, step in pairs if label.step != NO_ERROR]
    clean = [(label, step) for label, step in pairs if label.step == NO_ERROR]
    with_error, without_error = accuracy(faulty), accuracy(clean)
    return f1(with_error, without_error) | {
        "file": str(path),
        "replies": len(pairs),
        "with_error": with_error,
        "without_error": without_error,
        "missing": len(labels) - len(pairs),
        "unlabelled": len(predictions) - len(pairs),
        "past_the_end": sum(step >= label.steps for label, step in pairs),
        "one_step_late": sum(step == label.step + 1 for label, step in faulty),
    }


def accuracy(pairs: Collection[tuple[Label, int]]) -> dict[str, Any]:
    right = sum(label.step == step for label, step in pairs)
    problems = len({label.problem for label, _ in pairs})
    rate = right / len(pairs) if pairs else None
    bounds = None if rate is None else interval(rate, problems)
    counts = {"replies": len(pairs), "problems": problems, "right": right}
    return counts | {"rate": rate, "interval": bounds}


def f1(*halves: Mapping[str, Any]) -> dict[str, Any]:
    if not all(half["replies"] for half in halves):
        return {"f1": None, "interval": None}
    rates = np.array([half["rate"] for half in halves])
    problems = np.array([half["problems"] for half in halves])
    seen, random = problems * np.array([rates, 1 - rates]), np.random.default_rng(0)

    def limit(quantile: float, imagined: list[list[float]]) -> float:
        """As in an audit, half a reply is imagined on the side that widens the interval."""
        right, wrong = random.standard_gamma(seen + imagined, (_DRAWS, 2, 2)).transpose(1, 2, 0)
        return float(np.quantile(_harmonic_mean(right / (right + wrong)), quantile))

    score = float(_harmonic_mean(rates))
    low, high = limit(0.025, [[0], [0.5]]), limit(0.975, [[0.5], [0]])
    return {"f1": score, "interval": (min(low, score), max(high, score))}


def _harmonic_mean(pair: np.ndarray) -> Any:
    with np.errstate(divide="ignore"):  # it is 0 if either is
        return 2 / (1 / pair).sum(axis=0)
