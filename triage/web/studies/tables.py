"""A study's figures as the tables of its CSV file."""

from typing import Any

from detection.evaluation.scorecard import Scorecard
from triage.domain.figures.studies.findings import Findings

Tables = dict[str, list[Any]]


def tables_of(findings: Findings) -> Tables:
    """A record's own lists are left out of its line, and get tables here."""
    tables: Tables = {"notes": [{"note": note} for note in findings.notes]}
    if report := findings.report:
        tables |= _scorecards(report.scorecards)
    if comparison := findings.comparison:
        tables["plan"] = [vars(comparison.plan) | {"best_on_validation": comparison.chosen}]
        tables["standings"] = [vars(each) | {"scorecard": (), "setup": ()} for each in comparison.standings]
        tables["stepped aside"] = [{"name": name, "note": why} for name, why in comparison.stepped_aside.items()]
        tables |= _scorecards({each.name: each.scorecard for each in comparison.standings})
    if replay := findings.replay or findings.capacities:
        tables |= {"replay": [replay], "queues": list(replay.queues)}
        tables["finds"] = [{"name": queue.name} | vars(step) for queue in replay.queues for step in queue.steps]
    return tables


def _scorecards(cards: dict[str, Scorecard]) -> Tables:
    return {
        "figures": [{"name": name, "scorecard": card} for name, card in cards.items()],
        "at k": [{"name": name} | vars(top) for name, card in cards.items() for top in card.at_k],
        "PR curve": [{"name": name} | vars(point) for name, card in cards.items() for point in card.pr_curve],
    }
