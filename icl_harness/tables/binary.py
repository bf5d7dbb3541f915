"""Workbooks and Parquet files as rows, each through its library."""

import io
import warnings
from collections.abc import Collection, Iterator

from icl_harness.errors import InputError, needs_extra
from icl_harness.tables.grids import NoHeaderError, Row, named_rows
from icl_harness.tables.objects import by_column_name

_ROWS_AT_ONCE = 256


def workbook_rows(content: bytes, required: Collection[str], *, as_typed: bool) -> Iterator[Row]:
    """Those of every tab that has the required columns. `as_typed` takes a formula as text."""
    from openpyxl import load_workbook

    try:
        with warnings.catch_warnings(action="ignore"):  # about features that openpyxl drops
            book = load_workbook(io.BytesIO(content), read_only=True, data_only=not as_typed)
            grids = {}
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs state them wrongly
                values = sheet.iter_rows(values_only=True)
                grids[sheet.title] = [["" if v is None else str(v) for v in row] for row in values]
    except Exception as error:  # openpyxl has no error of its own for a damaged file
        raise InputError("it is no workbook that can be read: save it as CSV or .xlsx") from error
    found = False
    for title, grid in grids.items():
        width = max(map(len, grid), default=0)
        for row in named_rows((cells + [""] * (width - len(cells)) for cells in grid), required):
            found = True
            yield Row(f"tab {title}, {row.where}", row.cells, row.fault)
    if not found:
        raise NoHeaderError(required, (cells for grid in grids.values() for cells in grid))


def parquet_rows(binary: io.BufferedReader) -> Iterator[Row]:
    with needs_extra("parquet", "a Parquet file"):
        from pyarrow import ArrowException, parquet
    try:
        file = parquet.ParquetFile(binary if binary.seekable() else io.BytesIO(binary.read()))
        rows = (row for batch in file.iter_batches(_ROWS_AT_ONCE) for row in batch.to_pylist())
        for number, cells in enumerate(rows, 1):
            yield Row(f"row {number}", by_column_name(cells))
    except ArrowException as error:
        raise InputError("it is a damaged Parquet file: write it again") from error
