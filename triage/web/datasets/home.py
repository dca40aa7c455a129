"""The list of datasets."""

from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path

from triage.domain.intake.datasets.overview import overview
from triage.web.access import Request


def home(request: Request) -> HttpResponse:
    return render(request, "datasets/home.html", {"summaries": overview(request.user)})


urlpatterns = [path("", home, name="home")]
