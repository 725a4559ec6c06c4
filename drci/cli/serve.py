"""`drci serve`"""

import click

from drci.cli.loading import loading

shadow_option = click.option(
    "--shadow", is_flag=True, help="Record verdicts, but write nothing to GitHub and run nothing."
)


@click.command()
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@shadow_option
def serve(host: str, port: int, shadow: bool) -> None:
    """Run the GitHub App: webhooks, work, timers and pages.

    With no credentials, it first prints a link that creates the App.
    """
    with loading():
        from drci.service import process

    process.serve(host, port, shadow)
