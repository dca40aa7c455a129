"""A period's figures in a plain sentence or two."""

from detection.evaluation.misses import Misses
from detection.evaluation.planner import MORE_REVIEWS, Plan
from detection.evaluation.precision import Tally
from detection.wording import counted


def summarise(when: str, total: Tally, plan: Plan | None, misses: Misses) -> str:
    """`when` opens the sentence, as in "In the last 30 days"."""
    if not total.reviewed:
        return f"{when}, no alert was confirmed or rejected, so precision is unknown."
    text = f"{when}, {total.confirmed:,} of {counted(total.reviewed, 'review')} found something real"
    if plan:
        text += f"; {MORE_REVIEWS} more reviews a day would add {_gain(plan.extra_finds)}"
    if recall := misses.headline_recall:
        text += f". The team caught about {recall.value:.0%} of the incidents ({recall.low:.0%} to {recall.high:.0%})"
    return f"{text}."


def _gain(finds_a_day: float) -> str:
    if finds_a_day >= 0.75:
        return f"about {counted(round(finds_a_day), 'find')} a day"
    if finds_a_day >= 1 / 30:
        return f"about one find every {max(2, round(1 / finds_a_day))} days"
    return "less than one find a month"
