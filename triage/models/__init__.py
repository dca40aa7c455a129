from triage.models.accounts import ApiToken, CacheEntry, Invitation, ResetLink, SignInPolicy, TokenScope, User, UserRole
from triage.models.alerts import DECIDED, NO_DECISION, Alert, AlertSlot, Decision, Note, Verdict
from triage.models.audit import AuditAction, AuditEvent
from triage.models.calibrations import Calibration, DriftCheck, ThresholdPolicy
from triage.models.cases import (
    Attachment,
    Case,
    CaseEntry,
    CaseOutcome,
    CaseRow,
    CaseStatus,
    EntryKind,
    Mention,
    Priority,
)
from triage.models.datasets import Change, Dataset, MemberRole, Membership
from triage.models.erasures import BlockedRow, Erasure, MentionedValue
from triage.models.events import Attempt, Clearance, Delivery, Event, EventType, Subscription, Webhook
from triage.models.jobs import Job, Worker
from triage.models.outcomes import Outcome, OutcomeImport
from triage.models.queues import Queue
from triage.models.removals import RemovedRow, Withdrawal
from triage.models.rules import DerivedColumn, NamedList, Rule, RuleKind, SharedList
from triage.models.segments import Scoring, Segment
from triage.models.sources import Connection, ConnectionKind, Feeds, Pull, Push, Source
from triage.models.studies import Study
from triage.models.uploads import Draft, Upload
