"""Random histories, with every count of every period held to a plain recount."""

import csv
import io
import math
from datetime import timedelta
from itertools import combinations_with_replacement
from random import Random
from statistics import mean

import pytest
from django.urls import reverse
from django.utils.timezone import now

from detection.ranking.settings import RankingSettings
from detection.tables.conditions import Condition, Operator
from tests.support.factories import api_for
from tests.support.labelled_dataset import as_file, load
from tests.support.labelled_payments import payments
from triage.domain.desk.deciding.verdicts import record_verdict, record_verdicts
from triage.domain.figures.threshold.recalibration import apply_line
from triage.domain.intake.outcomes.imports import import_outcomes
from triage.domain.ranking.queues.rulebook import add_rule
from triage.domain.store.storage.rows import read_rows
from triage.models import Rule

DAYS, ROWS_A_DAY = 3, 40


def live_through(random, lead, dataset, run_jobs, add, clock):
    """Each row by key, with the date on which it arrived, and that of its outcome if it got one."""
    frame = payments(DAYS * ROWS_A_DAY, every=3)
    frame["shop"] = [f"s{random.randrange(9)}" for _ in frame.index]
    frame["model"] = [random.random() for _ in frame.index]
    dataset.capacity = 16
    dataset.audit_share, dataset.ranking = 0.2, RankingSettings(group_by=random.choice([None, "shop"]))
    rows, truth = {}, dict(zip(frame["payment_id"], frame.to_dict("records"), strict=True))
    for day in range(DAYS):
        clock.move_to(now() + timedelta(days=1))
        arrivals = frame[day * ROWS_A_DAY : (day + 1) * ROWS_A_DAY]
        if day:
            add(arrivals)
        else:
            load(lead, dataset, run_jobs, arrivals, label=None, entities=("shop",), score="model")
        stored = read_rows(dataset, ["payment_id"])
        for key, name in zip(stored.keys.tolist(), stored.values["payment_id"].to_pylist(), strict=True):
            rows.setdefault(key, truth[name] | {"arrived": dataset.today, "told": None})
        if day and random.random() < 0.6:
            rule = Rule(dataset=dataset, kind="mute")
            rule.conditions = [Condition("shop", Operator.IS, f"s{random.randrange(9)}")]
            add_rule(lead, rule)
            run_jobs()
        given = {}
        for alert in dataset.alerts.filter(queue__date=dataset.today):
            right = "confirm" if any(rows[key]["fraud"] for key in alert.keys) else "reject"
            given.setdefault(random.choice([*[right] * 5, "confirm", "reject", "unsure", ""]), []).append(alert.pk)
        for decision in filter(None, given):
            record_verdicts(lead, dataset, given[decision], decision)
        dataset.jobs.unfinished().delete()
        if told := [row for row in rows.values() if not row["told"] and random.random() < 0.12 * day]:
            sent = frame[frame["payment_id"].isin([row["payment_id"] for row in told])]
            import_outcomes(lead, dataset, as_file(sent[["payment_id", "fraud"]]))
            for row in told:
                row["told"] = dataset.today
    return rows


def recount(dataset, rows, since, until):
    alerts = list(dataset.alerts.select_related("queue").order_by("queue__date"))
    decided = [alert for alert in alerts if alert.decision in ("confirm", "reject")]
    own = [alert for alert in alerts if since <= alert.queue.date <= until]
    oldest = min(queue.pool["oldest_key"] for queue in dataset.queues.filter(date__range=(since, until)))
    state, stopped, pool = {}, 0, []
    for key, row in rows.items():
        alert = next((alert for alert in decided if key in alert.keys), None)
        was_settled = (alert and alert.queue.date < since) or (row["told"] and row["told"] < since)
        was_there = row["arrived"] <= until and (key >= oldest or row["arrived"] >= since)
        if was_there and not was_settled:
            pool.append(key)
        elif alert not in own:
            continue
        is_real = bool(row["fraud"]) if row["told"] else None
        if alert and is_real is None:
            untold = [each for each in alert.keys if not rows[each]["told"]]
            has_told_incident = any(rows[each]["told"] and rows[each]["fraud"] for each in alert.keys)
            is_real = alert.decision == "confirm" and not has_told_incident and key == untold[0]
        reviewed = alert.decision if alert in own else "known"
        state[key] = "unknown" if is_real is None else reviewed if is_real else "normal"
    for alert in own:
        if alert.decision == "confirm":
            stopped += sum(rows[key]["amount"] for key in alert.keys if rows[key]["fraud"] or not rows[key]["told"])

    def known_finds_by(column):
        picks = []
        for date in sorted({alert.queue.date for alert in own}):
            waiting = [key for key in pool if rows[key]["arrived"] <= date and key not in picks]
            reviews = sum(alert.queue.date == date for alert in decided)
            picks += sorted(waiting, key=lambda key: -rows[key][column])[:reviews]
        return sum(state[key] in ("confirm", "reject", "known") for key in picks)

    states = list(state.values())
    names = {"confirmed": "confirm", "rejected": "reject", "unsure": "unsure", "unreviewed": ""}
    return {
        "misses": {"rows": len(states), "found": states.count("confirm"), "wrongly_rejected": states.count("reject")}
        | {"known": states.count("known"), "unknown": states.count("unknown")},
        "at_k": {name: sum(a.decision == each and a.slot != "audit" for a in own) for name, each in names.items()},
        "worth": {"found": states.count("confirm"), "reviews": sum(bool(alert.decision) for alert in own)},
        "stopped": stopped,
        "baselines": [known_finds_by("amount"), known_finds_by("model")],
    }


