"""Alerts' rows in lists."""

from django import template

from triage.web.desk.rows import RowLayout

register = template.Library()
register.filter("summary_of", RowLayout.summary)
