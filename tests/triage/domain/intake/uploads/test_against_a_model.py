"""Random uploads, corrections, removals and changes of settings, against a dataset kept in plain dicts."""

from dataclasses import dataclass, field
from itertools import count

import pytest
from django.core.files.base import ContentFile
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

from detection.tables.roles import Role, Roles
from detection.tables.table import ColumnType
from tests.support.factories import make_user
from tests.support.feeds import payments
from triage.domain.core.jobs.lifecycle import enqueue
from triage.domain.desk.deciding.verdicts import record_verdict
from triage.domain.desk.review.claims import claim_next
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads.columns import change_columns
from triage.domain.intake.uploads.receiving import add_upload
from triage.domain.intake.uploads.removal import remove_upload
from triage.domain.ranking.scoring.feedback import gather_feedback
from triage.domain.store.storage import segments
from triage.domain.store.storage.rows import count_rows, fetch_rows, read_rows
from triage.models import Dataset

EVENTS = payments(24, days=3).drop(columns=["fraud", "country"]).assign(id=lambda rows: "P" + rows.index.astype(str))
ROLES = Roles(time="time", entities=("card",), amount="amount", row_id="id")
RANKED = ("time", "card", "amount")
_numbers = count()


@dataclass
class Row:
    cells: dict
    origin: tuple
    """The file, and the line in it, that last changed it."""


@dataclass
class Model:
    files: dict = field(default_factory=dict)
    has_row_id: bool = True
    code_type: ColumnType = ColumnType.NUMBER

    def play(self):
        """The rows, each file's counts, and the row that each line of each file became."""
        rows, counts, became = [], {}, {}
        for upload, lines in self.files.items():
            free, new, updated = list(rows), 0, 0
            for number, line in enumerate(map(self._typed, lines), 1):
                row = next((row for row in free if self._is_same(row.cells, line)), None)
                if row is None:
                    rows.append(row := Row(line, (upload, number)))
                    new += 1
                elif row.cells != row.cells | line:
                    row.cells, row.origin = row.cells | line, (upload, number)
                    updated += 1
                free = [other for other in free if other is not row]
                became[upload, number] = row
            counts[upload] = (new, updated, len(lines) - new - updated)
        return rows, counts, became

    def _typed(self, line):
        is_number = "code" in line and self.code_type is ColumnType.NUMBER
        return line | {"code": float(line["code"])} if is_number else line

    def _is_same(self, stored, line):
        if self.has_row_id:
            return stored["id"] == line["id"]
        return all(stored.get(name, cell) == cell for name, cell in line.items())


def plain(cells):
    return {name: cell for name, cell in cells.items() if cell is not None}


def in_order(rows):
    return sorted(rows, key=lambda pair: pair[0])


