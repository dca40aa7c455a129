"""The review screen, the lists and the entity pages of a real `triage serve`."""

import re
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import quantiles

from benchmarks.speed.inputs import Inputs, narrow
from benchmarks.speed.server import Site, running_site
from benchmarks.speed.timing import Result, Timing, clock

BULK = 500
ALERTS_TIMED = 60
SECONDS_AN_ALERT = 0.5
"""Far quicker than any analyst, so that a re-ranking is always running beside the timed request."""
PAGES = ["dashboard/", "dashboard/breakdown/", "dashboard/planner/", "threshold/", "alerts/", "alerts/all/", "history/"]
ON_SCREEN = "Verdict to the next alert on the screen, 95th percentile"
THROUGH_API = "Verdict to the next alert through the API, 95th percentile"
ENTITIES_TIMED = 15
OPEN_CASES = 20


def desk(inputs: Inputs) -> Iterator[Result]:
    tiny = _time_desk(inputs.file(narrow, 1_000), verdicts=0)
    large = _time_desk(inputs.file(narrow, 1_000_000), inputs.count(100_000))
    yield Result(ON_SCREEN, large[ON_SCREEN], "The API", large[THROUGH_API])
    for work, timing in large.items():
        yield Result(work, timing, "1,000 rows, no past", tiny[work])


def entities(inputs: Inputs) -> Iterator[Result]:
    with running_site() as site:
        dataset = site.new_dataset(capacity=200)
        site.upload(dataset, inputs.file(narrow, 5_000_000))
        site.wait_until_idle()
        yield from time_investigation(site, dataset)


def time_investigation(site: Site, dataset: int) -> Iterator[Result]:
    """Each entity is one that has not been asked for before. The dashboard is timed in turn with them."""
    base = f"/datasets/{dataset}/"
    rows = site.api.get(f"datasets/{dataset}/rows/search/").raise_for_status().json()["results"]
    for row in rows[-OPEN_CASES:]:
        site.api.post(f"datasets/{dataset}/cases/", json={"title": "Timed", "rows": [row["key"]]}).raise_for_status()
    verdicts = _time_verdicts(site, dataset)
    yield Result(ON_SCREEN, verdicts[ON_SCREEN], "The API", verdicts[THROUGH_API])
    site.wait_until_idle()

    pages: dict[str, Callable[[dict], str]] = {
        "Dashboard": lambda row: "dashboard/",
        "A search for part of a card": lambda row: f"entities/?q={row['cells']['card'][1:4]}",
        "A card's page": lambda row: f"entities/{row['key']}/?column=card",
        "A terminal's page": lambda row: f"entities/{row['key']}/?column=terminal",
        "A card's peers, loaded after its page": lambda row: f"entities/{row['key']}/peers/?column=card",
        "A card's links, loaded after its page": lambda row: f"entities/{row['key']}/links/?column=card",
    }
    seconds: dict[str, list[float]] = {work: [] for work in pages}
    for row in rows[: 1 + ENTITIES_TIMED]:
        for work, address in pages.items():
            seconds[work].append(clock(partial(site.get, base + address(row))).seconds)
    usual = {work: Timing(quantiles(each[1:], n=2)[0]) for work, each in seconds.items()}
    dashboard = usual.pop("Dashboard")
    for work, timing in usual.items():
        yield Result(work, timing, "Dashboard", dashboard)
        yield Result(f"{work}, the first after a start", Timing(seconds[work][0]), "Dashboard", dashboard)


def _time_desk(file: Path, verdicts: int) -> dict[str, Timing]:
    with running_site() as site:
        dataset = site.new_dataset(capacity=200)
        site.upload(dataset, file)
        code = f"import sys; sys.path.append({str(Path.cwd())!r}); from benchmarks.speed.past import add_verdicts"
        site.installation.shell(f"{code}; add_verdicts({dataset}, {verdicts})")
        site.wait_until_idle()

        timings = _time_verdicts(site, dataset)
        site.wait_until_idle()
        caller = _Caller(site, dataset)
        timings["Re-ranking after a verdict"] = clock(lambda: (caller.decide("reject"), site.wait_until_idle()), 5)
        for page in PAGES:
            timings[f"The page `{page}`"] = clock(partial(site.get, f"/datasets/{dataset}/{page}"), repeats=5)
        site.api.post(f"datasets/{dataset}/queue/more/", json={"count": BULK}).raise_for_status()
        waiting = site.installation.query(f"SELECT id FROM triage_alert WHERE rank IS NULL LIMIT {BULK}")
        body = {"alerts": [pk for (pk,) in waiting], "verdict": "reject"}
        bulk = clock(lambda: site.api.post(f"datasets/{dataset}/verdicts/", json=body).raise_for_status())
        return timings | {f"A bulk verdict on {len(waiting)} alerts": bulk}


class _Screen:
    """Makes a browser's requests."""

    def __init__(self, site: Site, dataset: int) -> None:
        self._site, self._html = site, site.get(f"/datasets/{dataset}/review/")

    def load_panels(self) -> None:
        for panel in re.findall(r'hx-get="([^"]+)" hx-trigger="load', self._html):
            self._site.get(panel)

    def decide(self, verdict: str) -> None:
        [address] = re.findall(r'id="decide"[^>]*hx-post="([^"]+)"', self._html)
        self._html = self._site.post(address, action=verdict)


class _Caller:
    def __init__(self, site: Site, dataset: int) -> None:
        self._api, self._next = site.api, f"datasets/{dataset}/next/"
        self._alert = self._api.post(self._next).json()

    def decide(self, verdict: str) -> None:
        self._api.post(f"alerts/{self._alert['id']}/verdict/", json={"verdict": verdict}).raise_for_status()
        self._alert = self._api.post(self._next).json()


def _time_verdicts(site: Site, dataset: int) -> dict[str, Timing]:
    """The screen and the API take turns, so that both meet the same re-rankings."""
    screen = _Screen(site, dataset)
    ways = {ON_SCREEN: screen.decide, THROUGH_API: _Caller(site, dataset).decide}
    seconds: dict[str, list[float]] = {work: [] for work in ways}
    for number in range(ALERTS_TIMED):
        screen.load_panels()
        for work, decide in ways.items():
            time.sleep(SECONDS_AN_ALERT)
            seconds[work].append(clock(partial(decide, "reject" if number % 5 else "confirm")).seconds)
    return {work: Timing(quantiles(each, n=20)[-1]) for work, each in seconds.items()}
