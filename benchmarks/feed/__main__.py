"""Time the work of a feed as its dataset grows or ages, and print a Markdown table.

Requests and jobs run in this process and are timed by its CPU, so no waiting for a broker makes the two look alike.
Only `backlog` goes by the clock, against a real server.
"""

import logging
import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

import click

from benchmarks.speed.inputs import Inputs
from triage.infrastructure.allocator import tune_allocator
from triage.server.startup import open_installation

S3 = {"TRIAGE_S3_BUCKET": "triage", "AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "dummy"}
SUITES = ["pushes", "backlog", "verdicts", "events", "grouped", "series"]


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(SUITES))
@click.option("--s3", is_flag=True, help="Keep the files in a bucket, which moto mocks within this process.")
@click.option("--scale", default=1.0, help="Multiplies the counts of rows in all but the hourly feeds.")
def main(names: tuple[str, ...], s3: bool, scale: float) -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ.update(TRIAGE_DATA_DIR=str(folder / "data"), DATABASE_URL="", REDIS_URL="", TRIAGE_S3_BUCKET="")
        if s3:
            _mock_bucket(stack)
        tune_allocator()  # As each worker does.
        open_installation()
        logging.disable(logging.INFO)
        from benchmarks.feed import live, suites

        click.echo("| Work | CPU time | Against | Its time | Time ratio |\n|---|--:|---|--:|--:|")
        sized = {"pushes": live.pushes, "backlog": live.backlog, "verdicts": live.verdicts}
        for name in names or SUITES:
            for result in sized[name](Inputs(folder, scale)) if name in sized else suites.hourly(name):
                click.echo(f"| {' | '.join(result.cells())} |")


def _mock_bucket(stack: ExitStack) -> None:
    import boto3
    from moto import mock_aws

    os.environ.update(S3)
    stack.enter_context(mock_aws())
    boto3.client("s3", region_name="us-east-1").create_bucket(Bucket=S3["TRIAGE_S3_BUCKET"])


if __name__ == "__main__":
    main()