class Feed(RuleBasedStateMachine):
    def __init__(self, run_jobs):
        super().__init__()
        self.run_jobs, self.model, self.verdicts = run_jobs, Model(), {}
        self.dataset = Dataset.objects.create(name=f"Feed {next(_numbers)}", capacity=100, audit_share=0)
        self.lead = make_user("lead", self.dataset)

    def settle(self):
        assert {job.error for job in self.run_jobs()} <= {""}
        self.dataset.refresh_from_db()

    @initialize()
    def begin(self):
        self.send(0, 8, set(), 0, with_code=True)
        update_dataset(self.lead, self.dataset, roles=ROLES)
        self.settle()

    @rule(
        start=st.integers(0, 20),
        length=st.integers(3, 12),
        corrected=st.sets(st.integers(0, 23), max_size=8),
        by=st.sampled_from([0, 100, 200]),
        with_code=st.booleans(),
    )
    def send(self, start, length, corrected, by, with_code):
        rows = EVENTS.assign(amount=(EVENTS["amount"] + by * EVENTS.index.isin(corrected)).round(2))
        rows = rows.assign(code=[f"{number % 5}.50" for number in rows.index]) if with_code else rows
        rows = rows[start : start + length].assign(
            time=lambda rows: rows["time"].dt.strftime("%Y-%m-%dT%H:%M:%S+00:00")
        )
        upload = add_upload(self.lead, self.dataset, ContentFile(rows.to_csv(index=False).encode(), "rows.csv"))
        self.model.files[upload.pk] = rows.to_dict("records")
        self.settle()

    @precondition(lambda self: len(self.model.files) > 1)
    @rule(which=st.integers(0, 9))
    def remove(self, which):
        pk = list(self.model.files)[which % len(self.model.files)]
        became = self.model.play()[2]
        held = {origin: became[origin].cells["id"] for origin, _, _ in self.verdicts.values()}
        del self.model.files[pk]
        remove_upload(self.lead, self.dataset.uploads.get(pk=pk))
        self.settle()

        if not any("code" in lines[0] for lines in self.model.files.values()):
            self.model.code_type = ColumnType.NUMBER
        rows = self.model.play()[0]
        for alert, (origin, cells, decision) in list(self.verdicts.items()):
            if origin[0] == pk:
                same = (row for row in rows if row.cells["id"] == held[origin])
                row = next((row for row in same if all(row.cells[name] == cells[name] for name in RANKED)), None)
                self.verdicts[alert] = row and (row.origin, cells, decision)
        self.verdicts = {alert: verdict for alert, verdict in self.verdicts.items() if verdict}

    @precondition(lambda self: any(column["name"] == "code" for column in self.dataset.columns))
    @rule()
    def change_type(self):
        self.model.code_type = ColumnType.TEXT if self.model.code_type is ColumnType.NUMBER else ColumnType.NUMBER
        change_columns(self.lead, self.dataset, self.dataset.roles, {"code": self.model.code_type})
        self.settle()

    @rule()
    def change_row_id(self):
        self.model.has_row_id = not self.model.has_row_id
        roles = self.dataset.roles.with_role("id", Role.ROW_ID if self.model.has_row_id else Role.IGNORED)
        change_columns(self.lead, self.dataset, roles, {})
        self.settle()

        # Where two rows with verdicts become one, today's queue keeps one alert on it.
        became, standing = self.model.play()[2], set(self.dataset.alerts.decided().values_list("pk", flat=True))
        kept = [became[origin] for alert, (origin, _, _) in self.verdicts.items() if alert in standing]
        for alert in self.verdicts.keys() - standing:
            merged = became[self.verdicts.pop(alert)[0]]
            assert any(row is merged for row in kept)

    @rule(role=st.sampled_from([Role.ENTITY, Role.CATEGORY]))
    def change_role(self, role):
        change_columns(self.lead, self.dataset, self.dataset.roles.with_role("card", role), {})
        self.settle()

    @rule(decisions=st.lists(st.sampled_from(["confirm", "reject"]), min_size=1, max_size=3))
    def review(self, decisions):
        for decision in decisions:
            if alert := claim_next(self.lead, self.dataset):
                record_verdict(self.lead, alert, decision)
                self.verdicts[alert.pk] = ((alert.upload_id, alert.row), alert.cells, decision)
        self.settle()

    @rule()
    def compact(self):
        enqueue("compact", self.dataset)
        self.settle()

    @invariant()
    def agrees_with_the_model(self):
        rows, counts, became = self.model.play()
        stored = fetch_rows(self.dataset, read_rows(self.dataset, []).keys)
        assert in_order(((row.upload_id, row.row), plain(row.cells)) for row in stored.values()) == in_order(
            (row.origin, row.cells) for row in rows
        )
        assert count_rows(self.dataset) == len(rows)
        assert {column["name"] for column in self.dataset.columns} == {name for row in rows for name in row.cells}
        uploads = self.dataset.uploads.all()
        assert {each.pk: (each.new_rows, each.updated_rows, each.repeated_rows) for each in uploads} == counts

        feedback = gather_feedback(self.dataset)
        taught = {
            (stored[key].upload_id, stored[key].row): bool(is_confirmed)
            for key, is_confirmed in zip(feedback.keys, feedback.confirmed, strict=True)
        }
        assert taught == {
            became[origin].origin: decision == "confirm" for origin, _, decision in self.verdicts.values()
        }
        waiting = {alert.key: alert.cells for alert in self.dataset.alerts.waiting()}
        assert waiting == {key: row.cells for key, row in stored.items() if key not in feedback.keys}


@pytest.mark.parametrize(
    ("examples", "steps"), [(2, 8), pytest.param(12, 16, marks=pytest.mark.stress)], ids=["briefly", "at length"]
)
def test_the_store_agrees_with_a_plain_model(examples, steps, run_jobs, any_storage, monkeypatch):
    monkeypatch.setattr(segments, "SEGMENT_ROWS", 16)
    monkeypatch.setattr(segments, "GROUP_ROWS", 3)
    limits = settings(max_examples=examples, stateful_step_count=steps, phases=["generate"])
    run_state_machine_as_test(lambda: Feed(run_jobs), settings=limits)
