"""Reading, checking and writing a table, beside the libraries: `python -m benchmarks.reading`."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import xlsxwriter

from benchmarks.measuring import show, timed
from causal_engine.study import prepare_arms
from causal_excel.files import read_table, write_table
from causal_excel.files.package import open_package


def customers(count: int) -> pd.DataFrame:
    """Fourteen columns: an ID, amounts, whole numbers, labels, the offer and the outcome."""
    random = np.random.default_rng(0)
    columns = {f"amount {k}": random.lognormal(size=count).round(4) for k in range(4)}
    columns |= {f"count {k}": random.integers(50, size=count) for k in range(6)}
    return pd.DataFrame(columns).assign(
        region=random.choice(list("NSEW"), count),
        id=[f"C{k}" for k in range(count)],
        offer=random.integers(2, size=count),
        sales=random.lognormal(size=count).round(2),
    )


def beside_libraries(count: int = 50_000) -> None:
    """The two places that handle a sheet's XML, beside the libraries that could instead."""
    data = customers(count)

    def cell_by_cell() -> None:
        with xlsxwriter.Workbook(path, {"in_memory": True}) as book:
            sheet = book.add_worksheet()
            for place, (_, column) in enumerate(data.items()):
                sheet.write_column(0, place, column.tolist())

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.xlsx"
        works = {
            "Writing, beside XlsxWriter's cells": (partial(write_table, data, path), cell_by_cell),
            # Its quicker read-only mode does not say which rows and columns are hidden.
            "Finding what is hidden, beside openpyxl": (
                lambda: open_package(path.read_bytes()).extras("Sheet1"),
                partial(openpyxl.load_workbook, path),
            ),
        }
        rows = {name: [timed(work)[0] for work in pair] for name, pair in works.items()}
    table = pd.DataFrame(rows, ["seconds", "beside"]).T
    show(f"{count:,} rows", table.assign(ratio=table.seconds / table.beside))


def main() -> None:
    """Print the seconds of each step."""
    peers = {".csv": pd.read_csv, ".xlsx": partial(pd.read_excel, engine="calamine")}
    rows = {}
    with tempfile.TemporaryDirectory() as folder:
        for count, ending in ((1_000, ".csv"), (1_000_000, ".csv"), (100_000, ".xlsx")):
            path = Path(folder) / f"table{ending}"
            writing = timed(partial(write_table, customers(count), path))[0]
            reading, data = timed(partial(read_table, path), 2)
            study = {"outcome": "sales", "treatment": "offer", "features": list(data)[:11]}
            rows[f"{count:,} rows, {ending}"] = {
                "write": writing,
                "read": reading,
                "pandas' read": timed(partial(peers[ending], path), 2)[0],
                "prepare and check": timed(partial(prepare_arms, data, **study))[0],
            }
    show("Seconds", pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
    beside_libraries()
