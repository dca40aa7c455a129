"""The chance that the alert screen shows."""

from triage.models import Alert, AlertSlot


def chance_of(alert: Alert) -> float | None:
    """An open alert shows the chance at its place in the queue. An audit's own would give it away."""
    calibration = alert.dataset.calibrations.in_force()
    if calibration is None:
        return None
    is_disguised = alert.slot == AlertSlot.AUDIT and not alert.decision
    return calibration.probability(_score_at_place_of(alert) if is_disguised else alert.score)


def _score_at_place_of(audit: Alert) -> float | None:
    """That of the ranked alert which comes next, or failing that of the last one."""
    ranked = audit.queue.alerts.filter(slot=AlertSlot.RANKED).order_by("position").values_list("position", "score")
    later = ranked.filter(position__gt=audit.position or 0).first() or ranked.last()
    return later[1] if later else None
