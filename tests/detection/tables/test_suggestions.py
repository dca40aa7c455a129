import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from detection.errors import InputError
from detection.samples.payments import INCIDENT, card_payments
from detection.tables.reading import read_table
from detection.tables.role_checks import check_roles, match_roles
from detection.tables.roles import Role, Roles
from detection.tables.suggestions import suggest_roles

N = 400
RANDOM = np.random.default_rng(0)
LOAD = RANDOM.normal(size=N).round(4)
RARE = [(RANDOM.random(N) < 0.03).astype(int) for _ in range(3)]


@pytest.fixture
def suggest(read):
    def suggest(given=None, **columns):
        return suggest_roles(read(pd.DataFrame(columns).to_csv(index=False)).values, given)

    return suggest


def test_the_sample_s_roles_need_no_correction(read):
    suggestion = suggest_roles(read(card_payments(2000).to_csv(index=False)).values)
    assert suggestion.roles == Roles(
        time="time",
        entities=("card", "merchant"),
        amount="amount",
        categories=("category", "country", "channel"),
        row_id="payment_id",
    )
    assert suggestion.outcomes == (INCIDENT,)


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("customer_id", RANDOM.integers(40, size=N), Role.ENTITY),
        ("TerminalNo", RANDOM.integers(40, size=N), Role.ENTITY),
        ("account", RANDOM.integers(40, size=N), Role.ENTITY),
        ("sensor_2", RANDOM.integers(40, size=N), Role.MEASURE),
        ("days_as_customer", RANDOM.integers(40, size=N), Role.MEASURE),
        ("wer", RANDOM.choice(RANDOM.integers(10**7, 10**8, 40), N), Role.ENTITY),
        ("who", [f"u{n}" for n in RANDOM.integers(150, size=N)], Role.ENTITY),
        ("status_code", RANDOM.choice([200, 404, 500], N), Role.CATEGORY),
        ("PlanTypeID", np.arange(N) % 3 + 1, Role.CATEGORY),
        ("site", [f"shop{n}.example" for n in range(N)], Role.TEXT),
        ("steps", [f"{'step done | ' * 12} result {n % 9}" for n in range(N)], Role.TEXT),
        ("colour", RANDOM.choice(["red", "blue"], N), Role.CATEGORY),
        ("seq", np.arange(N) + 17, Role.ROW_ID),
        ("order_ref", RANDOM.permutation(10**5)[:N], Role.ROW_ID),
        ("Unnamed: 0", RANDOM.permutation(10**5)[:N], Role.IGNORED),
        ("x7", RANDOM.integers(40, size=N), Role.MEASURE),
        ("x8", RARE[0], Role.MEASURE),
        ("x9", RANDOM.permutation(10**5)[:N], Role.MEASURE),
        ("odometer", RANDOM.integers(1, 50, N).cumsum(), Role.MEASURE),
        ("bytes", RANDOM.choice([512, 1024, 2**20, 2**24], N), Role.MEASURE),
        ("failed_logins", RANDOM.integers(9, size=N), Role.MEASURE),
        ("target_temperature", LOAD + 20, Role.MEASURE),
        ("orders_per_customer", RANDOM.integers(9, size=N), Role.MEASURE),
        ("known_device", RARE[0], Role.MEASURE),
        ("class", RANDOM.integers(1, 4, N), Role.MEASURE),
        ("Total (EUR)", LOAD + 20, Role.AMOUNT),
        ("comment", [f"called about the parcel number {n}" for n in range(N)], Role.TEXT),
        ("message", [f"worker {n % 3} started" for n in range(N)], Role.TEXT),
        ("page", [f"/shop/item/{n % 7}" for n in range(N)], Role.TEXT),
        ("parameter", [f"{n}" + "x" * (n % 30) for n in range(N)], Role.TEXT),
        ("alert", [f"rule {n % 20} fired on a host" for n in range(N)], Role.CATEGORY),
        ("pid", RANDOM.integers(1, 30_000, N), Role.IGNORED),
        ("identity.userName", [f"u{n % 5}" for n in range(N)], Role.ENTITY),
        ("src", [f"192.0.2.{n % 5}" for n in range(N)], Role.ENTITY),
    ],
)
def test_a_column_gets_the_role_that_a_person_would_give_it(suggest, name, values, role):
    assert suggest(load=LOAD, **{name: values}).roles.role_of(name) is role


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("isFraud", RARE[0]),
        ("Class", RARE[0]),
        ("has_chargeback", RARE[0] > 0),
        ("Label", np.where(RARE[0], "KERNEL", "-")),
        ("checked", np.where(RARE[0], "fraud", "ok")),
    ],
)
def test_an_outcome_is_offered_but_neither_accepted_nor_ranked(suggest, name, values):
    suggestion = suggest(load=LOAD, **{name: values})
    assert (suggestion.outcomes, suggestion.roles) == ((name,), Roles(measures=("load",)))


