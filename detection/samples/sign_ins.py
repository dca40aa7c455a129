"""A made-up week of an SSH server's log, with a break-in planted in it. Its addresses are reserved for examples."""

from datetime import datetime, timedelta

import numpy as np

SESSIONS, USERS, DAYS = 900, 15, 7
INTRUDER = "203.0.113.66"

Line = tuple[datetime, str]


def sign_in_log(end: datetime, seed: int = 0) -> str:
    random = np.random.default_rng(seed)
    start = end.replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=DAYS)
    lines = [line for _ in range(SESSIONS) for line in _session(start, random)]
    lines += _break_in(start + timedelta(days=DAYS - 2, hours=3))
    return "".join(f"{moment.isoformat(timespec='seconds')} gateway {text}\n" for moment, text in sorted(lines))


def _session(start: datetime, random: np.random.Generator) -> list[Line]:
    number, port, process = random.integers(USERS), random.integers(32_768, 61_000), random.integers(1_000, 30_000)
    user, source = f"user{number + 1}", f"192.0.2.{number + 10} port {port}"
    opened = start + timedelta(days=int(random.integers(DAYS)), hours=random.normal(13, 2.5))
    closed = opened + timedelta(minutes=random.uniform(1, 90))
    lines = [
        (opened, f"sshd[{process}]: Accepted password for {user} from {source} ssh2"),
        (closed, f"sshd[{process}]: Disconnected from user {user} {source}"),
    ]
    if random.random() < 0.08:
        lines.append((opened - timedelta(seconds=6), f"sshd[{process}]: Failed password for {user} from {source} ssh2"))
    return lines


def _break_in(start: datetime) -> list[Line]:
    lines = []
    for attempt, outcome in enumerate(["Failed"] * 60 + ["Accepted"]):
        text = f"sshd[{4_000 + attempt}]: {outcome} password for user7 from {INTRUDER} port {40_000 + attempt} ssh2"
        lines.append((start + timedelta(seconds=3 * attempt), text))
    backdoor = "useradd[4100]: new user: name=support, UID=0, GID=0, shell=/bin/bash"
    return [*lines, (start + timedelta(minutes=5), backdoor)]
