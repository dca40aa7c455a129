"""Many people at once, on real processes. With TEST_DATABASE_URL they run on PostgreSQL and Redis."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.waiting import wait_for
from tests.system.team import Team

pytestmark = pytest.mark.stress

ANALYSTS = 20
CAPACITY = 600
LARGE = 1_000_000


def hire_analysts(installation, dataset):
    tokens = installation.shell(
        "from triage.domain.upkeep.accounts.users import add_user\n"
        "from triage.domain.upkeep.accounts.tokens import create_token\n"
        f"for number in range({ANALYSTS}):\n"
        "    user = add_user(f'analyst{number}', 'analyst')\n"
        f"    user.memberships.create(dataset_id={dataset}, role='analyst')\n"
        "    print(create_token(user, 'load'))"
    )
    return [installation.client_with(token) for token in tokens.split()]


def test_twenty_analysts_share_one_queue_while_a_large_upload_is_scored(installation, capsys):
    installation.serve()
    lead = installation.client("lead")
    team, other_team = Team(installation, lead, CAPACITY), Team(installation, lead)
    team.load(5000)
    analysts = hire_analysts(installation, team.dataset)
    statuses = []

    def work(analyst):
        analyst.event_hooks["response"] = [lambda response: statuses.append(response.status_code)]
        served = []
        while len(served) <= CAPACITY and (alert := team.next(analyst)):
            served.append(alert)
            team.decide(alert, analyst)
        return served

    wait_for(lambda: not team.unfinished_jobs())
    large = team.upload(LARGE)
    wait_for(lambda: team.status(large) == "running")
    other_team.load(600)
    assert team.status(large) == "running", "The small upload waited for the large one"
    with ThreadPoolExecutor(ANALYSTS) as pool:
        served = [alert for shift in pool.map(work, analysts) for alert in shift]

    assert sorted(alert["rank"] for alert in served) == list(range(1, CAPACITY + 1))
    assert len({(alert["upload"], alert["row"]) for alert in served}) == CAPACITY
    team.check_nothing_is_lost()
    assert team.next() is None
    # The scheduler can add a recalibration and its checks at any moment, for either dataset.
    unfinished = "state IN ('queued', 'running')"
    wait_for(lambda: not installation.query(f"SELECT id FROM triage_job WHERE {unfinished}"))
    went_wrong = f"attempt > 1 OR NOT (state = 'done' OR {unfinished})"
    assert installation.query(f"SELECT kind, state, attempt, error FROM triage_job WHERE {went_wrong}") == []
    assert "ERROR" not in installation.log
    with capsys.disabled():
        print(f"\n{len(statuses)} requests by {ANALYSTS} analysts, by status: {dict(Counter(statuses))}")
