from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from detection.glossary import Glossary
from detection.history.top import rank_table
from detection.ledger.benford import FirstDigits
from detection.ledger.checks import CHECKS
from detection.ledger.duplicates import is_retyped
from detection.ledger.ledger import Ledger
from detection.ranking.assessment import assess
from detection.tables.reading import read_table
from detection.tables.suggestions import suggest_roles
from tests.detection.books import BOOKS, PLANTED, on, purchases, with_rows
from tests.detection.records import AUTOMATIC, assessed, queue, typed

HONEST = purchases()
EVERYTHING = with_rows(HONEST, *(row for rows in PLANTED.values() for row in rows))


def suggested(data, folder):
    data.assign(booked=data["booked"].dt.date).rename(columns={"gross": "amount"}).to_csv(
        folder / "books.csv", index=False
    )
    return suggest_roles(read_table(folder / "books.csv").values).roles


def findings(data, name, roles=BOOKS):
    [check] = [check for check in CHECKS if check.name == name]
    return check.findings(Ledger.of(typed(data, roles), Glossary(roles)))


@pytest.mark.parametrize(
    ("name", "sentence"),
    [
        (
            "duplicate",
            'doc "A-17" for 1,234.56 to creditor "firm 3" was already booked on 4 March 2025, 42 days before',
        ),
        ("retyped duplicate", 'doc "b 428" for 777.77 to creditor "firm 3" was already booked as "B-0482" on 6 May'),
        ("near duplicate", '888.88 to creditor "firm 3" was already booked on 8 July 2025, 2 days before'),
        ("split", '3 rows for creditor "firm 3" on 12 August 2025, each just under 5,000 and 14,815.35 in all'),
        ("round amount", "Round amount: exactly 4,000"),
        # The rent of June is a Sunday's too.
        ("weekend", "on Sunday 14 September 2025: Sundays have 2 of the 2,013 rows up to 19 December 2025"),
        ("same person", '"Dora", is both clerk and signer. They are the same in 1 of the 2,013 rows'),
        ("changed detail", '"account elsewhere" is new for creditor "firm 3"'),
        ("new or dormant payee", 'the first row of creditor "firm new" is for 4,321.09'),
    ],
)
def test_a_check_finds_what_was_planted_and_says_what_it_is(name, sentence):
    data = with_rows(HONEST, *PLANTED[name])

    first = findings(data, name)[0]

    assert first.key == len(data) - 1
    assert sentence in first.text
    assert set(range(len(HONEST), len(data) - 1)) <= set(first.related)


@pytest.mark.parametrize("seed", range(3))
def test_honest_books_with_a_rent_have_next_to_no_hits(seed):
    data = purchases(seed=seed)

    hits = [found for check in CHECKS for found in findings(data, check.name)]

    assert len(hits) <= 2
    assert "firm landlord" not in set(data["creditor"][[found.key for found in hits]])


def test_a_rent_that_is_paid_twice_in_a_month_is_a_duplicate():
    rent = HONEST[HONEST["creditor"] == "firm landlord"].iloc[5].to_dict()
    data = with_rows(HONEST, rent | on("2025-06-24"))

    assert [found.key for found in findings(data, "duplicate")] == [len(HONEST)]


def test_a_posting_on_a_day_when_the_office_is_shut_is_found():
    data = with_rows(HONEST[HONEST["booked"] != "2025-05-01"], on("2025-05-01"))

    [found] = findings(data, "holiday")

    assert found.key == len(data) - 1
    assert "1 May 2025 has 1 row," in found.text


def test_a_payee_that_wakes_up_with_a_large_amount_is_found():
    sleeper = {"creditor": "firm asleep", "iban": "account asleep"}
    data = with_rows(HONEST, on("2025-01-07", **sleeper), on("2025-10-07", gross=4567.0, **sleeper))

    assert "after 273 days" in findings(data, "new or dormant payee")[0].text


@pytest.mark.parametrize(
    ("first", "second", "is_same"),
    [
        ("INV-0042 17", "inv/4217", True),
        ("INV-5417", "INV5417A", True),
        ("5417", "5147", True),
        ("5417", "5418", False),
        ("5417", "7415", False),
        ("A-1", "B-1", False),
        ("", "", False),
    ],
)
def test_a_retyped_reference_is_told_from_the_next_one(first, second, is_same):
    assert is_retyped(first, second) is is_same


def test_every_kind_leads_the_queue_with_suggested_roles_and_the_rent_stays_out(tmp_path):
    roles = suggested(EVERYTHING, tmp_path)

    picks = queue(assessed(EVERYTHING.rename(columns={"gross": "amount"}), roles), 30)

    assert roles.reference == "doc"
    assert set(PLANTED) <= {pick.source for pick in picks}
    assert "firm landlord" not in set(EVERYTHING["creditor"][[pick.key for pick in picks]])
    told = " ".join(reason.text for pick in picks for reason in pick.reasons)
    assert [word for word in ("00:00", "minute", "hour", '"chief"') if word in told] == []


