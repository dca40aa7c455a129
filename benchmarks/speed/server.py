"""The API and the pages of a real `triage serve`."""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks.speed.commands import TOP, time_rank
from benchmarks.speed.inputs import Inputs, narrow, series
from benchmarks.speed.timing import Result, clock
from tests.support.installation import Installation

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
def running_site() -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as folder:
        installation = Installation(Path(folder))
        try:
            yield Site(installation)
        finally:
            installation.stop()


def start(inputs: Inputs) -> Iterator[Result]:
    with running_site() as site:
        site.installation.stop()
        yield Result("`triage serve` to ready, second start", clock(site.installation.serve))


def upload(inputs: Inputs) -> Iterator[Result]:
    with running_site() as site:
        for shape, rows in [(narrow, 1_000), (narrow, 1_000_000), (series, 1_000_000)]:
            file, work = (
                inputs.file(shape, rows),
                f"Upload to a ready queue, {inputs.count(rows):,} rows, {shape.__name__}",
            )
            timing = clock(lambda file=file: site.upload(site.new_dataset(), file), repeats=3)
            site.wait_until_idle()
            yield Result(work, timing, "`triage rank`", time_rank(file))
