"""A period's figures in a plain sentence or two."""

from detection.evaluation.misses import Misses
from detection.evaluation.precision import Tally
from detection.wording import counted


def summarise(when: str, total: Tally, misses: Misses) -> str:
    """`when` opens the sentence, as in "In the last 30 days"."""
    if not total.reviewed:
        return f"{when}, no alert was confirmed or rejected, so precision is unknown."
    text = f"{when}, {total.confirmed:,} of {counted(total.reviewed, 'review')} found something real."
    recall, census = misses.recall, misses.census
    if recall and not census.unknown:
        text += f" The team caught {census.found:,} of the {counted(census.incidents, 'incident')}."
    elif recall and recall.value is not None:
        text += f" The team caught about {recall.value:.0%} of the incidents ({recall.low:.0%} to {recall.high:.0%})."
    elif census.known_misses:
        text += f" It missed at least {counted(census.known_misses, 'incident')}."
    return text
