import re
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from detection.ranking.settings import RankingSettings
from detection.reasons import Reason
from tests.support.factories import api_for, make_user
from tests.support.feeds import payments, upload
from triage.domain.desk.deciding.flags import flag_row
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.desk.review.precedents import similar_alerts
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.store.storage.rows import KEYS_AN_UPLOAD
from triage.models import Alert, Segment, Verdict
from triage.models.calibrations import CalibrationQuerySet
from triage.web.desk.pictures import gallery_for
from triage.web.desk.rows import RowLayout

HTMX = {"HX-Request": "true"}


def pictures_of(alert):
    titles = gallery_for(alert).titles
    return {title: gallery_for(alert, index).chart for index, title in enumerate(titles)}


def about(alert, *columns):
    alert.reasons = [asdict(Reason("Odd", columns))]
    return alert


def test_a_verdict_sent_twice_leaves_the_next_alert_alone(client, fed, analyst, url):
    client.force_login(analyst)
    first = client.get(url("review")).context["alert"]
    answers = [client.post(url("decide", first.pk), {"action": "reject"}, headers=HTMX) for _ in range(2)]

    assert [verdict.alert for verdict in Verdict.objects.all()] == [first]
    assert answers[0].context["alert"] == answers[1].context["alert"] != first


def test_the_next_alert_takes_a_fixed_number_of_queries(client, fed, analyst, url, django_assert_max_num_queries):
    fed.alerts.update(slot="ranked")
    client.force_login(analyst)
    record_verdict(analyst, claim_next(analyst, fed), "reject")
    alert, counts = client.get(url("review")).context["alert"], set()
    for _ in range(3):
        with django_assert_max_num_queries(45) as queries:
            alert = client.post(url("decide", alert.pk), {"action": "reject"}, headers=HTMX).context["alert"]
        counts.add(len(queries))
    assert len(counts) == 1


def test_the_entity_panel_takes_no_query_for_each_verdict(client, fed, lead, url, django_assert_max_num_queries):
    client.force_login(lead)
    client.get(url("review"))  # As a person would, which also fills the caches.
    alert = claim_next(lead, fed)
    panel, counts = url("alert-entity", alert.pk), set()
    for neighbour, _ in client.get(panel).context["table"].lines:
        if not (neighbour.key in alert.keys or neighbour.standing.obstacle):
            flag_row(lead, fed, neighbour.key)
            with django_assert_max_num_queries(25) as queries:
                client.get(panel)
            counts.add(len(queries))
    assert len(counts) == 1


def test_an_audit_looks_like_any_other_alert_until_it_is_decided(client, fed, analyst, url):
    client.force_login(analyst)
    alert = claim_next(analyst, fed)

    def seen_as(slot):
        Alert.objects.filter(pk=alert.pk).update(slot=slot)
        pages = [url("review"), url("alert", alert.pk), url("alerts"), url("export", "alerts", "csv")]
        return [re.sub(rb"[A-Za-z0-9]{64}", b"", client.get(page).getvalue()) for page in pages]

    assert seen_as("audit") == seen_as("ranked")
    record_verdict(analyst, alert, "reject")
    assert all(b"audit" in page.lower() for page in seen_as("audit")[1::2])


def test_no_score_or_chance_gives_an_audit_away(client, fed, analyst, url, monkeypatch):
    monkeypatch.setattr(CalibrationQuerySet, "in_force", lambda _: SimpleNamespace(probability=lambda score: score))
    first, second = fed.alerts.filter(slot="ranked").order_by("position")[:2]
    Alert.objects.filter(pk=first.pk).update(slot="audit", score=0.0001)
    client.force_login(analyst)
    assert client.get(url("alert", first.pk)).context["chance"] == second.score

    listed = api_for(analyst).get(f"/api/v1/datasets/{fed.pk}/alerts/").json()["results"]
    assert {alert["score"] for alert in listed} == {None}
    assert pd.read_csv(BytesIO(client.get(url("export", "alerts", "csv")).getvalue())).score.isna().all()
    record_verdict(analyst, first, "reject")
    assert api_for(analyst).get(f"/api/v1/alerts/{first.pk}/").json()["score"] == 0.0001


def test_an_empty_queue_says_when_every_row_has_a_label(client, dataset, lead, run_jobs, url):
    upload(lead, dataset, payments(60), run_jobs)
    update_dataset(lead, dataset, roles=replace(dataset.roles, label="fraud"))
    run_jobs()
    client.force_login(lead)
    assert "Every row already has a known outcome in “fraud”" in client.get(url("review")).text


