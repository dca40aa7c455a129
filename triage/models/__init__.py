from triage.models.accounts import ApiToken, Invitation, User, UserRole
from triage.models.alerts import DECIDED, NO_DECISION, Alert, AlertSlot, Decision, Outcome, Verdict
from triage.models.datasets import Change, Dataset, MemberRole, Membership
from triage.models.queues import Queue
from triage.models.uploads import Upload

__all__ = [
    "DECIDED",
    "NO_DECISION",
    "Alert",
    "AlertSlot",
    "ApiToken",
    "Change",
    "Dataset",
    "Decision",
    "Invitation",
    "MemberRole",
    "Membership",
    "Outcome",
    "Queue",
    "Upload",
    "User",
    "UserRole",
    "Verdict",
]
