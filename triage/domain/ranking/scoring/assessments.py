"""Keeping a dataset's rows assessed. Only a job of the sequence "rows" assesses, and never a request."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from uuid import uuid4

from django.db.models import Max, Sum

from detection.arrays import Keys, among
from detection.history.assessor import Assessor, Span
from detection.history.periods import periods_of
from detection.ranking.assessment import Assessment
from triage.domain.core.jobs.lifecycle import enqueue, lane_for
from triage.domain.core.jobs.turns import are_rows_waiting
from triage.domain.core.locks import locked
from triage.domain.ranking.scoring.eligibility import (
    ELIGIBILITY,
    Eligibility,
    eligibility_now,
    keys_in,
    marked_uploads,
)
from triage.domain.ranking.scoring.erased_rows import erased_columns, with_erased_blanks_ordinary
from triage.domain.ranking.scoring.feedback import gather_feedback, remembered_keys
from triage.domain.ranking.scoring.ledger_hits import store_hits
from triage.domain.ranking.scoring.recipes import digest_of, recipe_of
from triage.domain.ranking.scoring.stored_history import StoredHistory
from triage.domain.store.derived_columns import restate_alerts
from triage.domain.store.storage.files import CACHE, delete_files, delete_on_commit, store_written
from triage.domain.store.storage.filters import between
from triage.domain.store.storage.rows import count_rows
from triage.domain.store.storage.segments import KEY, KEYS_AN_UPLOAD, ORIGIN
from triage.models import Dataset, Scoring
from triage.models.jobs import Lane

OnProgress = Callable[[float], None]
BYTES_A_CELL = 8
MERGED_ARRIVALS = 16_000
"""Small uploads are assessed again together, up to so many rows, so that a day of them leaves few blocks."""
CHECKED_A_NEW_ROW, ALWAYS_CHECKED = 10, 30_000
"""A ledger's checks read all its rows. Where that is far more than arrived, they wait until someone opens them."""


@dataclass(frozen=True)
class Block:
    """A span of dates, or else the arrivals since an upload, which stand in until the next rebuild."""

    paths: list[str]
    rows: int
    notes: dict[str, str]
    digest: str = ""
    since_upload: int | None = None


def valid_scoring(dataset: Dataset) -> Scoring | None:
    """None if it was made under other settings. Rows may have arrived since."""
    scoring = Scoring.objects.filter(dataset=dataset).select_related("dataset").first()
    return scoring if scoring and scoring.basis == _basis(scoring.dataset) else None


def current_scoring(dataset: Dataset) -> Scoring | None:
    """None while the rows or the settings are ahead of it."""
    scoring = valid_scoring(dataset)
    return scoring if scoring and scoring.rows_version == scoring.dataset.rows_version else None


def is_assessed(dataset: Dataset) -> bool:
    return bool(current_scoring(dataset)) or not dataset.segments.exists()


def is_rebuild_due(dataset: Dataset) -> bool:
    return Scoring.objects.filter(dataset=dataset).exclude(rebuilt_on=dataset.today).exists()


def request_reassessment(dataset: Dataset) -> None:
    enqueue("reassess", dataset, lane=lane_for_rows(dataset))


def needs_long_assessment(dataset: Dataset) -> bool:
    """Whether all rows must be assessed again, and are too many for the quick lane."""
    return not valid_scoring(dataset) and lane_for_rows(dataset) == Lane.LONG


def lane_for_rows(dataset: Dataset, rows: int | None = None) -> Lane:
    """For work on so many of the dataset's rows, or on all."""
    return lane_for((count_rows(dataset) if rows is None else rows) * len(dataset.columns) * BYTES_A_CELL)


def outdate_scoring(dataset: Dataset) -> None:
    """For when rows have gone or changed in place. Blocks that this did not touch will be used again."""
    Scoring.objects.filter(dataset=dataset).update(basis="")


