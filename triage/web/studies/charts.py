"""The picture that leads each kind of study."""

from detection.evaluation.comparison.standings import LEARNER, Comparison
from detection.evaluation.hindsight import RANKING
from detection.evaluation.scorecard import Scorecard
from triage.domain.figures.studies.findings import Findings, Replay
from triage.web.charts import Axis, Chart, Series, Tone

TONES: tuple[Tone, ...] = ("accent", "warn", "other", "good")


def chart_of(findings: Findings) -> Chart | None:
    match findings:
        case Findings(replay=Replay() as replay) | Findings(capacities=Replay() as replay):
            return _finds_against_reviews(replay)
        case Findings(comparison=Comparison() as comparison):
            return _precision_against_recall(_worth_drawing(comparison))
        case Findings(report=report) if report and report.scorecard.incidents:
            return _precision_against_recall(report.scorecards)
    return None


def _finds_against_reviews(replay: Replay) -> Chart:
    series = [
        Series(queue.name, [(step.reviews, step.finds) for step in queue.steps], tone=tone)
        for queue, tone in zip(replay.queues, TONES, strict=False)
    ]
    return Chart(
        "Finds against reviews",
        series,
        x=Axis(title="Reviews", whole=True, high=max(queue.reviews for queue in replay.queues)),
        y=Axis(title="Incidents found", whole=True),
    )


def _worth_drawing(comparison: Comparison) -> dict[str, Scorecard]:
    """The winner first, then the ranking as it is, before and after it has learned."""
    cards = {each.name: each.scorecard for each in comparison.standings}
    return {name: cards[name] for name in (comparison.chosen, LEARNER, RANKING) if name in cards}


def _precision_against_recall(cards: dict[str, Scorecard]) -> Chart:
    series = [
        Series(name, _steps(card), "steps", tone) for (name, card), tone in zip(cards.items(), TONES, strict=False)
    ]
    base_rate = next(iter(cards.values())).base_rate
    return Chart(
        "Precision against recall",
        [*series, Series("Chance: the base rate", [(0, base_rate), (1, base_rate)], "dashes", "muted")],
        x=Axis("percent", "Recall: the share of incidents caught", high=1),
        y=Axis("percent", "Precision", high=1),
    )


def _steps(card: Scorecard) -> list[tuple[float, float]]:
    """Each precision holds from the recall before it, so that the area under the steps is the average precision."""
    recalls = [0.0, *(point.recall for point in card.pr_curve)]
    return list(zip(recalls, [point.precision for point in (*card.pr_curve, *card.pr_curve[-1:])], strict=False))
