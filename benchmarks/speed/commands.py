"""The commands, as whole processes."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from benchmarks.speed.inputs import Inputs, cards, categorical, narrow, scored, series, wide
from benchmarks.speed.timing import TRIAGE, Result, Timing, run

NOTEBOOK = Path(__file__).with_name("notebook.py")
STEPS = Path(__file__).with_name("steps.py")
REQUIRED_SPEEDUPS = [(narrow, 1_000_000, 2.5), (wide, 50_000, 1.0), (categorical, 1_000_000, 2.2)]
"""Each shape with its rows, and how many times as fast as the notebook it must be ranked."""
BUDGETS = {"import": 0.2, "read": 0.25, "find roles": 0.05, "assess": 0.3, "pick and explain": 0.2}
"""Each step's share of the time that this allows."""
TOP = 50
FOREST = "pandas + Isolation Forest"


def time_rank(file: Path, repeats: int = 3) -> Timing:
    return run(TRIAGE, "rank", file, "--top", TOP, "--out", os.devnull, repeats=repeats)


def rank(inputs: Inputs) -> Iterator[Result]:
    shapes = [(narrow, 1_000), (narrow, 1_000_000), (wide, 50_000), (categorical, 1_000_000), (series, 1_000_000)]
    for shape, rows in shapes:
        file, work = inputs.file(shape, rows), f"`triage rank`, {inputs.count(rows):,} rows, {shape.__name__}"
        yield Result(work, time_rank(file), FOREST, run(sys.executable, NOTEBOOK, "iforest", file))


def steps(inputs: Inputs) -> Iterator[Result]:
    for shape, rows, speedup in REQUIRED_SPEEDUPS:
        file = inputs.file(shape, rows)
        allowed = run(sys.executable, NOTEBOOK, "iforest", file).seconds / speedup
        runs = [json.loads(subprocess.check_output([sys.executable, STEPS, file])) for _ in range(3)]
        for step, share in BUDGETS.items():
            taken = Timing(median(each[step] for each in runs))
            yield Result(f"{shape.__name__}: {step}", taken, "Its budget", Timing(share * allowed))


def lookup(inputs: Inputs) -> Iterator[Result]:
    file, table, size = inputs.file(narrow, 1_000_000), inputs.file(cards, 1_000_000), inputs.count(1_000_000)
    joined = run(TRIAGE, "rank", file, "--lookup", f"card={table}", "--top", TOP, "--out", os.devnull)
    yield Result(f"`triage rank`, {size:,} rows, with a lookup of {size:,} keys", joined, "Without", time_rank(file))


def adengine(inputs: Inputs) -> Iterator[Result]:
    file, work = inputs.file(narrow, 100_000), f"`triage rank`, {inputs.count(100_000):,} rows, narrow"
    yield Result(work, time_rank(file), "PyOD's ADEngine", run(sys.executable, NOTEBOOK, "adengine", file, repeats=1))


def growth(inputs: Inputs) -> Iterator[Result]:
    large, small = (inputs.file(narrow, rows) for rows in (10_000_000, 1_000_000))
    work = f"`triage rank`, {inputs.count(10_000_000):,} rows, narrow"
    yield Result(work, time_rank(large, repeats=1), "A tenth of the rows", time_rank(small))


def other_commands(inputs: Inputs) -> Iterator[Result]:
    yield Result("`triage --help`", run(TRIAGE, "--help"), "Python doing nothing", run(sys.executable, "-c", ""))
    for rows in (1_000, 1_000_000):
        file, size = inputs.file(scored, rows), f"{inputs.count(rows):,} rows"
        ranking = time_rank(file)
        evaluation = run(TRIAGE, "evaluate", file, "--label", "label", "--score", "measure_0")
        yield Result(f"`triage evaluate`, {size}", evaluation, "`triage rank`", ranking)
        replay = run(TRIAGE, "replay", file, "--label", "label", "--capacity", 20, "--picks", os.devnull, repeats=1)
        yield Result(f"`triage replay --picks`, ten days, {size}", replay, "`triage rank`", ranking)
