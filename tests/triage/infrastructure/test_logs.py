import logging

from django.conf import settings
from django.utils.module_loading import import_string


def test_the_log_shows_where_an_error_happened_but_not_the_cell_it_quotes(caplog):
    cell = "4111-1111-1111-1111"
    caplog.handler.setFormatter(import_string(settings.LOGGING["formatters"]["discreet"]["class"])())
    try:
        float(cell)
    except ValueError:
        logging.getLogger("triage").exception("It failed.")
    assert "float(cell)" in caplog.text
    assert "ValueError" in caplog.text
    assert cell not in caplog.text