def detector_notes(dataset: Dataset) -> dict[str, str]:
    """Why detectors stepped aside on the newest rows."""
    scoring = current_scoring(dataset)
    return scoring.blocks[-1]["notes"] if scoring and scoring.blocks else {}


def assess_dataset(dataset: Dataset, progress: OnProgress = lambda fraction: None, *, rebuild: bool = False) -> None:
    """Assess what has arrived. A rebuild also cuts all rows afresh by event time, as a change of settings does."""
    dataset = Dataset.objects.get(pk=dataset.pk)
    if not dataset.segments.exists():
        Scoring.objects.filter(dataset=dataset).delete()
        return
    before, basis = Scoring.objects.filter(dataset=dataset).first(), _basis(dataset)
    valid = before if before and before.basis == basis else None
    is_current = valid is not None and valid.rows_version == dataset.rows_version
    if valid and is_current and not rebuild and (valid.ledger_hits or not dataset.roles.is_ledger):
        return
    if not valid:
        restate_alerts(Dataset.objects.get(pk=dataset.pk))
    uploads = dataset.uploads.live()
    is_first_file = before is None and not uploads[1:].exists()
    scoring = Scoring(dataset=dataset, basis=basis, rows_version=dataset.rows_version, rebuilt_on=dataset.today)
    scoring.last_upload = uploads.aggregate(last=Max("pk", default=0))["last"]

    with _working(dataset, valid, progress) as work:
        if rebuild or work.assessor.is_small or not (valid or is_first_file):
            blocks = list(work.span_blocks(work.assessor.spans(), before))
        elif valid:
            blocks = work.with_arrivals([Block(**block) for block in valid.blocks], valid.last_upload + 1)
            scoring.rebuilt_on, scoring.prepared_blocks = valid.rebuilt_on, valid.prepared_blocks
        else:
            blocks = work.with_arrivals([], 0)
        scoring.blocks = [asdict(block) for block in blocks]
        scoring.eligibility = ELIGIBILITY.dump_python(work.eligibility, mode="json")
        if dataset.roles.is_ledger and (is_current or not valid or _is_worth_checking(dataset, valid)):
            scoring.ledger_hits = store_hits(dataset)
            work.written.append(scoring.ledger_hits)
        _save(scoring)


def prepare_rebuild(dataset: Dataset, progress: OnProgress) -> bool:
    """Assess the spans that have changed, but for the newest. False if it stopped early, to let waiting rows in."""
    scoring = valid_scoring(dataset)
    if scoring is None:
        return True
    with _working(dataset, scoring, progress) as work:
        spans = work.assessor.spans()
        for block in work.span_blocks(spans[:-1], scoring):
            if work.written:
                scoring.prepared_blocks.append(asdict(block))
                scoring.save(update_fields=["prepared_blocks"])
                work.written.clear()
                # Late rows can undo the work at every pause, so there are only so many.
                if len(scoring.prepared_blocks) < len(spans) and are_rows_waiting(dataset):
                    return False
    return True


@contextmanager
def _working(dataset: Dataset, valid: Scoring | None, progress: OnProgress) -> Iterator["_Work"]:
    """If the block fails, the files that it has written are deleted."""
    work = _Work(dataset, eligibility_now(dataset, valid), progress)
    try:
        yield work
    except BaseException:
        delete_files(work.written)
        raise


