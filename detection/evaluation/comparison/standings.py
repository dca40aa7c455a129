"""Comparing detectors, columns and supervised learners: fit on training, tune on validation, report on test."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import lru_cache, partial

import numpy as np

from detection.arrays import Scores
from detection.detectors.base import NotApplicable
from detection.detectors.registry import DETECTORS, check_parameters
from detection.evaluation.comparison.entrants import Supervision, detector_scores, parameter_choices, ranking_scores
from detection.evaluation.comparison.imbalance import Remedy
from detection.evaluation.comparison.trial import Trial, TrialPlan
from detection.evaluation.curves import kth_score
from detection.evaluation.hindsight import RANKING
from detection.evaluation.intervals import Estimate, proportion
from detection.evaluation.leaks import find_leaks
from detection.evaluation.scorecard import Scorecard
from detection.ranking.settings import RankingSettings
from detection.tables.roles import Role, Roles

LEARNER = "Triage's learner"


class Group(StrEnum):
    DETECTORS = "detectors"
    RANKING = "ranking"
    SUPERVISED = "supervised"


@dataclass(frozen=True)
class Setup:
    """What to change so that the queue runs an entrant. None leaves a setting as it is."""

    learn: bool | None = None
    detectors: dict[str, dict[str, float]] | None = None
    column: str | None = None
    role: Role | None = None
    other_roles: dict[str, Role] = field(default_factory=dict)
    """Of the other columns that the comparison tried or left out, as this entrant had them."""

    def roles_from(self, roles: Roles) -> Roles:
        own = {self.column: self.role} if self.column and self.role else {}
        for column, role in (self.other_roles | own).items():
            roles = roles.with_role(column, role)
        return roles

    def applied_to(self, settings: RankingSettings) -> RankingSettings:
        if self.detectors is not None:
            settings = replace(settings, detectors=self.detectors, outside_score_only=False)
        return settings if self.learn is None else replace(settings, learn=self.learn)


@dataclass(frozen=True)
class Standing:
    name: str
    group: Group
    parameters: dict[str, float]
    """Those that did best on validation."""
    validation_average_precision: float
    average_precision: Estimate
    """On the reported part. The interval is rough: it treats the figure as a share of that part's incidents."""
    scorecard: Scorecard
    setup: Setup | None = None
    """None for a model that is there for reference, and that the queue cannot run."""


@dataclass(frozen=True)
class Comparison:
    plan: TrialPlan
    standings: tuple[Standing, ...]
    """By average precision on the reported part, best first."""
    chosen: str
    """The best on validation that the queue can run. The best on test is flattered by having been picked there."""
    stepped_aside: dict[str, str]


@dataclass(frozen=True)
class _Entrant:
    name: str
    group: Group
    score: Callable[..., Scores]
    setup: Setup | None = None
    choices: tuple[dict[str, float], ...] = ({},)
    """The keyword arguments of `score` to try on validation."""


def compare(
    trial: Trial,
    settings: RankingSettings,
    *,
    detectors: Collection[str] = tuple(DETECTORS),
    variants: Mapping[str, Roles] | None = None,
    supervised: bool = True,
    changed: Collection[str] = (),
    progress: Callable[[float], None] = lambda _: None,
) -> Comparison:
    """Judge the ranking beside these detectors, beside itself under other roles, and beside the supervised entrants.

    No entrant reads a column that gives the outcomes away. `changed` are the columns that were updated after arrival.
    """
    settings = Setup(learn=True, detectors={}).applied_to(replace(settings, seed=trial.plan.seed))
    leaks = {leak.column: f"{leak} It is kept from every entrant." for leak in find_leaks(trial.data, changed)}
    tried = {name: _column_changed(trial.data.roles, roles) for name, roles in (variants or {}).items()}
    clean = [name for name in trial.data.rows.columns if name not in leaks]
    variants = {name: roles.only(clean) for name, roles in (variants or {}).items() if tried[name] not in leaks}
    trial = replace(trial, data=replace(trial.data, roles=trial.data.roles.only(clean)))
    usual_roles = {name: trial.data.roles.role_of(name) for name in (*filter(None, tried.values()), *leaks)}
    # An entrant that uses no labels switches learning off only by having beaten the learner.
    unlearned = Setup(learn=False if supervised else None, detectors={}, other_roles=usual_roles)
    entrants = [
        *_rankings(trial, settings, variants, supervised, unlearned),
        *_detectors(trial, detectors, unlearned),
    ]
    standings, stepped_aside = [], leaks
    for done, entrant in enumerate(entrants, 1):
        try:
            standings.append(_standing(trial, entrant))
        except NotApplicable as reason:
            stepped_aside[entrant.name] = str(reason)
        progress(done / len(entrants))
    if LEARNER in stepped_aside:
        standings = [replace(each, setup=each.setup and replace(each.setup, learn=None)) for each in standings]
    contenders = [standing for standing in standings if standing.setup]
    return Comparison(
        plan=trial.plan,
        standings=tuple(sorted(standings, key=lambda standing: -standing.average_precision.value)),
        chosen=max(contenders, key=lambda standing: standing.validation_average_precision).name,
        stepped_aside=stepped_aside,
    )