def test_regular_readings_are_one_series_for_each_source(suggest):
    times = pd.date_range("2024-01-01", periods=N // 2, freq="5min").repeat(2)
    roles = suggest(time=times, site=["north", "south"] * (N // 2), load=LOAD).roles
    assert (roles.series, roles.entities) == (True, ("site",))


def test_a_timetable_whose_numbers_never_move_is_not_a_series(suggest):
    days = pd.date_range("2024-01-01", periods=N // 2).repeat(2)
    assert not suggest(day=days, route=["north", "south"] * (N // 2), distance=[120.5, 310.2] * (N // 2)).roles.series


def test_month_starts_are_regular_and_random_times_are_not(suggest):
    assert suggest(month=pd.date_range("2021-01-01", periods=36, freq="MS"), load=LOAD[:36]).roles.series
    assert suggest(day=pd.date_range("2021-01-01", periods=N), revenue=LOAD).roles.series
    assert not suggest(time=pd.to_datetime(RANDOM.integers(10**9, 10**9 + 10**6, N), unit="s"), load=LOAD).roles.series


def test_events_at_regular_times_are_not_a_series(suggest):
    times, users = pd.date_range("2024-01-01", periods=N, freq="min"), RANDOM.integers(30, size=N)
    assert not suggest(time=times, user_id=users, load=LOAD).roles.series


def test_a_column_that_repeats_another_counts_once(suggest):
    codes = RANDOM.integers(5, size=N)
    suggestion = suggest(kind=[f"k{code}" for code in codes], described=[f"kind {code}" for code in codes], load=LOAD)
    assert (suggestion.roles.categories, suggestion.reasons) == (("kind",), {"described": 'repeats "kind"'})


def test_a_host_and_its_address_are_both_entities(suggest):
    codes = RANDOM.integers(9, size=N)
    roles = suggest(host=[f"web{code}" for code in codes], ip=[f"192.0.2.{code}" for code in codes]).roles
    assert roles.entities == ("host", "ip")


@pytest.mark.parametrize(("load", "role"), [(LOAD, Role.ENTITY), (LOAD.astype(str), Role.MEASURE)])
def test_digits_that_a_file_stores_as_text_beside_its_numbers_are_codes(tmp_path, load, role):
    pd.DataFrame({"load": load, "region": (np.arange(N) % 70).astype(str)}).to_parquet(tmp_path / "rows.parquet")
    assert suggest_roles(read_table(tmp_path / "rows.parquet").values).roles.role_of("region") is role


def test_numbers_that_count_up_are_ranked_when_they_are_the_data(suggest):
    assert suggest(size=range(30)).roles.measures == ("size",)
    assert suggest(size=[*range(30), 500], load=LOAD[:31]).roles.measures == ("size", "load")


def test_given_roles_are_kept_and_the_rest_inferred(suggest):
    roles = suggest(Roles(entities=("x",), amount="load"), x=RARE[0], load=LOAD, price=LOAD).roles
    assert roles == Roles(entities=("x",), amount="load", measures=("price",))


def test_beside_a_quantity_the_amount_is_the_line_s_value_and_not_the_price(suggest):
    assert suggest(price=LOAD, quantity=LOAD, line_value=LOAD).roles.amount == "line_value"
    assert suggest(price=LOAD, line_value=LOAD).roles.amount == "price"


def test_roles_are_matched_forgivingly_and_a_wrong_name_gets_a_hint():
    assert match_roles(Roles(time="Created At"), ["created_at"]).time == "created_at"
    with pytest.raises(InputError, match=r'no column "amout"\. Did you mean "amount"'):
        match_roles(Roles(amount="amout"), ["amount"])


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        (Roles(amount="a", label="a"), "two roles"),
        (Roles(measures=("b",)), "Make it a number"),
        (Roles(time="a"), "Make it a time"),
        (Roles(amount="a", series=True), "needs a time column"),
        (Roles(row_id="a"), "No column is left"),
    ],
)
def test_roles_that_cannot_work_are_refused(read, roles, message):
    with pytest.raises(InputError, match=message):
        check_roles(roles, read("a,b\n1,x\n").types)


def test_suggesting_roles_does_not_load_scikit_learn():
    code = "import sys, detection.tables.reading, detection.tables.suggestions; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_few_rows_of_distinct_words_are_categories_when_nothing_else_is_there(suggest):
    assert suggest(colour=["red", "green", "blue"]).roles.categories == ("colour",)
    assert suggest(colour=["red", "green", "blue"], load=[1.5, 7, 2]).roles.categories == ()
    assert suggest(token=[f"k{n:03}" for n in range(N)]).roles.texts == ("token",)


def test_among_events_numbers_that_stand_for_kinds_are_no_measures():
    rng = np.random.default_rng(0)
    popularity = rng.pareto(0.7, 40)
    values = pa.table(
        {
            "time": pa.array(rng.integers(10**9, 10**9 + 10**6, 3000), pa.timestamp("s")),
            "user": [f"u{number}" for number in rng.integers(200, size=3000)],
            "screen": rng.choice(40, 3000, p=popularity / popularity.sum()).astype(float),
            "retries": rng.poisson(3, 3000).astype(float),
            "pack": rng.choice([5, 10, 15, 20, 25, 30, 40, 50, 60], 3000).astype(float),
        }
    )

    roles = suggest_roles(values).roles

    assert (roles.categories, roles.measures) == (("screen",), ("retries", "pack"))


def test_the_time_is_the_events_and_not_when_its_account_was_opened_or_its_row_was_loaded(suggest):
    random = np.random.default_rng(1)
    paid = pd.Timestamp("2026-03-01") + pd.to_timedelta(random.integers(0, 10 * 1440, N), "min")
    opened = paid - pd.to_timedelta(random.integers(0, 900 * 86_400, N), "s")
    loaded = pd.Timestamp("2026-04-01") + pd.to_timedelta(random.integers(0, 600, N), "s")
    assert suggest(paid=paid, opened=opened, loaded=loaded, amount=LOAD).roles.time == "paid"
