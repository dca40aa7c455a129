"""The last check on whatever answers a request, so that a page which forgets the mask still shows no card or IBAN."""

import re
from typing import Any

from detection.account_numbers import SHORTEST, mask_account_numbers
from triage.domain.core.visits import current_visit

_READ_BY_PEOPLE = re.compile(
    rf"""
      <script\b.*?</script | <textarea\b.*?</textarea
    | (?P<text> (?<=>) [^<]{{{SHORTEST},}} | \s(?:title|aria-label)="[^"]{{{SHORTEST},}} )
    """,
    re.VERBOSE | re.DOTALL,
)


def checked(data: Any) -> Any:
    """Text, or anything that JSON or a table holds."""
    visit = current_visit()

    def check(item: Any) -> Any:
        if isinstance(item, str):
            return mask_account_numbers(item, but_for=visit.row_ids)
        if isinstance(item, dict):
            return {name: check(value) for name, value in item.items()}
        return [check(value) for value in item] if isinstance(item, list | tuple) else item

    return data if visit.revealed else check(data)


def checked_html(html: str) -> str:
    """Links, fields and scripts are left alone: they hold long keys, and changing them changes what is sent back."""
    return _READ_BY_PEOPLE.sub(lambda part: checked(part[0]) if part["text"] else part[0], html)