def _rankings(
    trial: Trial, settings: RankingSettings, variants: Mapping[str, Roles], supervised: bool, unlearned: Setup
) -> Iterator[_Entrant]:
    supervision = lru_cache(maxsize=1)(lambda roles: Supervision.prepare(trial, roles, settings))

    def learner_scores(roles: Roles) -> Scores:
        return supervision(roles).learner_scores()

    def remedy_scores(remedy: Remedy) -> Scores:
        return supervision(trial.data.roles).remedy_scores(remedy)

    if supervised:
        for remedy in Remedy:
            yield _Entrant(f"Boosted trees, {remedy}", Group.SUPERVISED, partial(remedy_scores, remedy))
    for change, roles in {"": trial.data.roles, **{f", {name}": roles for name, roles in variants.items()}}.items():
        column = _column_changed(trial.data.roles, roles)
        setup = replace(unlearned, column=column, role=roles.role_of(column) if column else None)
        if supervised:
            yield _Entrant(
                LEARNER + change, Group.SUPERVISED, partial(learner_scores, roles), replace(setup, learn=True)
            )
        yield _Entrant(RANKING + change, Group.RANKING, partial(ranking_scores, trial, roles, settings), setup)


def _column_changed(usual: Roles, variant: Roles) -> str | None:
    return next(iter({*usual.ranked_columns} ^ {*variant.ranked_columns}), None)


def _detectors(trial: Trial, names: Collection[str], unlearned: Setup) -> Iterator[_Entrant]:
    for name in dict.fromkeys(names):
        check_parameters(name, {})
        detector = DETECTORS[name]
        score = partial(detector_scores, trial, detector.name)
        setup = replace(unlearned, detectors={detector.name: {}})
        yield _Entrant(detector.title, Group.DETECTORS, score, setup, tuple(parameter_choices(detector)))


def _standing(trial: Trial, entrant: _Entrant) -> Standing:
    plan, split = trial.plan, trial.split
    validation, reported = trial.data.take(split.validation), trial.data.take(split.reported)
    tried = []
    for parameters in entrant.choices:
        # A row that an entrant cannot score goes last, so that all entrants are judged on the same rows.
        scores = np.nan_to_num(entrant.score(**parameters), nan=-np.inf)
        tried.append((validation.judge(scores[split.validation], [plan.k]).average_precision or 0, parameters, scores))
    tuned, parameters, scores = max(tried, key=lambda attempt: attempt[0])
    flagged = max(round(plan.assumed_rate * plan.validation_rows), 1)
    threshold = kth_score(scores[split.validation & trial.data.known], flagged)
    card = reported.judge(scores[split.reported], [plan.k], threshold=threshold)
    incidents = reported.count_incidents()
    estimate = proportion((card.average_precision or 0) * incidents, incidents)
    assert estimate, "a split always has incidents to report on"
    setup = entrant.setup
    if setup and setup.detectors:
        setup = replace(setup, detectors=dict.fromkeys(setup.detectors, parameters))
    return Standing(entrant.name, entrant.group, parameters, tuned, estimate, card, setup)
