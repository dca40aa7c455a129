"""The `triage` command."""

import atexit
import gc
import re
from importlib import import_module
from typing import Any

import click

from detection.errors import InputError
from triage.cli.output import printable
from triage.infrastructure.allocator import tune_allocator

MODULES = {
    "processes": ("serve", "web", "worker", "scheduler", "migrate"),
    "accounts": ("adduser", "unlock"),
    "backups": ("backup", "restore"),
    **{name: (name,) for name in ("upload", "rank", "replay", "evaluate", "compare", "sample")},
}
MODULE_OF = {command: module for module, commands in MODULES.items() for command in commands}


class LazyGroup(click.Group):
    """Imports only the subcommand that runs, and reports bad input without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULE_OF:
            return None
        return getattr(import_module(f"triage.cli.{MODULE_OF[cmd_name]}"), cmd_name)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # As after `| head`: click ends quietly.
        except (InputError, OSError) as error:
            raise click.ClickException(printable(_with_flags(str(error)))) from error


def _with_flags(message: str) -> str:
    """The reader and the server name an option in words that also suit a page. Here it is a flag."""

    def flag(found: re.Match[str]) -> str:
        name = "--" + found[1].replace("_", "-")
        answers = (found[2] or "").replace(" or ", f" or {name} ")
        return f"{name} {answers}".strip()

    named = re.sub(r'the reading option "(\w+)"(?: to ([^.]+))?', flag, message)
    named = named.replace('the option "incident_values"', "--incident-value")
    return named.replace("Set --", "Give --").replace("set --", "give --")


@click.group(cls=LazyGroup)
@click.version_option(package_name="anomaly-triage")
def main() -> None:
    """A daily review queue that learns from every verdict."""
    # Searching the libraries' objects for cycles as they load, and again at the exit, takes a tenth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    tune_allocator()