def test_an_episode_shows_both_ends_to_the_same_precision(fed):
    start = datetime(2024, 3, 1, 10, 33, 23, tzinfo=UTC)
    alert = Alert(dataset=fed, row=1, cells={}, start=start, end=start + timedelta(seconds=30))
    assert RowLayout(fed).summary(alert).when == "Fri 1 Mar 2024, 10:33:23 to 10:33:53"


def test_guidelines_have_a_limit(dataset, lead):
    answer = api_for(lead).patch(f"/api/v1/datasets/{dataset.pk}/", {"guidelines": "x" * 10_001})
    assert (answer.status_code, "guidelines" in answer.json()) == (400, True)


def test_a_second_review_shows_the_first_verdict_nowhere(client, fed, analyst, url):
    first = record_verdict(analyst, claim_next(analyst, fed), "confirm", note="Tell-tale")
    Alert.objects.filter(pk=first.pk).update(second_review_due=True)
    fed.second_review_share = 0.5
    fed.save()
    client.force_login(make_user("analyst", fed))
    second = client.get(url("review")).context["alert"]
    assert second.repeats == first

    pages = [url(name) for name in ("review", "alerts", "alerts-all", "history")]
    pages += [url(name, second.pk) for name in ("alert", "alert-entity", "alert-similar")]
    pages += [url("export", table, "csv") for table in ("alerts", "verdicts")]
    for page in pages:
        text = client.get(page).getvalue().decode()
        assert not re.search(r"Tell-tale|badge tone-confirm|1 confirmed|,confirm,|[Ss]econd review\b", text), page
    assert client.get(url("alert", first.pk)).status_code == 404


def test_flagging_a_neighbour_confirms_it_and_shows_in_the_entitys_record(client, fed, analyst, url):
    client.force_login(analyst)
    alert = claim_next(analyst, fed)
    neighbours = [neighbour for neighbour, _ in client.get(url("alert-entity", alert.pk)).context["table"].lines]
    assert {neighbour.row.cells["card"] for neighbour in neighbours} == {alert.cells["card"]}
    missed = next(neighbour for neighbour in neighbours if neighbour.key not in alert.keys)

    panel = client.post(url("alert-entity", alert.pk), {"key": missed.key}, headers=HTMX).context
    assert panel["record"].confirmed == 1
    assert [(verdict.alert.key, verdict.decision) for verdict in panel["verdicts"]] == [(missed.key, "confirm")]
    assert fed.alerts.open().filter(pk=alert.pk).exists()


def test_a_viewer_sees_an_alert_and_can_do_nothing_to_it(client, fed, viewer, url):
    client.force_login(viewer)
    alert = fed.alerts.first()
    page = client.get(url("alert", alert.pk)).text
    assert "Call the &lt;b&gt;holder" in page
    assert 'value="confirm"' not in page
    assert client.get(url("review")).status_code == 403
    for name in ("alert", "decide", "alert-entity"):
        assert client.post(url(name, alert.pk), {"action": "confirm", "key": alert.key}).status_code == 403
    assert not fed.alerts.served().exists()


def test_a_lead_corrects_a_verdict_and_both_stay_on_record(client, fed, lead, analyst, url):
    alert = record_verdict(analyst, claim_next(analyst, fed), "unsure", note="Odd hour")
    client.force_login(lead)
    page = client.post(url("alert", alert.pk), {"action": "confirm", "reason": "Stolen card"}, headers=HTMX).context
    assert [(verdict.user, verdict.decision) for verdict in page["entries"]] == [
        (lead, "confirm"),
        (analyst, "unsure"),
    ]


def test_the_first_picture_suits_the_first_reason(fed):
    alert = fed.alerts.first()
    cards = [other for other in payments().itertuples() if other.card == alert.cells["card"]]

    others, own = gallery_for(about(alert, "amount", "card")).chart.series
    assert [amount for _, amount in own.points] == [alert.amount]
    assert sorted(amount for _, amount in [*others.points, *own.points]) == sorted(row.amount for row in cards)

    histogram = gallery_for(about(alert, "amount")).chart
    assert histogram.marks[0].x == alert.amount
    assert sum(share for _, share in histogram.series[0].points) == pytest.approx(1, abs=0.01)

    _, own = gallery_for(about(alert, "country")).chart.series
    assert own.points == [(alert.category, (payments().country == alert.category).mean())]


