"""The sidebar's sections, and the tabs of each."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

from django.http import HttpRequest, QueryDict
from django.urls import reverse

from triage.models import Dataset


@dataclass(frozen=True)
class Page:
    label: str
    url_name: str
    needs: str = ""
    """One of the things that the templates' `can` holds, or "ledger"."""
    shares: Sequence[str] = ()
    """The parts of a query string that it takes over from the tab before."""


@dataclass(frozen=True)
class Section:
    label: str
    icon: str
    pages: Sequence[Page]


@dataclass(frozen=True)
class Link:
    label: str
    url: str
    is_current: bool
    icon: str = ""


@dataclass(frozen=True)
class Navigation:
    sections: list[Link]
    tabs: list[Link]
    """Of the current section. A page below a tab, such as one alert, has none."""


PERIOD = ("since", "until", "k")
DAILY_WORK = [
    Section("Review", "inbox", [Page("Review", "review", "review")]),
    Section(
        "Alerts",
        "list-ul",
        [
            Page("Today", "alerts"),
            Page("All dates", "alerts-all"),
            Page("Following", "following"),
            Page("Unsure", "alerts-unsure"),
            Page("Second reviews", "second-reviews", "manage"),
            Page("Checks", "checks", "ledger"),
            Page("History", "history"),
        ],
    ),
    Section("Cases", "briefcase", [Page("Cases", "cases")]),
    Section("Rows", "table", [Page("Rows", "rows"), Page("Entities", "entities")]),
    Section(
        "Dashboard",
        "bar-chart-line",
        [
            Page("Overview", "dashboard", shares=PERIOD),
            Page("Breakdown", "breakdown", shares=PERIOD),
            Page("What we miss", "misses", shares=PERIOD),
            Page("Capacity planner", "planner", shares=PERIOD),
            Page("Suggested rules", "suggested-rules", "manage", PERIOD),
            Page("Threshold", "threshold"),
            Page("Studies", "studies"),
            Page("Base-rate calculator", "base-rate"),
        ],
    ),
]
UPLOADS = Section("Uploads", "upload", [Page("Uploads", "uploads"), Page("Outcomes", "outcomes"), Page("Jobs", "jobs")])
RULES = Section(
    "Rules",
    "funnel",
    [Page("Rules", "rules"), Page("Lists and lookups", "lists"), Page("Derived columns", "derived-columns")],
)
SETTINGS = [
    Page("General", "dataset-settings", "manage"),
    Page("Columns", "dataset-columns", "manage"),
    Page("Names and units", "dataset-words", "manage"),
    Page("Ranking", "ranking-settings", "manage"),
    Page("Personal data", "dataset-privacy", "manage"),
    Page("Members", "members", "manage"),
    Page("Sources", "sources", "manage"),
    Page("Webhooks", "webhooks", "manage"),
    Page("Notifications", "notifications"),
    Page("Changes", "history-changes"),
    Page("Remove", "dataset-remove", "manage"),
]
INSTALLATION = [
    Section("New dataset", "plus-lg", [Page("New dataset", "dataset-new", "create_datasets")]),
    Section("People", "people", [Page("Accounts", "people", "administer"), Page("Audit log", "audit", "administer")]),
    Section("Connections", "plug", [Page("Connections", "connections", "administer")]),
]


def navigation(request: HttpRequest, dataset: Dataset | None, can: Mapping[str, bool]) -> Navigation:
    granted = {"": True, "ledger": bool(dataset and dataset.roles.is_ledger), **can}
    arguments = [dataset.pk] if dataset else []
    offered = [
        (section, page, reverse(page.url_name, args=arguments))
        for section in (_sections_of_dataset(is_lead=can.get("manage", False)) if dataset else INSTALLATION)
        for page in section.pages
        if granted.get(page.needs)
    ]
    sections_above = {url: section for section, _, url in offered if request.path.startswith(url)}
    current = sections_above[max(sections_above, key=len)] if sections_above else None

    links: dict[str, Link] = {}
    for section, _, url in offered:
        links.setdefault(section.label, Link(section.label, url, section is current, section.icon))
    tabs = [
        Link(page.label, url + _shared_query(request.GET, page), url == request.path)
        for section, page, url in offered
        if section is current
    ]
    has_tabs = len(tabs) > 1 and request.path in sections_above
    return Navigation(list(links.values()), tabs if has_tabs else [])


def _sections_of_dataset(*, is_lead: bool) -> list[Section]:
    """Others only read the uploads and the rules, so they find them under Settings."""
    if is_lead:
        return [*DAILY_WORK, UPLOADS, RULES, Section("Settings", "gear", SETTINGS)]
    return [*DAILY_WORK, Section("Settings", "gear", [*SETTINGS, *UPLOADS.pages, *RULES.pages])]


def _shared_query(query: QueryDict, page: Page) -> str:
    shared = urlencode({name: query[name] for name in page.shares if query.get(name)})
    return f"?{shared}" if shared else ""
