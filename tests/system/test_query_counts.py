"""How many queries the pages, a push, a verdict and the scheduler make, on a dataset with a past."""

import json

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.volume import add_past
from tests.system.addresses import addresses
from tests.system.populated import populate, rows_of
from tests.system.walking import walk
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.intake.sources.pushes import push_rows
from triage.domain.upkeep.schedule import tick
from triage.models import User

MOST_FOR_A_PAGE = 70
MOST = {"push": 250, "verdict": 130, "tick": 75}


def queries_of(action):
    with CaptureQueriesContext(connection) as captured:
        action()
    return len(captured)


def test_no_query_is_made_for_each_past_day_upload_or_verdict(run_jobs):
    dataset = populate(run_jobs)
    add_past(dataset, days=100, uploads_a_day=3, verdicts_a_day=2)
    lead = User.objects.get(username="lead")
    pages = [page for page in addresses(dataset) if page.records and not page.path.endswith(("csv", "xlsx"))]

    visits = walk(lead, pages, ["GET"])
    counts = {page.path: queries_of(lambda: next(visits)) for page in pages}
    assert {path: count for path, count in counts.items() if count > MOST_FOR_A_PAGE} == {}

    tick()
    run_jobs()
    records = json.loads(rows_of(2)[:30].to_json(orient="records", date_format="iso"))
    counts = {
        "push": queries_of(lambda: (push_rows(lead, dataset, records), run_jobs())),
        "verdict": queries_of(lambda: (record_verdict(lead, claim_next(lead, dataset), "reject"), run_jobs())),
        "tick": queries_of(tick),
    }
    assert {work: count for work, count in counts.items() if count > MOST[work]} == {}
