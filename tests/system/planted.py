"""Card numbers, IBANs and masked columns with a mark in each value, put wherever a value can get."""

import re

import pandas as pd
from django.core.files.base import ContentFile
from django.forms import model_to_dict
from django.utils import timezone
from stdnum import iban, luhn

from detection.sentences import cell, excerpt
from tests.support.factories import make_user
from tests.support.sources import add_source, connect, pull
from tests.system import populated
from triage.domain.desk.cases.attachments import attach
from triage.domain.desk.cases.comments import add_comment
from triage.domain.desk.cases.contents import add_rows
from triage.domain.desk.cases.lifecycle import open_case
from triage.domain.desk.deciding import verdicts
from triage.domain.desk.review import claims
from triage.domain.desk.review.notes import Words
from triage.domain.desk.review.second_reviews import SHOWN_AGAIN
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.outcomes.imports import import_outcomes
from triage.domain.intake.uploads.receiving import add_upload
from triage.domain.outgoing import audiences, notifications, webhooks
from triage.domain.ranking.queues import deriving, named_lists, rulebook
from triage.domain.store.privacy.fields import TEXTS, each_text
from triage.models import Alert, DerivedColumn, Rule, User

CARD_MARK, IBAN_MARK, EMAIL_MARK, SALARY_MARK = "44852700", "37040044", "hushaby", "765432"
FIRST_MEMBER = 97500
BLIND_MARK = "seen by the first reviewer alone"
ACCOUNT_MARKS = re.compile(f"{CARD_MARK}|{IBAN_MARK}")
MARKS = re.compile(f"{CARD_MARK}|{IBAN_MARK}|{EMAIL_MARK}|{SALARY_MARK}|(?<![\\w.])975\\d\\d(?!\\w)", re.IGNORECASE)


def card_of(number):
    start = f"{CARD_MARK}{number:07}"
    return start + luhn.calc_check_digit(start)


def iban_of(number):
    account = f"{IBAN_MARK}{number:010}"
    return f"DE{iban.calc_check_digits(f'DE00{account}')}{account}"


