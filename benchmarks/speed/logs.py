"""Reading and ranking a syslog, against finding its templates with Drain3 (`uv sync --group peers`)."""

import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from benchmarks.speed.commands import time_rank
from benchmarks.speed.inputs import Inputs
from benchmarks.speed.timing import Result, run

DRAIN = Path(__file__).with_name("drain.py")
LINES_A_SECOND = 2
MESSAGES = (
    ("sshd", "Accepted publickey for {user} from {address} port {port} ssh2"),
    ("sshd", "Failed password for {user} from {address} port {port} ssh2"),
    ("sshd", "pam_unix(sshd:session): session opened for user {user} by (uid=0)"),
    ("sshd", "Received disconnect from {address} port {port}:11: disconnected by user"),
    ("CRON", "({user}) CMD (/usr/local/bin/{thing} --quiet)"),
    ("kernel", "[{port}.{number}] eth0: link is up, {number} Mbps full duplex"),
    ("systemd", "Started Session {number} of user {user}."),
    ("shop", "request {id} for /api/{thing}/{number} took {port} us"),
    ("shop", "{verb} {number} rows of {thing} in partition {port}"),
    ("shop", "could not reach {thing} at {address}, retry {number}"),
)
THINGS = ("orders", "carts", "stock", "prices", "invoices", "returns", "reviews", "images", "mail", "search")
VERBS = ("read", "wrote", "merged", "skipped", "indexed", "dropped", "cached", "copied")


def logs(inputs: Inputs) -> Iterator[Result]:
    file, work = _log(inputs, 1_000_000), f"`triage rank`, {inputs.count(1_000_000):,} lines of syslog"
    yield Result(work, time_rank(file), "Drain3, templates only", run(sys.executable, DRAIN, file, repeats=1))


def log_growth(inputs: Inputs) -> Iterator[Result]:
    large, small = (_log(inputs, lines) for lines in (10_000_000, 1_000_000))
    work = f"`triage rank`, {inputs.count(10_000_000):,} lines of syslog"
    yield Result(work, time_rank(large, repeats=1), "A tenth of the lines", time_rank(small))


def _log(inputs: Inputs, lines: int) -> Path:
    path = inputs.folder / f"syslog-{inputs.count(lines)}.log"
    if not path.exists():
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_write, path, inputs.count(lines)).result()
    return path


def _write(path: Path, lines: int) -> None:
    random, start, unfinished = Random(0), datetime.fromisoformat("2024-01-01"), path.with_suffix(".part")
    with unfinished.open("w") as file:
        for line in range(lines):
            program, message = random.choice(MESSAGES)
            person = random.randrange(2_000)
            said = message.format(
                user=f"user{person}",
                address=f"10.1.{person // 200}.{person % 200}",
                port=random.randrange(1_024, 65_536),
                number=random.randrange(10_000),
                id=f"{random.getrandbits(64):016x}",
                thing=random.choice(THINGS),
                verb=random.choice(VERBS),
            )
            time = start + timedelta(seconds=line // LINES_A_SECOND)
            file.write(f"{time:%b %d %X} web{person % 20} {program}[{random.randrange(32_768)}]: {said}\n")
    unfinished.rename(path)
