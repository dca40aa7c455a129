"""`triage upload`: send a file to a running installation."""

from dataclasses import asdict

import click

import detection
from detection.errors import InputError
from triage.cli.options import Source, reading_options
from triage.cli.output import print_note
from triage.infrastructure.upload_limit import MAX_UPLOAD_BYTES, too_large

SENT_OPTIONS = ("encoding", "separator", "header_row", "sheet", "decimal", "date_order", "pattern", "unreadable")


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
    if source.file.stat().st_size > MAX_UPLOAD_BYTES:
        raise InputError(too_large(MAX_UPLOAD_BYTES))
    given = asdict(source)
    fields = {name: given[name] for name in SENT_OPTIONS if given[name] is not None}
    fields |= {"type": list(source.types)} | {name: answer for name, answer in answers.items() if answer}
    client = detection.Client(url, token)
    state = client.send(dataset, source.file, wait=False, **fields)
    click.echo(f"Sent as upload {state['id']}.", err=True)
    if wait:
        state = client.wait_for(state["id"])
        for notice in state["notices"]:
            print_note(notice)
        click.echo("{new_rows:,} new rows, {updated_rows:,} updated, {repeated_rows:,} already there.".format(**state))
