import pytest

from tests.support.factories import api_for, make_user
from tests.support.labelled_dataset import as_file, load
from tests.support.labelled_payments import payments
from triage.domain.figures.studies.adoption import adopt, setups_of
from triage.domain.figures.studies.findings import findings_of
from triage.domain.ranking.queues.deriving import save_derived
from triage.models import Study


@pytest.fixture
def studies(lead, dataset, run_jobs):
    load(lead, dataset, run_jobs, payments().assign(shop="a"))
    return f"/api/v1/datasets/{dataset.pk}/studies/"


def test_a_comparison_is_started_followed_listed_and_removed(lead, viewer, studies, run_jobs):
    api, options = api_for(lead), {"detectors": ["iqr"], "columns": ["amount", "shop"], "supervised": False}

    started = api.post(studies, {"kind": "comparison", **options})
    url = f"/api/v1/studies/{started.data['id']}/"
    assert (started.status_code, started.data["status"], api.get(url).data["findings"]) == (202, "queued", None)
    run_jobs()

    study = api_for(viewer).get(url).json()
    assert (study["status"], study["error"], study["plan"]["k"]) == ("done", None, 5)
    names = {standing["name"].rpartition(", ")[2] for standing in study["findings"]["comparison"]["standings"]}
    assert study["findings"] == Study.objects.get().findings
    assert names == {"Triage before any verdict", "IQR fences", "without amount", "with shop"}
    assert api_for(make_user()).get(url).status_code == 404
    assert (
        api_for(viewer).delete(url).status_code == api_for(viewer).post(studies, {"kind": "report"}).status_code == 403
    )
    assert len(api.get(studies).data["results"]) == 1
    assert (api.delete(url).status_code, api.get(url).status_code) == (204, 404)


def test_a_derived_column_is_tried_and_then_adopted(lead, dataset, studies, run_jobs):
    save_derived(lead, dataset, "double", "amount * 2", "ignored")
    options = {"kind": "comparison", "detectors": ["iqr"], "columns": ["double"], "supervised": False}
    api_for(lead).post(studies, options)
    run_jobs()
    study = Study.objects.get()
    [entrant] = [name for name in setups_of(findings_of(study)) if name.endswith("with double")]

    adopt(lead, study, entrant)

    dataset.refresh_from_db()
    assert ("double" in dataset.roles.measures, "double" in dataset.file_roles.measures) == (True, False)


def test_bad_options_are_refused_before_any_job(lead, dataset, studies):
    for body, message in [
        ({"kind": "guess"}, "valid choice"),
        ({"kind": "report", "capacity": 5}, "no option"),
        ({"kind": "replay", "days": 0}, "greater than"),
        ({"kind": "report", "false_positive_rate": "nan"}, "number"),
        ({"kind": "comparison", "detectors": ["oracle"]}, "no detector"),
        ({"kind": "comparison", "columns": ["fraud"]}, "never ranked"),
    ]:
        response = api_for(lead).post(studies, body)
        assert (response.status_code, message in response.text) == (400, True), response.text
    assert not dataset.jobs.filter(kind="study").exists()


def test_outcomes_are_imported_and_removed(lead, dataset, studies):
    api, url = api_for(lead), f"/api/v1/datasets/{dataset.pk}/outcomes/"

    def send(to, frame, **layout):
        return api.post(to, {"file": as_file(frame), **layout}, format="multipart")

    imported = send(url, payments(502).tail(3)[["payment_id"]], all_incidents=True).json()
    assert list(imported) == ["incidents", "normal", "changed", "blank", "unmatched", "ambiguous", "notices"]
    assert (imported["incidents"], imported["unmatched"]) == (1, ["00501", "00502"])

    odd = payments(2).assign(fraud=["fraud", "escalated"])
    assert [each["meaning"] for each in send(f"{url}preview/", odd).json()["values"]] == [1, None]
    assert (send(url, odd).status_code, "escalated" in send(url, odd).text) == (400, True)
    assert send(url, odd, normal_values=["escalated"]).json()["normal"] == 1

    newest = api.get(f"{url}imports/").json()["results"][0]
    assert (api.delete(f"{url}imports/{newest['id']}/").status_code, dataset.outcomes.count()) == (204, 1)
    assert (api.delete(url).status_code, dataset.outcomes.count()) == (204, 0)


def test_the_calculator_gives_precision_from_rates(viewer):
    api, rates = api_for(viewer), {"tpr": 0.99, "fpr": 0.01, "base_rate": 0.001}

    assert round(api.get("/api/v1/base-rate/", rates).json()["confusion"]["precision"], 3) == 0.09
    assert api.get("/api/v1/base-rate/", rates | {"tpr": 99}).status_code == 400
