"""`drci doctor`"""

import click

from drci.cli.loading import loading

COLOURS = {"ok": "green", "warn": "yellow", "FAIL": "red"}


@click.command()
@click.argument("repos", metavar="[OWNER/REPO]...", nargs=-1)
@click.option("--roles", is_flag=True, help="Also list the role of each job, and why.")
def doctor(repos: tuple[str, ...], roles: bool) -> None:
    """Check the App's settings, key, permissions, database, executors and repositories.

    It looks at the named repositories, else at all. Exits with 1 if a check fails.
    """
    with loading():
        from drci.report.terminal import printable
        from drci.service.checkup import examine

    failed = False
    for result in examine(repos, roles):
        state = click.style(f"{result.state:4}", fg=COLOURS[result.state])
        click.echo(f"{state}  {printable(f'{result.subject:14}  {result.text}')}")
        failed |= result.state == "FAIL"
    raise SystemExit(int(failed))
