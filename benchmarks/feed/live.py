"""What a live feed costs beside ranking from scratch, and a large dataset beside a small one."""

import os
import re
import resource
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from statistics import median

import httpx
import numpy as np
import pandas as pd
from django.db.models import Min
from django.utils import timezone

from benchmarks.feed.suites import TIMED_ROUNDS, Feed, run_jobs, run_next_job
from benchmarks.speed.commands import TOP
from benchmarks.speed.inputs import Inputs, narrow
from benchmarks.speed.timing import TRIAGE, Result, Timing, run
from triage.domain.core.jobs.health import lanes_without_worker
from triage.domain.ranking.queues.rulebook import add_rule
from triage.models import Rule, RuleKind

HISTORY, LARGE, ROWS_A_PUSH = 300_000, 1_000_000, 100
RULES = 50
BUSY_SECONDS, PUSHES_A_SECOND, ANALYSTS = 120, 5, 3
"""The analysts take turns to give a verdict each second."""


def pushes(inputs: Inputs) -> Iterator[Result]:
    feed, file = Feed(), inputs.file(narrow, HISTORY)
    feed.send(file.read_bytes())
    _review(feed, ["confirm", "reject"])
    for batch in _batches(inputs, 1 + TIMED_ROUNDS):
        with feed.timing("push"):
            feed.post("rows/", batch)
            run_next_job()
        run_jobs()
    work = f"A push of {ROWS_A_PUSH} rows onto {inputs.count(HISTORY):,}, to a ready queue"
    yield Result(work, feed.usual("push"), "`triage rank`", _ranking_from_scratch(file))


def backlog(inputs: Inputs) -> Iterator[Result]:
    """By the clock, against `triage serve`: how long the oldest unfinished push has waited."""
    feed, waits = Feed(capacity=BUSY_SECONDS), []
    feed.send(inputs.file(narrow, HISTORY).read_bytes())
    batches, unfinished = _batches(inputs, BUSY_SECONDS * PUSHES_A_SECOND), feed.dataset.uploads.exclude(status="done")
    analysts = cycle([feed.add_analyst() for _ in range(ANALYSTS)])
    with _serving(feed) as api, ThreadPoolExecutor() as clients:
        start, sent = time.monotonic(), []
        for number, batch in enumerate(batches):
            time.sleep(max(start + number / PUSHES_A_SECOND - time.monotonic(), 0))
            sent.append(clients.submit(api.post, f"datasets/{feed.dataset.pk}/rows/", json=batch))
            if number % PUSHES_A_SECOND == 0:
                sent.append(clients.submit(_decide, api, feed, next(analysts), "reject" if number % 4 else "confirm"))
            oldest = unfinished.aggregate(oldest=Min("created_at", default=timezone.now()))["oldest"]
            waits.append((timezone.now() - oldest).total_seconds())
        assert all(each.result().is_success for each in sent)
    _, middle, last = (Timing(part.max()) for part in np.array_split(waits, 3))
    work = f"The longest wait at {PUSHES_A_SECOND} pushes a second, in the last third of {BUSY_SECONDS} s"
    yield Result(work, last, "The middle third", middle)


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


def _batches(inputs: Inputs, count: int) -> list[list[dict]]:
    rows = pd.read_csv(Inputs(inputs.folder, 1).file(narrow, count * ROWS_A_PUSH, after=inputs.count(HISTORY)))
    return [rows[start : start + ROWS_A_PUSH].to_dict("records") for start in range(0, len(rows), ROWS_A_PUSH)]


@contextmanager
def _serving(feed: Feed) -> Iterator[httpx.Client]:
    with subprocess.Popen([TRIAGE, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            address = next(found[1] for line in server.stdout or () if (found := re.search(r"running at (\S+)", line)))
            while lanes_without_worker():
                time.sleep(0.1)
            yield httpx.Client(base_url=f"{address}api/v1/", headers=feed.headers, timeout=60, trust_env=False)
        finally:
            server.terminate()


def _decide(api: httpx.Client, feed: Feed, analyst: dict[str, str], verdict: str) -> httpx.Response:
    alert = api.post(f"datasets/{feed.dataset.pk}/next/", headers=analyst).json()
    return api.post(f"alerts/{alert['id']}/verdict/", json={"verdict": verdict}, headers=analyst)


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
