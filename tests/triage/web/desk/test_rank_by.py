import pytest

from detection.errors import InputError
from detection.ranking.settings import RankBy, RankingSettings
from detection.tables.roles import Role
from triage.domain.intake.datasets.settings import update_dataset
from triage.web.datasets.ranking_form import RankingForm


def test_a_lead_can_rank_by_value_and_the_queue_then_holds_more_money(dataset, fed, lead, run_jobs):
    by_chance = sum(alert.amount for alert in dataset.alerts.all())
    form = RankingForm(RankingForm(None, dataset=dataset).initial | {"rank_by": "value"}, dataset=dataset)
    for name, field in form.fields.items():
        form.data.setdefault(name, field.initial)
    assert form.is_valid(), form.errors

    update_dataset(lead, dataset, **form.changes)
    run_jobs()

    assert dataset.ranking.rank_by is RankBy.VALUE
    assert sum(alert.amount for alert in dataset.alerts.all()) > by_chance


def test_ranking_by_value_needs_an_amount(dataset, fed, lead):
    dataset.refresh_from_db()
    roles = dataset.roles.with_role(dataset.roles.amount, Role.MEASURE)

    with pytest.raises(InputError, match="role of amount"):
        update_dataset(lead, dataset, roles=roles, ranking=RankingSettings(rank_by=RankBy.VALUE))