@pytest.mark.parametrize(
    "values", [[5.0] * 30, [1e308, -1e308, *range(28)], [np.nan] * 29 + [1.5], [0.1, 0.2, 0.3] * 10]
)
def test_awkward_columns_still_get_their_pictures(dataset, lead, run_jobs, values):
    upload(lead, dataset, pd.DataFrame({"odd": values, "size": np.random.default_rng(0).normal(size=30)}), run_jobs)
    for alert in dataset.alerts.all():
        charts = pictures_of(about(alert, "size", "odd")) | pictures_of(about(alert, "odd"))
        assert all(np.isfinite(series.points).all() for chart in charts.values() for series in chart.series)
        assert charts


def test_a_lead_does_not_overwrite_a_verdict_that_arrived_unseen(client, fed, lead, analyst, url):
    stale = claim_next(lead, fed)
    fed.alerts.update(lease_until=timezone.now())
    record_verdict(analyst, claim_next(analyst, fed), "confirm")
    client.force_login(lead)
    assert client.post(url("decide", stale.pk), {"action": "reject"}, headers=HTMX).status_code == 409
    assert [(verdict.alert, verdict.user) for verdict in Verdict.objects.all()] == [(stale, analyst)]


def test_a_lost_file_costs_the_picture_and_not_the_queue(client, fed, analyst, url):
    default_storage.delete(Segment.objects.get(log="current").path)
    client.force_login(analyst)
    assert 'value="confirm"' in client.get(url("review")).text


def test_a_new_upload_reaches_the_entitys_timeline(fed, lead, analyst, run_jobs):
    alert = about(claim_next(analyst, fed), "card")
    before = len(gallery_for(alert).chart.series[0].points)
    later = payments(start="2024-03-02", seed=1)
    upload(lead, fed, later, run_jobs)
    assert len(gallery_for(alert).chart.series[0].points) == before + (later.card == alert.cells["card"]).sum()


def test_a_groups_verdict_says_which_rows_it_covers(client, fed, lead, url, run_jobs):
    update_dataset(lead, fed, ranking=RankingSettings(group_by="card"))
    run_jobs()
    alert = record_verdict(lead, claim_next(lead, fed), "confirm")
    rows = (np.flatnonzero(payments().card == alert.cells["card"]) + 1).tolist()
    client.force_login(lead)

    table = client.get(url("alert-entity", alert.pk)).context["table"].lines
    assert [neighbour.row.row for neighbour, _ in table if neighbour.key in alert.keys] == rows
    alert.reasons = [alert.reasons[0] | {"related": alert.covers[:1]}]
    alert.save()
    assert client.get(url("alert-cited", alert.pk)).text.count("Covered") == 1
    inside = payments().time[alert.covers[0] % KEYS_AN_UPLOAD - 1]
    assert list(client.get(url("alerts"), {"text": str(inside)}).context["page"]) == [alert]
    (covers,) = pd.read_csv(BytesIO(client.get(url("export", "verdicts", "csv")).getvalue())).covers
    runs = [run.split("-") for run in covers.removeprefix("rows.csv rows ").split(", ")]
    assert [row for run in runs for row in range(int(run[0]), int(run[-1]) + 1)] == rows


def test_the_most_similar_reviewed_alerts_come_with_their_notes(client, fed, analyst, url):
    reviewed = [record_verdict(analyst, claim_next(analyst, fed), "reject", note=f"Note {n}") for n in range(6)]
    client.force_login(analyst)
    panel = client.get(url("alert-similar", reviewed[0].pk))
    assert [verdict.alert for verdict in panel.context["verdicts"]] == similar_alerts(reviewed[0], 4)
    assert panel.text.count("Note ") == 4
    assert "Note 0" not in panel.text


def test_an_outside_scores_own_reasons_stand_among_the_alerts(client, dataset, lead, url, add):
    roles = {"score": "risk", "score_reasons": ["why"]}
    assert api_for(lead).patch(f"/api/v1/datasets/{dataset.pk}/", {"roles": roles}, format="json").status_code == 200
    add(payments().assign(risk=lambda rows: rows.amount.rank(), why="New <device>"))
    client.force_login(lead)

    reasons = re.search(r'(?s)aria-label="Reasons".*?</section>', client.get(url("review")).text)[0]
    assert "why:</span> New &lt;device&gt;" in reasons
