"""The steps of `triage rank` in a fresh process, as seconds in JSON: python steps.py FILE."""

import json
import sys
import time
from collections.abc import Iterator


def steps(path: str) -> Iterator[str]:
    """Yields each step's name when it is done. The imports are the first."""
    from detection.history.assessor import Assessor
    from detection.history.sources import RowsInMemory
    from detection.ranking.assessed_blocks import AssessedBlocks
    from detection.ranking.picks import Feedback
    from detection.ranking.ranker import pick
    from detection.ranking.settings import RankingSettings
    from detection.tables.options import ReadOptions
    from detection.tables.reading import draft_table
    from detection.tables.suggestions import suggest_roles

    yield "import"
    table = draft_table(path, ReadOptions(keeps_spelling=False))
    yield "read"
    roles = suggest_roles(table.values).roles
    rows, settings, feedback = RowsInMemory(roles, table.frame(roles)), RankingSettings(), Feedback.none()
    yield "find roles"
    assessed = AssessedBlocks(list(Assessor(rows, settings, feedback.keys).assess_all()))
    yield "assess"
    pick(assessed, feedback, settings, eligible=assessed.keys, slots=50)
    yield "pick and explain"


if __name__ == "__main__":
    seconds: dict[str, float] = {}
    start = time.perf_counter()
    for step in steps(sys.argv[1]):
        seconds[step] = time.perf_counter() - start - sum(seconds.values())
    print(json.dumps(seconds))
