"""Which rules apply today, and to which rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from detection.arrays import Keys, among
from detection.errors import InputError
from detection.ranking.picks import Reason
from detection.sentences import typed
from detection.tables.conditions import Operator
from triage.domain.ranking.queues.cached_matches import matching_in_blocks
from triage.domain.ranking.queues.matching import check_against
from triage.domain.ranking.scoring.recipes import digest_of
from triage.models import Dataset, Rule, RuleKind


@dataclass(frozen=True)
class RuleHits:
    by_rule: dict[Rule, Keys]

    @cached_property
    def watched(self) -> Keys:
        return self._of(rule for rule in self.by_rule if rule.kind == RuleKind.WATCHLIST)

    @cached_property
    def urgent(self) -> Keys:
        return self._of(rule for rule in self.by_rule if rule.urgent)

    @cached_property
    def hidden(self) -> Keys:
        """A watchlist wins over a rule that hides."""
        keys = self._of(rule for rule in self.by_rule if rule.hides)
        return keys[~among(keys, self.watched)]

    @property
    def hints(self) -> dict[str, Keys]:
        """What the learner may weigh: the hits of each rule that hides nothing."""
        return {f"rule {rule.pk}": keys for rule, keys in self.by_rule.items() if not rule.hides}

    @property
    def maintenance(self) -> list[str]:
        """The windows of the rules that hide every row during them. A silence has no row to meet more conditions."""
        whole = [rule for rule in self.by_rule if rule.hides and len(rule.conditions) == 1]
        conditions = [rule.conditions[0] for rule in whole if rule.conditions[0].column == rule.dataset.roles.time]
        return [
            text for condition in conditions if condition.operator is Operator.IS_DURING for text in condition.texts
        ]

    def among(self, open_keys: Keys, judged: Keys) -> "RuleHits":
        """Those on open rows. Those on judged rows let the learner see what a hit has been worth."""
        return RuleHits(
            {
                rule: keys[among(keys, open_keys) | (among(keys, judged) & (not rule.hides))]
                for rule, keys in self.by_rule.items()
            }
        )

    def hidden_counts(self, open_keys: Keys) -> dict[int, int]:
        """How many of these rows each rule keeps out, by the rule's id."""
        hidden = self.hidden[among(self.hidden, open_keys)]
        return {rule.pk: int(among(hidden, keys).sum()) for rule, keys in self.by_rule.items() if rule.hides}

    def reasons_for(self, keys: Sequence[int]) -> list[Reason]:
        """One for each rule that brings any of an alert's rows forward, an urgent one first."""
        rules = [rule for rule, hits in self.by_rule.items() if not rule.hides and among(keys, hits).any()]
        rules.sort(key=lambda rule: (not rule.urgent, rule.kind != RuleKind.WATCHLIST))
        return [_reason_for(rule) for rule in rules]

    def _of(self, rules: Iterable[Rule]) -> Keys:
        return np.unique(np.concatenate([np.empty(0, np.int64), *(self.by_rule[rule] for rule in rules)]))


def hits_among(dataset: Dataset, rules: Sequence[Rule], keys: Keys) -> RuleHits:
    """The hits among a few stored rows."""
    return hits_in_blocks(dataset, rules, {digest_of(keys.tobytes()): keys}, keys, keys)


def hits_in_blocks(
    dataset: Dataset, rules: Sequence[Rule], blocks: Mapping[str, Keys], keys: Keys, recent: Keys
) -> RuleHits:
    """The hits among all assessed rows."""
    if not (rules and len(keys)):
        return RuleHits({})
    hits = matching_in_blocks(dataset, [rule.conditions for rule in rules], blocks, keys, recent)
    return RuleHits(dict(zip(rules, hits, strict=True)))


def active_rules(dataset: Dataset) -> list[Rule]:
    return [rule for rule in dataset.rules.filter(removed_at=None).order_by("pk") if not why_inactive(rule)]


def why_inactive(rule: Rule) -> str | None:
    if rule.removed_at:
        return "Removed"
    if rule.until and rule.until < rule.dataset.today:
        return "Expired"
    try:
        check_rule(rule)
    except InputError:
        return "No longer fits the columns"
    return None


def check_rule(rule: Rule) -> None:
    if not rule.conditions:
        raise InputError("A rule needs at least one condition.")
    label = rule.dataset.roles.label
    if any(label in condition.columns for condition in rule.conditions):
        raise InputError(f'"{label}" is the known label, which must not steer the queue.')
    check_against(rule.dataset, rule.conditions)


def _reason_for(rule: Rule) -> Reason:
    columns = dict.fromkeys(name for condition in rule.conditions for name in condition.columns)
    return Reason(typed(None, rule.name) if rule.name else f"Meets a rule: {rule.words}", tuple(columns))
