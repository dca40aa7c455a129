from django.core.files.base import ContentFile

from tests.support.factories import api_for, make_user

AMBIGUOUS = b"code;amount\n1;1.001\n2;2.500\n1;12\n"


def send(user, dataset, content, **fields):
    body = {"file": ContentFile(content, "rows.csv"), **fields}
    return api_for(user).post(f"/api/v1/datasets/{dataset.pk}/uploads/", body, format="multipart")


def state_of(user, sent):
    return api_for(user).get(f"/api/v1/uploads/{sent.json()['id']}/").json()


def test_an_upload_is_queued_and_then_done_with_today_s_queue_ready(lead, dataset, run_jobs):
    sent = send(lead, dataset, AMBIGUOUS, decimal="comma", type=["code=text"])
    assert (sent.status_code, sent.json()["status"]) == (202, "queued")
    run_jobs()
    assert state_of(lead, sent).items() >= {"status": "done", "rows": 3, "new_rows": 3, "error": None}.items()
    assert sorted(dataset.alerts.values_list("amount", "category")) == [(12, "1"), (1001, "1"), (2500, "2")]


def test_an_ambiguous_file_fails_with_the_column_and_the_field_that_settles_it(lead, dataset, run_jobs):
    sent = send(lead, dataset, AMBIGUOUS)
    run_jobs()
    state = state_of(lead, sent)
    assert (state["status"], state["rows"]) == ("failed", 0)
    assert 'Column "amount"' in state["error"]
    assert '"decimal"' in state["error"]


def test_a_bad_option_is_refused_at_once(lead, dataset):
    assert set(send(lead, dataset, AMBIGUOUS, decimal="dot", type=["code"]).json()) == {"decimal", "type", "detail"}
    assert not dataset.uploads.exists()


def test_members_see_uploads_and_only_leads_change_them(lead, viewer, dataset, run_jobs):
    url = f"/api/v1/uploads/{send(lead, dataset, AMBIGUOUS, decimal='comma').json()['id']}/"
    assert api_for(lead).delete(url).status_code == 409
    run_jobs()
    assert api_for(make_user("lead")).get(url).status_code == 404
    assert api_for(viewer).get(f"/api/v1/datasets/{dataset.pk}/uploads/").json()["count"] == 1
    assert api_for(viewer).delete(url).status_code == 403
    assert api_for(lead).patch(url, {"known_normal": True}, format="json").json()["known_normal"]
    assert api_for(lead).delete(url).status_code == 202
    run_jobs()
    assert api_for(lead).get(url).status_code == 404
