"""What a live feed costs beside ranking from scratch, and a large dataset beside a small one."""

import os
import resource
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pandas as pd

from benchmarks.feed.suites import TIMED_ROUNDS, Feed, run_jobs, run_next_job
from benchmarks.speed.commands import TOP
from benchmarks.speed.inputs import Inputs, narrow
from benchmarks.speed.timing import TRIAGE, Result, Timing, run
from triage.domain.ranking.queues.rulebook import add_rule
from triage.models import Rule, RuleKind

HISTORY, LARGE, ROWS_A_PUSH = 300_000, 1_000_000, 100
RULES = 50
BUSY_SECONDS, PUSHES_A_SECOND, ANALYSTS = 10, 5, 3
"""Each analyst gives one verdict in that time."""


def pushes(inputs: Inputs) -> Iterator[Result]:
    feed, file = Feed(), inputs.file(narrow, HISTORY)
    feed.send(file.read_bytes())
    _review(feed, ["confirm", "reject"])
    count = 1 + TIMED_ROUNDS + BUSY_SECONDS * PUSHES_A_SECOND
    rows = pd.read_csv(Inputs(inputs.folder, 1).file(narrow, count * ROWS_A_PUSH, after=inputs.count(HISTORY)))
    batches = (rows[start : start + ROWS_A_PUSH].to_dict("records") for start in range(0, len(rows), ROWS_A_PUSH))

    for _ in range(1 + TIMED_ROUNDS):
        with feed.timing("push"):
            feed.post("rows/", next(batches))
            run_next_job()
        run_jobs()
    work = f"A push of {ROWS_A_PUSH} rows onto {inputs.count(HISTORY):,}, to a ready queue"
    yield Result(work, feed.usual("push"), "`triage rank`", _ranking_from_scratch(file))

    with feed.timing("busy"):
        for batch in batches:
            feed.post("rows/", batch)
        for _ in range(ANALYSTS):
            feed.decide("reject")
        run_jobs()
    work = f"{PUSHES_A_SECOND} such pushes a second, and {ANALYSTS} analysts"
    yield Result(work, feed.usual("busy"), "The time that passes", Timing(BUSY_SECONDS))


def verdicts(inputs: Inputs) -> Iterator[Result]:
    small, large, file = Feed(), Feed(), inputs.file(narrow, LARGE)
    small.send(inputs.file(narrow, 1_000).read_bytes())
    large.send(file.read_bytes())
    size = f"{inputs.count(LARGE):,} rows"
    uploading = large.usual("Upload to a ready queue")
    yield Result(f"Upload to a ready queue, {size}", uploading, "`triage rank`", _ranking_from_scratch(file))

    verdicts = ["confirm", *["reject"] * TIMED_ROUNDS]
    on_small, on_large = _review(small, verdicts), _review(large, verdicts)
    yield Result(f"Re-ranking after a verdict, {size}", on_large, "1,000 rows", on_small)
    for number in range(RULES):
        add_rule(large.lead, _rule(large, number))
    run_jobs()
    yield Result(f"The same with {RULES} rules", _review(large, ["reject"] * TIMED_ROUNDS), "None", on_large)


def _review(feed: Feed, verdicts: list[str]) -> Timing:
    """The time of the re-ranking that follows a verdict."""
    for verdict in verdicts:
        feed.decide(verdict)
        with feed.timing("re-ranking"):
            run_next_job()
        run_jobs()
    return feed.usual("re-ranking")


def _rule(feed: Feed, number: int) -> Rule:
    """Each meets about one row in 5,000. The kinds take turns."""
    kind = RuleKind.values[number % len(RuleKind)]
    conditions = [
        {"column": "terminal", "operator": "is", "value": f"T{number}"},
        {"column": f"measure_{number % 10}", "operator": "is_above", "value": "-2"},
    ]
    return Rule(dataset=feed.dataset, kind=kind, stored_conditions=conditions)


def _ranking_from_scratch(file: Path) -> Timing:
    seconds = []
    for _ in range(3):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        run(TRIAGE, "rank", file, "--top", TOP, "--out", os.devnull, repeats=1)
        seconds.append(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)
    return Timing(median(seconds))
