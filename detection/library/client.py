"""A client for a running server."""

import io
import time
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import httpx

from detection.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

POLL_SECONDS = 0.3
PATIENCE_SECONDS = 300
ALERT_FIELDS = ("date", "rank", "verdict", "score", "reasons", "upload", "row")
_TOO_LARGE = "the file is too large for the server or a proxy before it. Compress it with gzip, or split it."


class Client:
    """Acts as the token's owner. Every refusal is an `InputError` with the server's own words."""

    def __init__(self, url: str, token: str) -> None:
        self._url = url.rstrip("/")
        self._headers = {"Authorization": f"Token {token.strip()}"}
        self._trust = httpx.create_ssl_context()  # Loading it takes longer than most requests.

    def create_dataset(self, name: str, capacity: int, **settings: Any) -> int:
        """Its id. The settings are the API's, such as `timezone` and `roles`."""
        return self._call("POST", "datasets/", json={"name": name, "capacity": capacity, **settings})["id"]

    def send(self, dataset: int, rows: Any, *, wait: bool = True, **options: Any) -> dict[str, Any]:
        """Upload a frame or a file, wait until today's queue is ready, and return the upload as the API gives it."""
        with _opened(rows) as file:
            upload = self._call("POST", f"datasets/{dataset}/uploads/", data=options, files={"file": file})
        return self.wait_for(upload["id"]) if wait else upload

    def wait_for(self, upload: int) -> dict[str, Any]:
        while (state := self._call("GET", f"uploads/{upload}/"))["status"] in ("queued", "running"):
            time.sleep(POLL_SECONDS)
        if state["status"] == "failed":
            raise InputError(state["error"])
        return state

    def verdicts(self, dataset: int) -> "pd.DataFrame":
        """Each decided alert with its latest verdict, by the alert's id, followed by its row's cells.

        `row` counts the rows of its `upload` from 1, so in a frame that was sent it is `frame.iloc[row - 1]`.
        """
        import pandas as pd

        alerts, page, has_more = [], 1, True
        while has_more:
            answer = self._call("GET", f"datasets/{dataset}/alerts/", params={"page": page})
            alerts += [alert for alert in answer["results"] if alert["verdict"]]
            page, has_more = page + 1, bool(answer["next"])
        index = pd.Index([alert["id"] for alert in alerts], name="alert")
        own = pd.DataFrame(alerts, index, ALERT_FIELDS)
        own["reasons"] = own["reasons"].map("; ".join)
        return own.join(pd.DataFrame([alert["cells"] for alert in alerts], index), suffixes=("", " (cell)"))

    def _call(self, method: str, address: str, **request: Any) -> dict[str, Any]:
        try:
            url = f"{self._url}/api/v1/{address}"
            request.update(headers=self._headers, verify=self._trust, timeout=PATIENCE_SECONDS)
            return _answer(httpx.request(method, url, **request))
        except (httpx.WriteError, httpx.ReadError, httpx.RemoteProtocolError):
            # As a server does whose disk is full, or a proxy that finds a body too large.
            causes = f"If it does again, its disk may be full, or {_TOO_LARGE}" if "files" in request else "Try again."
            raise InputError(f"{self._url} closed the connection. {causes}") from None
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeEncodeError) as error:
            cause = type(error).__name__
            raise InputError(f"No answer from {self._url} ({cause}). Check the address and the token.") from None


def _opened(rows: Any) -> IO[bytes]:
    if isinstance(rows, str | Path):
        return Path(rows).open("rb")
    # Sending a file needs neither of these, and they take most of a second to load.
    import pyarrow.parquet as pq

    from detection.library.rows import columns_and_index

    file = io.BytesIO()
    file.name = "frame.parquet"
    pq.write_table(columns_and_index(rows)[0], file)
    return file


def _answer(response: httpx.Response) -> dict[str, Any]:
    if response.status_code == 413:
        raise InputError(f"The upload was refused: {_TOO_LARGE}")
    if "json" not in response.headers.get("Content-Type", ""):
        raise InputError(f"{response.url} answered {response.status_code} {response.reason_phrase}. Check the address.")
    body = response.json()
    if response.status_code == 404:
        raise InputError("There is no such dataset or upload, or the token's owner is not a member of it.")
    if not response.is_success:
        raise InputError(body.get("detail") or "; ".join(f"{name}: {faults}" for name, faults in body.items()))
    return body
