import re

from django.urls import reverse

from tests.support.accounts import client_of, join, secret_from
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.upkeep.accounts.members import set_member
from triage.domain.upkeep.accounts.users import change_account
from triage.models import User


def test_a_summed_capacity_follows_who_comes_and_goes(admin, dataset, lead, queue):
    client, members = client_of(lead), reverse("members", args=[dataset.pk])

    def capacities():
        queue.refresh_from_db()
        return queue.capacity, int(re.search(r"capacity is <strong>(\d+)", client.get(members).text)[1])

    set_member(lead, dataset, lead, capacity=17)
    update_dataset(lead, dataset, capacity_per_analyst=True)
    set_member(lead, dataset, admin, role="viewer")
    assert capacities() == (17, 17)

    join(secret_from(client, members, {"role": "analyst"}), "newcomer")
    assert capacities() == (67, 67)

    change_account(admin, User.objects.get(username="newcomer"), role="analyst", is_active=False)
    assert capacities() == (17, 17)

    update_dataset(lead, dataset, weekday_capacity=[0] * 7)
    assert capacities() == (0, 0)
