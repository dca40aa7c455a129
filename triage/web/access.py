"""How a page finds its user and its dataset."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, wraps
from typing import Any

from django.core.paginator import Page, Paginator
from django.db import transaction
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.views.decorators.http import require_http_methods
from django_htmx.middleware import HtmxDetails

from triage.domain.core.locks import locked
from triage.domain.core.permissions import Permission, get_dataset, may_create_datasets, permissions_of
from triage.domain.core.visits import current_visit
from triage.domain.store.privacy.reader import reader_of
from triage.models import Dataset, User

View = Callable[..., HttpResponseBase]
TRIALS = {"preview", "test"}
"""Buttons that save nothing, and may take too long to make others wait."""


class Request(HttpRequest):
    """A request that has passed the sign-in middleware."""

    user: User
    htmx: HtmxDetails
    dataset: Dataset


def dataset_view(permission: Permission, methods: Sequence[str] = ("GET", "HEAD", "POST")) -> Callable[[View], View]:
    """Turn `dataset_id` into a dataset that the user may use in this way, and show times in its zone."""

    def decorate(view: View) -> View:
        @require_http_methods(methods)
        @wraps(view)
        def guarded(request: Request, dataset_id: int, **arguments: Any) -> HttpResponseBase:
            request.dataset = get_dataset(request.user, dataset_id, permission)
            current_visit().asks_to_reveal |= "reveal" in request.POST  # See `EditForm.seen`.
            with timezone.override(request.dataset.zone):
                return view(request, request.dataset, **arguments)

        return guarded

    return decorate


dataset_page = partial(dataset_view, methods=("GET", "HEAD"))
dataset_action = partial(dataset_view, methods=("POST",))


def under_lock(view: View) -> View:
    """Below `dataset_view`, so that nothing changes between an editing form's check for conflicts and its save."""

    @wraps(view)
    def locking(request: Request, dataset: Dataset, **arguments: Any) -> HttpResponseBase:
        if request.method != "POST" or request.POST.keys() & TRIALS:
            return view(request, dataset, **arguments)
        with locked(dataset):
            dataset.refresh_from_db()
            return view(request, dataset, **arguments)

    return locking


@contextmanager
def account_locked(request: Request, user: User) -> Iterator[None]:
    """The same for a form that edits an account."""
    if request.method != "POST":
        yield
        return
    with transaction.atomic():
        user.refresh_from_db(from_queryset=User.objects.select_for_update(no_key=True))
        yield


def paginate(request: Request, items: Any, size: int = 100) -> Page:
    return Paginator(items, size).get_page(request.GET.get("page"))


def page_context(request: Request) -> dict[str, Any]:
    """Gives every template `dataset`, whether it `reveals`, and `can` for showing only the user's own actions."""
    user = getattr(request, "user", None)
    if not (user and user.is_authenticated):
        return {}
    can = {"administer": user.is_admin, "create_datasets": may_create_datasets(user)}
    if not hasattr(request, "dataset"):
        return {"can": can}
    granted = {permission.value: True for permission in permissions_of(user, request.dataset)}
    return {"dataset": request.dataset, "can": can | granted, "reveals": reader_of(request.dataset).reveals}
