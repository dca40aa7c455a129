"""The API and the pages of a real `triage serve`."""

import re
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import quantiles

import httpx

from benchmarks.speed.commands import TOP, time_rank
from benchmarks.speed.inputs import ROWS_A_DAY, Inputs, narrow, series
from benchmarks.speed.timing import Result, Timing, clock
from tests.support.installation import Installation

BULK = 500
ALERTS_TIMED = 60
SECONDS_AN_ALERT = 0.5
"""Far quicker than any analyst, so that a re-ranking is always running beside the timed request."""
PAGES = ["dashboard/", "dashboard/breakdown/", "dashboard/planner/", "threshold/", "alerts/", "alerts/all/", "history/"]
PASSWORD = "only for the benchmark"


class Site:
    """A running installation, with an admin signed in to its API and its pages."""

    def __init__(self, installation: Installation) -> None:
        self.installation = installation
        installation.serve()
        self.api = installation.client("script")
        self.pages = httpx.Client(base_url=installation.url, timeout=600, trust_env=False)
        self.pages.get(installation.setup_link)
        self.post(installation.setup_link, username="admin", password1=PASSWORD, password2=PASSWORD)
        while installation.status("/readyz") != 200:
            time.sleep(0.1)

    def get(self, address: str) -> str:
        return self.pages.get(address).raise_for_status().text

    def post(self, address: str, **form: str) -> str:
        headers = {"X-CSRFToken": self.pages.cookies["csrftoken"], "HX-Request": "true"}
        return self.pages.post(address, data=form, headers=headers, follow_redirects=True).raise_for_status().text

    def new_dataset(self, capacity: int = TOP) -> int:
        return self.api.post("datasets/", json={"name": "Timed", "capacity": capacity}).raise_for_status().json()["id"]

    def upload(self, dataset: int, path: Path) -> None:
        with path.open("rb") as file:
            state = self.api.post(f"datasets/{dataset}/uploads/", files={"file": file}).raise_for_status().json()
        while state["status"] != "done":
            if state["status"] == "failed":
                sys.exit(f"The upload failed: {state['error']}")
            time.sleep(0.1)
            state = self.api.get(f"uploads/{state['id']}/").json()

    def wait_until_idle(self) -> None:
        while self.installation.query("SELECT 1 FROM triage_job WHERE state IN ('queued', 'running')"):
            time.sleep(0.02)


@contextmanager
def _site() -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder))
        try:
            yield Site(installation)
        finally:
            installation.stop()


def start(inputs: Inputs) -> Iterator[Result]:
    with _site() as site:
        site.installation.stop()
        yield Result("`triage serve` to ready, second start", clock(site.installation.serve))


def upload(inputs: Inputs) -> Iterator[Result]:
    with _site() as site:
        for shape, rows in [(narrow, 1_000), (narrow, 1_000_000), (series, 1_000_000)]:
            file, work = (
                inputs.file(shape, rows),
                f"Upload to a ready queue, {inputs.count(rows):,} rows, {shape.__name__}",
            )
            timing = clock(lambda file=file: site.upload(site.new_dataset(), file), repeats=3)
            site.wait_until_idle()
            yield Result(work, timing, "`triage rank`", time_rank(file))


def append(inputs: Inputs) -> Iterator[Result]:
    work = f"Adding {inputs.count(ROWS_A_DAY):,} rows to {inputs.count(5_000_000):,}"
    yield Result(work, _time_append(inputs, 5_000_000), "A tenth of the history", _time_append(inputs, 500_000))


def _time_append(inputs: Inputs, history: int) -> Timing:
    files = iter([inputs.file(narrow, ROWS_A_DAY, after=history + day * ROWS_A_DAY) for day in range(3)])
    with _site() as site:
        dataset = site.new_dataset()
        site.upload(dataset, inputs.file(narrow, history))
        site.wait_until_idle()
        return clock(lambda: site.upload(dataset, next(files)), repeats=3)


def desk(inputs: Inputs) -> Iterator[Result]:
    tiny = _time_desk(inputs.file(narrow, 1_000), verdicts=0)
    large = _time_desk(inputs.file(narrow, 1_000_000), inputs.count(100_000))
    for work, timing in large.items():
        yield Result(work, timing, "1,000 rows, no past", tiny[work])


def _time_desk(file: Path, verdicts: int) -> dict[str, Timing]:
    with _site() as site:
        dataset = site.new_dataset(capacity=100)
        site.upload(dataset, file)
        code = f"import sys; sys.path.append({str(Path.cwd())!r}); from benchmarks.speed.past import add_verdicts"
        site.installation.shell(f"{code}; add_verdicts({dataset}, {verdicts})")
        site.wait_until_idle()

        timings = {"Verdict to the next alert with its chart, 95th percentile": _time_screen(site, dataset)}
        site.wait_until_idle()
        timings["Verdict and next alert through the API"] = clock(partial(_decide_next, site, dataset), repeats=9)
        site.wait_until_idle()
        timings["Re-ranking after a verdict"] = clock(lambda: (_decide_next(site, dataset), site.wait_until_idle()), 5)
        for page in PAGES:
            timings[f"The page `{page}`"] = clock(partial(site.get, f"/datasets/{dataset}/{page}"), repeats=5)
        site.api.post(f"datasets/{dataset}/queue/more/", json={"count": BULK}).raise_for_status()
        waiting = site.installation.query(f"SELECT id FROM triage_alert WHERE rank IS NULL LIMIT {BULK}")
        body = {"alerts": [pk for (pk,) in waiting], "verdict": "reject"}
        bulk = clock(lambda: site.api.post(f"datasets/{dataset}/verdicts/", json=body).raise_for_status())
        return timings | {f"A bulk verdict on {len(waiting)} alerts": bulk}


def _decide_next(site: Site, dataset: int) -> None:
    alert = site.api.post(f"datasets/{dataset}/next/").json()
    site.api.post(f"alerts/{alert['id']}/verdict/", json={"verdict": "reject"}).raise_for_status()


def _time_screen(site: Site, dataset: int) -> Timing:
    """As a browser does it, with the side panels loaded between verdicts."""
    screen, seconds = site.get(f"/datasets/{dataset}/review/"), []
    for number in range(ALERTS_TIMED):
        for panel in re.findall(r'hx-get="([^"]+)" hx-trigger="load', screen):
            site.get(panel)
        time.sleep(SECONDS_AN_ALERT)
        [address] = re.findall(r'id="decide"[^>]*hx-post="([^"]+)"', screen)
        started = time.perf_counter()
        screen = site.post(address, action="reject" if number % 5 else "confirm")
        seconds.append(time.perf_counter() - started)
    return Timing(quantiles(seconds, n=20)[-1])
