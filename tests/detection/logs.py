"""Generated logs, as (second, rest of the line) and then as text."""

from datetime import datetime, timedelta
from random import Random

START, SPAN = datetime(2025, 3, 3), 3 * 86_400


def sign_ins(count=500):
    random = Random(0)
    for _ in range(count):
        person, second = random.randrange(15), random.randrange(SPAN)
        verb = "Failed" if random.random() < 0.04 else "Accepted"
        yield second, f"{verb} password for staff{person} from 10.0.0.{person} port {random.randrange(60_000)} ssh2"


def guesses(count, address="192.0.2.9", start=100_000):
    """Each for another name, two seconds apart."""
    for n in range(count):
        yield start + 2 * n, f"Failed password for {'admin' + chr(97 + n % 26)} from {address} port {40_000 + n} ssh2"


def syslog(*lines):
    moments = ((START + timedelta(seconds=second), message) for second, message in sorted(lines))
    return "".join(f"{time.isoformat()}Z gate sshd[{time.second + 70}]: {message}\n" for time, message in moments)


def visits(count=900):
    random = Random(0)
    for _ in range(count):
        page = random.choice(["/", "/basket", f"/item/{random.randrange(99)}", f"/find?q=shoe{random.randrange(9)}"])
        yield random.randrange(SPAN), f"10.0.0.{random.randrange(60)}", f"GET {page}", 200


def access_log(*requests):
    return "".join(
        f'{address} - - [{START + timedelta(seconds=second):%d/%b/%Y:%X} +0000] "{request} HTTP/1.1" {status} '
        f'{900 + second % 200} "-" "Fox/5.0 (Linux)"\n'
        for second, address, request, status in sorted(requests)
    )
