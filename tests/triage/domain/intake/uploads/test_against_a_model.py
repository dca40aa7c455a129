"""Random deliveries, removals, rules, retention and erasure, against a dataset kept in plain lists."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from io import StringIO
from itertools import count

import pandas as pd
import pytest
from django.core.files.base import ContentFile
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from detection.samples.catalogue import SAMPLES
from detection.tables.roles import Role
from detection.tables.table import ColumnType
from tests.support.factories import make_user
from tests.support.feeds import payments
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.intake.datasets.loading_rule import LoadingRule, Mode
from triage.domain.intake.sources.pushes import push_rows
from triage.domain.intake.uploads.arrivals import Answers
from triage.domain.intake.uploads.changes import ANY_LOSS, Change, loss_from
from triage.domain.intake.uploads.columns import change_columns
from triage.domain.intake.uploads.receiving import add_upload
from triage.domain.intake.uploads.removal import loss_from_removing, remove_upload
from triage.domain.store.storage import segments
from triage.domain.store.storage.rows import count_rows, fetch_rows, read_rows
from triage.domain.upkeep.erasure.erasures import request_erasure
from triage.models import Dataset

PARTS = 12
END = datetime(2024, 7, 31, tzinfo=UTC)
_numbers = count()


@dataclass(frozen=True)
class Data:
    rows: pd.DataFrame
    key: tuple
    party: str
    value: str
    suffix: str = "csv"

    def written(self, rows):
        if self.suffix == "csv":
            return rows.to_csv(index=False)
        pairs = ([f"{name}={json.dumps(cell)}" for name, cell in row.items()] for row in rows.to_dict("records"))
        return "".join(f"{' '.join(line)}\n" for line in pairs)


@cache
def data_of(kind):
    if kind == "ledger":
        rows = pd.read_csv(StringIO(SAMPLES["ledger"].write(END)))
        return Data(rows.assign(entry_id=[f"E{number}" for number in rows.index]), ("entry_id",), "supplier", "amount")
    if kind == "series":
        times = pd.date_range("2024-03-01", periods=60, freq="h").repeat(2)
        rows = pd.DataFrame({"time": times.astype(str), "host": ["web-1", "web-2"] * 60})
        return Data(rows.assign(load=payments(120)["amount"]), ("time", "host"), "host", "load")
    rows = payments(48, days=3).drop(columns="fraud").astype({"time": str})
    rows = rows.assign(event_id=[f"P{number}" for number in rows.index])
    if kind == "log":
        words = rows["country"].map({"DE": "Accepted", "FR": "Failed", "NL": "Expired"})
        rows = rows.assign(message=words + " password for a user on port " + (rows.index + 4000).astype(str))
        return Data(rows.rename(columns={"card": "user", "amount": "bytes"}), ("event_id",), "user", "bytes", "log")
    return Data(rows, ("event_id",), "card", "amount")


@dataclass
class Line:
    origin: tuple
    event: int
    value: float
    is_pushed: bool
    file: str


@dataclass
class Model:
    data: Data
    mode: Mode
    rows: list = field(default_factory=list)
    """Each is a list of its lines."""
    erased: set = field(default_factory=set)

    @property
    def lines(self):
        return sorted((line for row in self.rows for line in row), key=lambda line: line.origin)

    def deliver(self, lines):
        by_event = {}
        for row in self.rows:
            by_event.setdefault(row[0].event, []).append(row)
        for line in lines:
            free = by_event.get(line.event, [])
            row = next((row for row in free if self._is_same(row, line)), None)
            if row is None:
                self.rows.append([line])
            else:
                row.append(line)
                free.remove(row)

    def regroup(self, mode):
        lines, self.mode, self.rows = self.lines, mode, []
        for upload in dict.fromkeys(line.origin[0] for line in lines):
            self.deliver([line for line in lines if line.origin[0] == upload])

    def drop(self, uploads):
        rows = ([line for line in row if line.origin[0] not in uploads] for row in self.rows)
        self.rows = [row for row in rows if row]

    def party_of(self, line):
        party = self.data.rows[self.data.party][line.event]
        return None if party in self.erased else party

    def _is_same(self, row, line):
        if self.mode is Mode.KEY and (self.party_of(line) or self.data.party not in self.data.key):
            return True
        if line.is_pushed:
            return False
        return row[0].file == line.file if self.mode is Mode.APPEND else row[-1].value == line.value


class Feed(RuleBasedStateMachine):
    def __init__(self, run_jobs, kind):
        super().__init__()
        self.run_jobs, self.kind, self.data = run_jobs, kind, data_of(kind)
        self.dataset = Dataset.objects.create(name=f"Feed {next(_numbers)}", capacity=20, retention_days=30)
        self.lead = make_user("lead", self.dataset)
        self.uploads, self.judged = [], {}

    def settle(self):
        assert {job.error for job in self.run_jobs()} <= {""}
        self.dataset.refresh_from_db()

    def rule_for(self, mode):
        return LoadingRule(mode, self.data.key if mode is Mode.KEY else (), is_chosen=True)

    @initialize(mode=st.sampled_from(Mode))
    def begin(self, mode):
        """With a file of history and a later one, so that some rows are too old to be queued."""
        self.model = Model(self.data, mode)
        change_columns(self.lead, self.dataset, self.dataset.roles, {}, self.rule_for(mode))
        self.send(0, 8, by=0, is_pushed=False)
        roles, notices = self.dataset.roles, str(self.dataset.uploads.get().notices)
        read_as = {"ledger": roles.is_ledger, "series": roles.series, "log": "Read as a log" in notices}
        assert {kind for kind, holds in read_as.items() if holds} == {self.kind} - {"payments"}
        self.send(8, 2, by=0, is_pushed=False)

    @rule(
        start=st.integers(0, PARTS - 1),
        parts=st.integers(1, 4),
        by=st.sampled_from([0, 0, 100]),
        is_pushed=st.booleans(),
    )
    def send(self, start, parts, by, is_pushed):
        size, value = len(self.data.rows) // PARTS, self.data.value
        rows = self.data.rows[start * size : (start + parts) * size]
        rows = rows.assign(**{value: (rows[value] + by * (rows.index % 3 == 0)).round(2)}, code="1.50")
        text = self.data.written(rows)
        if is_pushed:
            upload = push_rows(self.lead, self.dataset, json.loads(rows.to_json(orient="records")))
        else:
            content = ContentFile(text.encode(), f"rows.{self.data.suffix}")
            upload = add_upload(self.lead, self.dataset, content, answers=Answers(False))
        self.uploads.append(upload.pk)
        file = "" if is_pushed else text
        sent = enumerate(rows[value].items(), 1)
        self.model.deliver([Line((upload.pk, number), *cells, is_pushed, file) for number, cells in sent])
        self.settle()

    @precondition(lambda self: len(self.uploads) > 1)
    @rule(which=st.integers(0, 9))
    def remove(self, which):
        upload = self.dataset.uploads.get(pk=self.uploads.pop(which % len(self.uploads)))
        self.model.drop({upload.pk})
        self.check_the_dry_run(loss_from_removing(upload), lambda: remove_upload(self.lead, upload))

    @rule(mode=st.sampled_from(Mode))
    def change_rule(self, mode):
        if mode is not self.model.mode:
            self.model.regroup(mode)
        self.check_the_dry_run(
            loss_from(self.dataset, Change(rule=self.rule_for(mode))),
            lambda: change_columns(
                self.lead, self.dataset, self.dataset.roles, {}, self.rule_for(mode), accepted=ANY_LOSS
            ),
        )

    def check_the_dry_run(self, loss, change):
        rows, verdicts = count_rows(self.dataset), self.dataset.alerts.decided().count()
        change()
        self.settle()
        assert count_rows(self.dataset) == rows - loss.rows + loss.added_rows
        assert self.dataset.alerts.decided().count() == verdicts - loss.verdicts + loss.restored_verdicts

    @rule()
    def change_type(self):
        kind = ColumnType.NUMBER if "code" in self.dataset.columns_of_type(ColumnType.TEXT) else ColumnType.TEXT
        change_columns(self.lead, self.dataset, self.dataset.roles.with_role("code", Role.IGNORED), {"code": kind})
        self.settle()
        assert set(read_rows(self.dataset, ["code"]).values[0].to_pylist()) == {1.5 if kind == "number" else "1.50"}

    @precondition(lambda self: len(self.uploads) > 1)
    @rule()
    def expire_the_oldest(self):
        oldest = self.uploads.pop(0)
        self.dataset.uploads.filter(pk=oldest).update(created_at=timezone.now() - timedelta(days=31))
        self.model.drop({oldest})
        enqueue("expire", self.dataset)
        self.settle()

    @precondition(lambda self: not self.model.erased)
    @rule(event=st.integers(0, 40))
    def erase(self, event):
        self.model.erased.add(party := self.data.rows[self.data.party][event])
        request_erasure(self.lead, self.dataset, self.data.party, party)
        self.settle()

    @rule(decisions=st.lists(st.sampled_from(["confirm", "reject"]), min_size=1, max_size=3))
    def review(self, decisions):
        lines = {line.origin: line for line in self.model.lines}
        for decision in decisions:
            if alert := claim_next(self.lead, self.dataset):
                record_verdict(self.lead, alert, decision)
                self.judged[alert.pk] = lines[alert.upload_id, alert.row]
        self.settle()

    @invariant()
    def agrees_with_the_model(self):
        model, data = self.model, self.data
        stored = fetch_rows(self.dataset, read_rows(self.dataset, []).keys)
        events = {line.origin: line.event for line in model.lines}
        found = {
            key: (events[row.upload_id, row.row], row.cells[data.value], row.cells[data.party])
            for key, row in stored.items()
        }
        expected = [(row[-1].event, row[-1].value, model.party_of(row[-1])) for row in model.rows]
        assert sorted(found.values(), key=str) == sorted(expected, key=str)

        # A verdict is on its own event, and one whose line is still there counts, unless another on its row does.
        counting = {alert.pk: alert.key for alert in self.dataset.alerts.decided()}
        assert all(found[key][0] == self.judged[pk].event for pk, key in counting.items() if key in found)
        for line in (line for line in self.judged.values() if line.origin in events):
            assert line.event in {self.judged[pk].event for pk in counting}
        assert set(self.dataset.alerts.waiting().values_list("key", flat=True)) <= stored.keys()
        for alert in self.dataset.alerts.waiting().filter(assignee=None):
            assert {key for reason in alert.reasons for key in reason["related"]} <= stored.keys()


@pytest.mark.parametrize(
    ("kind", "examples", "steps"),
    [
        ("payments", 3, 10),
        *(pytest.param(kind, 8, 14, marks=pytest.mark.stress) for kind in ("payments", "ledger", "log", "series")),
    ],
)
def test_the_store_agrees_with_a_plain_model(kind, examples, steps, run_jobs, any_storage, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_ROWS", len(data_of(kind).rows) // 2)
    monkeypatch.setattr(segments, "GROUP_ROWS", len(data_of(kind).rows) // 10)
    limits = settings(max_examples=examples, stateful_step_count=steps, phases=["generate"])
    run_state_machine_as_test(lambda: Feed(run_jobs, kind), settings=limits)
