"""Keeping waiting audits out of sight in a list that is ranked again and again.

An audit that outlasted every ranking in one place would stand out, as would one that every ranking replaced. So each
shares the fate of its companion, the alert after it: it moves with that one, and is drawn afresh when that one goes.
Nothing about its own row decides this, so it stays a random one.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from random import Random

from triage.models import Alert, AlertSlot


def place_audits(
    before: Sequence[Alert], kept_ids: Collection[int], picked: Sequence[Alert], random: Random
) -> list[Alert]:
    """The new order of the waiting alerts. For each kept audit of `before`, `picked` holds a spare one."""
    others = [alert for alert in picked if alert.slot != AlertSlot.AUDIT]
    drawn = [alert for alert in picked if alert.slot == AlertSlot.AUDIT]
    companions = {alert.key for alert in others if not (alert.is_urgent or alert.slot == AlertSlot.WATCHLIST)}

    ahead_of: dict[int | None, list[Alert]] = defaultdict(list)
    alone = []
    for audit, companion in _with_companions(before):
        if audit.pk in kept_ids and companion in companions:
            ahead_of[companion].append(audit)
        elif audit.pk in kept_ids:
            alone.append(audit)

    # Those that stay are spread over the old alerts, so the rest go among the new, and no place is likelier.
    newcomers = sorted(companions - {alert.key for alert in before} or companions)
    vacancies = len(alone) + max(len(drawn) - len(kept_ids), 0)
    random.shuffle(drawn)
    for audit in [*drawn, *alone][:vacancies]:  # A pool that is nearly empty gives too few spares.
        ahead_of[random.choice(newcomers) if newcomers else None].append(audit)
    return [each for alert in others for each in (*ahead_of[alert.key], alert)] + ahead_of[None]


def _with_companions(waiting: Sequence[Alert]) -> list[tuple[Alert, int | None]]:
    """Each audit with its companion's key. One at the very end takes the alert before it."""
    companion = next((alert.key for alert in reversed(waiting) if alert.slot != AlertSlot.AUDIT), None)
    pairs = []
    for alert in reversed(waiting):
        if alert.slot == AlertSlot.AUDIT:
            pairs.append((alert, companion))
        else:
            companion = alert.key
    return pairs[::-1]
