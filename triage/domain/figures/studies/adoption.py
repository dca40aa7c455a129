"""What a finished study advises, and putting one of its entrants in charge of the queue."""

from detection.evaluation.comparison.standings import LEARNER, Comparison, Setup
from detection.evaluation.gain import LEARNING, NOT_LEARNING
from detection.evaluation.hindsight import RANKING
from detection.tables.roles import Role
from detection.wording import counted
from triage.domain.core.errors import Conflict, NotFound
from triage.domain.core.permissions import Permission, require
from triage.domain.figures.reports.advice import Action, Advice
from triage.domain.figures.studies.findings import Findings, Replay, findings_of
from triage.domain.figures.threshold.calibrations import planned_capacity
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads.columns import change_columns
from triage.models import Dataset, Study, User

CLEARLY_MORE = 1.15
"""Two replays of one queue differ by nearly this much with the seed alone."""


def study_advice(dataset: Dataset, findings: Findings) -> Advice:
    if findings.comparison:
        return _comparison_advice(dataset, findings.comparison)
    if findings.replay:
        return _replay_advice(dataset, findings.replay)
    return Advice("Run a comparison to see whether another detector or column would rank better.", Action.COMPARE)


def setups_of(findings: Findings) -> dict[str, Setup]:
    """Of the entrants that the queue can run, by name."""
    if findings.comparison:
        return {each.name: each.setup for each in findings.comparison.standings if each.setup}
    return {LEARNING: Setup(learn=True), NOT_LEARNING: Setup(learn=False)} if findings.replay else {}


def adopt(user: User, study: Study, entrant: str) -> None:
    """Change the ranking and the roles to the entrant's. Doing so twice changes nothing more."""
    dataset, findings = study.dataset, findings_of(study)
    require(user, Permission.MANAGE, dataset)
    if not (findings and (setup := setups_of(findings).get(entrant))):
        raise NotFound("This study has no such entrant that the queue can run.")
    if setup.column and setup.role and dataset.roles.role_of(setup.column) is not setup.role:
        if dataset.roles.role_of(setup.column) in (Role.LABEL, Role.ROW_ID):
            raise Conflict(f'Column "{setup.column}" has since become the known label or the row id.')
        change_columns(user, dataset, dataset.roles.with_role(setup.column, setup.role), {})
    update_dataset(user, dataset, ranking=setup.applied_to(dataset.ranking))


def is_in_use(dataset: Dataset, setup: Setup) -> bool:
    has_role = setup.column is None or dataset.roles.role_of(setup.column) is setup.role
    return has_role and setup.applied_to(dataset.ranking) == dataset.ranking


def _comparison_advice(dataset: Dataset, comparison: Comparison) -> Advice:
    standings = {each.name: each for each in comparison.standings}
    winner = standings[comparison.chosen]
    usual = standings.get(LEARNER if dataset.ranking.learn else RANKING) or standings[RANKING]
    if winner.setup is None:
        return Advice("Run this comparison again to be able to use its winner.", Action.COMPARE)
    if is_in_use(dataset, winner.setup):
        text = f"Keep the ranking as it is: “{winner.name}” did best of all that the queue can run, and is in use."
        return Advice(text, Action.REVIEW)
    if winner is not usual and winner.average_precision.value <= usual.average_precision.value:
        return Advice(f"Keep the ranking as it is: “{winner.name}” lost its lead on the test part.", Action.REVIEW)
    verb = {None: f"Use “{winner.name}”", Role.IGNORED: f"Drop the column “{winner.setup.column}”"}
    text = verb.get(winner.setup.role, f"Rank by the column “{winner.setup.column}” too")
    return Advice(f"{text}: that did best of all that the queue can run.", Action.ADOPT, winner.name)


def _replay_advice(dataset: Dataset, replay: Replay) -> Advice:
    learning, plain = replay.queues[:2]
    used, other = (learning, plain) if dataset.ranking.learn else (plain, learning)
    if other.finds > CLEARLY_MORE * used.finds + 1:
        switch = "off" if dataset.ranking.learn else "on"
        text = f"Switch learning {switch}: that found {other.finds:,} in place of {used.finds:,}."
        return Advice(text, Action.ADOPT, other.name)
    if replay.capacity != planned_capacity(dataset):
        gain = f"{counted(used.finds, 'find')} in {counted(replay.days, 'day')}"
        text = f"Set the capacity to {replay.capacity:,} if {gain} would be worth it."
        return Advice(text, Action.SET_CAPACITY, replay.capacity)
    return Advice(f"Keep learning {'on' if dataset.ranking.learn else 'off'}, and go on reviewing.", Action.REVIEW)