def with_planted_values(rows, part):
    """`settled to` and `desk` change with each part, for notices of drift. Some payments are made twice."""
    rows.loc[1::50, ["card", "amount"]] = rows.loc[::50, ["card", "amount"]].to_numpy()
    people = rows["card"].str.extract(r"(\d+)")[0].astype(int)
    halves = pd.Series(rows.index % 2 + 2 * part)
    return rows.assign(
        card=people.map(card_of),
        account=(people // 2).map(iban_of),
        email=people.map(f"{EMAIL_MARK}{{:02}}@example.org".format),
        salary=int(SALARY_MARK) * 100 + people + 60 * (rows["fraud"] & (people < 40)),
        member=FIRST_MEMBER + people,
        desk=halves.map(f"{EMAIL_MARK} desk {{}}".format),
        message=[
            f"refund {number % 7} was asked for on the card {card_of(person)} by {EMAIL_MARK}{person:02}@example.org"
            for number, person in enumerate(people)
        ],
        **{"settled to": (halves + 100).map(iban_of)},
    )


def plant(run_jobs, receiver, folder):
    """Returns the dataset, and the cells of the person whom everyone writes about."""
    dataset = populated.populate(run_jobs, with_planted_values)
    admin, lead, analyst = (User.objects.get(username=name) for name in ("admin", "lead", "analyst"))
    update_dataset(lead, dataset, masked_columns=["email", "salary", "desk", "member"])
    _ask_for_messages(lead, dataset, receiver)
    alert = dataset.alerts.decided().earliest("pk")
    _write_about(alert, lead, analyst)
    _make_rules(alert.cells, lead, dataset)
    _send_files(alert.cells, lead, dataset, folder)
    pull(add_source(lead, dataset, connect(admin, "folder", folder), quiet_minutes=0), run_jobs)
    claims.claim_next(analyst, dataset)
    _plant_in_every_text(alert.cells)
    return dataset, alert.cells


def hide_a_verdict(dataset):
    """Returns a first review, in a case and with a marked note, and the second review that hides it from others."""
    reviewer = make_user("analyst", dataset)
    first = verdicts.record_verdict(reviewer, claims.claim_next(reviewer, dataset), "confirm", note=BLIND_MARK)
    add_rows(reviewer, dataset.cases.latest("pk"), [first.key])
    shown = model_to_dict(first, SHOWN_AGAIN) | {"upload": first.upload, "served_at": timezone.now(), "rank": 1000}
    return first, first.queue.alerts.create(dataset=dataset, slot="second", repeats=first, **shown)


def _plant_in_every_text(cells):
    """Whatever the product wrote there, so that a page which shows a field in a new way is caught too."""
    names = f" {cells['card']} {cells['email']} member {cells['member']}"
    sentence = " ".join([cell("card", cells["card"]), cell("member", str(cells["member"])), excerpt(None, names)])
    for model, texts in TEXTS.items():
        if model is DerivedColumn:
            model.objects.filter(name="lower account").update(formula=f'after(account, "{names}")')
            continue
        added = dict.fromkeys(texts.prose, f"{names}, or {cells['member']}")
        added |= dict.fromkeys(texts.settings, names) | dict.fromkeys(texts.sentences, sentence)
        for record in model._base_manager.all():
            planted = {name: _with(getattr(record, name), text) for name, text in added.items()}
            model._base_manager.filter(pk=record.pk).update(**planted)
    for alert in Alert.objects.all():
        alert.reasons = [reason | {"markup": reason["markup"] + sentence} for reason in alert.reasons]
        alert.save(update_fields=["reasons"])


def _with(value, text):
    return each_text(value, lambda old: old + text) if value else value if value == [] else text


def _ask_for_messages(lead, dataset, receiver):
    webhooks.remove_webhook(lead, dataset.webhooks.get())
    webhooks.add_webhook(lead, dataset, receiver.url, audiences.WEBHOOK_EVENTS, with_cells=True)
    User.objects.filter(pk=lead.pk).update(email="lead@example.org")
    notifications.subscribe(lead, dataset, list(audiences.NOTIFICATIONS), with_cells=True)


def _write_about(alert, lead, analyst):
    dataset, cells = alert.dataset, alert.cells
    text = f"Rang {cells['email']} ({cells['member']}) about {cells['card']} and {iban.format(cells['account'])}"
    verdicts.record_verdict(analyst, alert, "confirm", note=text)
    verdicts.record_verdict(analyst, claims.claim_next(analyst, dataset), "reject", note=text)
    claims.snooze(analyst, claims.claim_next(analyst, dataset), words=Words("", f"Like {cells['card']}"))
    case = open_case(lead, dataset, [alert.key], title=f"Card {cells['card']}", summary=text)
    add_comment(analyst, case, f"@lead {text}")
    attach(lead, case, ContentFile(b"A statement", name=f"{cells['card']}.txt"))


def _make_rules(cells, lead, dataset):
    deriving.save_derived(lead, dataset, "lower email", "lower(email)", "category")
    deriving.save_derived(lead, dataset, "lower account", "lower(account)", "ignored")
    named_lists.save_list(lead, dataset, "Cards", [cells["card"], card_of(3)])
    named_lists.save_list(lead, dataset, "People", [cells["email"], str(cells["member"])])
    mute = [{"column": "email", "operator": "is", "value": f"{EMAIL_MARK}05@example.org"}]
    rulebook.add_rule(lead, Rule(dataset=dataset, kind="mute", stored_conditions=mute))
    for column in ("card", "member", "email"):
        conditions = [{"column": column, "operator": "is", "value": str(cells[column])}]
        note = f"As on {cells['card']}"
        rule = Rule(dataset=dataset, kind="watchlist", stored_conditions=conditions, note=note, urgent=True)
        rulebook.add_rule(lead, rule)


def _send_files(cells, lead, dataset, folder):
    """From a source and by hand. A notice or an error quotes the cell that it is about."""
    good, bad = (with_planted_values(populated.rows_of(part), part) for part in (3, 4))
    bad["amount"] = bad["amount"].astype(str).mask(bad.index == 9, f"as {cells['card']}")
    good.to_csv(folder / "good.csv", index=False)
    bad.to_csv(folder / f"{cells['card']}.csv", index=False)
    worse = bad.assign(amount=f"as {cells['card']}")
    add_upload(lead, dataset, ContentFile(worse.to_csv(index=False).encode(), f"{cells['card']}.csv"))
    outcomes = f"payment_id,fraud\nP1-0001,1\n{cells['card']},1\n"
    import_outcomes(lead, dataset, ContentFile(outcomes.encode(), f"{cells['card']}.csv"))
