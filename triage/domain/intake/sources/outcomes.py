"""Outcomes from a source. One that comes before its row waits for it."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pandas as pd

from detection.evaluation.outcome_file import MAX_ROWS, OutcomeLayout
from triage.domain.intake.outcomes.imports import id_columns, read_for, store_outcomes
from triage.models import Source

LONGEST_WAIT = timedelta(days=30)
"""Most ids that are still unknown by then belong to rows that the dataset never had."""


def read_outcomes(source: Source, path: Path) -> dict[str, int]:
    layout = OutcomeLayout(source.id_column, source.outcome_column, all_incidents=source.all_incidents)
    if not source.id_column:  # Outcomes that wait for their rows must all be named alike.
        layout = replace(layout, match_columns=id_columns(source.dataset))
    file = read_for(source.dataset, path, layout)
    if source.connection.holds_files:
        return file.outcomes().to_dict()
    outcomes = file.latest_outcomes().to_dict()
    if not source.all_incidents:
        # The few rows of a later pull may not show which column it is.
        Source.objects.filter(pk=source.pk, outcome_column="").update(outcome_column=file.roles.label)
    return outcomes


def store_or_keep(source: Source, by_id: dict[str, int]) -> None:
    """Store these outcomes and those that wait. Storing them twice does no harm."""
    today = source.dataset.today
    oldest = (today - LONGEST_WAIT).isoformat()
    waiting = {name: entry for name, entry in source.unmatched.items() if entry["since"] >= oldest}
    waiting |= {name: {"outcome": int(outcome), "since": today.isoformat()} for name, outcome in by_id.items()}
    outcomes = pd.Series({name: entry["outcome"] for name, entry in waiting.items()})
    unmatched = store_outcomes(source.dataset, outcomes, source.name) if waiting else []
    source.unmatched = {name: waiting[name] for name in unmatched[-MAX_ROWS:]}
    Source.objects.filter(pk=source.pk).update(unmatched=source.unmatched)
