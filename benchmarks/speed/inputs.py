"""Generated CSV files of several shapes, made once and kept for later runs."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

START = pd.Timestamp("2024-01-01")
ROWS_A_DAY = 50_000
CHUNK_ROWS = 500_000

Shape = Callable[[np.ndarray, np.random.Generator], dict[str, object]]
"""Gives the columns of the rows with these running numbers."""


def narrow(numbers: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """15 columns: a time, two entities, a category, an amount and ten measures."""
    rows, holders = len(numbers), rng.integers(0, 50_000, len(numbers))
    return {
        "time": START + pd.to_timedelta(numbers * 86_400 // ROWS_A_DAY, "s"),
        "card": np.char.add("C", holders.astype(str)),
        "terminal": np.char.add("T", rng.integers(0, 5_000, rows).astype(str)),
        "channel": rng.choice(["shop", "online", "phone", "cash"], rows, p=[0.5, 0.35, 0.05, 0.1]),
        "amount": (rng.lognormal(3, 0.5, rows) * (1 + holders % 5)).round(2),
        **{f"measure_{index}": rng.standard_t(8, rows).round(4) for index in range(10)},
    }


def cards(numbers: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """A lookup for `narrow`: a category and a measure for each card."""
    return {
        "card": np.char.add("C", numbers.astype(str)),
        "tier": rng.choice(["home", "student", "business"], len(numbers)),
        "limit": rng.integers(5, 100, len(numbers)) * 100,
    }


def wide(numbers: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """500 correlated measures."""
    matrix = rng.normal(size=(len(numbers), 20)) @ np.random.default_rng(0).normal(size=(20, 500))
    matrix += rng.normal(size=matrix.shape)
    return {f"measure_{index}": column for index, column in enumerate(matrix.round(3).T)}


def categorical(numbers: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """Twelve categories of 3 to 36 values, and one measure."""
    levels = {f"kind_{index}": rng.zipf(1.8, len(numbers)) % (3 * index) for index in range(1, 13)}
    columns = {name: np.char.add("v", codes.astype(str)) for name, codes in levels.items()}
    return {**columns, "size": rng.lognormal(size=len(numbers)).round(3)}


def series(numbers: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """1,000 hourly series of three measures each."""
    hours, hosts = np.divmod(numbers, 1000)
    season = np.sin(2 * np.pi * hours / 24 + hosts)
    return {
        "time": START + pd.to_timedelta(hours, "h"),
        "host": np.char.add("host-", hosts.astype(str)),
        **{name: (50 + 10 * season + rng.normal(size=len(numbers))).round(2) for name in ("cpu", "memory", "load")},
    }


def scored(numbers: np.ndarray, rng: np.random.Generator) -> dict[str, object]:
    """Ten measures, a label that one of them drives, and a score."""
    matrix = rng.normal(size=(10, len(numbers))).round(4)
    label = matrix[0] + rng.normal(0, 0.5, len(numbers)) > 2.8
    return {**{f"measure_{index}": column for index, column in enumerate(matrix)}, "label": label.astype(int)}


@dataclass(frozen=True)
class Inputs:
    folder: Path
    scale: float

    def count(self, rows: int) -> int:
        return max(round(rows * self.scale), min(rows, 1000))

    def file(self, shape: Shape, rows: int, after: int = 0) -> Path:
        """So many rows, scaled, that follow on from `after` earlier ones."""
        first = self.count(after) if after else 0
        last = first + self.count(rows)
        path = self.folder / f"{shape.__name__}-{first}-{last}.csv"
        if not path.exists():
            # Apart from this process, whose own peak of memory would be counted in every child that it times.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(_write, shape, first, last, path).result()
        return path


def _write(shape: Shape, first: int, last: int, path: Path) -> None:
    unfinished = path.with_suffix(".part")
    with unfinished.open("wb") as file:
        for start in range(first, last, CHUNK_ROWS):
            columns = shape(np.arange(start, min(start + CHUNK_ROWS, last)), np.random.default_rng(start))
            options = csv.WriteOptions(include_header=start == first, quoting_style="none")
            csv.write_csv(pa.table(columns), file, options)
    unfinished.rename(path)
