"""`triage upload`: send a file to a running installation."""

from __future__ import annotations

import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from detection.errors import InputError
from triage.cli.main import printable
from triage.cli.options import Source, reading_options
from triage.infrastructure.upload_limit import MAX_UPLOAD_BYTES, too_large

if TYPE_CHECKING:
    import httpx

POLL_SECONDS = 0.3
PATIENCE_SECONDS = 300
SENT_OPTIONS = ("encoding", "separator", "header_row", "sheet", "decimal", "date_order", "pattern", "unreadable")
_TOO_LARGE = "the file is too large for the server or a proxy before it. Compress it with gzip, or split it."


@click.command()
@reading_options
@click.option("--dataset", type=int, required=True, metavar="ID", help="The number in the dataset's address.")
@click.option("--url", envvar="TRIAGE_URL", show_envvar=True, required=True, help="The installation's address.")
@click.option("--token", envvar="TRIAGE_TOKEN", show_envvar=True, required=True, help="A lead's or admin's API token.")
@click.option("--known-normal", is_flag=True, help="Learn what is usual from these rows, and queue none of them.")
@click.option("--same-rows", type=click.Choice(["yes", "no"]), help="Whether rows that were in doubt are stored ones.")
@click.option("--replace-outcomes", is_flag=True, help="Take its outcomes even if it looks like an older export.")
@click.option("--wait/--no-wait", default=True, help="Wait until today's queue is ready.  [default: wait]")
def upload(source: Source, dataset: int, url: str, token: str, wait: bool, **answers: str | bool | None) -> None:
    """Add a file to a dataset on a running server."""
    import httpx

    if source.file.stat().st_size > MAX_UPLOAD_BYTES:
        raise InputError(too_large(MAX_UPLOAD_BYTES))
    given = asdict(source)
    fields = {name: given[name] for name in SENT_OPTIONS if given[name] is not None}
    fields |= {"type": list(source.types)} | {name: answer for name, answer in answers.items() if answer}
    try:
        headers = {"Authorization": f"Token {token.strip()}"}
        with httpx.Client(base_url=f"{url.rstrip('/')}/api/v1/", headers=headers, timeout=PATIENCE_SECONDS) as client:
            state = _send(client, f"datasets/{dataset}/uploads/", fields, source.file)
            click.echo(f"Sent as upload {state['id']}.", err=True)
            while wait and state["status"] in ("queued", "running"):
                time.sleep(POLL_SECONDS)
                state = _answer(client.get(f"uploads/{state['id']}/"))
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeEncodeError) as error:
        raise InputError(f"No answer from {url} ({type(error).__name__}). Check the address and the token.") from None
    if state["status"] == "failed":
        raise InputError(state["error"])
    if wait:
        for notice in state["notices"]:
            click.echo(f"Note: {printable(notice)}", err=True)
        click.echo("{new_rows:,} new rows, {updated_rows:,} updated, {repeated_rows:,} already there.".format(**state))


def _send(client: httpx.Client, address: str, fields: dict[str, Any], path: Path) -> dict[str, Any]:
    import httpx

    try:
        with path.open("rb") as file:
            return _answer(client.post(address, data=fields, files={"file": file}))
    except (httpx.WriteError, httpx.ReadError, httpx.RemoteProtocolError):
        raise InputError(f"The connection was closed during the upload. If it is again, {_TOO_LARGE}") from None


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
