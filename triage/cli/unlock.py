import click


@click.command()
@click.argument("name")
@click.option("--second-factor", is_flag=True, help="Also remove their second factor, if it is lost.")
@click.option("--reset-link", is_flag=True, help="Also print a link with which they choose a new password.")
def unlock(name: str, second_factor: bool, reset_link: bool) -> None:
    """Lift an account's lock-out."""
    from triage.server.startup import open_installation

    open_installation(migrate=False)

    from django.conf import settings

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
        click.echo((settings.PUBLIC_URL or "http://127.0.0.1:8000") + make_reset_path(None, user))
