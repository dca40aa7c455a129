"""The search form, pages and downloads that the lists share."""

from django import forms
from django.core.paginator import Page
from django.db.models import QuerySet
from django.http import FileResponse

from detection.errors import InputError
from triage.domain.core.permissions import Permission, reviewers_of
from triage.domain.desk.review.search import AlertState, Search
from triage.downloads import export_response
from triage.models import Dataset, Decision
from triage.web.access import Request, dataset_page, paginate
from triage.web.forms import DatesForm


class SearchForm(DatesForm):
    text = forms.CharField(label="Search", required=False, max_length=200, widget=forms.SearchInput)
    state = forms.ChoiceField(required=False, choices=[("", "Any"), *AlertState.choices])
    person = forms.CharField(required=False, widget=forms.Select)
    field_order = ["text", "state", "person"]

    def __init__(self, request: Request, without: tuple[str, ...] = ()) -> None:
        super().__init__(request.GET)
        names = reviewers_of(request.dataset).values_list("username", "username")
        self.fields["person"].widget.choices = [("", "Anyone"), *names]
        for name in without:
            del self.fields[name]

    @property
    def search(self) -> Search:
        """A field that is wrong shows its error, and narrows nothing."""
        self.full_clean()
        return Search(**self.cleaned_data)


class VerdictSearchForm(SearchForm):
    state = forms.ChoiceField(label="Verdict", required=False, choices=[("", "Any"), *Decision.choices])


def page_of(request: Request, records: QuerySet, *related: str) -> Page:
    """Sorts ids alone, then fetches the page's records: sorting them whole takes several times as long."""
    page = paginate(request, records.values_list("pk", flat=True))
    ids = list(page)
    found = records.model.objects.select_related(*related).in_bulk(ids)
    page.object_list = [found[pk] for pk in ids if pk in found]
    return page


@dataset_page(Permission.VIEW)
def export(request: Request, dataset: Dataset, table: str, suffix: str) -> FileResponse:
    form = SearchForm(request)
    if not form.is_valid():
        raise InputError("The search is not valid. Correct it, then export again.")
    return export_response(request.user, dataset, table, suffix, form.search)
