"""How many queries pages, operations and jobs make, on a dataset with a past and beside other datasets."""

import json

from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.feeds import payments, upload
from tests.support.volume import add_past
from tests.system.addresses import addresses
from tests.system.populated import populate, rows_of
from tests.system.walking import walk
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.intake.datasets.settings import create_dataset, remove_dataset
from triage.domain.intake.sources.pushes import push_rows
from triage.domain.ranking.queues.deriving import save_derived
from triage.domain.upkeep.erasure.erasures import request_erasure
from triage.domain.upkeep.schedule import tick
from triage.models import User

MOST_FOR_A_PAGE = 70
MOST = {"push": 250, "verdict": 130, "tick": 75, "exports": 50, "new column": 60, "erasure": 470, "removal": 90}
OVER_ALL_DATASETS = {"home": 0, "inbox": 0, "api-inbox": 0, "api-datasets": 0, "list-new": 0, "review-all": 0}
OVER_ALL_DATASETS |= {"entity": 1, "alert-elsewhere": 1, "api-alert-elsewhere": 1}
"""With the queries that one more dataset adds. Those that look for a value read each one's rows."""


def queries_of(action):
    with CaptureQueriesContext(connection) as captured:
        action()
    return len(captured)


def queries_by_page(user, pages):
    visits = walk(user, pages, ["GET"])
    return {page: queries_of(lambda: next(visits)) for page in pages}


def test_no_query_is_made_for_each_past_day_upload_verdict_or_dataset(run_jobs):
    dataset = populate(run_jobs)
    add_past(dataset, days=100, uploads_a_day=3, verdicts_a_day=2)
    lead, everywhere = User.objects.get(username="lead"), list(addresses(dataset))
    pages = [page for page in everywhere if page.records and not page.path.endswith(("csv", "xlsx"))]
    assert {page.path: count for page, count in queries_by_page(lead, pages).items() if count > MOST_FOR_A_PAGE} == {}

    tick()
    run_jobs()
    records = json.loads(rows_of(2)[:30].to_json(orient="records", date_format="iso"))
    exports = [page for page in everywhere if page.records and page.path.endswith("csv")]
    counts = {
        "push": queries_of(lambda: (push_rows(lead, dataset, records), run_jobs())),
        "verdict": queries_of(lambda: (record_verdict(lead, claim_next(lead, dataset), "reject"), run_jobs())),
        "tick": queries_of(tick),
        "exports": max(queries_by_page(lead, exports).values()),
        "new column": queries_of(lambda: save_derived(lead, dataset, "twice", "amount * 2", "ignored")),
        "erasure": queries_of(lambda: (request_erasure(lead, dataset, "card", "nobody"), run_jobs())),
    }

    def with_another_dataset():
        upload(lead, create_dataset(lead, name="Another"), payments(rows=40), run_jobs)
        return queries_by_page(lead, [page for page in everywhere if page.name in OVER_ALL_DATASETS])

    before, after = with_another_dataset(), with_another_dataset()
    assert {page.name: after[page] - before[page] for page in before} == OVER_ALL_DATASETS

    counts["removal"] = queries_of(lambda: remove_dataset(lead, dataset))
    connection.check_constraints()
    assert {work: count for work, count in counts.items() if count > MOST[work]} == {}
