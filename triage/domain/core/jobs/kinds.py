"""Every kind of background job. To add one, write its handler and add a line to `KINDS`."""

from dataclasses import dataclass
from enum import IntEnum

from triage.models.jobs import Lane


class Priority(IntEnum):
    BACKGROUND = 0
    """Nobody is waiting for it."""
    AWAITED = 1
    ARRIVAL = 2
    """Rows that come or go. They may be urgent, and their order decides what is stored."""


@dataclass(frozen=True)
class JobKind:
    """Functions are named by dotted path, so that their modules can enqueue jobs in turn."""

    label: str
    handler: str
    """Takes the job. It may run twice, and must then do no harm."""
    lane: Lane
    sequence: str = ""
    """One dataset's jobs that share a sequence run one at a time, in order. Without one they run side by side."""
    on_failure: str = ""
    """Takes the job, in the transaction that records it as failed or cancelled."""
    is_routine: bool = False
    """Comes so often that only the latest is listed, and its records are deleted after a while."""
    priority: Priority = Priority.AWAITED


KINDS: dict[str, JobKind] = {
    "ingest": JobKind(
        "Read an upload",
        "triage.domain.intake.uploads.ingestion.ingest",
        Lane.QUICK,
        "rows",
        "triage.domain.intake.uploads.ingestion.mark_failed",
        priority=Priority.ARRIVAL,
    ),
    "reread": JobKind(
        "Change how rows are read or matched",
        "triage.domain.intake.uploads.changing.change_rows",
        Lane.LONG,
        "rows",
        priority=Priority.ARRIVAL,
    ),
    "remove_upload": JobKind(
        "Remove an upload",
        "triage.domain.intake.uploads.changing.change_rows",
        Lane.QUICK,
        "rows",
        priority=Priority.ARRIVAL,
    ),
    "rerank": JobKind(
        "Rank the queue", "triage.domain.ranking.queues.today.rerank", Lane.QUICK, "queue", is_routine=True
    ),
    "rank_whole": JobKind(
        "Rank all rows",
        "triage.domain.ranking.queues.today.rank_whole",
        Lane.LONG,
        "shortlist",
        is_routine=True,
        priority=Priority.BACKGROUND,
    ),
    "reassess": JobKind(
        "Score the rows again",
        "triage.domain.ranking.queues.today.reassess",
        Lane.LONG,
        "rows",
        is_routine=True,
        priority=Priority.BACKGROUND,
    ),
    "compact": JobKind(
        "Merge stored rows",
        "triage.domain.store.storage.compaction.compact",
        Lane.QUICK,
        "rows",
        is_routine=True,
        priority=Priority.BACKGROUND,
    ),
    "recalibrate": JobKind(
        "Recalibrate", "triage.domain.figures.threshold.recalibration.recalibrate_job", Lane.QUICK, sequence="queue"
    ),
    "recalibrate_daily": JobKind(
        "Start the daily recalibration",
        "triage.domain.figures.threshold.recalibration.recalibrate_after_scoring",
        Lane.QUICK,
        "rows",
        is_routine=True,
        priority=Priority.BACKGROUND,
    ),
    "check_drift": JobKind(
        "Check for drift", "triage.domain.figures.reports.drift.check_drift", Lane.LONG, priority=Priority.BACKGROUND
    ),
    "check_queue": JobKind(
        "Check what the queue finds",
        "triage.domain.figures.reports.drift.check_queue",
        Lane.LONG,
        is_routine=True,
        priority=Priority.BACKGROUND,
    ),
    "check_leaks": JobKind(
        "Check for columns that give outcomes away",
        "triage.domain.figures.studies.leaks.check_leaks",
        Lane.LONG,
        is_routine=True,
        priority=Priority.BACKGROUND,
    ),
    "pull": JobKind(
        "Pull from a source",
        "triage.domain.intake.sources.pulling.pull",
        Lane.PULL,
        "pulls",
        "triage.domain.intake.sources.pulling.pull_failed",
        is_routine=True,
        priority=Priority.ARRIVAL,
    ),
    "erase": JobKind("Erase a person", "triage.domain.upkeep.erasure.erasures.erase", Lane.LONG, "rows"),
    "clean_upload": JobKind(
        "Take erased people out of a file",
        "triage.domain.upkeep.erasure.erasures.clean_upload",
        Lane.QUICK,
        "rows",
        is_routine=True,
        priority=Priority.ARRIVAL,
    ),
    "expire": JobKind(
        "Delete old rows",
        "triage.domain.upkeep.erasure.retention.expire",
        Lane.LONG,
        "rows",
        is_routine=True,
        priority=Priority.BACKGROUND,
    ),
    "study": JobKind("Carry out a study", "triage.domain.figures.studies.running.run_study", Lane.LONG),
}
ROUTINE_KINDS = [name for name, kind in KINDS.items() if kind.is_routine]
ARRIVAL_KINDS = [name for name, kind in KINDS.items() if kind.priority is Priority.ARRIVAL]
