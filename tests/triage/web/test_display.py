from datetime import UTC, date, datetime

import pytest
from django.template import Context, Template
from django.utils import timezone

from triage.templatetags.display import number, percent
from triage.web.charts import Chart, Series, as_json


@pytest.mark.parametrize(
    ("share", "text"),
    [(0, "0%"), (0.00031, "0.031%"), (0.0996, "10%"), (0.456, "46%"), (0.99999, "99.9%"), (1, "100%")],
)
def test_a_share_never_rounds_to_never_or_always(share, text):
    assert percent(share) == text


@pytest.mark.parametrize("missing", [None, "", float("nan")])
def test_a_missing_figure_reads_as_unknown(missing):
    assert number(missing) == percent(missing) == "unknown"


def test_charts_show_times_on_the_datasets_wall_clock_and_leave_gaps():
    with timezone.override("Asia/Tokyo"):
        moment, day, gap = as_json([datetime(2026, 2, 28, 15, tzinfo=UTC), date(2026, 3, 1), float("inf")])
    assert moment == day
    assert gap is None


def test_users_text_cannot_leave_a_charts_description():
    text = '"></script><b>'
    page = Template("{% load display %}{% chart it %}").render(Context({"it": Chart(text, [Series(text, [])])}))
    assert "<b>" not in page
    assert page.count("</script>") == 1
