"""Past days of reviews on a feed whose truth is known, written straight to the database."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

import numpy as np
from scipy.special import expit

from detection.ranking.audit import audits_due, draw_audits
from detection.ranking.picks import Selection
from tests.support.factories import make_queue
from triage.domain.ranking.queues.pool_profiles import record_pool
from triage.models import Alert


@dataclass(frozen=True)
class Truth:
    rows: int
    incidents: int
    found: int


def make_history(dataset, analyst, *, days=4, rows_a_day=1000, base_rate=0.02, backlog=3, seed=0):
    """The days end with today. Each brings an upload, whose rows wait for `backlog` more days."""
    rng = np.random.default_rng(seed)
    real = rng.random(days * rows_a_day) < base_rate
    scores = expit(rng.normal(size=len(real)) + 2 * real - 2)
    arrival, reviewed = np.arange(len(real)) // rows_a_day, np.zeros(len(real), bool)
    uploads, audited = [], 0
    for day in range(days):
        queue = make_queue(dataset, dataset.today - timedelta(days - 1 - day))
        morning = datetime.combine(queue.date, time(), dataset.zone)
        counts = {"is_live": True, "rows": rows_a_day, "new_rows": rows_a_day}
        uploads.append(dataset.uploads.create(name=f"{queue.date}.csv", created_at=morning, **counts))
        pool = np.flatnonzero(~reviewed & (arrival <= day) & (arrival >= day - backlog))
        pool = pool[np.argsort(-scores[pool])]
        audits = audits_due(day * queue.size, audited, queue.size, dataset.audit_share)
        audited, ranked = audited + audits, queue.size - audits
        draw = draw_audits(scores[pool[ranked:]], audits, rng)
        picks = [(key, {"slot": "ranked", "place": place}) for place, key in enumerate(pool[:ranked], start=1)]
        for key, probability in zip(pool[ranked:][draw.positions], draw.probabilities, strict=True):
            picks.append((key, {"slot": "audit", "audit_probability": probability}))
        shared = {"dataset": dataset, "queue": queue, "served_at": morning, "decided_by": analyst, "cells": {}}
        Alert.objects.bulk_create(
            Alert(
                key=key,
                row=key,
                rank=rank,
                upload=uploads[arrival[key]],
                score=scores[key],
                source="learner",
                decision="confirm" if real[key] else "reject",
                **shared | fields,
            )
            for rank, (key, fields) in enumerate(picks, start=1)
        )
        reviewed[[key for key, _ in picks]] = True
        record_pool(queue, Selection((), pool, scores[pool]))
    return Truth(len(real), int(real.sum()), int(real[reviewed].sum()))
