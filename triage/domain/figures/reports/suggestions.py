"""Rules that a dataset's latest verdicts suggest."""

import numpy as np

from detection.evaluation.rule_finding import SuggestedRule, suggest_rules
from detection.tables.frames import to_frame
from triage.domain.core.permissions import Permission, require
from triage.domain.desk.review.amounts import shown_role
from triage.domain.ranking.queues.rules import active_rules
from triage.domain.ranking.scoring.feedback import known_outcomes
from triage.domain.store.privacy.blindness import (
    alerts_for,
)
from triage.domain.store.storage.rows import read_keys
from triage.models import Dataset, Decision, User

VERDICTS_READ, COLUMNS_READ = 2000, 50
"""More find rarer patterns, and make the lead wait longer."""


def suggested_rules(user: User, dataset: Dataset) -> list[SuggestedRule]:
    """An outcome overrules a verdict. A masked column is not used, since a condition would show its values."""
    require(user, Permission.MANAGE, dataset)
    roles = dataset.roles
    columns = [name for name in (*roles.numbers, *roles.categories, *roles.entities) if shown_role(dataset, name)]
    roles = roles.only(columns[:COLUMNS_READ])
    decided = alerts_for(user, dataset).measured().decided().order_by("-pk")[:VERDICTS_READ]
    real = {key: decision == Decision.CONFIRM for key, decision in reversed(decided.values_list("key", "decision"))}
    known, stored = known_outcomes(dataset, sorted(real)), read_keys(dataset, sorted(real), roles.ranked_columns)
    real |= zip(known.keys.tolist(), known.confirmed.tolist(), strict=True)
    if not (len(stored.keys) and columns):
        return []
    rows = to_frame(stored.values, roles, stored.keys)
    keys = [key for key in real if key in rows.index]
    found = suggest_rules(rows.loc[keys], np.array([real[key] for key in keys]))
    in_force = [tuple(rule.conditions) for rule in active_rules(dataset)]
    return [suggestion for suggestion in found if suggestion.conditions not in in_force]