def test_a_duplicate_of_a_row_in_an_earlier_batch_is_found():
    data = with_rows(HONEST, on("2025-03-04", doc="A-17"), on("2025-12-19", doc="A-17"))
    rows = typed(data, BOOKS)

    [pick] = queue(assess(rows[-1:], rows[:-1], BOOKS, AUTOMATIC), 1)

    assert pick.reasons[0].text.startswith("Duplicate")


def test_every_part_of_a_split_is_told_as_one_but_only_the_last_is_raised_for_it():
    assessment = assessed(with_rows(HONEST, *PLANTED["split"]), BOOKS)
    first, second, last = range(len(HONEST), len(HONEST) + 3)

    [part] = queue(assessment, 1, eligible=np.array([first]))

    assert part.reasons[0].text.startswith("Possible split: 3 rows")
    assert part.reasons[0].related == (second, last)
    assert [pick.key for pick in queue(assessment, 5) if pick.source == "split"] == [last]


def test_the_checks_run_only_on_a_ledger():
    roles = replace(BOOKS, ledger=False)

    assert Ledger.of(typed(EVERYTHING, roles), Glossary(roles)) is None


@pytest.mark.parametrize(
    ("names", "is_ledger"),
    [
        ({"creditor": "creditor", "doc": "doc"}, True),
        ({"creditor": "firm", "doc": "invoice"}, True),
        ({"creditor": "supplier", "signer": "approver"}, True),
        ({"creditor": "auction", "signer": "colour"}, False),
        ({"creditor": "vendor"}, False),
        ({"creditor": "card", "doc": "reference"}, False),
    ],
)
def test_a_ledger_is_suggested_on_firm_evidence_alone(names, is_ledger, tmp_path):
    data = HONEST[["booked", "gross", *names]].rename(columns=names)

    assert suggested(data, tmp_path).is_ledger is is_ledger


def test_the_checks_that_need_no_reference_work_without_one():
    data = with_rows(HONEST, *PLANTED["near duplicate"])

    assert findings(data, "near duplicate", replace(BOOKS, reference=None))[0].key == len(data) - 1


@pytest.mark.parametrize("name", ["invoice_number", "Beleg"])
def test_a_document_number_that_never_repeats_is_no_row_id(name, tmp_path):
    roles = suggested(HONEST.rename(columns={"doc": name}), tmp_path)

    assert (roles.reference, roles.row_id) == (name, None)
    assert "iban" in roles.ranked_columns


@pytest.mark.parametrize("name", ["gross", "Wert"])
def test_a_ledgers_amount_and_accounts_are_known_under_other_names(name, tmp_path):
    data = HONEST.assign(booked=HONEST["booked"].dt.date, centre=4000 + 10 * (HONEST.index % 7)).rename(
        columns={"gross": name}
    )
    data.to_csv(tmp_path / "books.csv", index=False)

    roles = suggest_roles(read_table(tmp_path / "books.csv").values).roles

    assert (roles.amount, roles.reference, roles.measures) == (name, "doc", ())
    assert "centre" in roles.categories


def test_the_first_rents_stay_out_although_each_month_is_judged_against_its_past(tmp_path):
    EVERYTHING.assign(booked=EVERYTHING["booked"].dt.date).to_csv(tmp_path / "books.csv", index=False)
    table = read_table(tmp_path / "books.csv")

    picks = rank_table(table, suggest_roles(table.values).roles, AUTOMATIC, 30).picks

    assert "firm landlord" not in set(EVERYTHING["creditor"][[pick.key - 1 for pick in picks]])


def hit_keys(data, roles=BOOKS):
    """Among the rows that were added to the honest ones."""
    found = {check.name: findings(data, check.name, roles) for check in CHECKS}
    found = {name: [each.key for each in hits if each.key >= len(HONEST)] for name, hits in found.items()}
    return {name: keys for name, keys in found.items() if keys}


def test_what_is_common_is_listed_in_full_and_ranks_low():
    few, many = (HONEST.assign(signer=HONEST["signer"].mask(HONEST.index % n == 0, HONEST["clerk"])) for n in (999, 5))

    rare, common = findings(few, "same person"), findings(many, "same person")

    assert (len(rare), len(common)) == (3, 403)
    assert common[0].surprise < rare[0].surprise / 5


@pytest.mark.parametrize("reversal", [{"gross": -1234.56}, {"gross": -1234.56, "doc": "R-1"}, {"kind": "Storno"}])
def test_an_invoice_that_is_reversed_and_booked_again_is_no_duplicate(reversal):
    invoice = {"doc": "A-17", "kind": "bill"}
    data = with_rows(
        HONEST.assign(kind="bill"),
        on("2025-03-04", **invoice),
        on("2025-03-06", **invoice | {"kind": "credit"} | reversal),
        on("2025-03-06", **invoice),
        on("2025-04-15", **invoice),
    )

    assert hit_keys(data, replace(BOOKS, categories=("signer", "kind"))) == {"duplicate": [len(data) - 1]}


