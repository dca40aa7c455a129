"""The options that say where the web server listens."""

import click

host_option = click.option(
    "--host", default="127.0.0.1", show_default=True, help="Use 0.0.0.0, with TRIAGE_URL set, to serve other machines."
)
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 takes any free port."
)
