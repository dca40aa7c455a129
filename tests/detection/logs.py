"""Generated logs, as (second, rest of the line) and then as text."""

from datetime import datetime, timedelta
from random import Random

import pandas as pd

START, SPAN = datetime(2025, 3, 3), 3 * 86_400
USUAL_ORDER = ["Basket opened", "Stock reserved", "Stock reserved", "Payment taken", "Parcel sent"]
ODD_ORDERS = {
    40: ["Basket opened", "Stock reserved", "Stock reserved", "Parcel sent"],
    90: ["Basket opened", "Stock reserved", "Payment taken", "Parcel sent"],
    140: [*USUAL_ORDER[:4], "Payment taken", "Payment taken", "Parcel sent"],
    190: [*USUAL_ORDER, "Price overridden"],
    240: [*USUAL_ORDER[:3], "Parcel sent", "Payment taken"],
}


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


def orders(odd=ODD_ORDERS, written="{step} for ord_{number}"):
    """A frame of their steps. One begins every ten minutes and takes about an hour, so some run past midnight."""
    random, lines = Random(0), []
    for number in range(300):
        time = pd.Timestamp(START, tz="UTC") + timedelta(minutes=10 * number)
        for step in odd.get(number, USUAL_ORDER):
            time += timedelta(seconds=random.randrange(600, 900))
            lines.append((time, f"ord_{7000 + number}", step, written.format(step=step, number=7000 + number), number))
    return pd.DataFrame(sorted(lines), columns=["time", "order_id", "step", "message", "number"])
