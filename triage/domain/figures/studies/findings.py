"""What a finished study holds."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from detection.evaluation.basis import Basis
from detection.evaluation.comparison.standings import Comparison
from detection.evaluation.hindsight import Hindsight
from triage.models import Study


@dataclass(frozen=True)
class Step:
    reviews: int
    finds: int


@dataclass(frozen=True)
class ReplayedQueue:
    name: str
    reviews: int
    finds: int
    unknown: int
    """Reviews of rows that have no known outcome."""
    precision: float | None
    share_caught: float | None
    steps: tuple[Step, ...]
    capacity: int | None = None


@dataclass(frozen=True)
class Replay:
    days: int
    capacity: int
    incidents: int
    queues: tuple[ReplayedQueue, ...]
    """Triage, then Triage without learning, then a plain Isolation Forest."""
    command: str = ""
    """The `triage replay` that gives the same on a file of these rows."""


@dataclass(frozen=True)
class Findings:
    """Of the last four, only the one named by the study's kind is set."""

    basis: Basis
    notes: tuple[str, ...]
    report: Hindsight | None = None
    comparison: Comparison | None = None
    replay: Replay | None = None
    capacities: Replay | None = None
    """Of a capacity plan: one queue for each capacity, rising."""


FINDINGS = TypeAdapter(Findings)


def findings_of(study: Study) -> Findings | None:
    return FINDINGS.validate_python(study.findings) if study.findings else None
