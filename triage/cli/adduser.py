import click


@click.command()
@click.argument("name")
@click.option("--role", type=click.Choice(["admin", "lead", "analyst", "viewer"]), default="analyst", show_default=True)
@click.option("--email", default="", help="Where a password reset is sent.")
@click.option("--token", is_flag=True, help="Print an API token as the last line, instead of asking for a password.")
def adduser(name: str, role: str, email: str, token: bool) -> None:
    """Create an account."""
    from triage.server.startup import open_installation

    open_installation()

    from triage.domain.accounts.tokens import create_token
    from triage.domain.accounts.users import add_user

    user = add_user(name, role, None if token else _ask_for_password(), email)
    click.echo(f"Created {user} as {role}.")
    if token:
        click.echo(create_token(user, "triage adduser"))


def _ask_for_password() -> str:
    from django.contrib.auth.password_validation import validate_password
    from django.core.exceptions import ValidationError

    password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    try:
        validate_password(password)
    except ValidationError as error:
        raise click.ClickException(" ".join(error.messages)) from error
    return password