def check_planner(dataset, since, until, get):
    """Each capacity's finds are those of the places that it reaches, averaged over the days that decided them."""
    decided = dataset.alerts.decided().filter(queue__date__range=(since, until))
    by_place = {}
    for alert in decided.exclude(slot="audit"):
        by_place.setdefault(alert.place, []).append(alert.decision == "confirm")
    outlooks = lines_of(get("planner", format="csv"), "plan")
    assert bool(outlooks) == (decided.count() >= 30)
    depth_before = 0
    for outlook in outlooks:
        depth = math.ceil(int(outlook["reviews"]) * (1 - dataset.audit_share))
        finds = sum(mean(real) for place, real in by_place.items() if place <= depth)
        added = [each for place, real in by_place.items() if depth_before < place <= depth for each in real]
        assert float(outlook["finds"]) == pytest.approx(finds)
        assert f"{sum(added)} of {len(added)} real" in get("planner").text
        depth_before = depth


def check_threshold(dataset, rows, lead, client):
    """The verdicts that a line rests on, where an outcome overrules."""
    real = {}
    for alert in dataset.alerts.decided():
        row = rows[alert.key]
        is_overruled = row["told"] and (row["fraud"] or not alert.covers)
        real[alert] = bool(row["fraud"]) if is_overruled else alert.decision == "confirm"
    apply_line(lead, dataset)
    download = client.get(reverse("threshold", args=[dataset.pk]), {"format": "csv"})
    version = lines_of(download, "versions")[0]
    assert (int(version["decided"]), int(version["confirmed"])) == (len(real), sum(real.values()))


def lines_of(download, table):
    lines = csv.DictReader(io.StringIO(download.getvalue().decode("utf-8-sig")))
    return [line for line in lines if line["table"] == table]


@pytest.mark.parametrize("seed", range(4))
def test_every_count_is_that_of_a_recount(seed, lead, dataset, run_jobs, add, time_machine, client):
    rows = live_through(Random(seed), lead, dataset, run_jobs, add, time_machine)
    api, url = api_for(lead), f"/api/v1/datasets/{dataset.pk}/report/"
    client.force_login(lead)

    for since, until in combinations_with_replacement(sorted({row["arrived"] for row in rows.values()}), 2):
        expected, period = recount(dataset, rows, since, until), {"since": since, "until": until}
        figures = api.get(f"{url}figures/", period).json()
        for part in ("misses", "at_k", "worth"):
            assert {name: figures[part][name] for name in expected[part]} == expected[part]
        assert figures["worth"]["stopped"] == pytest.approx(expected["stopped"])
        assert [each["finds"]["low"] for each in figures["baselines"][1:]] == expected["baselines"]
        assert api.get(f"{url}misses/", period).json()["count"] == expected["misses"]["known"]
        by_detector = api.get(f"{url}breakdown/", period).json()["by_detector"]
        for name, count in expected["at_k"].items():
            assert sum(group["totals"]["tally"][name] for group in by_detector) == count

        def get(page, period=period, **query):
            return client.get(reverse(page, args=[dataset.pk]), period | query)

        [line] = lines_of(get("misses", format="csv"), "misses")
        assert {name: int(line[name]) for name in expected["misses"]} == expected["misses"]
        assert "{rows} rows, the team found {found} inc".format_map(expected["misses"]) in get("misses").text
        overview = get("dashboard").text
        assert "{reviews} reviews found {found} inc".format_map(expected["worth"]) in overview
        assert "{unsure} unsure, {unreviewed} unreviewed".format_map(expected["at_k"]) in overview
        check_planner(dataset, since, until, get)

    check_threshold(dataset, rows, lead, client)
    # A kept report must follow a correction, on today's queue and on an earlier one.
    for date in (until, until - timedelta(days=1)):
        alert = dataset.alerts.filter(queue__date=date, decision="reject").first()
        before = api.get(f"{url}figures/").json()["totals"]["tally"]["confirmed"]
        record_verdict(lead, alert, "confirm")
        figures = api.get(f"{url}figures/").json()
        assert figures["totals"]["tally"]["confirmed"] == before + 1
        expected = recount(dataset, rows, until - timedelta(days=DAYS), until)
        assert {name: figures["misses"][name] for name in expected["misses"]} == expected["misses"]
