"""What a rule, saved or not, makes of a dataset's history."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from django.db.models import Q, QuerySet

from detection.arrays import Keys, among
from detection.evaluation.intervals import Estimate, proportion
from detection.reasons import EpisodeKind
from triage.domain.ranking.queues.matching import matching_keys
from triage.domain.ranking.queues.rules import RuleHits, active_rules
from triage.domain.ranking.scoring.feedback import known_outcomes
from triage.domain.store.privacy.blindness import alerts_for
from triage.domain.store.storage.rows import count_rows
from triage.models import Alert, Decision, Rule, RuleKind, User


@dataclass(frozen=True)
class Preview:
    rows: int
    matching_rows: int
    watched_rows: int
    """Of the matching rows, those that a watchlist keeps this rule from hiding. The figures below leave them out."""
    incidents: int
    normal: int
    """Matching rows whose outcome is known, from a label, a verdict or an imported outcome."""
    all_incidents: int
    alerts: int
    """Served so far, that it would have hidden or brought forward."""
    confirmed: int
    waiting: int
    """In today's queue and not yet served, that it would take out or bring forward."""

    @property
    def precision(self) -> Estimate | None:
        return proportion(self.incidents, self.incidents + self.normal)


def measure_rule(user: User, rule: Rule) -> Preview:
    dataset = rule.dataset
    matching = matching_keys(dataset, rule.conditions)
    watched = _watched_by_others(rule) if rule.hides else matching[:0]
    affected = matching[~among(matching, watched)]

    reviewed = alerts_for(user, dataset).first_reviews()
    served = _affected(rule, reviewed.measured(), affected, watched)
    outcomes = _outcomes(rule, reviewed.decided(), affected)
    of_affected = outcomes[among(outcomes.index, affected)]
    return Preview(
        rows=count_rows(dataset),
        matching_rows=len(matching),
        watched_rows=len(matching) - len(affected),
        incidents=int(of_affected.sum()),
        normal=int((~of_affected).sum()),
        all_incidents=int(outcomes.sum()),
        alerts=len(served),
        confirmed=served.count(Decision.CONFIRM),
        waiting=len(_affected(rule, reviewed.waiting().filter(queue__date=dataset.today), affected, watched)),
    )


def _watched_by_others(rule: Rule) -> Keys:
    watchlists = [other for other in active_rules(rule.dataset) if other.kind == RuleKind.WATCHLIST and other != rule]
    return RuleHits({other: matching_keys(rule.dataset, other.conditions) for other in watchlists}).watched


def _affected(rule: Rule, candidates: QuerySet[Alert], matching: Keys, watched: Keys) -> list[str]:
    """The decision of each alert that the rule affects."""
    alerts = _keys_and_decisions(_concerning(candidates, matching))
    covered = np.array([key for keys, _ in alerts for key in keys], np.int64)
    hit, spared = (set(covered[among(covered, keys)].tolist()) for keys in (matching, watched))
    return [decision for keys, decision in alerts if _is_affected(rule, keys, hit) and spared.isdisjoint(keys)]


def _concerning(alerts: QuerySet[Alert], keys: Keys) -> QuerySet[Alert]:
    """Those that may stand for one of these rows."""
    return alerts.filter(Q(key__among=keys) | Q(covers__isnull=False))


def _keys_and_decisions(alerts: QuerySet[Alert]) -> list[tuple[list[int], str]]:
    found = alerts.values_list("key", "covers", "decision")
    return [([key, *(covers or ())], decision) for key, covers, decision in found]


def _is_affected(rule: Rule, keys: list[int], hit: set[int]) -> bool:
    """As the queue decides: any row brings an alert forward. An episode goes with its leading row, a group with all."""
    if not rule.hides:
        return not hit.isdisjoint(keys)
    return keys[0] in hit if rule.dataset.roles.series else hit.issuperset(keys)


def _outcomes(rule: Rule, alerts: QuerySet[Alert], affected: Keys) -> pd.Series:
    """Whether each affected or confirmed row is an incident. What is known apart from a review overrides a verdict."""
    known = known_outcomes(rule.dataset)
    # A verdict on a gap says nothing of the row that marks its place.
    alerts = alerts.exclude(kind=EpisodeKind.GAP)
    confirmed = [key for keys, _ in _keys_and_decisions(alerts.filter(decision=Decision.CONFIRM)) for key in keys]
    wanted = np.append(affected, np.array(confirmed, np.int64))
    verdicts = _keys_and_decisions(_concerning(alerts, wanted).order_by("decided_at"))
    decided = pd.Series({key: decision == Decision.CONFIRM for keys, decision in verdicts for key in keys}, dtype=bool)
    outcomes = pd.concat([decided, pd.Series(known.confirmed, known.keys)])
    return outcomes[~outcomes.index.duplicated(keep="last")]
