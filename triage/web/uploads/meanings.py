"""The menus that ask what each value of a label or of an outcome file means. See `uploads/_meanings.html`."""

from django.http import QueryDict

from detection.tables.outcomes import Outcome

FIELD = "meaning:"
_BY_NAME = {outcome.name: outcome for outcome in Outcome}


def read_meanings(data: QueryDict) -> dict[str, dict[str, Outcome]]:
    """Each value's answer, by column, so that answers about one column don't carry over to another."""
    meanings = {}
    for field in data:
        if field.startswith(FIELD):
            answers = (answer.replace("\0", "").partition(":") for answer in data.getlist(field))
            meanings[field.removeprefix(FIELD)] = {
                value: _BY_NAME[name] for name, _, value in answers if name in _BY_NAME
            }
    return meanings