class _Work:
    def __init__(self, dataset: Dataset, eligibility: Eligibility, progress: OnProgress) -> None:
        self._dataset, self._progress, self._history = dataset, progress, StoredHistory(dataset)
        self.eligibility, self._first_period = eligibility, eligibility.first_period(dataset)
        feedback = gather_feedback(dataset)
        self._remembered, self._erased = remembered_keys(feedback), erased_columns(dataset)
        normal = self._history.known_normal(keys_in(eligibility.normal))
        self.assessor = Assessor(self._history, dataset.ranking, feedback.keys[feedback.confirmed], normal)
        self.written: list[str] = []

    def span_blocks(self, spans: list[Span], before: Scoring | None) -> Iterator[Block]:
        """One for each span. Of rows that are history, it keeps those with an outcome, which still teach."""
        earlier = [*before.blocks, *before.prepared_blocks] if before else []
        made, recipe = {block["digest"]: Block(**block) for block in earlier}, recipe_of(self._dataset)
        remembered = self._history.periods_at(self._remembered)
        for done, span in enumerate(spans):
            start = min(max(self._first_period, span.first), span.last + 1)
            older = remembered.index[remembered.between(span.first, start - 1)].to_numpy()
            if start <= span.last or len(older):
                self._progress(done / len(spans))
                digest = digest_of(recipe, span.digest, start, older.tobytes())
                yield made.get(digest) or self._store(self._trimmed(span, start, older), digest=digest)

    def with_arrivals(self, before: list[Block], since: int) -> list[Block]:
        dataset, blocks = self._dataset, list(before)
        rows = _rows_since(dataset, since)
        while blocks and blocks[-1].since_upload and blocks[-1].rows <= min(rows, MERGED_ARRIVALS - rows):
            merged = blocks.pop()
            since, rows = merged.since_upload or since, rows + merged.rows

        updates = dataset.uploads.live().filter(pk__gte=since).values_list("updated_columns", flat=True)
        ranked = dataset.added.own_columns(dataset.roles.ranked_columns)
        is_corrected = any(name in updated for updated in updates for name in ranked)
        arrivals = self._history.read(between(ORIGIN if is_corrected else KEY, since * KEYS_AN_UPLOAD, None))
        if time := dataset.roles.time:
            keys = arrivals.index.to_numpy()
            is_needed = (periods_of(arrivals[time]) >= self._first_period) | among(keys, self._remembered)
            is_needed |= keys < since * KEYS_AN_UPLOAD
            arrivals = arrivals if is_needed.all() else arrivals[is_needed]
        if not len(arrivals):
            return blocks
        return [*blocks, self._store(self.assessor.assess_arrivals(arrivals), len(arrivals), since_upload=since)]

    def _trimmed(self, span: Span, start: int, older: Keys) -> Iterable[Assessment]:
        for block in self.assessor.assess_span(span):
            if start > span.first:
                is_recent = periods_of(block.rows[block.roles.time]) >= start
                block = block.take(block.keys[is_recent | among(block.keys, older)])
            yield block

    def _store(
        self, parts: Iterable[Assessment], expected: int = 0, digest: str = "", since_upload: int | None = None
    ) -> Block:
        paths, rows, notes = [], 0, {}
        for part in (part for part in parts if len(part.rows)):
            save = with_erased_blanks_ordinary(part, self._erased).save
            paths.append(store_written(f"datasets/{self._dataset.pk}/{CACHE}/{uuid4().hex}.arrow", save))
            self.written.append(paths[-1])
            rows, notes = rows + len(part.rows), part.notes
            if expected:
                self._progress(rows / expected)
        return Block(paths, rows, notes, digest, since_upload)


def _is_worth_checking(dataset: Dataset, before: Scoring) -> bool:
    return count_rows(dataset) <= max(ALWAYS_CHECKED, CHECKED_A_NEW_ROW * _rows_since(dataset, before.last_upload + 1))


def _rows_since(dataset: Dataset, upload_id: int) -> int:
    return dataset.uploads.live().filter(pk__gte=upload_id).aggregate(rows=Sum("stored_rows", default=0))["rows"]


def _basis(dataset: Dataset) -> str:
    window = (dataset.eligible_days, dataset.normal_from, dataset.normal_until)
    return digest_of(recipe_of(dataset), window, marked_uploads(dataset))


def _save(scoring: Scoring) -> None:
    with locked(scoring.dataset):
        if before := Scoring.objects.filter(dataset=scoring.dataset).first():
            scoring.pk, scoring.shortlist = before.pk, before.shortlist
            scoring.is_shortlist_stale = before.is_shortlist_stale
            delete_on_commit(set(before.files).difference(scoring.files))
        scoring.save()
