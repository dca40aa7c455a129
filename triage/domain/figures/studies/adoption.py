"""What a finished study advises, and putting one of its entrants in charge of the queue."""

from detection.evaluation.comparison.standings import LEARNER, Comparison, Setup
from detection.evaluation.gain import LEARNING, NOT_LEARNING
from detection.evaluation.hindsight import RANKING
from detection.evaluation.planner import Economics
from detection.tables.roles import Role
from detection.wording import counted
from triage.domain.core.errors import Conflict, NotFound
from triage.domain.core.permissions import Permission, require
from triage.domain.figures.reports.advice import Action, Advice
from triage.domain.figures.studies.findings import Findings, Replay, findings_of
from triage.domain.figures.threshold.calibrations import planned_capacity, policy_of
from triage.domain.intake.datasets.settings import update_dataset
from triage.domain.intake.uploads.columns import change_columns
from triage.domain.ranking.queues.deriving import save_derived
from triage.models import Dataset, Study, User

CLEARLY_MORE = 1.15
"""Two replays of one queue differ by nearly this much with the seed alone."""


def study_advice(dataset: Dataset, findings: Findings) -> Advice:
    if findings.comparison:
        return _comparison_advice(dataset, findings.comparison)
    if findings.replay:
        return _replay_advice(dataset, findings.replay)
    if findings.capacities:
        return _capacity_advice(dataset, findings.capacities)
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
    roles, changes = dataset.file_roles, _role_changes(dataset, setup)
    if changes.keys() & {roles.label, roles.row_id}:
        raise Conflict("A column that this study tried has since become the known label or the row id.")
    for name, role in changes.items():
        if derived := dataset.added.usable.get(name):
            save_derived(user, dataset, name, derived.formula.text, role)
        else:
            roles = roles.with_role(name, role)
    if roles != dataset.file_roles:
        change_columns(user, dataset, roles, {})
    update_dataset(user, dataset, ranking=setup.applied_to(dataset.ranking))


def is_in_use(dataset: Dataset, setup: Setup) -> bool:
    return not _role_changes(dataset, setup) and setup.applied_to(dataset.ranking) == dataset.ranking


def _role_changes(dataset: Dataset, setup: Setup) -> dict[str, Role]:
    now, wanted = dataset.roles, setup.roles_from(dataset.roles)
    return {name: wanted.role_of(name) for name in dataset.column_types if wanted.role_of(name) != now.role_of(name)}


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


def _capacity_advice(dataset: Dataset, replays: Replay) -> Advice:
    """The largest capacity up to which each step pays, or meets the target precision if no cost is set."""
    policy, best = policy_of(dataset), replays.queues[0]
    bar = Economics(policy.review_cost, policy.find_value).break_even or policy.target_precision
    for queue in replays.queues[1:]:
        if queue.finds - best.finds <= bar * (queue.reviews - best.reviews):
            break
        best = queue
    why = f"up to there, more than {bar:.0%} of the added reviews found an incident"
    planned = planned_capacity(dataset)
    if best.capacity and best.capacity > planned:
        return Advice(f"Raise the capacity to {best.name}: {why}.", Action.SET_CAPACITY, best.capacity)
    text = f"Go no higher than {counted(planned, 'review')} a day: under {bar:.0%} of further ones found an incident."
    return Advice(text, Action.REVIEW)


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
