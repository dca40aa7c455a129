"""What scripts/check_readers.py must refuse in a view. mypy checks this file, and fails on an ignore that is unused."""

from django.forms import model_to_dict

from detection.errors import InputError
from triage.domain.core.errors import Conflict
from triage.domain.store.privacy.reader import refusal_text
from triage.domain.store.privacy.shown import Shown
from triage.domain.store.storage.rows import StoredRows
from triage.models import Alert, Case, Dataset, Upload, User


def refused(dataset: Dataset, upload: Upload, alert: Alert, rows: StoredRows, error: InputError | Conflict) -> object:
    return [
        upload.name,  # type: ignore[unbound]
        alert.cells,  # type: ignore[unbound]
        alert.score,  # type: ignore[unbound]
        rows.values,  # type: ignore[unbound]
        dataset.alerts,  # type: ignore[unbound]
        Alert.objects,  # type: ignore[unbound]
        dataset.cases.values_list("title"),  # type: ignore[unbound]
        Case.objects.values("entries__text"),  # type: ignore[unbound]
        Case.objects.values(),  # type: ignore[unbound]
        model_to_dict(upload),  # type: ignore[unbound]
        str(error),  # type: ignore[unbound]
        f"Not saved. {error}",  # type: ignore[unbound]
    ]


def allowed(dataset: Dataset, upload: Upload, user: User, error: InputError) -> object:
    upload.name = "renamed.csv"
    return [Shown(upload).name, dataset.name, user.username, dataset.cases.values_list("pk"), refusal_text(error)]
