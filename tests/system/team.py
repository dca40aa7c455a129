"""People at work on one dataset through the API. They note what the server acknowledged, to hold it to that."""

from collections import Counter
from datetime import date, timedelta

from tests.support.feeds import payments
from tests.support.waiting import wait_for

SHOP = "Corner-Shop"  # In every row, so that it shows when a row's contents turn up in the log.


def payments_file(rows, part):
    """Each part has rows of its own, a day later than the part before."""
    frame = payments(rows, start=date(2024, 3, 1) + timedelta(days=part), seed=part).drop(columns="fraud")
    frame["shop"] = SHOP + "-" + frame["country"]
    return "payments.csv", frame.to_csv(index=False).encode()


class Team:
    def __init__(self, installation, api, capacity=20):
        self.installation, self.api = installation, api
        # Following would give each of the 40 cards one slot, and leave the rest of the queue empty.
        settings = {"name": "Payments", "capacity": capacity, "follow_days": 0}
        self.dataset = self.post("datasets/", json=settings).json()["id"]
        self.uploads = {}
        self.verdicts = {}

    def post(self, path, api=None, **content):
        response = (api or self.api).post(path, **content)
        assert response.is_success, response.text
        return response

    def get(self, path):
        return self.api.get(path).raise_for_status().json()

    def upload(self, rows):
        file = payments_file(rows, part=len(self.uploads))
        upload = self.post(f"datasets/{self.dataset}/uploads/", files={"file": file}).json()["id"]
        self.uploads[upload] = rows
        return upload

    def status(self, upload):
        return self.get(f"uploads/{upload}/")["status"]

    def outcome(self, upload):
        wait_for(lambda: self.status(upload) in ("done", "failed"), seconds=300)
        return self.get(f"uploads/{upload}/")

    def load(self, rows):
        outcome = self.outcome(self.upload(rows))
        assert outcome["status"] == "done", outcome

    def next(self, api=None):
        response = self.post(f"datasets/{self.dataset}/next/", api)
        return response.json() if response.status_code == 200 else None

    def decide(self, alert, api=None):
        verdict = "confirm" if alert["row"] % 3 == 0 else "reject"
        self.post(f"alerts/{alert['id']}/verdict/", api, json={"verdict": verdict})
        self.verdicts[alert["id"]] = verdict

    def review(self, count):
        for _ in range(count):
            self.decide(self.next())

    def unfinished_jobs(self):
        where = f"dataset_id = {self.dataset} AND state IN ('queued', 'running')"
        return self.installation.query(f"SELECT kind, state FROM triage_job WHERE {where}")

    def check_nothing_is_lost(self):
        """Each acknowledged verdict and upload is there exactly once, and each job has ended."""
        wait_for(lambda: not self.unfinished_jobs(), seconds=300)
        query, ours = self.installation.query, f"dataset_id = {self.dataset}"
        stored = query(
            f"SELECT alert_id, v.decision FROM triage_verdict v JOIN triage_alert a ON a.id = alert_id WHERE {ours}"
        )
        assert Counter(stored) == Counter(self.verdicts.items())
        assert dict(query(f"SELECT id, stored_rows FROM triage_upload WHERE {ours}")) == self.uploads
        assert {self.status(upload) for upload in self.uploads} == {"done"}
        assert query(f"SELECT kind FROM triage_job WHERE {ours} AND state = 'failed' AND error = ''") == []
        assert self.get(f"datasets/{self.dataset}/report/")["reviewed"] == len(self.verdicts)
        assert SHOP not in self.installation.log
