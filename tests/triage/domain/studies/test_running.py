import pandas as pd
import pytest
from django.utils import timezone

from detection.errors import InputError
from tests.support.labelled_dataset import as_file, load
from tests.support.labelled_payments import payments
from triage.domain.errors import Conflict
from triage.domain.jobs.lifecycle import JobStopped
from triage.domain.outcomes.imports import import_outcomes
from triage.domain.studies.actions import remove_study, start_study
from triage.domain.studies.findings import findings_of
from triage.domain.studies.material import gather_material
from triage.domain.studies.running import run_study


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


def test_young_rows_are_left_out_with_their_incidents_except_in_a_replay(lead, dataset, run_jobs, carry_out):
    dataset.settling_days = 5
    load(lead, dataset, run_jobs, recent(payments(200)))

    report, replay = findings_of(carry_out("report")), findings_of(carry_out("replay", days=3, capacity=2))

    assert (report.report.scorecard.rows, report.basis.base_rate) == (80, 0.05)
    assert "have not settled: 120" in report.notes[0]
    assert [queue.unknown for queue in replay.replay.queues] == [0, 0, 0]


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


def test_a_replay_plays_three_queues_on_the_newest_dates(lead, dataset, run_jobs, carry_out):
    load(lead, dataset, run_jobs, payments(240))

    replay = findings_of(carry_out("replay", days=5, capacity=2)).replay

    assert (replay.days, replay.incidents, len(replay.queues)) == (5, 6, 3)
    for queue in replay.queues:
        assert (queue.steps[0].finds, queue.steps[-1].reviews, queue.steps[-1].finds) == (0, 10, queue.finds)
    assert replay.queues[0].finds >= 4


def test_each_waiting_study_has_its_own_job_and_stays_until_it_ends(lead, dataset, run_jobs):
    load(lead, dataset, run_jobs, payments(60))

    first, second = (start_study(lead, dataset, "report") for _ in range(2))

    assert first.job != second.job
    with pytest.raises(Conflict):
        remove_study(lead, first)
