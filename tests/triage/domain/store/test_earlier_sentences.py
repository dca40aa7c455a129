"""What earlier releases stored had its cells baked in."""

from importlib import import_module
from pkgutil import iter_modules

from django.apps import apps

from triage import migrations
from triage.domain.store.privacy.shown import Shown


def migrate(name):
    [module] = [each.name for each in iter_modules(migrations.__path__) if each.name.endswith(name)]
    import_module(f"triage.migrations.{module}").convert(apps, None)


def test_they_read_as_before_until_a_column_is_masked(ring):
    reason = 'device "dev-1" is new for user "mallory", whose earlier rows had "dev-9"'
    error = 'Line 4 has 7 cells: "a,"mallory",b". Column "user" is odd. Set the reading option "unreadable" to skip.'
    alert, upload = ring.alert(1), ring.dataset.uploads.get()
    ring.dataset.alerts.update(reasons=[{"text": reason, "columns": ["device", "user"]}])
    ring.dataset.uploads.update(error=error)

    def told():
        alert.refresh_from_db()
        upload.refresh_from_db()
        return Shown(alert).reasons[0].text, Shown(upload).error

    migrate("reasons_as_sentences")
    migrate("errors_as_sentences")
    assert told() == (reason, error)

    ring.change(masked_columns=["user"])
    reason, error = told()
    assert ('"dev-1"' in reason, 'option "unreadable"' in error, "mallory" in reason + error) == (True, True, False)
