import re
import shlex

import pandas as pd
import pytest
from click.testing import CliRunner
from django.urls import reverse
from django.utils import timezone

from detection.errors import InputError
from detection.tables.roles import Role
from tests.support import feeds
from tests.support.labelled_dataset import as_file, load
from tests.support.labelled_payments import payments
from triage.cli.replay import replay as replay_command
from triage.domain.core.errors import Conflict
from triage.domain.core.jobs.lifecycle import JobStopped
from triage.domain.figures.studies.actions import remove_study, start_study
from triage.domain.figures.studies.adoption import adopt, study_advice
from triage.domain.figures.studies.findings import findings_of
from triage.domain.figures.studies.material import gather_material
from triage.domain.figures.studies.running import run_study
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.outcomes.imports import import_outcomes
from triage.web.studies.charts import chart_of


@pytest.fixture
def carry_out(lead, dataset, run_jobs):
    def run(kind, **options):
        study = start_study(lead, dataset, kind, **options)
        run_jobs()
        return dataset.studies.get(pk=study.pk)

    return run


def recent(frame):
    return frame.assign(time=frame["time"] + (timezone.now() - frame["time"].max() - pd.Timedelta(minutes=30)))


def test_a_report_cannot_find_incidents_that_only_the_labels_tell_apart(lead, dataset, run_jobs, carry_out):
    frame = payments(300)
    load(lead, dataset, run_jobs, frame.assign(fraud=(frame["noise"].abs() < 0.1).astype(int)))

    findings = findings_of(carry_out("report", k=20))

    assert findings.report.scorecard.average_precision < 2 * findings.basis.base_rate
    assert findings.basis.operating_point == "the top 20 rows"


def test_chargebacks_alone_support_a_study_once_the_rest_count_as_normal(lead, dataset, run_jobs, carry_out):
    frame = payments(200)
    load(lead, dataset, run_jobs, frame.drop(columns="fraud"), label=None)
    with pytest.raises(InputError, match="no known outcomes"):
        carry_out("report")
    import_outcomes(lead, dataset, as_file(frame.query("fraud == 1")[["payment_id"]]), all_incidents=True)

    assert "count rows without an outcome as normal" in carry_out("report").job.error
    assert findings_of(carry_out("report", blank_is_normal=True)).basis.base_rate == 0.05


def test_young_rows_are_left_out_with_their_incidents(lead, dataset, run_jobs, carry_out):
    dataset.settling_days = 5
    load(lead, dataset, run_jobs, recent(payments(200)))

    report, replay = findings_of(carry_out("report")), findings_of(carry_out("replay", capacity=2))

    assert (report.report.scorecard.rows, report.basis.base_rate) == (80, 0.05)
    assert "have not settled: 120" in report.notes[0]
    assert (replay.replay.incidents, "have not settled: 120" in replay.notes[0]) == (4, True)


def test_a_large_dataset_is_read_in_part_and_says_so(lead, dataset, run_jobs):
    load(lead, dataset, run_jobs, payments(200))

    material = gather_material(dataset, dataset.roles, blank_is_normal=False, rows=1000, cells=150)

    assert material.data.rows["amount"].tolist() == payments(200)["amount"].tail(50).tolist()
    assert material.data.incident.tolist() == payments(200)["fraud"].tail(50).tolist()
    assert "50 of 200 rows" in material.notes[0]


def test_the_plan_is_on_record_even_if_no_entrant_is_ever_finished(lead, dataset, run_jobs):
    load(lead, dataset, run_jobs, payments())
    study = start_study(lead, dataset, "comparison", detectors=[], supervised=False, assumed_rate=0.03, k=4)
    dataset.jobs.filter(pk=study.job_id).update(cancel_requested=True)

    with pytest.raises(JobStopped):
        run_study(dataset.jobs.get(pk=study.job_id))

    study.refresh_from_db()
    assert (study.plan["assumed_rate"], study.plan["k"], study.findings) == (0.03, 4, None)


def test_a_replay_plays_three_queues_from_the_first_date(lead, dataset, run_jobs, carry_out):
    load(lead, dataset, run_jobs, payments(240))

    replay = findings_of(carry_out("replay", days=5, capacity=2)).replay

    assert (replay.days, replay.incidents, len(replay.queues)) == (5, 6, 3)
    for queue in replay.queues:
        assert (queue.steps[0].finds, queue.steps[-1].reviews, queue.steps[-1].finds) == (0, 10, queue.finds)
    assert replay.queues[0].finds >= 4


def test_a_replays_base_rate_is_that_of_the_days_that_it_played(lead, dataset, run_jobs, carry_out):
    rows = payments(96).assign(time=pd.date_range("2024-03-01", periods=96, freq="h"), fraud=[1] * 12 + [0] * 84)
    load(lead, dataset, run_jobs, rows)

    assert findings_of(carry_out("replay", days=1, capacity=2)).basis.base_rate == 0.5


def test_each_waiting_study_has_its_own_job_and_stays_until_it_ends(lead, dataset, run_jobs):
    load(lead, dataset, run_jobs, payments(60))

    first, second = (start_study(lead, dataset, "report") for _ in range(2))

    assert first.job != second.job
    with pytest.raises(Conflict):
        remove_study(lead, first)


