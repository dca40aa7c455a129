"""What verdicts and outcomes say about the scores that were served."""

from datetime import date

import numpy as np
import pandas as pd

from detection.evaluation.calibration import Evidence, Source
from detection.evaluation.pool import ScoreProfile
from detection.evaluation.threshold import Ranking
from triage.domain.ranking.queues.pool_profiles import RANKED_ROWS, ranked_places, recent_profiles
from triage.models import AlertSlot, Dataset, Decision

EVIDENCE_VERDICTS, EVIDENCE_DAYS = 5000, 90
"""The newest verdicts and pools that are read. Older ones would weigh next to nothing."""
KNOWN_SHARE = 0.9
"""Of a day's best rows. With fewer known, the outcomes may be just the incidents, which would flatter every score."""
SOURCES = {AlertSlot.RANKED: Source.RANKED, AlertSlot.EXPLORING: Source.EXPLORING, AlertSlot.AUDIT: Source.AUDIT}
"""A rule chose a watchlist's rows, so their verdicts say nothing about what a score means."""
FIELDS = ["key", "score", "place", "slot", "decision", "queue", "covers"]


def ranking_of(dataset: Dataset, outcomes: pd.Series, capacity: int) -> Ranking | None:
    """None until a queue has been ranked."""
    if not (pools := recent_profiles(dataset, dataset.today, EVIDENCE_DAYS)):
        return None
    verdicts = scored_verdicts(dataset, outcomes)
    entries = pd.concat([_with_depths(verdicts, pools), *_outcomes_in_rankings(dataset, outcomes, verdicts, pools)])
    evidence = Evidence(
        scores=entries["score"].to_numpy(float),
        depths=entries["place"].to_numpy(float),
        real=entries["real"].to_numpy(bool),
        sources=entries["source"].to_numpy(np.int64),
        days=np.array([day.toordinal() for day in entries["date"]], np.int64),
    )
    return Ranking(pools[max(pools)], evidence, max(pools).toordinal(), capacity)


def scored_verdicts(dataset: Dataset, outcomes: pd.Series, *more: str, most: int = EVIDENCE_VERDICTS) -> pd.DataFrame:
    """The newest decided alerts, each `real` or not by its row's outcome if it has one, else by its verdict."""
    dates = dict(dataset.queues.values_list("pk", "date"))
    records = dataset.alerts.measured().decided().filter(slot__in=SOURCES).order_by("-pk")[:most]
    alerts = pd.DataFrame(list(records.values_list(*FIELDS, *more)), columns=[*FIELDS, *more])
    alerts["date"] = alerts["queue"].map(dates).astype(object)
    outcome = alerts["key"].map(outcomes.astype(float))
    # A normal row does not clear the rest of its episode or group.
    overrules = (outcome == 1) | ((outcome == 0) & alerts["covers"].isna())
    real = np.where(overrules, outcome == 1, alerts["decision"] == Decision.CONFIRM)
    return alerts.assign(real=real, source=alerts["slot"].map(SOURCES)).astype({"score": float, "place": float})


def _with_depths(verdicts: pd.DataFrame, pools: dict[date, ScoreProfile]) -> pd.DataFrame:
    """An audit has no place in its queue, so it takes that of its score in the day's pool."""
    depths = verdicts["place"].copy()
    for day, audits in verdicts[depths.isna()].groupby("date"):
        depths[audits.index] = np.maximum(pools.get(day, pools[min(pools)]).above(audits["score"]), 1)
    return verdicts.assign(place=depths)[["score", "place", "real", "source", "date"]]


def _outcomes_in_rankings(
    dataset: Dataset, outcomes: pd.Series, verdicts: pd.DataFrame, pools: dict[date, ScoreProfile]
) -> list[pd.DataFrame]:
    """The rows that a day's queue did not reach, of each day whose best rows are nearly all known by now."""
    if outcomes.empty:
        return []
    # Rows that a later day reviewed count too, or the best of the incidents would be left out.
    known = outcomes.combine_first(verdicts.drop_duplicates("key").set_index("key")["real"])
    ranked = ranked_places(dataset, min(pools), max(pools), known.index.to_numpy(np.int64))
    days = []
    for day, rows in ranked.groupby("date"):
        pool = pools[day]
        if pool.size and len(rows) >= KNOWN_SHARE * min(pool.size, RANKED_ROWS):
            rows = rows[~rows["key"].isin(verdicts["key"][verdicts["date"] == day])]
            real = known[rows["key"]].to_numpy(bool)
            days.append(rows.assign(score=pool.score_at(rows["place"]), real=real, source=Source.OUTCOME))
    return days
