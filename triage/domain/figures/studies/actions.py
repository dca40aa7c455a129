"""Asking for a study, and removing one."""

from typing import Any
from uuid import uuid4

import pyarrow as pa
from django.db import transaction

from detection.detectors.registry import DETECTORS, check_parameters
from detection.errors import InputError
from detection.evaluation.comparison.columns import column_variants
from detection.tables.roles import Roles
from detection.tables.table import ARROW_TYPES
from triage.domain.core.errors import Conflict
from triage.domain.core.jobs.controls import retry_job
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.core.permissions import Permission, require
from triage.domain.figures.studies.material import NO_LABELS, has_labels
from triage.models import Dataset, Study, User
from triage.models.studies import OPTIONS, StudyKind

MAX_COLUMNS = 10
"""Each column to try ranks all the rows again."""


@transaction.atomic
def start_study(user: User, dataset: Dataset, kind: str, **options: Any) -> Study:
    """Check what can be checked without reading rows, and leave the rest to a worker."""
    require(user, Permission.MANAGE, dataset)
    if not has_labels(dataset):
        raise InputError(NO_LABELS)
    allowed = OPTIONS[StudyKind(kind)]
    if strays := [name for name in options if name not in allowed]:
        raise InputError(f'A {kind} has no option "{strays[0]}". It has: {", ".join(allowed)}.')
    if "detectors" in allowed:
        options.setdefault("detectors", list(DETECTORS))
    study = Study(dataset=dataset, user=user, kind=kind, **options)
    study.full_clean(exclude=["job"])
    for name in study.detectors:
        check_parameters(name, {})
    variants_of(study)
    # Without an argument of its own, the job would be merged with that of another waiting study.
    study.job = enqueue("study", dataset, nonce=uuid4().hex)
    study.save()
    return study


@transaction.atomic
def retry_study(user: User, study: Study, *, blank_is_normal: bool = False) -> None:
    retry_job(user, study.job)
    if blank_is_normal:
        Study.objects.filter(pk=study.pk).update(blank_is_normal=True)


def remove_study(user: User, study: Study) -> None:
    require(user, Permission.MANAGE, study.dataset)
    if not study.job.is_finished:
        raise Conflict("This study is still being worked on. Cancel it first.")
    study.job.delete()


def variants_of(study: Study) -> dict[str, Roles]:
    if len(study.columns) > MAX_COLUMNS:
        raise InputError(f"A comparison can try {MAX_COLUMNS} columns at a time. Choose fewer.")
    schema = pa.schema([(name, ARROW_TYPES[kind]) for name, kind in study.dataset.column_types.items()])
    return column_variants(study.dataset.roles, study.columns, schema)
