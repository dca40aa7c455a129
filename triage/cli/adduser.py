import click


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
    from triage.server.startup import open_installation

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
