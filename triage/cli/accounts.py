"""The commands that manage accounts."""

import click

from triage.server.startup import open_installation


@click.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["admin", "lead", "analyst", "viewer"]), default="analyst", show_default=True)
@click.option("--email", default="", help="Where a password reset is sent.")
@click.option("--token", is_flag=True, help="Print an API token, instead of asking for a password.")
@click.option("--service", is_flag=True, help="An account for a program, which can never sign in. Implies --token.")
@click.option("--scope", type=click.Choice(["all", "read", "upload", "review"]), default="all", help="The token's.")
@click.option("--days", type=click.IntRange(1, 3650), help="Days until the token expires.  [default: never]")
def adduser(name: str, role: str, email: str, token: bool, service: bool, scope: str, days: int | None) -> None:
    """Create an account."""

    open_installation()

    from triage.domain.upkeep.accounts.tokens import create_token
    from triage.domain.upkeep.accounts.users import add_user

    password = None if token or service else _ask_for_password(name, email)
    user = add_user(name, role, password, email, is_service=service)
    click.echo(f"Created {user} as {role}.", err=True)
    if password is None:
        click.echo(create_token(user, "triage adduser", scope=scope, days=days))


def _ask_for_password(name: str, email: str) -> str:
    from django.contrib.auth.password_validation import validate_password
    from django.core.exceptions import ValidationError

    from triage.models import User

    password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    try:
        validate_password(password, User(username=name, email=email))
    except ValidationError as error:
        raise click.ClickException(" ".join(error.messages)) from error
    return password


@click.command()
@click.argument("name")
@click.option("--second-factor", is_flag=True, help="Also remove their second factor, if it is lost.")
@click.option("--reset-link", is_flag=True, help="Also print a link with which they choose a new password.")
def unlock(name: str, second_factor: bool, reset_link: bool) -> None:
    """Lift an account's lock-out."""

    open_installation(migrate=False)

    from triage.domain.outgoing.contents import link_to
    from triage.domain.upkeep.accounts import protection
    from triage.domain.upkeep.accounts.reset_links import make_reset_path
    from triage.models import User

    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        raise click.ClickException(f"There is no account named {name!r}.")
    protection.unlock(None, user)
    if second_factor:
        protection.remove_second_factor(None, user)
    click.echo(f"{user} is not locked out.")
    if reset_link:
        click.echo(link_to(make_reset_path(None, user)))