def test_an_invoice_that_was_paid_and_comes_again_is_a_duplicate():
    payments = HONEST.assign(booked=HONEST["booked"] + pd.Timedelta(weeks=1), gross=-HONEST["gross"])
    again = HONEST.iloc[500].to_dict() | on("2025-10-07")
    data = with_rows(pd.concat([HONEST, payments], ignore_index=True), again)

    assert [found.key for found in findings(data, "duplicate")] == [len(data) - 1]


def journal(entries, sides):
    """An expense, its tax and the creditor's line for each."""
    tax = (entries["gross"] / 6).round(2)
    parts = {"expenses": entries["gross"] - tax, "tax": tax, "creditors": -entries["gross"]}
    lines = pd.concat(entries.assign(account=account, gross=gross.round(2)) for account, gross in parts.items())
    lines = lines.sort_index(kind="stable").assign(booked=lambda lines: lines["booked"].dt.date)
    return lines[["booked", "account", "creditor", "doc"]].assign(**sides(lines["gross"].to_numpy()))


@pytest.mark.parametrize(
    "sides",
    [
        lambda signed: {"debit": signed.clip(0), "credit": (-signed).clip(0)},
        lambda signed: {"debit": np.where(signed > 0, signed, None), "credit": np.where(signed < 0, -signed, None)},
        lambda signed: {"amount": signed},
        lambda signed: {"amount": abs(signed), "side": np.where(signed > 0, "Dr", "Cr")},
    ],
    ids=["zeros", "blanks", "signs", "marks"],
)
def test_a_journal_s_lines_are_one_entry(sides, tmp_path):
    rebooked = [on("2025-05-06", doc="B-1", gross=gross) for gross in (777.77, -777.77, 777.77)]
    same_day = [on("2025-06-03", doc="C-1", gross=555.55)] * 2
    entries = with_rows(purchases(600), *rebooked, *same_day, *PLANTED["duplicate"])
    journal(entries, sides).to_csv(tmp_path / "journal.csv", index=False)
    table = read_table(tmp_path / "journal.csv")
    roles = suggest_roles(table.values).roles

    ledger = Ledger.of(table.frame(roles), Glossary(roles))

    hits = {check.name: [found.amount for found in check.findings(ledger)] for check in CHECKS}
    assert len(ledger) == len(entries)
    assert sorted(hits["duplicate"]) == [555.55, 1234.56]
    assert not hits["near duplicate"] + hits["changed detail"]


def test_the_checks_compare_amounts_within_their_currency():
    forints = purchases(300, seed=1).assign(money="huf", gross=lambda rows: (400 * rows["gross"]).round() + 1)
    twins = on("2025-07-08", gross=888.88), on("2025-07-10", gross=888.88, money="huf")
    data = with_rows(HONEST.assign(money="eur"), *twins, *PLANTED["split"])
    data = pd.concat([data, forints[forints["creditor"] != "firm landlord"]], ignore_index=True)
    roles = replace(BOOKS, currency="money")

    assert list(hit_keys(data, roles)) == ["split"]
    assert "each just under 5,000 EUR and 14,815.35 EUR in all" in findings(data, "split", roles)[0].text


def test_a_hit_shows_the_right_rows_although_each_month_is_assessed_apart(tmp_path):
    shuffled = EVERYTHING.sample(frac=1, random_state=0, ignore_index=True)
    shuffled.assign(booked=shuffled["booked"].dt.date).to_csv(tmp_path / "books.csv", index=False)
    table = read_table(tmp_path / "books.csv")

    picks = rank_table(table, suggest_roles(table.values).roles, AUTOMATIC, 30).picks

    [pick] = [pick for pick in picks if pick.source == "duplicate"]
    assert sorted([pick.key, *pick.reasons[0].related]) == list(shuffled.index[shuffled["doc"] == "A-17"] + 1)


def test_benfords_test_tells_invented_amounts_from_natural_ones():
    rng = np.random.default_rng(0)
    natural = rng.lognormal(6, 2, 3000)

    assert "as Benford's law expects" in FirstDigits.of(natural).conclusion
    assert "begin with 9" in FirstDigits.of(np.r_[natural, rng.uniform(900, 999, 400)]).conclusion
    assert "too close together" in FirstDigits.of(rng.normal(50, 5, 3000)).conclusion
    assert "Too few" in FirstDigits.of(natural[:50]).conclusion
    assert FirstDigits.of(pd.Series([0.3, -1000, 999.99, 0, None]).to_numpy()).counts == (1, 0, 1, 0, 0, 0, 0, 0, 1)


def test_benfords_test_keeps_to_the_commonest_currency():
    amounts = np.r_[np.linspace(40, 60, 300), np.linspace(16_000, 24_000, 200)]

    digits = FirstDigits.of(amounts, pd.Series(["EUR"] * 300 + ["HUF"] * 200))

    assert (digits.amounts, digits.currency) == (300, "EUR")
    assert "too close together" in digits.conclusion
