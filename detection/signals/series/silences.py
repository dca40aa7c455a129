"""How a silence is told, and how series that go wrong together are named."""

import pandas as pd

from detection.glossary import Glossary
from detection.reasons import Reason
from detection.sentences import cell
from detection.wording import counted, duration

MOST_NAMED = 50


def missed_readings(glossary: Glossary, seconds: float, step: float, missed: float, *, lasts: bool = False) -> Reason:
    silent = f"No reading has come since this one, for {duration(seconds)}"
    if not lasts:
        silent = f"No reading came for {duration(seconds)} before this one"
    due = f"one is due every {duration(step).removeprefix('1 ')}"
    return Reason(f"{silent}: {due}, and {missed:,.0f} {'is' if missed == 1 else 'are'} missing", _about(glossary))


def missed_events(
    glossary: Glossary, seconds: float, usual_rows: float, job: str = "", *, lasts: bool = False
) -> Reason:
    """`job` names whose rows they are, where each of several keeps its own times."""
    subject = f"{glossary.row_noun} of {job}" if job else glossary.row_noun
    silent = f"No {subject} has come since this one, for {duration(seconds)}"
    if not lasts:
        silent = f"No {subject} came for {duration(seconds)} before this one"
    if not usual_rows > 0:
        return Reason(f"{silent}, far longer than the feed's routine pauses", _about(glossary))
    usual = f"on a day like this, such a stretch usually has {glossary.rows(usual_rows)}"
    return Reason(f"{silent}: {usual}", _about(glossary))


def together(glossary: Glossary, rows: pd.DataFrame) -> list[Reason]:
    """Names the series of these rows, if they are several."""
    entities = glossary.roles.entities
    series = rows[list(entities)].drop_duplicates() if entities and glossary.roles.series else ()
    if len(series) < 2:
        return []
    names = [" ".join(map(cell, entities, labels)) for labels in pd.DataFrame(series).head(MOST_NAMED).to_numpy()]
    more = f" and {counted(len(series) - MOST_NAMED, 'other')}" * (len(series) > MOST_NAMED)
    kind = " and ".join(map(glossary.name, entities))
    return [Reason(f"{len(series):,} series went wrong together: {kind} {', '.join(names)}{more}", entities)]


def _about(glossary: Glossary) -> tuple[str, ...]:
    return (str(glossary.roles.time),)
