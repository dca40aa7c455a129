"""The `triage` command. Subcommand `x` is the click command `x` in the module `triage.cli.x`."""

import atexit
import gc
import re
from importlib import import_module
from typing import Any

import click

from detection.account_numbers import mask_account_numbers
from detection.errors import InputError
from detection.sentences import Sentence

COMMANDS = (
    "serve",
    "adduser",
    "unlock",
    "upload",
    "rank",
    "replay",
    "evaluate",
    "compare",
    "sample",
    "backup",
    "restore",
    "migrate",
    "web",
    "worker",
    "scheduler",
)


class LazyGroup(click.Group):
    """Imports only the subcommand that runs, and reports bad input without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        return getattr(import_module(f"triage.cli.{cmd_name}"), cmd_name)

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


def printable(message: str) -> str:
    """In words, with control characters spelled out, so that a quoted cell cannot drive the terminal."""
    words = Sentence.parse(message).worded(lambda quote: mask_account_numbers(quote.value))
    return "".join(char if char.isprintable() or char == "\n" else repr(char)[1:-1] for char in words)


@click.group(cls=LazyGroup)
@click.version_option(package_name="anomaly-triage")
def main() -> None:
    """A daily review queue that learns from every verdict."""
    # Searching the libraries' objects for cycles as they load, and again at the exit, takes a tenth of a short run.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