@pytest.mark.parametrize("ignored", [(), ("country",)])
def test_the_command_that_a_replay_shows_gives_the_same_figures(lead, dataset, run_jobs, carry_out, tmp_path, ignored):
    frame = feeds.payments(400, days=4).astype({"fraud": "boolean"})
    frame.loc[::3, "fraud"] = None
    feeds.upload(lead, dataset, frame, run_jobs)
    roles = dataset.roles.with_role("fraud", Role.LABEL)
    update_dataset(lead, dataset, roles=roles.only({*frame.columns} - {*ignored}))
    frame.to_csv(tmp_path / "rows.csv", index=False)

    replay = findings_of(carry_out("replay")).replay
    arguments = shlex.split(replay.command)[3:]
    printed = CliRunner().invoke(replay_command, [str(tmp_path / "rows.csv"), *arguments]).output

    assert ("--ignore" in arguments) == bool(ignored)
    for queue in replay.queues:
        figures = [f"{queue.reviews}", f"{queue.finds}", f"{queue.precision:.3f}", f"{queue.share_caught:.3f}"]
        assert [*queue.name.split(), *figures] in [re.findall(r"[\w.]+", line) for line in printed.splitlines()]


@pytest.mark.parametrize(("zone", "start"), [("America/Santiago", "2024-09-06"), ("Africa/Cairo", "2024-04-24")])
def test_a_report_spans_a_clock_change_at_midnight(lead, dataset, run_jobs, carry_out, zone, start):
    dataset.timezone = zone
    load(lead, dataset, run_jobs, payments(96).assign(time=pd.date_range(start, periods=96, freq="h", tz=zone)))

    assert findings_of(carry_out("report")).report.days == 5


def test_whatever_can_win_a_comparison_can_be_put_in_charge(lead, dataset, run_jobs, carry_out):
    load(lead, dataset, run_jobs, payments())
    study = carry_out("comparison", detectors=["knn"], columns=["noise"])
    findings = findings_of(study)
    standings = {each.name: each for each in findings.comparison.standings}

    assert chart_of(findings).series[0].name == findings.comparison.chosen
    adopt(lead, study, findings.comparison.chosen)
    assert study_advice(study.dataset, findings).text.endswith("is in use.")

    for _ in range(2):
        adopt(lead, study, "Triage's learner, without noise")
    assert (study.dataset.roles.measures, study.dataset.ranking.learn) == ((), True)
    knn = next(each for each in standings.values() if each.group == "detectors")
    adopt(lead, study, knn.name)
    assert (study.dataset.ranking.detectors, study.dataset.ranking.learn) == ({"knn": knn.parameters}, False)


def test_using_one_entrant_after_another_leaves_nothing_of_the_first(lead, dataset, run_jobs, carry_out):
    load(lead, dataset, run_jobs, payments(300, every=10))
    usual = (dataset.roles, dataset.ranking)
    study = carry_out("comparison", detectors=["lof"], columns=["noise"])

    for entrant in ("Triage's learner, without noise", "Local outlier factor", "Triage's learner"):
        adopt(lead, study, entrant)

    assert (study.dataset.roles, study.dataset.ranking) == usual


@pytest.mark.parametrize("roles", [{}, {"categories": ("x7",)}])
def test_a_comparison_keeps_a_column_that_gives_outcomes_away_from_every_entrant(
    lead, dataset, run_jobs, carry_out, roles
):
    frame = payments(300, every=10)
    load(lead, dataset, run_jobs, frame.assign(x7=frame["fraud"].map({0: "a", 1: "b"})), **roles)

    study = carry_out("comparison", detectors=[], columns=["x7"], supervised=False)

    comparison = findings_of(study).comparison
    assert (len(comparison.standings), "gives the outcomes away" in comparison.stepped_aside["x7"]) == (1, True)
    adopt(lead, study, comparison.chosen)
    assert study.dataset.roles.role_of("x7") is Role.IGNORED


@pytest.mark.parametrize(("is_known_ahead", "role"), [(False, Role.IGNORED), (True, Role.CATEGORY)])
def test_a_ranked_column_that_only_rows_with_outcomes_have_leaves_the_ranking(
    lead, dataset, run_jobs, is_known_ahead, role
):
    frame = payments(300, every=10)
    frame["x7"] = frame["fraud"].where((frame.index < 150) | is_known_ahead, 0).map({0: "a", 1: "b"})
    load(lead, dataset, run_jobs, frame, label=None, categories=("x7",))

    import_outcomes(lead, dataset, as_file(frame[["payment_id", "fraud"]][:150]))
    run_jobs()

    dataset.refresh_from_db()
    assert (dataset.roles.role_of("x7"), dataset.drift_notices.filter(column="x7", kind__endswith="leak").count()) == (
        role,
        1,
    )


def test_a_capacity_plan_is_a_replay_at_each_capacity(lead, dataset, run_jobs, carry_out, client):
    load(lead, dataset, run_jobs, payments(120, every=4))

    study = carry_out("plan", capacity=2)

    queues = findings_of(study).capacities.queues
    assert [queue.capacity for queue in queues] == [1, 2, 4, 8]
    assert queues[2].finds == findings_of(carry_out("replay", capacity=4)).replay.queues[0].finds
    client.force_login(lead)
    for url in (reverse("planner", args=[dataset.pk]), reverse("study", args=[dataset.pk, study.pk])):
        assert "8 reviews a day" in client.get(url).text


def test_a_reports_top_rows_are_those_of_the_first_queue(lead, dataset, run_jobs, carry_out):
    frame = payments(300, every=1000)
    frame.loc[100:130, ["amount", "noise", "fraud"]] = 900, 0, 1
    dataset.capacity, dataset.audit_share = 20, 0
    load(lead, dataset, run_jobs, frame, label=None)
    queued = sum(alert.cells["fraud"] for alert in dataset.alerts.all())
    import_outcomes(lead, dataset, as_file(frame[["payment_id", "fraud"]]))

    assert findings_of(carry_out("report", k=20)).report.scorecard.at_k[0].found == queued < 20
