"""How many reviews a dataset has time for today."""

from triage.domain.core.permissions import REVIEWING_ROLES
from triage.models import Dataset
from triage.models.queues import TrialWeek


def capacity_today(dataset: Dataset) -> int:
    usual = sum(shares_today(dataset).values()) if dataset.capacity_per_analyst else dataset.capacity_on(dataset.today)
    trial = running_trial(dataset)
    return usual + trial.extra if usual and trial else usual


def running_trial(dataset: Dataset) -> TrialWeek | None:
    return TrialWeek.objects.filter(dataset=dataset, until__gte=dataset.today).first()


def shares_today(dataset: Dataset) -> dict[int, int]:
    """What each person who reviews adds to a summed capacity, by user id. The dataset's day off is everyone's."""
    today = dataset.today
    is_weekday_off = bool(dataset.weekday_capacity) and dataset.weekday_capacity[today.weekday()] == 0
    is_off = is_weekday_off or today.isoformat() in dataset.days_off
    reviewers = dataset.memberships.filter(role__in=REVIEWING_ROLES, user__is_active=True, user__is_service=False)
    return {member.user_id: 0 if is_off else member.capacity_on(today) for member in reviewers}
