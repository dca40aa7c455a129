"""The daily work. The scheduler asks every minute, so each dataset's day begins in its own time zone."""

from django.db import transaction
from django.db.models import Exists, OuterRef

from triage.domain.core.jobs.lifecycle import enqueue, was_enqueued_today
from triage.domain.intake.sources.runs import start_due_pulls
from triage.domain.intake.uploads.drafts import discard_stale_drafts
from triage.domain.ranking.queues.live_feeds import look_for_silence
from triage.domain.ranking.queues.shortlists import renew_stale_shortlists
from triage.domain.ranking.queues.today import request_rerank
from triage.domain.ranking.scoring.assessments import request_reassessment
from triage.domain.upkeep.accounts.lapsing import warn_of_lapses
from triage.domain.upkeep.announcements import announce_routine
from triage.domain.upkeep.erasure.retention import start_due_expiries
from triage.models import Dataset, Upload


def tick() -> None:
    discard_stale_drafts()
    start_due_pulls()
    start_due_expiries()
    warn_of_lapses()
    renew_stale_shortlists()
    datasets = Dataset.objects.filter(Exists(Upload.objects.live().filter(dataset=OuterRef("pk"))))
    for dataset in datasets:
        if not was_enqueued_today("recalibrate_daily", dataset):
            with transaction.atomic():
                request_rerank(dataset)  # So that a long reassessment does not keep the queue waiting.
                request_reassessment(dataset)  # It shifts the scores, so the line is drawn after it.
                enqueue("recalibrate_daily", dataset)
    for dataset in datasets:
        look_for_silence(dataset)
        announce_routine(dataset)
