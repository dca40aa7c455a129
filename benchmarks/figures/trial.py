"""Work a labelled history through the app with its labels hidden, and hold each estimate against the truth."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import timedelta
from io import BytesIO

import numpy as np
import pandas as pd
import time_machine
from django.core.files.base import ContentFile
from django.utils import timezone

from detection.evaluation.gain import incident_numbers
from detection.evaluation.intervals import Range
from detection.ranking.replay import Recording
from detection.ranking.settings import RankingSettings
from detection.tables.outcomes import Outcome
from triage.domain.core.jobs import runs
from triage.domain.desk.deciding.verdicts import record_verdicts
from triage.domain.figures.reports.report import Report
from triage.domain.figures.threshold.recalibration import request_recalibration
from triage.domain.intake.datasets.choices import confirm_roles
from triage.domain.intake.datasets.settings import create_dataset
from triage.domain.intake.outcomes.imports import import_outcomes
from triage.domain.intake.outcomes.known import decided_keys
from triage.domain.intake.uploads.receiving import add_upload
from triage.domain.ranking.queues.today import request_rerank
from triage.domain.store.storage.rows import KEYS_AN_UPLOAD
from triage.models import Upload, User
from triage.models.jobs import Lane

ID = "row id"
NEVER_TOO_OLD = 30_000


@dataclass(frozen=True)
class Judged:
    figure: str
    estimate: Range
    truth: float

    @property
    def holds(self) -> bool:
        return self.estimate.low - 1e-9 <= self.truth <= self.estimate.high + 1e-9


class Trial:
    """One dataset. Rows stay eligible, each day's verdicts come together, and an alert is as real as its own row."""

    def __init__(self, lead: User, recording: Recording, capacity: int, days: int, settings: RankingSettings) -> None:
        self._lead, self._recording, self._days = lead, recording, days
        roles = recording.roles(len(recording.values))
        self._rows = recording.values.select(roles.ranked_columns).to_pandas()
        self._rows[ID] = [f"r{position}" for position in self._rows.index]
        self._real = recording.outcomes == Outcome.INCIDENT
        self._positions = pd.Series([], dtype=int)
        """Of each stored row in the recording, by key."""
        self.dataset = create_dataset(lead, name="Trial", capacity=capacity, eligible_days=NEVER_TOO_OLD)
        self.dataset.roles, self.dataset.ranking = replace(roles, label=None, row_id=ID), settings
        confirm_roles(self.dataset)
        self.dataset.save()
        self.uploads_with_a_notice: list[bool] = []
        self.warned_of_chance: list[bool] = []
        self.changes_noticed: dict[str, bool] = {}

    def run(self) -> list[Judged]:
        judged: list[Judged] = []
        with time_machine.travel(timezone.now()) as clock:
            for day in range(1, self._days + 1):
                clock.shift(timedelta(days=1))
                self._begin(day)
                self._review()
                judged += self._misses()
                self.warned_of_chance.append(Report(self.dataset).is_like_chance)
            if not self._counts_ranges:
                judged += self._with_half_the_outcomes()
            self._break_the_feed()
        return judged

    @property
    def _counts_ranges(self) -> bool:
        return bool(self.dataset.roles.series or self.dataset.ranking.group_by)

    def _begin(self, day: int) -> None:
        positions = self._recording.positions[self._recording.days == day]
        if len(positions):
            upload = self._send(self._rows.iloc[positions])
            keys = upload.pk * KEYS_AN_UPLOAD + np.arange(1, len(positions) + 1)
            if len(self._positions):
                self.uploads_with_a_notice.append(upload.drift_notices.exists())
            self._positions = pd.concat([self._positions, pd.Series(positions, keys)])
        else:
            request_rerank(self.dataset)
        request_recalibration(self._lead, self.dataset)
        self._work()

    def _review(self) -> None:
        alerts = dict(self.dataset.alerts.waiting().filter(queue__date=self.dataset.today).values_list("pk", "key"))
        for decision, is_real in (("confirm", True), ("reject", False)):
            chosen = [pk for pk, key in alerts.items() if self._real[self._positions[key]] == is_real]
            record_verdicts(self._lead, self.dataset, chosen, decision)
        self.dataset.jobs.unfinished().delete()  # No slot is left to rank again.

    def _misses(self, known: str = "") -> Iterator[Judged]:
        misses = Report(self.dataset).misses
        incidents = pd.Series(self._incidents()[self._positions], self._positions.index)
        incidents = incidents[incidents >= 0]
        missed = incidents.nunique() - incidents[incidents.index.isin(decided_keys(self.dataset))].nunique()
        if misses.is_bounded:
            yield Judged(f"bound on misses{known}", misses.missed, missed)

    def _incidents(self) -> np.ndarray:
        """Each row's incident, or -1. A labelled run of a series is one, and so is an entity's day in a group."""
        roles, entity = self.dataset.roles, self.dataset.ranking.group_by
        if not entity:
            return incident_numbers(self._recording)
        by = [self._rows[entity], *([self._rows[roles.time].dt.date] if roles.time else [])]
        return np.where(self._real, self._rows.groupby(by, dropna=False).ngroup(), -1)

    def _with_half_the_outcomes(self) -> Iterator[Judged]:
        outcomes = pd.DataFrame({ID: self._rows[ID], "incident": self._real}).iloc[self._positions]
        half = outcomes.sample(frac=0.5, random_state=0).to_csv(index=False)
        import_outcomes(self._lead, self.dataset, ContentFile(half.encode(), "outcomes.csv"))
        self._work()
        yield from self._misses(", half the outcomes known")

    def _break_the_feed(self) -> None:
        """Send the last day's rows again under new ids, with one fault in each of some columns."""
        roles, arrived = self.dataset.roles, self._positions
        rows = self._rows.iloc[arrived[arrived.index // KEYS_AN_UPLOAD == arrived.index.max() // KEYS_AN_UPLOAD]]
        rows, broken = rows.assign(**{ID: rows[ID] + " again"}), {}
        for name in roles.numbers[:1]:
            rows[name], broken["changed unit"] = rows[name] * 100, name
        for name in (*roles.categories, *roles.entities)[:1]:
            rows[name] = rows[name].astype(str).where(np.arange(len(rows)) % 4 == 0, "999999")
            broken["new dominant category"] = name
        for name in (*roles.numbers[1:], *roles.entities[1:])[:1]:
            rows[name], broken["column gone blank"] = rows[name].where(np.zeros(len(rows), bool)), name
        noticed = set(self._send(rows).drift_notices.values_list("column", flat=True))
        self.changes_noticed = {change: name in noticed for change, name in broken.items()}

    def _send(self, rows: pd.DataFrame) -> Upload:
        file = BytesIO()
        rows.to_parquet(file, index=False)
        upload = add_upload(self._lead, self.dataset, ContentFile(file.getvalue(), "rows.parquet"))
        self._work()
        return upload

    def _work(self) -> None:
        while job := runs.claim_next(Lane.QUICK, "trial") or runs.claim_next(Lane.LONG, "trial"):
            runs.run(job)
        if failed := self.dataset.jobs.exclude(error="").first():
            raise RuntimeError(f"{failed}: {failed.error}")
        self.dataset.refresh_from_db()
