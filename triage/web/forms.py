"""Showing the domain's refusal on the form that caused it, with what was typed still there."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.forms import BaseForm

from detection.errors import InputError


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        form.add_error(None, str(error))
