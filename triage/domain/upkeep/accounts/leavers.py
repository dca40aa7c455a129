"""Ends whatever rested on a role that someone no longer has. Their verdicts stay, under their name."""

from collections.abc import Sequence

from allauth.usersessions.models import UserSession
from django.db import transaction
from django.db.models import Q

from triage.domain.core.audit import audit
from triage.domain.core.changes import record_change
from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, granted_to
from triage.domain.desk.cases.lifecycle import release_cases
from triage.domain.desk.review.claims import NOT_HELD, NOT_SNOOZED
from triage.domain.ranking.queues.today import follow_settings
from triage.domain.upkeep.accounts.tokens import revoke_tokens
from triage.models import AuditAction, Dataset, ResetLink, TokenScope, User

NEEDED_FOR = {
    TokenScope.READ: Permission.VIEW,
    TokenScope.ALL: Permission.VIEW,
    TokenScope.REVIEW: Permission.REVIEW,
    TokenScope.UPLOAD: Permission.MANAGE,
}


@transaction.atomic
def end_access(user: User, *, by: User | None) -> None:
    """After a change to the account itself. Nothing that was issued before it can be used again."""
    end_sessions(user)
    revoke_tokens(user.tokens.all(), by)
    user.invitations.all().delete()
    ResetLink.objects.filter(Q(user=user) | Q(made_by=user)).delete()
    for dataset in Dataset.objects.order_by("pk"):
        with locked(dataset):
            follow_role(user, dataset, by=by)
            if dataset.capacity_per_analyst and dataset.memberships.filter(user=user).exists():
                follow_settings(dataset)


def end_sessions(user: User) -> None:
    for session in UserSession.objects.filter(user=user):
        session.end()


def lower_memberships(user: User, *, above: Sequence[str], to: str, by: User | None) -> None:
    for membership in user.memberships.filter(role__in=above).select_related("dataset").order_by("dataset_id"):
        before, dataset = membership.role, membership.dataset
        with locked(dataset):
            membership.role = to
            membership.save(update_fields=["role"])
            record_change(dataset, by, f"Member {user}", before, to)
            audit(AuditAction.ROLE, by, f"{user} went from {before} to {to}", dataset)


def follow_role(user: User, dataset: Dataset, *, by: User | None) -> None:
    """After any change to what the user may do in this dataset. Call it under the dataset's lock."""
    granted = granted_to(user, dataset)
    useless = [scope for scope, needed in NEEDED_FOR.items() if needed not in granted]
    revoke_tokens(user.tokens.filter(dataset=dataset, scope__in=useless), by)
    if Permission.VIEW not in granted:
        dataset.subscriptions.filter(user=user).delete()
    if Permission.MANAGE not in granted:
        dataset.invitations.filter(invited_by=user).delete()
        _pause_webhooks(user, dataset, by)
    if Permission.REVIEW not in granted:
        dataset.alerts.filter(holder=user).update(**NOT_HELD)
        dataset.alerts.filter(assignee=user).update(assignee=None)
        dataset.alerts.filter(snoozed_by=user).update(**NOT_SNOOZED)
        release_cases(user, dataset, by or user)


def _pause_webhooks(user: User, dataset: Dataset, by: User | None) -> None:
    """The address may be their own, or one that the company relies on: another lead decides which."""
    for webhook in dataset.webhooks.filter(owner=user):
        webhook.owner = None
        webhook.save(update_fields=["owner"])
        record_change(dataset, by, f"Webhook {webhook.pk}", f"owned by {user}", "paused")
        audit(AuditAction.SETTING, by, f"Webhook {webhook.pk} of {user} paused", dataset)
