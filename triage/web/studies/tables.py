"""A study's figures as the tables of its CSV file."""

from typing import Any

from detection.evaluation.scorecard import Scorecard
from triage.domain.figures.studies.findings import Findings

Tables = dict[str, list[Any]]


def tables_of(findings: Findings) -> Tables:
    tables: Tables = {"notes": [{"note": note} for note in findings.notes]}
    if report := findings.report:
        tables |= _scorecards(report.scorecards)
    if comparison := findings.comparison:
        tables["plan"] = [_fields(comparison.plan, but=("notes",)) | {"best_on_validation": comparison.chosen}]
        tables["standings"] = [
            _fields(each, but=("scorecard", "parameters", "setup")) | each.parameters for each in comparison.standings
        ]
        tables["stepped aside"] = [{"name": name, "note": why} for name, why in comparison.stepped_aside.items()]
        tables |= _scorecards({each.name: each.scorecard for each in comparison.standings})
    if replay := findings.replay:
        tables["replay"] = [_fields(replay, but=("queues",))]
        tables["queues"] = [_fields(queue, but=("steps",)) for queue in replay.queues]
        tables["finds"] = [{"name": queue.name} | vars(step) for queue in replay.queues for step in queue.steps]
    return tables


def _scorecards(cards: dict[str, Scorecard]) -> Tables:
    apart = ("at_k", "pr_curve", "notes", "ranges", "counts")
    return {
        "figures": [{"name": name} | _fields(card, but=apart) for name, card in cards.items()],
        "ranges": [{"name": name, "range": card.ranges} for name, card in cards.items() if card.ranges],
        "at k": [{"name": name} | vars(top) for name, card in cards.items() for top in card.at_k],
        "PR curve": [{"name": name} | vars(point) for name, card in cards.items() for point in card.pr_curve],
    }


def _fields(record: object, *, but: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in vars(record).items() if name not in but}
