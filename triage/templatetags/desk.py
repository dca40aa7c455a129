"""Alerts' rows, notes and versions in templates."""

from django import template

from triage.domain.review.notes import standing_notes
from triage.domain.review.versions import Version
from triage.web.desk.rows import RowLayout

register = template.Library()
register.filter("summary_of", RowLayout.summary)
register.filter("reasons_of", RowLayout.reasons)
register.filter("standing_notes", standing_notes)
register.filter("version", lambda alert: str(Version.of(alert)))
