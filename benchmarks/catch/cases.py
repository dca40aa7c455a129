"""Labelled histories, the conditions under which they are replayed, and what a replay's picks are worth."""

import json
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from detection.arrays import Keys
from detection.evaluation.ranges import number_runs
from detection.library.replaying import recording_of
from detection.library.rows import CallersRows
from detection.ranking.audit import DEFAULT_SHARE
from detection.ranking.replay import USUAL_BACKLOG, Recording, ReplayPlan
from detection.ranking.settings import RankBy, RankingSettings

MISSED_SHARE, WRONGLY_CONFIRMED_SHARE = 0.10, 0.05


class Condition(StrEnum):
    CLEAN = "clean"
    DEFAULTS = "defaults"
    """No role is named, rows wait in the backlog, and some slots are audits."""
    MISTAKES = "mistakes"
    """The analyst errs in both directions."""
    MONEY = "money"
    """Ranked by value, and counted in money."""
    ACTORS = "actors"
    """The actor is followed, and all of its incidents are one find."""
    SCORE = "score"
    """With an outside score on which incidents lead by two standard deviations."""
    USELESS_SCORE = "useless-score"


SCORE_LEADS = {Condition.SCORE: 2, Condition.USELESS_SCORE: 0}


@dataclass(frozen=True)
class Case:
    """A Parquet file with a `label` of 0 or 1, a review `day` from 0, and perhaps an `incident` that rows share."""

    file: Path
    kind: str
    days: int
    capacity: int
    time: str | None = None
    entities: tuple[str, ...] = ()
    amount: str | None = None
    actor: str | None = None
    is_held_out: bool = False
    condition: Condition = Condition.CLEAN

    @property
    def name(self) -> str:
        return self.file.stem

    @property
    def fits_condition(self) -> bool:
        match self.condition:
            case Condition.CLEAN:
                return True
            case Condition.MONEY:
                return self.amount is not None
            case Condition.ACTORS:
                return self.actor is not None
            case _:
                return self.kind == "events"

    @property
    def plan(self) -> ReplayPlan:
        if self.condition is Condition.DEFAULTS:
            return ReplayPlan(self.capacity, self.days, USUAL_BACKLOG, DEFAULT_SHARE)
        return ReplayPlan(self.capacity, self.days, 0 if self.time else None, 0)

    def settings(self, seed: int) -> RankingSettings:
        rank_by = RankBy.VALUE if self.condition is Condition.MONEY else RankBy.CHANCE
        return RankingSettings(seed, rank_by=rank_by, follow=self.actor if self.condition is Condition.ACTORS else None)

    def recording(self) -> Recording:
        """Read as `triage replay` reads it, from a copy that holds only what a ranker may see."""
        shown = self._rows.drop(columns=["incident", "day"], errors="ignore")
        if self.time:
            shown["day"] = self._rows["day"] + 1
        if self.condition is Condition.MISTAKES:
            error_rates = np.where(shown["label"], MISSED_SHARE, WRONGLY_CONFIRMED_SHARE)
            shown["label"] ^= np.random.default_rng(1).random(len(shown)) < error_rates
        roles = {"time": self.time, "entities": self.entities, "amount": self.amount, "series": self.kind == "series"}
        score = None
        if self.condition in SCORE_LEADS:
            score = np.random.default_rng(2).normal(size=len(shown)) + SCORE_LEADS[self.condition] * shown["label"]
        rows = CallersRows.read(shown, "label", score, **({} if self.condition is Condition.DEFAULTS else roles))
        return recording_of(rows, "day" if self.time else None)

    def catch(self, picked: Keys) -> float:
        """What these rows hold, as a share of what a ranker that knew every label would find in as many slots."""
        if self.condition is Condition.MONEY:
            losses = self._rows[self.amount].abs().fillna(0) * self._rows["label"]
            slots = self.capacity if self.time else self.capacity * self.days
            return losses.iloc[picked].sum() / losses.groupby(self._rows["day"]).nlargest(slots).sum()
        return self._incidents.reindex(picked).nunique() / self._findable

    @cached_property
    def _rows(self) -> pd.DataFrame:
        return pd.read_parquet(self.file)

    @cached_property
    def _incidents(self) -> pd.Series:
        """For each labelled row, something that the rows of its incident share."""
        rows = self._rows
        if self.condition is Condition.ACTORS:
            names = rows[self.actor].astype("str").fillna("")
        elif "incident" in rows:
            names = rows["incident"]
        elif self.kind == "series":
            series = rows.groupby(list(self.entities) or np.zeros(len(rows))).ngroup().sort_values(kind="stable")
            names = pd.Series(number_runs(rows["label"][series.index].to_numpy(bool), series.to_numpy()), series.index)
        else:
            names = rows.index.to_series()
        return names[rows["label"] == 1]

    @cached_property
    def _findable(self) -> int:
        """Each day's slots go to the open incidents that will close soonest."""
        days = self._rows["day"][self._incidents.index].groupby(self._incidents)
        backlog = self.plan.backlog if self.time else self.days
        unfound = pd.DataFrame({"opens": days.min(), "closes": days.max() + backlog}).sort_values("closes")
        for day in range(self.days):
            is_open = (unfound["opens"] <= day) & (unfound["closes"] >= day)
            unfound = unfound.drop(unfound.index[is_open][: self.capacity])
        return days.ngroups - len(unfound)


def load_cases(folder: Path, condition: Condition) -> list[Case]:
    """Those of `cases.json` that fit the condition. Of each kind, every third by name is held out."""
    described = json.loads((folder / "cases.json").read_text())
    cases: list[Case] = []
    for name in sorted(described, key=str.lower):
        given = {field.name: described[name][field.name] for field in fields(Case) if field.name in described[name]}
        given["entities"] = tuple(given.get("entities", ()))
        earlier = sum(case.kind == given["kind"] for case in cases)
        cases.append(Case(folder / f"{name}.parquet", **given, is_held_out=earlier % 3 == 2, condition=condition))
    return [case for case in cases if case.fits_condition]
