"""Pulls and pushes, on a real `triage serve`."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import pandas as pd

from benchmarks.speed.inputs import Inputs, narrow
from benchmarks.speed.server import Site, running_site
from benchmarks.speed.timing import Result, Timing, clock

TABLE_ROWS = 400_000
PUSHES, ROWS_A_PUSH = 30, 20
SINGLE_PUSHES = 3


def pulls(inputs: Inputs) -> Iterator[Result]:
    file, work = inputs.file(narrow, TABLE_ROWS), f"{inputs.count(TABLE_ROWS):,} rows"
    with running_site() as site:
        uploaded = clock(lambda: (site.upload(site.new_dataset(), file), site.wait_until_idle()))
        first, idle = _time_pulls(site, file)
        _, idle_on_few = _time_pulls(site, inputs.file(narrow, TABLE_ROWS // 10))
    yield Result(f"First pull to a ready queue, {work}", first, "The same rows as a file", uploaded)
    yield Result(f"A pull that finds nothing new in {work}", idle, "A tenth of the rows", idle_on_few)


def pushes(inputs: Inputs) -> Iterator[Result]:
    history, total = 20_000, PUSHES + SINGLE_PUSHES
    rows = pd.read_csv(inputs.file(narrow, total * ROWS_A_PUSH, after=history)).to_dict("records")
    size = len(rows) // total
    batches = (rows[start : start + size] for start in range(0, len(rows), size))
    with running_site() as site:
        dataset = site.new_dataset()
        site.upload(dataset, inputs.file(narrow, history))
        site.wait_until_idle()

        def push(count: int) -> None:
            for _ in range(count):
                site.api.post(f"datasets/{dataset}/rows/", json=next(batches)).raise_for_status()
            site.wait_until_idle()

        one = clock(lambda: push(1), repeats=SINGLE_PUSHES)
        yield Result(f"{PUSHES} pushes of {size} rows to a ready queue", clock(lambda: push(PUSHES)), "One", one)


def _time_pulls(site: Site, file: Path) -> tuple[Timing, Timing]:
    """The first pull of a table that holds the file's rows, and a later one."""
    path = site.installation.folder / f"{file.stem}.db"
    with closing(sqlite3.connect(path)) as database:
        pd.read_csv(file).to_sql("payments", database, index_label="line")
    shop = {"name": path.name, "kind": "sql", "address": f"sqlite:///{path}"}
    connection = site.api.post("connections/", json=shop).raise_for_status().json()["id"]
    sources = f"datasets/{site.new_dataset()}/sources/"
    source = {"name": "Shop", "connection": connection, "query": "SELECT * FROM payments", "cursor_column": "line"}

    def post(address: str, body: object = None) -> None:
        site.api.post(address, json=body).raise_for_status()
        site.wait_until_idle()

    first = clock(lambda: post(sources, source))
    [added] = site.api.get(sources).json()
    return first, clock(lambda: post(f"{sources}{added['id']}/pull/"), repeats=5)
