"""An actor is suggested only where one entity clearly acts."""

import pyarrow as pa
import pytest

from detection.tables.actors import busy_values, suggest_actor
from detection.tables.roles import Roles

ROWS = range(1000)
MANY = [f"v{row % 200}" for row in ROWS]


def suggested(amount=None, **columns):
    roles = Roles(time="time", entities=tuple(columns), amount=amount)
    return suggest_actor(pa.table({"time": ROWS, **columns}), roles)


@pytest.mark.parametrize(
    ("names", "amount", "actor"),
    [
        (["merchant_id", "card_number", "user_id"], "amount", "user_id"),
        (["to_account", "from_account"], "amount", "from_account"),
        (["merchant_account", "terminal"], "amount", None),
        (["user", "dst_ip", "src_ip"], None, "src_ip"),
        (["user_agent", "product"], None, None),
    ],
)
def test_the_one_that_acts_is_suggested(names, amount, actor):
    assert suggested(amount, **dict.fromkeys(names, MANY)) == actor


@pytest.mark.parametrize(
    "addresses",
    [["proxy" if row % 4 else MANY[row] for row in ROWS], [f"v{row % 5}" for row in ROWS], list(map(str, ROWS))],
    ids=["mostly shared", "few", "never seen twice"],
)
def test_values_that_name_no_single_party_are_no_actors(addresses):
    assert suggested(ip=addresses) is None


def test_a_value_is_busy_if_it_is_there_all_the_time_and_not_if_it_attacks_once():
    values = ["attacker" if 300 <= row < 600 else "proxy" if row % 3 == 0 else MANY[row] for row in ROWS]
    values[300:600:30] = ["proxy"] * 10
    assert busy_values(pa.table({"ip": values}), "ip", None) == ["proxy"]
