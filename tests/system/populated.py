"""An installation that has been used: it holds a record of every kind, made as the product makes them."""

from tempfile import TemporaryDirectory

from django.core.files.base import ContentFile
from django.test import override_settings

from tests.support.accounts import PASSWORD
from tests.support.feeds import payments
from tests.support.programs import free_port
from triage.domain.desk.cases.attachments import attach
from triage.domain.desk.cases.comments import add_comment
from triage.domain.desk.cases.lifecycle import open_case
from triage.domain.desk.deciding import verdicts
from triage.domain.desk.review import claims
from triage.domain.desk.review.notes import Words
from triage.domain.figures.studies.actions import start_study
from triage.domain.figures.threshold import recalibration
from triage.domain.intake.datasets.settings import create_dataset
from triage.domain.intake.outcomes.imports import import_outcomes
from triage.domain.intake.sources.access import Access
from triage.domain.intake.sources.connections import save_connection
from triage.domain.intake.sources.setup import save_source
from triage.domain.intake.uploads import drafts, receiving
from triage.domain.outgoing import notifications, webhooks
from triage.domain.ranking.queues import deriving, named_lists, rulebook
from triage.domain.upkeep.accounts import invitations, protection, reset_links, tokens, users
from triage.domain.upkeep.erasure.erasures import request_erasure
from triage.infrastructure.outbound import Allowed
from triage.models import Connection, Rule, Source

SECRET = "s3cr3t"
MARKUP = f'"><{SECRET}>'
"""Stands in every text that people choose, so that a test can see one leak or turn into markup."""


def populate(run_jobs, change=lambda rows, part: rows, webhook_url=None):
    """`change` may alter each file's rows before they are sent."""
    admin = users.add_user("admin", "admin", PASSWORD)
    lead = users.add_user("lead", "lead", PASSWORD)
    dataset = create_dataset(lead, name=f"Payments {MARKUP}", capacity=50, guidelines=MARKUP, verdict_reasons=[MARKUP])
    analyst, viewer = (users.add_user(role, role, PASSWORD) for role in ("analyst", "viewer"))
    for member in (analyst, viewer):
        dataset.memberships.create(user=member, role=member.role)
    invitations.invite(lead, "analyst", dataset)
    reset_links.make_reset_path(admin, viewer)
    for required in (True, False):
        protection.require_second_factor(admin, required=required)
    tokens.create_token(lead, MARKUP)

    for part in (0, 1):
        receiving.add_upload(lead, dataset, _file(change(rows_of(part), part)))
    run_jobs()
    dataset.refresh_from_db()

    _automate(admin, lead, dataset, webhook_url or f"http://127.0.0.1:{free_port()}")

    for _ in range(35):
        alert = claims.claim_next(analyst, dataset)
        decision = "confirm" if alert.cells["fraud"] else "reject"
        verdicts.record_verdict(analyst, alert, decision, reason=MARKUP, note=MARKUP)
    _investigate(lead, analyst, dataset)
    condition = {"column": f"country {MARKUP}", "operator": "is", "value": f"DE{MARKUP}"}
    rulebook.add_rule(
        lead, Rule(dataset=dataset, kind="watchlist", stored_conditions=[condition], name=MARKUP, note=MARKUP)
    )
    named_lists.save_list(lead, dataset, MARKUP, [MARKUP])
    deriving.save_derived(lead, dataset, f"lower {MARKUP}", f"lower(`country {MARKUP}`)", "ignored")
    recalibration.update_policy(lead, dataset, target_precision=0.5)
    import_outcomes(lead, dataset, _file(rows_of(part=0)[["payment_id", "fraud"]]))
    start_study(lead, dataset, "report")
    request_erasure(lead, dataset, "card", "somebody who was never here")
    run_jobs()
    for to in (dataset, None):
        drafts.start_draft(lead, _file(change(rows_of(2), 2)), to)
    run_jobs()
    assert list(dataset.jobs.exclude(state="done").values_list("kind", "error")) == []
    return dataset


def _investigate(lead, analyst, dataset):
    alert = claims.claim_next(analyst, dataset)
    claims.snooze(analyst, alert, words=Words(MARKUP, MARKUP))
    case = open_case(
        lead, dataset, [alert.key, dataset.alerts.decided().earliest("pk").key], title=MARKUP, summary=MARKUP
    )
    add_comment(analyst, case, f"@lead {MARKUP}")
    attach(lead, case, ContentFile(b"A receipt", name=f"{MARKUP}.html"))


def _automate(admin, lead, dataset, webhook_url):
    """Nothing is sent, since no courier runs."""
    with override_settings(OUTBOUND_ALLOW=[Allowed.parse("127.0.0.1")]):
        webhooks.add_webhook(lead, dataset, f"{webhook_url}/{SECRET}", ["verdict.created"])
    notifications.subscribe(lead, dataset, [])
    folder = Connection(name="Exports", kind="folder")
    with TemporaryDirectory() as path:
        save_connection(admin, folder, Access(path))
    save_source(lead, Source(dataset=dataset, connection=folder, name=MARKUP, pattern=MARKUP, is_active=False))


def rows_file(part):
    return _file(rows_of(part))


def rows_of(part):
    rows = payments(start=f"2024-03-0{part + 1}", seed=part)
    rows.insert(0, "payment_id", [f"P{part}-{number:04}" for number in rows.index])
    if part == 1:
        rows["country"] = rows["country"].replace(["FR", "NL"], "ES")  # For a notice of drift.
    rows[["card", "country"]] += MARKUP
    return rows.rename(columns={"country": f"country {MARKUP}"})


def _file(rows):
    return ContentFile(rows.to_csv(index=False).encode(), name=f"{MARKUP}.csv")
